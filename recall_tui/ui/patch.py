"""Git's patch for one file, as numbered lines. A line is worked out only when it is drawn."""

import re
from bisect import bisect_right
from functools import cached_property
from typing import NamedTuple

from rich.cells import cell_len

from recall_tui.ui.text import clean

WIDEST = 2000  # A line is cut after this many characters, since minified files have lines of megabytes.
NO_LINE = -1
_MARK_EVERY = 256
# A backslash is git's remark that the line before it ends the file without a line break.
_RUN = re.compile(r"(-*)\\?(\+*)")
_SIDES = re.compile(r"([^-+]*)(-*\\?)(\+*\\?)")
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)")
_TONES = {"+": "added", "-": "removed", " ": "", "\\": "muted", "@": "info"}


class DiffLine(NamedTuple):
    text: str
    tone: str
    number: int = 0


class Patch:
    def __init__(self, text: str = "") -> None:
        self._lines: list[str] = []
        for part in text.split("\ndiff --git "):  # The patch of a file that becomes a link has two parts.
            if (start := part.find("\n@@ ")) >= 0:
                self._lines += part[start + 1 :].removesuffix("\n").split("\n")
        self.signs = "".join([line[:1] or " " for line in self._lines])
        self.hunk_starts = [found.start() for found in re.finditer("@", self.signs)]
        self._marks = [(0, 0)]
        for start in range(0, len(self), _MARK_EVERY):
            self._marks.append(self._counted(self._marks[-1], start, start + _MARK_EVERY))
        self.highest_number = max(self.numbers(len(self) - 1)) if self.hunk_starts else 0
        # A width is in cells, and without the sign.
        self.widths = [
            len(line) - 1 if len(line) <= WIDEST and line.isascii() and "\t" not in line else _width(line)
            for line in self._lines
        ]
        self.widest = max(self.widths, default=-1) + 1
        for start in self.hunk_starts:
            self.widths[start] = 0  # A hunk's header is never wrapped.

    def __len__(self) -> int:
        return len(self._lines)

    def line(self, index: int) -> DiffLine:
        sign, (old, new) = self.signs[index], self.numbers(index)
        number = {"-": old, "+": new, " ": new}.get(sign, 0)
        return DiffLine(_cut(self._lines[index]), _TONES.get(sign, ""), number)

    @property
    def has_two_sides(self) -> bool:
        return sum(sign in self.signs for sign in " -+") > 1

    def code(self, index: int) -> str:
        """Return the line without its sign, as it is drawn."""
        return clean(_cut(self._lines[index])[1:])

    def run_around(self, index: int) -> tuple[range, range]:
        """Return the removed lines and the added lines of the run of changes that has this line, if one does."""
        if self.signs[index] not in "-+":
            return range(0), range(0)
        start = max(self.signs.rfind(sign, 0, index) for sign in " @") + 1
        run = _RUN.match(self.signs, start)
        assert run is not None
        return range(*run.span(1)), range(*run.span(2))

    @cached_property
    def pairs(self) -> tuple[list[int], list[int]]:
        """These are the lines on the left and on the right, when the versions stand side by side."""
        left: list[int] = []
        right: list[int] = []
        for found in _SIDES.finditer(self.signs):
            shared, removed, added = (range(*found.span(group)) for group in (1, 2, 3))
            left += [*shared, *removed, *[NO_LINE] * (len(added) - len(removed))]
            right += [*shared, *added, *[NO_LINE] * (len(removed) - len(added))]
        return left, right

    @cached_property
    def pair_widths(self) -> list[int]:
        width = [*self.widths, 0].__getitem__  # The last one is that of `NO_LINE`.
        return list(map(max, *(map(width, side) for side in self.pairs)))

    def hunk_at(self, index: int) -> int:
        """Hunks count from 1."""
        return bisect_right(self.hunk_starts, index)

    def numbers(self, index: int) -> tuple[int, int]:
        """Return this line's numbers in the old and in the new file."""
        start = self.hunk_starts[self.hunk_at(index) - 1]
        header = _HUNK.match(self._lines[start])
        assert header is not None
        (old_before, new_before), (old, new) = self._lines_before(start), self._lines_before(index + 1)
        return int(header[1]) + old - old_before - 1, int(header[2]) + new - new_before - 1

    def _lines_before(self, index: int) -> tuple[int, int]:
        """Count the old file's lines and the new file's, from the nearest mark on, since a hunk can be very long."""
        mark = index // _MARK_EVERY
        return self._counted(self._marks[mark], mark * _MARK_EVERY, index)

    def _counted(self, before: tuple[int, int], start: int, stop: int) -> tuple[int, int]:
        signs = self.signs[start:stop]
        kept = signs.count(" ")
        return before[0] + kept + signs.count("-"), before[1] + kept + signs.count("+")


def _cut(line: str) -> str:
    return line if len(line) <= WIDEST else line[:WIDEST] + "…"


def _width(line: str) -> int:
    return cell_len(clean(_cut(line)[1:]))
