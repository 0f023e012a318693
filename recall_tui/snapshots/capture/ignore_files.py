"""Reads files of ignore patterns. Both we and git hold them in memory whole, so their size is limited."""

import os
import stat
from pathlib import Path

from recall_tui.errors import Refused
from recall_tui.system.names import literal

MAX_BYTES = 10 << 20


def read_rules(path: Path | bytes, *, follow_link: bool = True) -> bytes:
    """Reads it as git does: a missing or unreadable file has no rules."""
    try:
        status = os.stat(place := literal(os.fsencode(path)), follow_symlinks=follow_link)
        if not stat.S_ISREG(status.st_mode):
            return b""
        _check_size(path, status.st_size)
        with open(place, "rb") as file:
            return file.read(MAX_BYTES).removeprefix(b"\xef\xbb\xbf")
    except OSError:
        return b""


def read_gitignore(path: Path | bytes) -> bytes:
    """Call it before git is asked about anything in that folder, as it refuses a file that git would choke on."""
    rules = read_rules(path, follow_link=False)
    if not rules and not os.path.islink(path) and Path(os.fsdecode(path)).is_fifo():
        raise Refused("{path} is a pipe, on which git would wait for ever.", "Remove it.", path=os.fsdecode(path))
    return rules


def _check_size(path: Path | bytes, size: int) -> None:
    if size > MAX_BYTES:
        raise Refused(
            "{path} is larger than {limit} MiB, the limit for a file of ignore patterns.",
            "Shorten it, or move it away.",
            path=os.fsdecode(path),
            limit=MAX_BYTES >> 20,
        )
