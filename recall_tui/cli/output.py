"""One result, printed as text or as JSON. Everything else goes to stderr."""

import sys
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Literal, NamedTuple

from recall_tui.errors import Refused
from recall_tui.language import look_up, spoken, tr
from recall_tui.snapshots.model import Progress
from recall_tui.system.streams import is_terminal
from recall_tui.unsafe_text import escaped

_PROGRESS_CELLS = 50


class Result(NamedTuple):
    data: object  # `--json` prints this instead of the lines.
    lines: Iterable[object]  # A notice or an error among them is translated.
    exit_code: int = 0


def plain(text: object) -> str:
    return escaped(spoken(text))


def tell(*lines: object) -> None:
    with suppress(OSError):  # The terminal has hung up.
        for line in lines:
            print(plain(line), file=sys.stderr, flush=True)


def ask(question: str, answers: Sequence[str]) -> str:
    """The user types one of `answers` or its first letter. Anything else refuses, since none is preselected."""
    if not is_terminal(sys.stdin):
        raise Refused("Nothing has changed, since there is no terminal to ask on.", "Add `--yes` to go ahead.")
    offered = "/".join(name if look_up(name) == name else f"{name} {look_up(name)}" for name in (*answers, "no"))
    print(f"{plain(question)} [{offered}] ", end="", file=sys.stderr, flush=True)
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
        if time.monotonic() > due and is_terminal(sys.stderr):
            due, shown = time.monotonic() + 0.1, True
            _draw(tr("{doing} {done:,} of {total:,}", doing=label, done=done, total=total))

    try:
        yield report
    finally:
        if shown:
            _draw("")


def moment(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))


def counted(count: int, noun: Literal["file", "image", "snapshot"]) -> str:
    one, many = {
        "file": (tr("1 file"), tr("{count:,} files", count=count)),
        "image": (tr("1 image"), tr("{count:,} images", count=count)),
        "snapshot": (tr("1 snapshot"), tr("{count:,} snapshots", count=count)),
    }[noun]
    return one if count == 1 else many


def column(word: str, width: int) -> str:
    """Translates a value that JSON prints as it is, such as a state, and pads it. A negative width aligns right."""
    shown = look_up(word)
    wide = 0 if shown.isascii() else sum(character >= "\u2e80" for character in shown)
    return shown.ljust(width - wide) if width > 0 else shown.rjust(-width - wide)


def _draw(line: str) -> None:
    with suppress(OSError):
        # Windows' older console prints an escape sequence as it is, so spaces wipe the line.
        print(f"\r{' ' * _PROGRESS_CELLS}\r{line}", end="", file=sys.stderr, flush=True)
