"""Finds the ordinary files whose content came from a guarded file, and so may be a secret too.

The direction matters. After `cp .env backup`, the backup is a secret, and so are its later versions. After
`cp .env.example .env`, the example is not. A file that was once guarded stays a secret when git no longer ignores it.
"""

import json
import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import closing, suppress
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from recall_tui.snapshots import diffs
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.catalog.spans import OPEN, last_with_files
from recall_tui.snapshots.git import GitError
from recall_tui.snapshots.model import Change, Damaged, Entry, Snapshot
from recall_tui.snapshots.storage.annexes import Annex, folder_of, is_annexed
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.roots import folder_root
from recall_tui.snapshots.storage.trees import Tree, guarded_files
from recall_tui.snapshots.timeline import edits

_SMALLEST = 6  # Files with fewer bytes, such as `{}`, are alike by chance.
_MOST_NEW = 200
_IN = "IN (SELECT value FROM json_each(?1))"
_OF_PATHS = f"NOT guarded AND hex(path) {_IN}"
_BEFORE, _AFTER = (
    f"CASE WHEN {side} LIKE 'file %' THEN substr({side}, -40) ELSE '' END" for side in ("before", "after")
)
_IN_GIT = Annex.GIT.prefix.encode()


class _Edit(NamedTuple):
    """A version is a file's object id in hex, and is empty if no file is there."""

    position: int
    path: bytes
    before: str
    after: str
    guarded: bool


class SecretCopies:
    def __init__(
        self, queries: SnapshotQueries, folder: str, changes_since: Callable[[Snapshot], Sequence[Change]]
    ) -> None:
        """`changes_since` leads from a snapshot to the files as they are now."""
        self._store, self._changes_since = queries.store(folder), changes_since
        self._recent: list[_Edit] = []  # No snapshot holds these yet.

    def among(self, changes: Sequence[Change]) -> set[str]:
        """Returns the paths of those that have such content on either side."""
        asked = [_edit_of(change) for change in changes]
        if (newest := self._before(OPEN)) is None or not any(edit.before or edit.after for edit in asked):
            return set()
        with closing(Objects(self._store.git_dir)) as objects:
            edits.index(self._store.catalog, objects)
            paths = {edit.path for edit in asked}
            moments, known = self._summary(paths)
            if _has_unseen_version(objects, newest, asked, known):
                self._recent = [_edit_of(change) for change in self._changes_since(newest)]
            guarded, in_worktrees = self._guarded_edits()
            # A file can cease to be guarded with no edit, as when `.gitignore` is emptied.
            held = self._guarded_at([self._oldest(), newest, *map(self._before, moments)])
            held = {(path, version) for path, version in held if path not in in_worktrees}
            once_guarded = held | {(edit.path, edit.after) for edit in guarded if edit.after}
            lapsed = self._lapsed_edits(once_guarded)
            once_guarded |= {(edit.path, edit.after) for edit in lapsed if edit.after}
            guarded = sorted([*guarded, *lapsed])
            since = {version: 0 for _, version in held} | _first_positions(guarded)
            alike = [edit for edit in self._with_versions(since) if edit not in lapsed]
            secrets = self._passed_on(objects, _copies(alike, since) | self._edited_moves(guarded, paths), paths)
        return {
            os.fsdecode(edit.path)
            for edit in asked
            for version in (edit.before, edit.after)
            if version in secrets or (edit.path, version) in once_guarded
        }

    def _summary(self, paths: Collection[bytes]) -> tuple[set[int], set[str]]:
        """Returns the positions before which to look for guarded files, and the versions that these paths had.

        Those are their first and last stored edits, and just after the last time that one was left out or taken in.
        Most questions need no more, and a formatter leaves too many edits to load one by one.
        """
        [(*moments, versions)] = self._store.catalog.database.run(
            "SELECT min(position), max(position), max(CASE WHEN unseen THEN position + 1 END),"
            f" group_concat({_BEFORE} || ',' || {_AFTER}) FROM edits WHERE {_OF_PATHS}",
            json.dumps([path.hex().upper() for path in paths]),
        )
        return set(filter(None, moments)), set((versions or "").split(","))

    def _guarded_edits(self) -> tuple[list[_Edit], set[bytes]]:
        """Returns them, and the paths that do not count: the workspace may guard a worktree that lies in it, whose
        ordinary files are no secret. The worktree's own edits go by absolute paths."""
        inside = os.fsencode(folder_root(self._store.workspace))
        where = f"(guarded OR NOT unseen AND hex(substr(path, 1, {len(inside)})) {_IN})"
        found = self._select(where, [inside.hex().upper()], lambda edit: edit.guarded)
        in_worktrees = {edit.path.removeprefix(inside) for edit in found if not edit.guarded}
        return [edit for edit in found if edit.guarded and edit.path not in in_worktrees], in_worktrees

    def _lapsed_edits(self, once_guarded: set[tuple[bytes, str]]) -> set[_Edit]:
        """Returns the edits of these files since they lost their guard, which count as guarded ones."""
        followed, found = set(once_guarded), set[_Edit]()
        for edit in self._of_paths(path for path, _ in once_guarded) if once_guarded else ():
            if edit.before and (edit.path, edit.before) in followed:
                followed.add((edit.path, edit.after))
                found.add(edit)
        return found

    def _guarded_at(self, snapshots: Iterable[Snapshot | None]) -> set[tuple[bytes, str]]:
        roots = frozenset(snapshot.root for snapshot in snapshots if snapshot and snapshot.root)
        return set(_guarded_in(self._store.git_dir, roots))

    def _passed_on(self, objects: Objects, found: set[str], paths: Collection[bytes]) -> set[str]:
        """Returns these versions and all that came of them, by edits and by moves."""
        secrets, tried = set[str](), set[str]()
        while found := found - tried:
            tried |= found
            sizes = objects.sizes(map(bytes.fromhex, found))
            secrets = self._with_later_versions(secrets | {oid.hex() for oid in sizes if sizes[oid] >= _SMALLEST})
            found = self._edited_moves(self._with_versions(secrets), paths)
        return secrets

    def _edited_moves(self, secret: Sequence[_Edit], paths: Collection[bytes]) -> set[str]:
        """Returns the versions that came as one of these files went, and are at least half the same.

        Besides `paths` it looks at other new files, unless they are many, since a secret may have passed through one.
        """
        going = [edit for edit in secret if edit.before and not edit.after]
        if not (positions := {edit.position for edit in going}):
            return set()
        at_once = f"NOT guarded AND position {_IN}"
        found = self._select(at_once, positions, lambda edit: not edit.guarded and edit.position in positions)
        new = Counter(edit.position for edit in found if edit.after and not edit.before)
        coming = [e for e in found if e.after and (e.path in paths or (not e.before and new[e.position] <= _MOST_NEW))]
        positions = {edit.position for edit in coming}
        gone = {f"gone/{e.before}": _file(e.before) for e in going if e.position in positions}
        unedited = {edit.before for edit in going}  # `_copies` judges these.
        candidates = {f"new/{edit.after}": _file(edit.after) for edit in coming if edit.after not in unedited}
        moved: set[str] = set()
        with suppress(GitError):  # Deleting a snapshot removes its files and leaves its edits.
            while pairs := diffs.renames(self._store, gone, candidates):  # git gives each file only its best match.
                moved |= {candidates.pop(name).oid.hex() for name in pairs.values()}
        return moved

    def _with_later_versions(self, secrets: set[str]) -> set[str]:
        """A file that returns to a version from before the secret came is ordinary again."""
        followed: set[bytes] = set()
        while paths := {edit.path for edit in self._with_versions(secrets)} - followed:
            followed |= paths
            ordinary = {""}
            for edit in self._of_paths(followed):
                if edit.before not in secrets:
                    ordinary.add(edit.before)
                elif edit.after not in ordinary:
                    secrets.add(edit.after)
        return secrets

    def _of_paths(self, paths: Iterable[bytes]) -> list[_Edit]:
        wanted = set(paths)
        names = [path.hex().upper() for path in wanted]
        return self._select(_OF_PATHS, names, lambda e: e.path in wanted and not e.guarded)

    def _with_versions(self, versions: Collection[str]) -> list[_Edit]:
        def has_one(edit: _Edit) -> bool:
            return not edit.guarded and (edit.before in versions or edit.after in versions)

        where = f"NOT guarded AND (substr(before, -40) {_IN} OR substr(after, -40) {_IN})"
        return self._select(where, versions, has_one) if versions else []

    def _select(
        self, where: str, values: Collection[str] | Collection[int], test: Callable[[_Edit], bool]
    ) -> list[_Edit]:
        """`test` does for the recent edits what `where` does for the stored ones."""
        rows = self._store.catalog.database.run(
            f"SELECT position, path, {_BEFORE}, {_AFTER}, guarded FROM edits"
            f" WHERE ?1 NOT NULL AND {where} ORDER BY position",
            json.dumps(list(values)),
        )
        stored = (edit for edit in map(_Edit._make, rows) if not edit.path.startswith(_IN_GIT))
        return [*stored, *filter(test, self._recent)]

    def _before(self, position: int) -> Snapshot | None:
        last = last_with_files(self._store.catalog.database, position)
        return self._store.catalog.at(last["position"]) if last else None

    def _oldest(self) -> Snapshot | None:
        first = "position = (SELECT position FROM snapshots WHERE tree NOT NULL ORDER BY position LIMIT 1)"
        return next(iter(self._store.catalog.select(first)), None)


def _has_unseen_version(objects: Objects, newest: Snapshot, asked: Sequence[_Edit], known: set[str]) -> bool:
    assert newest.root is not None
    tree = Tree(objects, newest.root)
    with suppress(Damaged):
        return any(
            unknown - {_version(tree.get(path))}
            for edit in asked
            if (unknown := {edit.before, edit.after} - known - {""}) and not is_annexed(path := os.fsdecode(edit.path))
        )
    return False


def _first_positions(guarded: Sequence[_Edit]) -> dict[str, int]:
    """Returns the position at which these edits first show each version."""
    since: dict[str, int] = {}
    for edit in guarded:
        since.setdefault(edit.before, 0)
        since.setdefault(edit.after, edit.position)
    return {version: position for version, position in since.items() if version}


def _copies(alike: Sequence[_Edit], since: dict[str, int]) -> set[str]:
    """Returns the versions that an ordinary file got after a guarded one had them, and that none had before."""
    copies, seen = set[str](), set[str]()
    for position, group in groupby(alike, lambda edit: edit.position):
        interval = list(group)
        seen.update(edit.before for edit in interval)
        copies.update(e.after for e in interval if e.after not in seen and since.get(e.after, OPEN + 1) <= position)
        seen.update(edit.after for edit in interval)
    return copies


@lru_cache(16)  # The TUI asks again for each file that the cursor comes to.
def _guarded_in(git_dir: Path, roots: frozenset[Entry]) -> frozenset[tuple[bytes, str]]:
    """Returns the path and the version of each guarded file."""
    tops: list[tuple[bytes, Entry | None]] = [(b"", root) for root in roots]
    with closing(Objects(git_dir)) as objects:
        for root in roots:
            with suppress(Damaged):
                tops.append((b"/", folder_of(objects, root, Annex.ELSEWHERE)))
        return frozenset((path, oid.hex()) for path, oid in guarded_files(objects, tops))


def _edit_of(change: Change) -> _Edit:
    return _Edit(OPEN, os.fsencode(change.path), _version(change.before), _version(change.after), change.guarded)


def _version(entry: Entry | None) -> str:
    return entry.oid.hex() if entry and entry.kind == "file" else ""


def _file(version: str) -> Entry:
    return Entry("file", 0o644, bytes.fromhex(version))
