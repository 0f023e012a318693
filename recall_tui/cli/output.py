"""One result, printed as text or as JSON. Everything else goes to stderr."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple

from recall_tui.errors import Refused
from recall_tui.snapshots.model import Progress
from recall_tui.unsafe_text import escaped


class Result(NamedTuple):
    data: object  # `--json` prints this instead of the lines.
    lines: Iterable[str]
    exit_code: int = 0


def plain(text: object) -> str:
    return escaped(str(text))


def tell(*lines: object) -> None:
    with suppress(OSError):  # The terminal has hung up.
        for line in lines:
            print(plain(line), file=sys.stderr, flush=True)


def ask(question: str, answers: Sequence[str]) -> str:
    """The user types one of `answers` or its first letter. Anything else refuses, since none is preselected."""
    if not sys.stdin.isatty():
        raise Refused("Nothing has changed, since there is no terminal to ask on.", "Add `--yes` to go ahead.")
    print(f"{plain(question)} [{'/'.join(answers)}/no] ", end="", file=sys.stderr, flush=True)
    typed = sys.stdin.readline().strip().lower()
    for answer in answers:
        if typed in (answer, answer[0]):
            return answer
    raise Refused("Nothing has changed.")


@contextmanager
def progress(label: str) -> Iterator[Progress]:
    """Show one line of progress on a terminal, but only once the work has proved slow."""
    due, shown = time.monotonic() + 0.3, False

    def report(done: int, total: int) -> None:
        nonlocal due, shown
        if time.monotonic() > due and sys.stderr.isatty():
            due, shown = time.monotonic() + 0.1, True
            _draw(f"{label} {done:,} of {total:,}")

    try:
        yield report
    finally:
        if shown:
            _draw("")


def moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def _draw(line: str) -> None:
    with suppress(OSError):
        print(f"\r\x1b[K{line}", end="", file=sys.stderr, flush=True)
