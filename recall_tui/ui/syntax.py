"""Syntax colour, by Pygments. Loading a lexer and running it are slow, so call these off the event loop."""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

from pygments.lexer import Lexer
from pygments.lexers import find_lexer_class_by_name, find_lexer_class_for_filename
from pygments.token import Token, _TokenType
from pygments.util import ClassNotFound

from recall_tui.ui.background import give_way
from recall_tui.ui.text import Line, clean

LONGEST_LINE = 500  # A lexer can take quadratic time over a line, so a longer one stays plain.
REACH = 4000  # To colour a line, this many before it are read at most. Further off, lexing starts afresh.
LOOKBACK = 200
_TOP_LEVEL = re.compile(r"[\w@<#]")
_TONES = {
    Token.Comment: "comment",
    Token.Comment.Preproc: "keyword",
    Token.Comment.PreprocFile: "string",
    Token.Keyword: "keyword",
    Token.Keyword.Constant: "number",
    Token.Keyword.Type: "type",
    Token.Operator.Word: "keyword",
    Token.String: "string",
    Token.String.Escape: "number",
    Token.String.Interpol: "number",
    Token.Number: "number",
    Token.Name.Attribute: "function",
    Token.Name.Builtin: "type",
    Token.Name.Class: "type",
    Token.Name.Decorator: "function",
    Token.Name.Exception: "type",
    Token.Name.Function: "function",
    Token.Name.Tag: "function",
    Token.Generic.Heading: "function",
    Token.Generic.Subheading: "function",
    Token.Generic.Inserted: "good",
    Token.Generic.Deleted: "bad",
    Token.Generic.Prompt: "comment",
}


@lru_cache(256)
def lexer_for_file(name: str) -> Lexer | None:
    found = find_lexer_class_for_filename(name)
    return found() if found else None


@lru_cache(256)
def lexer_named(language: str) -> Lexer | None:
    try:
        return find_lexer_class_by_name(language)()
    except ClassNotFound:
        return None


def highlighted(lexer: Lexer | None, lines: Sequence[str]) -> Iterator[Line]:
    """Yield each line's spans, as late as the lexer allows. Their text is always the line's own, made safe."""
    texts = [clean(line) if len(line) <= LONGEST_LINE else "" for line in lines]
    coloured = _lex(lexer, "\n".join(texts) + "\n") if lexer else iter(())
    for line, text in zip(lines, texts, strict=True):
        spans = next(coloured, [])
        # Some lexers drop or rewrite text, and colour is never worth that.
        yield spans if text and "".join(part for part, _ in spans) == text else [(clean(line), "")]


class Source:
    """A file whose lines are coloured on demand. It is read from its top, so a hunk may begin inside a string."""

    def __init__(self, lexer: Lexer, lines: Sequence[str]) -> None:
        self._lexer, self._lines = lexer, lines
        self._known: dict[int, Line] = {}
        self._ahead: Iterator[Line] = iter(())
        self._next = self._stop = 0

    def line(self, index: int) -> Line:
        if not 0 <= index < len(self._lines):
            return []
        if index not in self._known and not self._next <= index < self._stop:
            self._next = 0 if index < REACH else self._fresh_start(index)
            self._stop = self._next + REACH
            # The lexer sees a little more than is taken from it, since it may need the end of a comment.
            self._ahead = highlighted(self._lexer, self._lines[self._next : self._stop + LOOKBACK])
        while index not in self._known:
            self._known.setdefault(self._next, next(self._ahead))
            self._next += 1
            if self._next % 16 == 0:
                give_way()
        return self._known[index]

    def _fresh_start(self, index: int) -> int:
        """An unindented line after an empty one is seldom inside a string or a comment."""
        lines, earlier = self._lines, range(index - LOOKBACK, index + 1)
        return next((at for at in earlier if not lines[at - 1].strip() and _TOP_LEVEL.match(lines[at])), earlier[0])


def _lex(lexer: Lexer, text: str) -> Iterator[Line]:
    line: Line = []
    for _, kind, value in lexer.get_tokens_unprocessed(text):
        tone = _tone(kind)
        for count, part in enumerate(value.split("\n")):
            if count:
                yield line
                line = []
            if line and (line[-1][1] == tone or part.isspace()):  # Each span costs time to draw, and bytes over SSH.
                line[-1] = line[-1][0] + part, line[-1][1]
            elif part:
                line.append((part, tone))


@cache
def _tone(kind: _TokenType) -> str:
    return _TONES.get(kind) or (_tone(kind.parent) if kind.parent else "")
