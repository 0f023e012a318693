"""What each exclusion pattern would take out of a workspace, or bring in."""

import os
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recall_tui.locations import Home
from recall_tui.snapshots.capture.matching import Match, PatternMatcher, takes_out
from recall_tui.snapshots.capture.policy import MAX_DEPTH, pattern_lines
from recall_tui.snapshots.capture.rules import Rules
from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.storage.store import Store

_SUGGESTIONS = 8


class Effect(NamedTuple):
    files: int
    size: int


class _Item(NamedTuple):
    path: bytes
    parent: bytes
    size: int | None  # None for a folder
    ignored: bool


class ExclusionPreview:
    """Walks the workspace once, ignored folders too; each question after that only asks git to match."""

    def __init__(self, home: Home, store: Store) -> None:
        self._store = store
        self._levels: list[list[_Item]] = []
        self._last: tuple[str, list[tuple[_Item, int | None, bool]]] | None = None
        rules = Rules(home, store, exclusions=())
        try:
            rules.update(set())
            self._base = rules.policy.base_exclusions
            folders, budget = [b""], rules.policy.max_files
            while folders and len(self._levels) < MAX_DEPTH and budget > 0:
                self._levels.append(level := self._list(folders, rules))
                folders, budget = [item.path for item in level if item.size is None], budget - len(level)
        finally:
            rules.close()

    def effects(self, text: str) -> dict[int, Effect]:
        """By line, counted from 0."""
        counts, sizes = Counter[int](), Counter[int]()
        for item, line, _ in self._outcomes(text):
            if line is not None and line >= 0:
                counts[line] += 1
                sizes[line] += item.size or 0
        patterns = (n for n, line in enumerate(pattern_lines(text)) if line and not line.startswith("#"))
        return {line: Effect(counts[line], sizes[line]) for line in patterns}

    def largest_folders(self, text: str) -> list[tuple[str, Effect]]:
        """Of those still captured, at the top two levels."""
        counts, sizes = Counter[bytes](), Counter[bytes]()
        for item, _, captured in self._outcomes(text):
            names = item.path.split(b"/")[:-1] if captured else []
            for folder in {b"/".join(names[:depth]) for depth in (1, 2) if names}:
                counts[folder] += 1
                sizes[folder] += item.size or 0
        return [(os.fsdecode(f), Effect(counts[f], size)) for f, size in sizes.most_common(_SUGGESTIONS)]

    def _list(self, folders: Sequence[bytes], rules: Rules) -> list[_Item]:
        found = []
        for folder in folders:
            with suppress(OSError), os.scandir(os.path.join(os.fsencode(self._store.workspace), folder)) as entries:
                for entry in entries:
                    if entry.name not in (b".git", b".recall-tui"):
                        size = (
                            None if entry.is_dir(follow_symlinks=False) else entry.stat(follow_symlinks=False).st_size
                        )
                        found.append(_Item((folder + b"/" + entry.name).lstrip(b"/"), folder, size, False))
        found.sort(key=lambda item: item.size is not None)
        verdicts = rules.judge(*_split(found))
        return [
            item._replace(ignored=verdict is SkipReason.IGNORED)
            for item, verdict in zip(found, verdicts, strict=True)
            if verdict is not SkipReason.PROTECTED
        ]

    def _outcomes(self, text: str) -> list[tuple[_Item, int | None, bool]]:
        """For each file: the line that changes its fate, if one does, and whether it is captured."""
        last = self._last
        if last is None or last[0] != text:
            with tempfile.TemporaryDirectory(dir=self._store.scratch) as scratch:
                matcher = PatternMatcher(self._store.git_dir, Path(scratch), [*self._base, *pattern_lines(text)])
                try:
                    self._last = last = text, list(self._decide(matcher))
                finally:
                    matcher.close()
        return last[1]

    def _decide(self, matcher: PatternMatcher) -> Iterator[tuple[_Item, int | None, bool]]:
        deciding: dict[bytes, Match | None] = {}
        for level in self._levels:
            undecided = [item for item in level if not takes_out(deciding.get(item.parent))]
            folders, files = _split(undecided)
            own = dict(zip(folders + files, matcher.match_folders(folders) + matcher.match_files(files), strict=True))
            for item in level:
                match = own.get(item.path) or deciding.get(item.parent)
                if item.size is None:
                    deciding[item.path] = match if takes_out(match) or item.ignored else None
                elif match is not None and match.negated == item.ignored:
                    yield item, match.line - len(self._base), match.negated
                else:
                    yield item, None, not item.ignored


def _split(items: Sequence[_Item]) -> tuple[list[bytes], list[bytes]]:
    return [item.path for item in items if item.size is None], [item.path for item in items if item.size is not None]
