"""Reads `tests/windows/skipped.toml`, the one list of what does not run on Windows or under Wine."""

import ctypes
import re
import sys
import tomllib
from pathlib import Path

TESTS = Path(__file__).parents[1]
LIST = tomllib.loads((TESTS / "windows" / "skipped.toml").read_text(encoding="utf-8"))

ON_WINDOWS = sys.platform == "win32"
ON_WINE = ON_WINDOWS and hasattr(ctypes.cdll.ntdll, "wine_get_version")


def pattern(name):
    """A test's name also covers its cases."""
    return re.compile("tests/" + ".*".join(map(re.escape, name.split("*"))) + r"(\[.*|::.*)?", re.DOTALL)


_SKIPPED = [
    (pattern(name), f"{system.title()}: {reason}")
    for system, applies in (("windows", ON_WINDOWS), ("wine", ON_WINE))
    for reason, names in LIST[system].items()
    for name in names
    if applies
]


def reason_to_skip(node_id):
    return next((reason for name, reason in _SKIPPED if name.fullmatch(node_id)), None)


def is_unported(path):
    """Says whether a portable run passes over this file or folder."""
    name = path.relative_to(TESTS).as_posix() if TESTS in path.parents else ""
    return bool(name) and not (is_listed(f"tests/{name}") or any(test.startswith(name) for test in LIST["sample"]))


def is_listed(node_id):
    return node_id.split("/")[1] in LIST["folders"] or any(pattern(name).fullmatch(node_id) for name in LIST["sample"])
