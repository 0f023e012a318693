"""`doctor`: check the set-up."""

import argparse
import sys

from recall_tui import settings
from recall_tui.cli.output import Result, column, tell
from recall_tui.errors import UsageError
from recall_tui.language import spoken, tr
from recall_tui.recall import bug_report
from recall_tui.recall.context import Context
from recall_tui.recall.doctor import Finding, Outcome, examine, fact
from recall_tui.system.streams import is_terminal

REPORTS_MISTAKES = True


def configure(parser: argparse.ArgumentParser) -> None:
    summary = tr("print what a bug report needs, with no token, message text or file content")
    modes = parser.add_mutually_exclusive_group()
    modes.add_argument("--report", action="store_true", help=summary)
    summary = tr("play a turn, two recalls and an undo on your own `dsh`, in a scratch home and with no API key")
    modes.add_argument("--try", dest="scratch_only", action="store_true", help=summary)


def run(context: Context, arguments: argparse.Namespace) -> Result:
    findings = _try(arguments) if arguments.scratch_only else examine(context, screen=_screen)
    if arguments.report:
        report = bug_report.sections(context, findings)
        return Result(report, [line for title, lines in report.items() for line in (f"## {title}", *lines, "")])
    healthy = all(finding.verdict != "problem" for finding in findings)
    checks = [{"check": finding.check, "verdict": finding.verdict, "text": finding.text} for finding in findings]
    return Result({"ok": healthy, "checks": checks}, map(_line, findings), 0 if healthy else 1)


def _try(arguments: argparse.Namespace) -> list[Finding]:
    from recall_tui.demo import trial

    if arguments.url:
        raise UsageError("`--try` starts a DSH of its own, so it takes no address.", "Leave out `--url`.")
    return trial.run(lambda part: tell(tr("Trying: {part}", part=part)) if is_terminal(sys.stderr) else None)


def _line(finding: Finding) -> str:
    return column(finding.verdict, 9) + f"{finding.check:11}" + " ".join(map(spoken, finding.sentences))


def _screen(context: Context) -> Outcome:
    from recall_tui.ui import keymap, themes

    chosen = settings.load(context.home)
    themes.load(context.home, chosen.theme)
    keymap.checked(chosen.keymap)
    return "ok", fact("The theme and the keys can be used")
