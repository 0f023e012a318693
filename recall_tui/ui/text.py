"""Lines of toned text, measured in terminal cells. Nothing here reads markup."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from rich.cells import cell_len, chop_cells, set_cell_size

from recall_tui.unsafe_text import masked

Span = tuple[str, str]  # A span is a text and the name of a tone in `themes.tones`, or several joined by "+".
Line = list[Span]
CONTINUED = "↪"  # It stands before the rest of a wrapped line of code.

# CJK text may break between any two characters. That pattern takes 4 ms to compile, so ASCII text goes without it.
_WORDS = r"[\u2e80-\ud7ff][，。、：；！？）”]* *|[^ \u2e80-\ud7ff]+ *| +"
_ASCII_WORDS = r"[^ ]+ *| +"


def clean(text: str) -> str:
    return text if text.isprintable() else masked(text).expandtabs(4)


def width_of(line: Line) -> int:
    return sum(cell_len(clean(text)) for text, _ in line)


def padded(text: str, width: int) -> str:
    return text + " " * (width - cell_len(text))


def shortened(path: str, width: int) -> str:
    """Cut the path's start to make it fit, since its end says most."""
    path = clean(path)
    return path if cell_len(path) <= width else "…" + set_cell_size(path[::-1], max(width - 1, 0))[::-1]


def spread(left: Line, right: Line, width: int) -> Line:
    """Put `right` at the right edge, after as much of `left` as fits."""
    room = width - width_of(right)
    line = []
    for text, tone in left:
        text = clean(text)
        if cell_len(text) > room:
            text = set_cell_size(text, room - 1) + "…" if room > 0 else ""
        line.append((text, tone))
        room -= cell_len(text)
    return [*line, (" " * room, ""), *right]


def paragraph(text: str, tone: str = "", lead: Span = ("", "")) -> Line:
    """Make a line that `wrapped` will wrap. Its later lines are indented by the width of `lead`."""
    return [lead, (text, tone)]


def wrapped(paragraphs: list[Line], width: int) -> list[Line]:
    """A paragraph of two spans is a lead and a text; any other line is left as it is."""
    lines: list[Line] = []
    for spans in paragraphs:
        if len(spans) != 2:
            lines.append(spans)
            continue
        lead, (text, tone) = spans
        indent = cell_len(lead[0])
        for part in text.replace("\r\n", "\n").split("\n"):
            for piece in _broken(part, max(width - indent, 4)):
                lines.append([lead, (piece, tone)])
                lead = lead if lead[0].startswith("▌") else (" " * indent, "")
    return lines


def text_of(line: Line) -> str:
    return "".join(text for text, _ in line)


def divided(line: Line, lengths: Iterable[int]) -> list[Line]:
    """Cut a line into parts with these numbers of characters."""
    parts, rest = [], line[::-1]
    for length in lengths:
        part = []
        while length > 0 and rest:
            text, tone = rest.pop()
            part.append((text[:length], tone))
            if len(text) > length:
                rest.append((text[length:], tone))
            length -= len(text)
        parts.append(part)
    return parts


def flowed(line: Line, width: int) -> list[Line]:
    """Wrap a line of several tones between its words. Its text must be clean already."""
    pieces = list(_pieces(text_of(line), max(width, 2)))
    parts = divided(line, map(len, pieces))
    return [divided(part, [len(piece.rstrip(" "))])[0] for part, piece in zip(parts, pieces, strict=True)]


@lru_cache(2000)  # A dialog is wrapped once to measure it, and again to draw it.
def _broken(text: str, width: int) -> tuple[str, ...]:
    return tuple(_pieces(clean(text), width))


def _pieces(text: str, width: int) -> Iterator[str]:
    if cell_len(text) <= width:
        yield text
        return
    piece = ""
    for word in re.findall(_ASCII_WORDS if text.isascii() else _WORDS, text):
        if piece and cell_len(piece + word.rstrip()) > width:
            yield piece
            piece = ""
        piece += word
        if cell_len(piece.rstrip()) > width:
            *whole, piece = chop_cells(piece, width)
            yield from whole
    yield piece
