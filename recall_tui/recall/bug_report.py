"""Gathers what a bug report needs. Like the log, it holds no token, no message's text and no file's content."""

import os
import platform
import time
from collections.abc import Iterable
from importlib import metadata

from recall_tui import __version__, log, settings
from recall_tui.recall.context import Context
from recall_tui.recall.doctor import Finding
from recall_tui.snapshots.api import error_log

_LIBRARIES = ("textual", "GitPython", "httpx", "websockets", "filelock")
_VARIABLES = ("DSH_RECALL_", "TERM", "COLORTERM", "NO_COLOR", "LANG", "LC_ALL")


def sections(context: Context, findings: Iterable[Finding]) -> dict[str, list[str]]:
    home = context.home
    chosen = settings.load(home)._asdict()
    chosen["base_exclusions"] = f"({len(chosen['base_exclusions'])} patterns)"
    report = {
        "Versions": [
            f"recall-tui {__version__}",
            f"Python {platform.python_version()} on {platform.platform()}",
            ", ".join(f"{name} {metadata.version(name)}" for name in _LIBRARIES),
        ],
        "Checks": [finding.shareable_line() for finding in findings],
        "Settings": [f"{name} = {value}" for name, value in chosen.items()],
        "Environment": [f"{name}={value}" for name, value in sorted(os.environ.items()) if name.startswith(_VARIABLES)],
        "Recent snapshot errors": [
            f"{time.strftime('%Y-%m-%dT%H:%M:%S%z', time.localtime(record.time))} {log.outline(record.error)}"
            for record in error_log.recent(home)[:10]
        ],
        "Log": log.tail(home),
    }
    return {title: list(map(_anonymous, lines)) for title, lines in report.items()}


def _anonymous(line: str) -> str:
    user_home = os.path.expanduser("~")
    if os.path.dirname(user_home) != user_home:
        line = line.replace(user_home + os.sep, "~" + os.sep)
    return log.without_tokens(line)
