"""A small private log, for diagnosing failures. Every process appends to the same file.

It must never hold a token, a message's text or a file's content. An exception's message can quote any of those, so an
entry has only the exception's type, its stack, and the parts of it that we wrote ourselves.
"""

import os
import time
from contextlib import suppress
from pathlib import Path

from recall_tui.errors import RecallError
from recall_tui.locations import Home

MAX_BYTES = 256 << 10  # for each of the two files


def files(home: Home) -> tuple[Path, Path]:
    """The older file, then the current one."""
    return home.root / "log.1", home.root / "log"


def event(home: Home, text: str) -> None:
    """Pass only our own words, ids, counts and folder names."""
    older, current = files(home)
    entry = f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} [{os.getpid()}] {text}".replace("\n", "\n    ") + "\n"
    # A full disk or a read-only home must not turn one failure into two.
    with suppress(OSError):
        home.make(home.root)
        with suppress(FileNotFoundError):
            if current.stat().st_size > MAX_BYTES:
                current.replace(older)
        with open(current, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(entry.encode(errors="backslashreplace"))


def failure(home: Home, doing: str, error: BaseException) -> None:
    """`doing` says in our own words what failed, such as "snapshot"."""
    import traceback

    lines, seen = [f"{doing} failed"], set[int]()
    link: BaseException | None = error
    while link is not None and id(link) not in seen:
        lines.append(("caused by " if seen else "") + _headline(link))
        seen.add(id(link))
        frames = traceback.extract_tb(link.__traceback__)
        lines += [f"  {'/'.join(Path(f.filename).parts[-3:])}:{f.lineno} in {f.name}" for f in frames]
        link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)
    event(home, "\n".join(lines))


def _headline(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, RecallError):
        return f"{name}: {error.problem.template}"
    if isinstance(error, OSError) and error.errno:
        return f"{name}: {os.strerror(error.errno)}"
    return name
