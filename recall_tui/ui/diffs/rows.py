"""Puts a patch's lines on the screen's rows: in one column or side by side, wrapped or not."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import accumulate

from rich.cells import cell_len, split_graphemes

from recall_tui.ui.patch import NO_LINE, Patch
from recall_tui.ui.text import CONTINUED, Line, divided, text_of

_SIGN_TONES = {"+": "good", "-": "bad"}
_BREAK_AFTER = " ,;([{/，。；"


class Rows:
    """Only the lines' widths are looked at here, so it is cheap to make for any patch. An entry is a line or a pair."""

    def __init__(self, patch: Patch, width: int, *, wrap: bool, split: bool) -> None:
        self._patch, self._digits = patch, len(str(patch.highest_number))
        self.is_split = split
        self._sides: Sequence[Sequence[int]] = patch.pairs if split else [range(len(patch))]
        self._side_width = (width - 1) // 2 if split else width
        # One cell stays spare, for a wide character that begins in a row's last cell.
        self._room = max(self._side_width - self._digits - 4, 2) if wrap else patch.widest + 1
        self.widest = 0 if wrap else patch.widest + self._digits + 2
        self._starts: Sequence[int] = range(len(self._sides[0]) + 1)
        if patch.widest > self._room:
            heights = [max(-(-cells // self._room), 1) for cells in range(patch.widest + 1)]
            widths = patch.pair_widths if split else patch.widths
            self._starts = [0, *accumulate(map(heights.__getitem__, widths))]

    def __len__(self) -> int:
        return self._starts[-1]

    def indexes(self, row: int) -> list[int]:
        """Return the patch's lines that are in this row."""
        entry = bisect_right(self._starts, row) - 1
        return [side[entry] for side in self._sides if side[entry] != NO_LINE]

    def row_of(self, index: int) -> int:
        """Side by side, an added line counts as being where its run of changes ends."""
        entries = range(len(self._sides[0]))
        return self._starts[bisect_left(entries, index, key=lambda entry: self.indexes(self._starts[entry])[0])]

    def line(self, row: int, coloured: Mapping[int, Line]) -> Line:
        entry = bisect_right(self._starts, row) - 1
        part, indexes = row - self._starts[entry], [side[entry] for side in self._sides]
        if indexes[0] != NO_LINE and self._patch.signs[indexes[0]] == "@":
            return [(" " * (self._digits + 2), ""), self._patch.line(indexes[0])[:2]]
        if not self.is_split:
            return self._half(indexes[0], part, coloured, old=False)
        left = self._filled(indexes[0], part, coloured, old=True)
        right = self._filled(indexes[1], part, coloured, old=False)
        return [*left, ("│", "muted"), *right]

    def backdrop(self, row: int) -> str:
        return "" if self.is_split else self._backdrop(self.indexes(row)[0])

    def _backdrop(self, index: int) -> str:
        return {"+": "added", "-": "removed"}.get(self._patch.signs[index], "")

    def _filled(self, index: int, part: int, coloured: Mapping[int, Line], *, old: bool) -> Line:
        if index == NO_LINE:
            return [(" " * self._side_width, "")]
        line, backdrop = self._half(index, part, coloured, old=old), self._backdrop(index)
        line.append((" " * (self._side_width - cell_len(text_of(line))), ""))
        return [(text, f"{backdrop}+{tone}") for text, tone in line]

    def _half(self, index: int, part: int, coloured: Mapping[int, Line], *, old: bool) -> Line:
        patch, sign = self._patch, self._patch.signs[index]
        line = coloured.get(index) or [(patch.code(index), "muted" if sign == "\\" else "")]
        parts = divided(line, _lengths(text_of(line), self._room))
        if part >= len(parts):  # The line on the other side is longer.
            return [(" " * (self._digits + 2), "")]
        if part:
            return [(f" {CONTINUED:>{self._digits}}  ", "muted"), *parts[part]]
        number = "" if sign == "\\" else patch.numbers(index)[0 if old or sign == "-" else 1]
        return [(f" {number:>{self._digits}} ", "muted"), (sign, _SIGN_TONES.get(sign, "muted")), *parts[0]]


@lru_cache(256)  # A long line is asked for by each of its rows.
def _lengths(text: str, room: int) -> tuple[int, ...]:
    """The number of rows follows from the width alone, so a row ends between words only if the rest still fits."""
    starts: Sequence[int] = range(len(text) + 1)
    cells = starts
    if not text.isascii():
        graphemes = split_graphemes(text)[0]
        starts = [*(start for start, _, _ in graphemes), len(text)]
        cells = [0, *accumulate(width for _, _, width in graphemes)]
    begin, lengths = 0, []
    for rows_left in range(-(-cells[-1] // room) - 1, 0, -1):
        latest = min(bisect_left(cells, cells[begin] + room), len(cells) - 1)
        earliest = bisect_left(cells, max(cells[-1] - rows_left * room, cells[begin] + room // 2))
        end = next((at for at in range(latest, earliest - 1, -1) if text[starts[at] - 1] in _BREAK_AFTER), latest)
        lengths.append(starts[end] - starts[begin])
        begin = end
    return *lengths, len(text) - starts[begin]
