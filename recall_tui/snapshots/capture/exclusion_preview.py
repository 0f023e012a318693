"""What each exclusion pattern would take out of a workspace, or bring in."""

import os
import stat
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing, suppress
from functools import cached_property
from itertools import groupby
from typing import Literal, NamedTuple

from recall_tui.errors import Refused
from recall_tui.locations import Home
from recall_tui.snapshots.capture.allotment import Allotment
from recall_tui.snapshots.capture.folders import Folder, Found
from recall_tui.snapshots.capture.ignore_files import read_gitignore
from recall_tui.snapshots.capture.matching import Match, PatternMatcher
from recall_tui.snapshots.capture.policy import MAX_DEPTH, pattern_lines
from recall_tui.snapshots.capture.protection import has_protected_name, holds_repository
from recall_tui.snapshots.capture.rules import Rules
from recall_tui.snapshots.capture.verdicts import Included, Verdict, decide, folders_leading_in
from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.paths import ancestors, parent_of
from recall_tui.snapshots.rebuildable import is_rebuildable
from recall_tui.snapshots.stamps import UNTRUSTED
from recall_tui.snapshots.storage.store import Store
from recall_tui.system.status import listdir, lstat

_SUGGESTIONS = 8


class Effect(NamedTuple):
    files: int
    size: int


class Ignored(NamedTuple):
    """A file or folder that git ignores."""

    path: str
    is_folder: bool
    state: Literal["unprotected", "guarded", "rebuildable"]
    effect: Effect


class _Item(NamedTuple):
    path: bytes
    folder: bytes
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
        self._last: tuple[str, list[tuple[_Item, _Outcome]]] | None = None
        with closing(Rules(home, store)) as rules:
            rules.update(set())
            self._base = rules.policy.base_exclusions
            folders, budget = [b""], rules.policy.max_files
            while folders and len(self._levels) < MAX_DEPTH and budget > 0:
                self._levels.append(level := self._list(folders, rules))
                folders, budget = [item.path for item in level if item.size is None], budget - len(level)
            rules.update_touched(None)
            self._guarded = self._find_guarded(rules)

    @cached_property
    def _by_default(self) -> dict[bytes, str | None]:
        return {item.path: _fate(outcome) for item, outcome in self._decide([]) if _is_in(outcome)}

    def effects(self, text: str) -> dict[int, Effect]:
        """Returns each pattern's effect by its line, counted from 0."""
        counts, sizes = Counter[int](), Counter[int]()
        for item, outcome in self._outcomes(text):
            if outcome.line is None or item.size is None or (line := outcome.line - len(self._base)) < 0:
                continue
            if _fate(outcome) != self._by_default.get(item.path):
                counts[line] += 1
                sizes[line] += item.size
        patterns = (n for n, line in enumerate(pattern_lines(text)) if line and not line.startswith("#"))
        return {line: Effect(counts[line], sizes[line]) for line in patterns}

    def largest_folders(self, text: str) -> list[tuple[str, Effect]]:
        """Returns the largest folders of the top two levels, by what would still be captured in them."""
        counts, sizes = Counter[bytes](), Counter[bytes]()
        for parent, entries in groupby(self._outcomes(text), lambda entry: entry[0].folder):
            held = [item.size for item, outcome in entries if item.size is not None and _is_in(outcome)]
            for folder in {b"/".join(parent.split(b"/")[:depth]) for depth in (1, 2) if parent and held}:
                counts[folder] += len(held)
                sizes[folder] += sum(held)
        return [(os.fsdecode(f), Effect(counts[f], size)) for f, size in sizes.most_common(_SUGGESTIONS)]

    def ignored(self, text: str) -> list[Ignored]:
        """Returns the outermost of what git ignores and no pattern decides. What is at risk comes first."""
        tops: dict[bytes, _Item] = {}
        counts, sizes = Counter[bytes](), Counter[bytes]()
        for item, outcome in self._outcomes(text):
            if outcome.verdict in (Included.GUARDED, SkipReason.IGNORED):
                top = next((folder for folder in ancestors(item.path) if folder in tops), item.path)
                tops.setdefault(top, item)
                if item.size is not None and (outcome.verdict is Included.GUARDED) == (top in self._guarded):
                    counts[top] += 1
                    sizes[top] += item.size
        rows = [
            Ignored(os.fsdecode(top), item.size is None, self._state(top), Effect(counts[top], sizes[top]))
            for top, item in tops.items()
        ]
        return sorted(rows, key=lambda row: (row.state != "unprotected", row.state != "guarded", -row.effect.size))

    def _state(self, path: bytes) -> Literal["unprotected", "guarded", "rebuildable"]:
        if path in self._guarded:
            return "guarded"
        return (
            "rebuildable" if is_rebuildable(os.path.join(os.fsencode(self._store.workspace), path)) else "unprotected"
        )

    def _find_guarded(self, rules: Rules) -> set[bytes]:
        """Returns what is guarded unless a pattern says otherwise."""
        verdicts: dict[bytes, Verdict] = {b"": Included.ORDINARY}
        claims: dict[bytes, Found] = {}
        stand_ins: dict[bytes, Folder] = {}
        for level in self._levels:
            is_guardable = rules.guardable_test(set(_split(level)[0]))
            for item in level:
                parent = verdicts.get(item.folder)
                if isinstance(parent, Included) and not (item.size is not None and _is_plain(item, parent)):
                    verdict = decide(item.path, parent, None, item.ignored, rules.git.is_tracked, is_guardable)
                    verdicts[item.path] = verdict
                    if verdict is Included.GUARDED and parent is not Included.GUARDED:
                        folder = stand_ins.setdefault(item.folder, Folder(None, b""))
                        mode = stat.S_IFDIR if item.size is None else stat.S_IFREG
                        claims[item.path] = Found(folder, item.path, UNTRUSTED, item.size or 0, mode, False)
        allotment = Allotment(b"", rules.measure, rules.touched.files.__contains__)
        allotment.enter(claims.values())
        guarded = {path for path, found in claims.items() if allotment.admits((found.folder, path))}
        for path, verdict in verdicts.items():  # Folders come before what they hold.
            if verdict is Included.GUARDED and parent_of(path) in guarded:
                guarded.add(path)
        return guarded

    def _list(self, folders: Sequence[bytes], rules: Rules) -> list[_Item]:
        entries: dict[bytes, dict[bytes, int | None]] = {}
        for folder in folders:
            # A `.gitignore` that is refused must not keep the user from excluding its folder.
            with suppress(OSError, Refused):
                entries[folder] = self._entries(folder + b"/" if folder else b"", rules)
        ignored = rules.git.ignored([path for sizes in entries.values() for path in sizes])
        return [
            _Item(path, folder, size, path in ignored, path in ignored and rules.git.is_tracked(path))
            for folder, sizes in entries.items()
            for path, size in sizes.items()
        ]

    def _entries(self, prefix: bytes, rules: Rules) -> dict[bytes, int | None]:
        location, sizes = os.path.join(os.fsencode(self._store.workspace), prefix), {}
        read_gitignore(location + b".gitignore")
        for name in listdir(location):
            if name == b".git" and prefix:
                rules.git.set_nested(prefix, True)
            elif not (has_protected_name(name) or rules.is_protected(prefix + name)):
                with suppress(FileNotFoundError):
                    status = lstat(location + name)
                    if not holds_repository(location + name, status.st_mode, status.st_size):
                        sizes[prefix + name] = None if stat.S_ISDIR(status.st_mode) else status.st_size
        return sizes

    def _outcomes(self, text: str) -> list[tuple[_Item, _Outcome]]:
        last = self._last
        if last is None or last[0] != text:
            self._last = last = text, list(self._decide([*self._base, *pattern_lines(text)]))
        return last[1]

    def _decide(self, lines: Sequence[str]) -> Iterator[tuple[_Item, _Outcome]]:
        """Yields what a snapshot would do with each entry if these were the user's patterns."""
        above, leading_in = {b"": _Outcome(Included.ORDINARY, None)}, folders_leading_in(lines)
        with (
            self._store.scratch_folder() as scratch,
            closing(PatternMatcher(self._store.git_dir, scratch, lines)) as matcher,
        ):
            for level in self._levels:
                entered = {folder for folder in {item.folder for item in level} if _is_in(above[folder])}
                folders, files = _split([item for item in level if item.folder in entered])
                matches = matcher.match_folders(folders) + matcher.match_files(files)
                by_path = dict(zip(folders + files, matches, strict=True))
                for item in level:
                    outcome = _outcome(item, above[item.folder], by_path.get(item.path), leading_in, self._guarded)
                    if item.size is None:
                        above[item.path] = outcome
                    yield item, outcome


def _outcome(
    item: _Item, parent: _Outcome, match: Match | None, leading_in: set[bytes], guarded: set[bytes]
) -> _Outcome:
    if (match is None and _is_plain(item, parent.verdict)) or isinstance(parent.verdict, SkipReason):
        return parent
    verdict = decide(
        item.path, parent.verdict, match, item.ignored, lambda _: item.tracked, lambda path, _: path in guarded
    )
    if verdict is SkipReason.IGNORED and item.path in leading_in:
        verdict = Included.BY_NAME
    return _Outcome(verdict, match.line if match else parent.line)


def _is_plain(item: _Item, parent: Verdict) -> bool:
    """Nearly every entry is, and then only a pattern can make it differ from its folder."""
    return not item.ignored and parent is Included.ORDINARY


def _fate(outcome: _Outcome) -> str | None:
    return "guarded" if outcome.verdict is Included.GUARDED else "ordinary" if _is_in(outcome) else None


def _is_in(outcome: _Outcome) -> bool:
    return isinstance(outcome.verdict, Included)


def _split(items: Sequence[_Item]) -> tuple[list[bytes], list[bytes]]:
    return [item.path for item in items if item.size is None], [item.path for item in items if item.size is not None]
