"""A long text as pieces. A piece has a guessed height until it has been near the view."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import NamedTuple, Protocol

from recall_tui.ui.text import Line


class Piece(Protocol):
    """It is hashable, and equal pieces look the same."""

    @property
    def text(self) -> str: ...

    def lay_out(self, width: int) -> list[Line]: ...


class Place(NamedTuple):
    piece: int
    line: int


TOP = Place(0, 0)


class Document:
    """It never changes, so a worker can make the next one while this one is drawn."""

    def __init__(
        self, pieces: Sequence[Piece] = (), width: int = 1, laid_out: Mapping[Piece, list[Line]] | None = None
    ) -> None:
        self.pieces, self._width = pieces, width
        self._lines = [(laid_out or {}).get(piece) for piece in pieces]
        heights = (
            len(piece.text) // width + 1 if lines is None else len(lines)
            for piece, lines in zip(pieces, self._lines, strict=True)
        )
        self._starts = [0, *accumulate(heights)]

    def __len__(self) -> int:
        return self._starts[-1]

    def line(self, index: int) -> Line:
        piece, line = self.place_of(index)
        return lines[line] if (lines := self._lines[piece]) else []

    def place_of(self, index: int) -> Place:
        piece = max(bisect_right(self._starts, index, hi=len(self.pieces)) - 1, 0)
        return Place(piece, index - self._starts[piece])

    def index_of(self, place: Place) -> int:
        if place.piece >= len(self.pieces):
            return len(self)
        start, stop = self._starts[place.piece : place.piece + 2]
        return max(min(start + place.line, stop - 1), start)

    def is_ready(self, start: int, stop: int) -> bool:
        return None not in self._lines[self.place_of(start).piece : self.place_of(stop).piece + 1]

    def revised(self, pieces: Sequence[Piece], width: int, around: Place | None, reach: int) -> "Document":
        """Lay out `reach` lines on each side of a place, or of the end. What has not changed is taken over."""
        kept = zip(self.pieces, self._lines, strict=True) if width == self._width else ()
        laid_out = {piece: lines for piece, lines in kept if lines is not None}
        middle, line = around or (len(pieces), 0)
        for side, wanted in ((pieces[middle:], reach + line), (pieces[:middle][::-1], reach)):
            for piece in side:
                if piece not in laid_out:
                    laid_out[piece] = piece.lay_out(width)
                if (wanted := wanted - len(laid_out[piece])) < 0:
                    break
        return Document(pieces, width, laid_out)
