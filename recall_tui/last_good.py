"""Copies of the last good version of the files that users edit, for the time in which a file has a mistake.

The copies are on disk, because a restart must not make a snapshot store what the user has excluded.
"""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from recall_tui.errors import RecallError
from recall_tui.files import read_text, write_atomically
from recall_tui.locations import Home
from recall_tui.system import moving

MAX_BYTES = 4 << 20


def read_edited(path: Path) -> tuple[str, RecallError | None]:
    """Return the file's text or, along with the mistake, as much of it as can be made out."""
    try:
        _check_file(path)
        return read_text(path), None
    except RecallError as mistake:
        return _salvage(path), mistake


def keep(home: Home, original: Path, text: str, spare: Path | None = None) -> None:
    """`spare` is a second folder for the copy, for the time in which the home cannot be written."""
    for copy in _copies(home, original, spare):
        # A full disk or a read-only home must not stop the snapshot that is reading the file.
        with suppress(OSError):
            if not text:
                moving.remove_file(copy)
            elif _read_copy(copy) != text:
                if copy.parent != spare:
                    home.make(copy.parent)
                write_atomically(copy, text.encode())


def load(home: Home, original: Path, spare: Path | None = None) -> str:
    """The result is empty if the file has never been read, or was empty then."""
    return next(filter(None, map(_read_copy, _copies(home, original, spare))), "")


def narrowed(good: Sequence[str], salvaged: Iterable[str]) -> list[str]:
    """Add to the last good patterns those of a damaged list that can only leave more out."""
    known = set(good)
    return [*good, *(line for line in salvaged if line not in known and not line.startswith("!"))]


def _check_file(path: Path) -> None:
    if os.path.islink(path) and not os.path.exists(path):  # Its target may be on an unmounted volume.
        raise RecallError("{path} is a link to a file that is missing.", "Mend or delete the link.", path=str(path))
    if os.path.isfile(path) and os.path.getsize(path) > MAX_BYTES:
        raise RecallError("{path} is larger than {limit} MiB.", "Shorten it.", path=str(path), limit=MAX_BYTES >> 20)


def _salvage(path: Path) -> str:
    """PowerShell writes UTF-16, and editors on Chinese Windows write GBK. What such a file excludes must stay out."""
    try:
        data = path.read_bytes() if path.stat().st_size <= MAX_BYTES else b""
    except OSError:
        return ""
    if b"\0" in data:
        lines = data.decode("utf-16", "replace").splitlines()
    else:
        lines = list(map(_decode_line, data.splitlines()))
    return "\n".join(line for line in lines if "\0" not in line)


def _decode_line(line: bytes) -> str:
    try:
        return line.decode("utf-8-sig")
    except UnicodeDecodeError:
        return line.decode("gb18030", "replace")


def _copies(home: Home, original: Path, spare: Path | None) -> list[Path]:
    import hashlib

    name = f"{hashlib.sha256(os.fsencode(original)).hexdigest()[:16]}.good"
    return [folder / name for folder in (spare, home.root / "last-good") if folder]


def _read_copy(copy: Path) -> str:
    try:
        return read_text(copy)
    except RecallError:
        return ""
