"""Git's patch for one file, as numbered lines. A line is worked out only when it is drawn."""

import re
from bisect import bisect_right
from typing import NamedTuple

from rich.cells import cell_len

WIDEST = 2000  # A line is cut after this many characters, since minified files have lines of megabytes.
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
        self._signs = "".join([line[:1] or " " for line in self._lines])
        self.hunk_starts = [found.start() for found in re.finditer("@", self._signs)]
        self.highest_number = max(self._numbers(len(self) - 1)) if self.hunk_starts else 0
        if text.isascii() and "\t" not in text:
            self.widest = min(max(map(len, self._lines), default=0), WIDEST + 1)
        else:
            self.widest = max(map(_width, self._lines), default=0)

    def __len__(self) -> int:
        return len(self._lines)

    def line(self, index: int) -> DiffLine:
        sign, (old, new) = self._signs[index], self._numbers(index)
        number = {"-": old, "+": new, " ": new}.get(sign, 0)
        return DiffLine(_cut(self._lines[index]), _TONES.get(sign, ""), number)

    def hunk_at(self, index: int) -> int:
        """Hunks count from 1."""
        return bisect_right(self.hunk_starts, index)

    def _numbers(self, index: int) -> tuple[int, int]:
        """Return this line's numbers in the old and in the new file."""
        start = self.hunk_starts[self.hunk_at(index) - 1]
        header = _HUNK.match(self._lines[start])
        assert header is not None
        kept, removed, added = (self._signs.count(sign, start, index + 1) for sign in " -+")
        return int(header[1]) + kept + removed - 1, int(header[2]) + kept + added - 1


def _cut(line: str) -> str:
    return line if len(line) <= WIDEST else line[:WIDEST] + "…"


def _width(line: str) -> int:
    line = _cut(line).expandtabs(4)
    return len(line) if line.isascii() else cell_len(line)
