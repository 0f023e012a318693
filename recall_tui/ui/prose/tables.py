"""Fits a table into a width. A cell is wrapped, never cut."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest

from recall_tui.ui.text import Line, flowed, width_of

NARROWEST_COLUMN = 10
_GAP = " │ "


def table_lines(rows: Sequence[Sequence[Line]], aligns: Sequence[str], width: int) -> list[Line]:
    """The first row is the header."""
    wanted = [max(1, *map(width_of, column)) for column in zip(*rows, strict=True)]
    room = width - len(_GAP) * (len(wanted) - 1)
    fits = (most for most in range(width, NARROWEST_COLUMN - 1, -1) if sum(min(w, most) for w in wanted) <= room)
    if (widest := next(fits, None)) is None:
        return list(_as_records(rows, width))
    widths = [min(column, widest) for column in wanted]
    rule = [("─┼─".join("─" * column for column in widths), "muted")]
    drawn = [_row(row, widths, aligns) for row in rows]
    ruled = any(len(row) > 1 for row in drawn[1:])  # Wrapped rows would run into each other.
    return [line for index, row in enumerate(drawn) for line in [rule] * (index == 1 or (index > 1 and ruled)) + row]


def _row(cells: Sequence[Line], widths: Sequence[int], aligns: Sequence[str]) -> list[Line]:
    lines = []
    for parts in zip_longest(*map(flowed, cells, widths)):
        line: Line = []
        for part, width, align in zip(parts, widths, aligns, strict=True):
            spare = width - width_of(part or [])
            before = {"right": spare, "center": spare // 2}.get(align, 0)
            line += [(_GAP, "muted"), (" " * before, ""), *(part or []), (" " * (spare - before), "")]
        lines.append(line[1:])
    return lines


def _as_records(rows: Sequence[Sequence[Line]], width: int) -> Iterator[Line]:
    """With no room for the columns, each cell takes a line, after its column's name."""
    header, *body = rows
    for index, row in enumerate(body or [[[] for _ in header]]):
        yield from [[("─" * width, "muted")]] * (index > 0)
        for name, cell in zip(header, row, strict=True):
            yield from flowed([*name, (": ", "muted"), *cell], width)
