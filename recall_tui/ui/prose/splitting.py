"""Cuts Markdown into pieces that can be parsed alone, without parsing it."""

import re
from typing import NamedTuple

from recall_tui.ui.prose.pieces import LONGEST_PIECE, Markdown, cut_point

USUAL_PIECE = 3000
_FENCE = re.compile(r"^([ \t]*(?:[-*+] +|\d+[.)] +)?)(`{3,}(?=[^`\n]*$)|~{3,})(.*)$", re.MULTILINE)
_NEW_BLOCK = re.compile(r"\n\r?\n(?=\S)")
_TABLE_HEAD = re.compile(r"^.*\|.*\n(?=.*\|)[ |:]*-[ |:-]*\r?\n", re.MULTILINE)


class _Cut(NamedTuple):
    at: int = 0
    reopening: str = ""  # The cut is inside a code block or a table, which this opens again.
    spaced: bool = False


class Splitter:
    """It remembers its last text, so that only the end of a streaming answer is looked at again."""

    def __init__(self) -> None:
        self._text = ""
        self._cuts = [_Cut()]
        self._pieces: list[Markdown] = []

    def split(self, text: str) -> list[Markdown]:
        if not text.startswith(self._text):
            self._cuts, self._pieces = [_Cut()], []
        self._text = text
        while len(text) - (start := self._cuts[-1]).at > LONGEST_PIECE:
            self._cuts.append(stop := _next_cut(text, start))
            self._pieces.append(Markdown(start.reopening + text[start.at : stop.at], start.spaced))
        return [*self._pieces, Markdown(start.reopening + text[start.at :], start.spaced)]


def _next_cut(text: str, start: _Cut) -> _Cut:
    limit, inside_code = cut_point(text, start.at), None
    for gap in _NEW_BLOCK.finditer(text, start.at + USUAL_PIECE, limit):
        if not (fence := _open_fence(start.reopening + text[start.at : gap.end()])):
            return _Cut(gap.end(), spaced=True)
        inside_code = _Cut(gap.end(), fence)
    piece = start.reopening + text[start.at : limit]
    head = _TABLE_HEAD.search(piece.rpartition("\n\n")[2])
    return inside_code or _Cut(limit, _open_fence(piece) or (head[0] if head and len(head[0]) < USUAL_PIECE else ""))


def _open_fence(text: str) -> str:
    """Return the line that opened the code block in which the text ends, if it ends in one."""
    opening, indent, language = "", 0, ""
    for lead, marks, rest in _FENCE.findall(text):
        if not opening:
            opening, indent, language = marks, len(lead), rest
        elif marks.startswith(opening) and not (lead + rest).strip() and len(lead) < indent + 4:
            opening = ""
    return f"{' ' * min(indent, 3)}{opening[:80]}{language[:80]}\n" if opening else ""
