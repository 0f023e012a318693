"""The kinds of piece. The libraries behind them load when the first one is laid out."""

from collections.abc import Iterator
from typing import NamedTuple

from rich.cells import cell_len

from recall_tui.ui.text import Line, Span, clean, paragraph, wrapped

LONGEST_PIECE = 12_000  # This many characters are parsed and coloured in a few hundredths of a second.


class Heading(NamedTuple):
    """It is one line, which is not wrapped."""

    spans: tuple[Span, ...] = ()

    @property
    def text(self) -> str:
        return ""

    def lay_out(self, width: int) -> list[Line]:
        return [list(self.spans)]


BLANK = Heading()


class Plain(NamedTuple):
    text: str
    tone: str = ""
    lead: Span = ("", "")

    def lay_out(self, width: int) -> list[Line]:
        return wrapped([paragraph(*self)], width)


class Code(NamedTuple):
    text: str
    lead: Span
    language: str

    def lay_out(self, width: int) -> list[Line]:
        from recall_tui.ui.prose.code import code_lines

        indent = cell_len(self.lead[0])
        lines = code_lines(self.text, self.language, width - indent)
        return [[(" " * indent, "") if index else self.lead, *line] for index, line in enumerate(lines)]


class Markdown(NamedTuple):
    text: str
    spaced: bool  # It begins a new block, so an empty line goes before it.

    def lay_out(self, width: int) -> list[Line]:
        from recall_tui.ui.prose.markdown import markdown_lines

        return [[]] * self.spaced + markdown_lines(self.text, width)


def plain(text: str, tone: str = "", lead: Span = ("", "")) -> list[Plain]:
    return [Plain(part, tone, its_lead) for part, its_lead in _parts(text, lead)]


def code(text: str, language: str, lead: Span) -> list[Code]:
    return [Code(part, its_lead, language) for part, its_lead in _parts(text, lead)]


def cut_point(text: str, start: int) -> int:
    """Return where a piece that begins at `start` ends at the latest: after a line, or else after a word."""
    limit = start + LONGEST_PIECE
    if limit >= len(text):
        return len(text)
    return text.rfind("\n", start, limit) + 1 or text.rfind(" ", start, limit) + 1 or limit


def _parts(text: str, lead: Span) -> Iterator[tuple[str, Span]]:
    text, start, lead = text.replace("\r\n", "\n"), 0, (clean(lead[0]), lead[1])
    while (stop := cut_point(text, start)) < len(text):
        yield text[start:stop].removesuffix("\n"), lead
        start, lead = stop, lead if lead[0].startswith("▌") else (" " * cell_len(lead[0]), "")
    yield text[start:], lead
