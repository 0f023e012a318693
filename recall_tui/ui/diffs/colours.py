"""Colours a patch's lines, a screenful at a time."""

import threading
from collections.abc import Callable, Iterable
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

from recall_tui.ui.background import give_way
from recall_tui.ui.patch import Patch
from recall_tui.ui.text import Line, Span, divided, text_of

if TYPE_CHECKING:
    from recall_tui.ui.syntax import Source

MOST_PAIRED = 40  # In a longer run of changes, lines are paired by their position.


class Colours:
    def __init__(self, patch: Patch, path: str = "", read: Callable[[], Iterable[bytes]] = tuple) -> None:
        """`read` returns the file's old and new content. Without them, only the changed words are marked."""
        self._patch, self._path, self._read = patch, path, read
        self._partners: dict[tuple[range, range], dict[int, int]] = {}
        self._lock = threading.Lock()  # The pane and the full-screen diff share this object.
        self.known: dict[int, Line] = {}

    def work_out(self, indexes: Iterable[int]) -> None:
        """This is slow, so call it off the event loop."""
        with self._lock:
            found = {}
            for index in sorted(set(indexes).difference(self.known)):
                found[index] = self._marked(index)
                give_way()
            self.known.update(found)

    @cached_property
    def _sources(self) -> "list[Source]":
        from recall_tui.ui.syntax import Source, lexer_for_file

        lexer = lexer_for_file(self._path.rpartition("/")[2])
        return [Source(lexer, data.decode(errors="replace").split("\n")) for data in self._read()] if lexer else []

    def _coloured(self, index: int) -> Line:
        text, side = self._patch.code(index), self._patch.signs[index] != "-"
        line = self._sources[side].line(self._patch.line(index).number - 1) if self._sources else []
        return line if text_of(line) == text else [(text, "")]

    def _marked(self, index: int) -> Line:
        from recall_tui.ui.diffs.words import changed_words

        line, is_added = self._coloured(index), self._patch.signs[index] == "+"
        if (partner := self._partner(index)) is None:
            return line
        marks = changed_words(*map(self._patch.code, sorted((index, partner))))[is_added]
        edges = [0, *(edge for mark in marks for edge in mark), len(text_of(line))]
        parts, tone = divided(line, (b - a for a, b in pairwise(edges))), "added word" if is_added else "removed word"
        return [span for at, part in enumerate(parts) for span in ([_mark(text_of(part), tone)] if at % 2 else part)]

    def _partner(self, index: int) -> int | None:
        from recall_tui.ui.diffs.words import partners

        removed, added = run = self._patch.run_around(index)
        if max(len(removed), len(added)) > MOST_PAIRED:
            own, other = (removed, added) if index in removed else (added, removed)
            return next(iter(other[index - own.start :]), None)
        if run not in self._partners:
            found = partners(*([self._patch.code(at) for at in side] for side in run))
            pairs = {removed[left]: added[right] for left, right in found.items()}
            self._partners[run] = pairs | {right: left for left, right in pairs.items()}
        return self._partners[run].get(index)


def _mark(text: str, tone: str) -> Span:
    """Bold does not show on spaces. Words are not underlined, because that would hide their underscores."""
    return text, f"{tone}+underlined" if text.isspace() else tone
