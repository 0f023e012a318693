"""Code in the conversation, coloured and wrapped."""

from recall_tui.ui import syntax
from recall_tui.ui.text import CONTINUED, Line, flowed, width_of


def code_lines(text: str, language: str, width: int) -> list[Line]:
    """A wrapped line is marked, because in a command a line break has a meaning."""
    lines = []
    for line in syntax.highlighted(syntax.lexer_named(language) if language else None, text.split("\n")):
        first, *others = [line] if width_of(line) <= width else flowed(line, width - 2)
        lines += [first, *([(f"{CONTINUED} ", "muted"), *other] for other in others)]
    return lines
