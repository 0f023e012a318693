"""A small private log, for diagnosing failures. Every process appends to the same file.

It must never hold a token, a message's text or a file's content. An exception's message can quote any of those, so an
entry has only the exception's type, its stack, and the parts of it that we wrote ourselves.
"""

import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from recall_tui.errors import Notice, RecallError
from recall_tui.locations import Home
from recall_tui.system import sharing

MAX_BYTES = 256 << 10  # This is the limit for each of the two files.
MAX_FRAMES = 40


def files(home: Home) -> tuple[Path, Path]:
    """Return the older file, then the current one."""
    return home.root / "log.1", home.root / "log"


def event(home: Home, text: str) -> None:
    """Pass only our own words, ids, counts and folder names."""
    entry = f"{time.strftime('%Y-%m-%dT%H:%M:%S%z')} [{os.getpid()}] {without_tokens(text)}"
    data = (entry.replace("\n", "\n    ") + "\n").encode(errors="backslashreplace")
    # A full disk or a read-only home must not turn one failure into two.
    with suppress(OSError):
        _rotate_if_full(home)
    with suppress(OSError):
        home.make(home.root)
        sharing.append(files(home)[1], data)


def failure(home: Home, doing: str, error: BaseException) -> None:
    """`doing` says in our own words what failed, such as "snapshot"."""
    event(home, "\n".join([f"{doing} failed", *_describe(error, "", set())]))


def unexpected(home: Home, doing: str, error: BaseException) -> RecallError:
    """Log an exception that nothing was prepared for, and return what to tell the user."""
    failure(home, doing, error)
    return RecallError.of(error)


def tail(home: Home, count: int = 200) -> list[str]:
    """Return the newest lines."""
    lines = []
    for path in files(home):
        with suppress(OSError):
            lines += path.read_text(encoding="utf-8", errors="replace").splitlines()
    return lines[-count:]


def outline(sentence: RecallError | Notice) -> str:
    """Return a sentence's template, and the templates inside it. Its other values may quote the user."""
    template, values = sentence.problem if isinstance(sentence, RecallError) else sentence
    for name, value in values.items():
        if isinstance(value, RecallError | Notice):
            template = template.replace(f"{{{name}}}", outline(value))
    return template


def without_tokens(text: str) -> str:
    return re.sub(r"token=[^\s']+", "token=...", text)


def _rotate_if_full(home: Home) -> None:
    older, current = files(home)
    if current.stat().st_size > MAX_BYTES:
        from filelock import FileLock

        # Without the lock and the second look, two processes could both rotate, and the second would drop the old log.
        with FileLock(home.root / "log.lock", timeout=0, mode=0o600):
            if current.stat().st_size > MAX_BYTES:
                current.replace(older)


def _describe(error: BaseException, lead: str, seen: set[int]) -> Iterator[str]:
    import traceback

    if id(error) in seen or len(seen) >= 10:
        return
    seen.add(id(error))
    yield lead + _headline(error)
    for frame, line in list(traceback.walk_tb(error.__traceback__))[-MAX_FRAMES:]:
        yield f"  {'/'.join(Path(frame.f_code.co_filename).parts[-3:])}:{line} in {frame.f_code.co_name}"
    for member in error.exceptions if isinstance(error, BaseExceptionGroup) else ():
        yield from _describe(member, "including ", seen)
    if cause := error.__cause__ or (None if error.__suppress_context__ else error.__context__):
        yield from _describe(cause, "caused by ", seen)


def _headline(error: BaseException) -> str:
    name = type(error).__name__
    if isinstance(error, RecallError):
        return f"{name}: {outline(error)}"
    if isinstance(error, OSError) and isinstance(error.errno, int):
        return f"{name}: {os.strerror(error.errno)}"
    return name
