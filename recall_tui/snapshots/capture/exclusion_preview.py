"""What each exclusion pattern would take out of a workspace, or bring in."""

import os
import stat
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import NamedTuple

from recall_tui.errors import Refused
from recall_tui.locations import Home
from recall_tui.snapshots.capture.ignore_files import read_gitignore
from recall_tui.snapshots.capture.matching import Match, PatternMatcher
from recall_tui.snapshots.capture.policy import MAX_DEPTH, pattern_lines
from recall_tui.snapshots.capture.protection import has_protected_name, holds_repository
from recall_tui.snapshots.capture.rules import Rules
from recall_tui.snapshots.capture.verdicts import Included, Verdict, decide, folders_leading_in
from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.paths import parent_of
from recall_tui.snapshots.storage.store import Store

_SUGGESTIONS = 8


class Effect(NamedTuple):
    files: int
    size: int


class _Item(NamedTuple):
    path: bytes
    size: int | None  # It is None for a folder.
    ignored: bool
    tracked: bool


class _Outcome(NamedTuple):
    verdict: Verdict
    line: int | None  # This pattern took the path out or brought it in, directly or through a folder above.


class ExclusionPreview:
    """Walks the workspace once, ignored folders too; each question after that only asks git to match."""

    def __init__(self, home: Home, store: Store) -> None:
        self._store = store
        self._levels: list[list[_Item]] = []
        self._last: tuple[str, list[tuple[_Item, int | None, bool]]] | None = None
        with closing(Rules(home, store)) as rules:
            rules.update(set())
            self._base = rules.policy.base_exclusions
            folders, budget = [b""], rules.policy.max_files
            while folders and len(self._levels) < MAX_DEPTH and budget > 0:
                self._levels.append(level := self._list(folders, rules))
                folders, budget = [item.path for item in level if item.size is None], budget - len(level)
        self._captured_by_default = {item.path for item, outcome in self._decide([]) if _is_in(outcome)}

    def effects(self, text: str) -> dict[int, Effect]:
        """Returns each pattern's effect by its line, counted from 0."""
        counts, sizes = Counter[int](), Counter[int]()
        for item, line, _ in self._outcomes(text):
            if line is not None and line >= 0:
                counts[line] += 1
                sizes[line] += item.size or 0
        patterns = (n for n, line in enumerate(pattern_lines(text)) if line and not line.startswith("#"))
        return {line: Effect(counts[line], sizes[line]) for line in patterns}

    def largest_folders(self, text: str) -> list[tuple[str, Effect]]:
        """Returns the largest folders of the top two levels, by what would still be captured in them."""
        counts, sizes = Counter[bytes](), Counter[bytes]()
        for item, _, captured in self._outcomes(text):
            names = item.path.split(b"/")[:-1] if captured else []
            for folder in {b"/".join(names[:depth]) for depth in (1, 2) if names}:
                counts[folder] += 1
                sizes[folder] += item.size or 0
        return [(os.fsdecode(f), Effect(counts[f], size)) for f, size in sizes.most_common(_SUGGESTIONS)]

    def _list(self, folders: Sequence[bytes], rules: Rules) -> list[_Item]:
        sizes: dict[bytes, int | None] = {}
        for folder in folders:
            # A `.gitignore` that is refused must not keep the user from excluding its folder.
            with suppress(OSError, Refused):
                sizes |= self._entries(folder + b"/" if folder else b"", rules)
        ignored = rules.git.ignored(list(sizes))
        return [
            _Item(path, size, path in ignored, path in ignored and rules.git.is_tracked(path))
            for path, size in sizes.items()
        ]

    def _entries(self, prefix: bytes, rules: Rules) -> dict[bytes, int | None]:
        location, sizes = os.path.join(os.fsencode(self._store.workspace), prefix), {}
        read_gitignore(location + b".gitignore")
        for name in os.listdir(location):
            if name == b".git" and prefix:
                rules.git.set_nested(prefix, True)
            elif not (has_protected_name(name) or rules.is_protected(prefix + name)):
                with suppress(FileNotFoundError):
                    status = os.lstat(location + name)
                    if not holds_repository(location + name, status.st_mode, status.st_size):
                        sizes[prefix + name] = None if stat.S_ISDIR(status.st_mode) else status.st_size
        return sizes

    def _outcomes(self, text: str) -> list[tuple[_Item, int | None, bool]]:
        """Returns for each file the line that changes its fate, if one does, and whether it is captured."""
        last = self._last
        if last is None or last[0] != text:
            outcomes = []
            for item, outcome in self._decide([*self._base, *pattern_lines(text)]):
                captured = _is_in(outcome)
                line = outcome.line if captured != (item.path in self._captured_by_default) else None
                outcomes.append((item, None if line is None else line - len(self._base), captured))
            self._last = last = text, outcomes
        return last[1]

    def _decide(self, lines: Sequence[str]) -> Iterator[tuple[_Item, _Outcome]]:
        """Yields what a snapshot would do with each file if these were the user's patterns."""
        above, leading_in = {b"": _Outcome(Included.ORDINARY, None)}, folders_leading_in(lines)
        with (
            tempfile.TemporaryDirectory(dir=self._store.scratch) as scratch,
            closing(PatternMatcher(self._store.git_dir, Path(scratch), lines)) as matcher,
        ):
            for level in self._levels:
                folders, files = _split([item for item in level if _is_in(above[parent_of(item.path)])])
                matches = matcher.match_folders(folders) + matcher.match_files(files)
                by_path = dict(zip(folders + files, matches, strict=True))
                for item in level:
                    outcome = _outcome(item, above[parent_of(item.path)], by_path.get(item.path), leading_in)
                    if item.size is None:
                        above[item.path] = outcome
                    else:
                        yield item, outcome


def _outcome(item: _Item, parent: _Outcome, match: Match | None, leading_in: set[bytes]) -> _Outcome:
    if isinstance(parent.verdict, SkipReason):
        return parent
    verdict = decide(item.path, parent.verdict, match, item.ignored, lambda _: item.tracked, lambda *_: False)
    if verdict is SkipReason.IGNORED and item.path in leading_in:
        verdict = Included.BY_NAME
    return _Outcome(verdict, match.line if match else parent.line)


def _is_in(outcome: _Outcome) -> bool:
    return isinstance(outcome.verdict, Included)


def _split(items: Sequence[_Item]) -> tuple[list[bytes], list[bytes]]:
    return [item.path for item in items if item.size is None], [item.path for item in items if item.size is not None]
