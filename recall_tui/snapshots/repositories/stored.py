"""Reads the git annex of one snapshot. `keeper.py` and `reading.py` describe how it is laid out."""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from functools import cached_property
from typing import Any, NamedTuple

from recall_tui.snapshots.model import Entry
from recall_tui.snapshots.repositories.keeper import FOLDERS, WORK_TREES, WorkTreeKeys, key_of
from recall_tui.snapshots.storage.annexes import Annex, folder_of
from recall_tui.snapshots.storage.kept_objects import LISTS
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.trees import Listing, Tree, compare

Family = Mapping[str, Entry]  # This has a git directory and those inside it, or a `.git` that is a file, by key.


class StoredDirectory:
    def __init__(self, objects: Objects, entry: Entry) -> None:
        self.objects, self.entry = objects, entry
        self._parts = Listing(objects, entry)
        self.files = Tree(objects, self._part(b"files"))

    def read(self, path: str) -> bytes | None:
        entry = self.files.get(path)
        return self.objects.read(entry.oid) if entry and entry.kind == "file" else None

    def walk(self, folder: str = "") -> Iterator[tuple[str, Entry]]:
        """Yields all that is below the folder, parents first."""
        return ((c.path, c.after) for c in compare(self.objects, None, self.files.get(folder), folder) if c.after)

    def differing(self, other: "StoredDirectory") -> list[str]:
        return [c.path for c in compare(self.objects, self.files.root, other.files.root) if not c.is_folder]

    @property
    def index_pieces(self) -> set[bytes]:
        return self._blobs(b"index")

    @property
    def has_unreadable_index(self) -> bool:
        return self.files.get("index") is not None

    @property
    def is_sha256(self) -> bool:
        return b"objectformat=sha256" in (self.read("config") or b"").lower().replace(b" ", b"")

    @cached_property
    def left_out(self) -> list[str]:
        entry = self._parts.get(b"left-out")
        return list(map(os.fsdecode, self.objects.read(entry.oid).split(b"\0"))) if entry else []

    def object_files(self, without: "StoredDirectory | None" = None) -> set[bytes]:
        """Returns the names of its object files, less those that the other has too."""
        own, other = self._blobs(LISTS), without._blobs(LISTS) if without else set()
        names, others = (set(b" ".join(self.objects.read_all(oids)).split()) for oids in (own - other, other - own))
        return names - others

    def _part(self, name: bytes) -> Entry:
        entry = self._parts.get(name)
        assert entry is not None
        return entry

    def _blobs(self, name: bytes) -> set[bytes]:
        return {row[-20:] for row in self.objects.rows(self._part(name).oid).values()}


class FolderPart(NamedTuple):
    """These are the repositories of one other folder, less what they share with the workspace's."""

    work_trees: list[WorkTreeKeys]
    entries: dict[str, Entry]


class GitState:
    """It has the workspace's repositories. `with_parts` adds those of other folders."""

    def __init__(self, objects: Objects, root: Entry) -> None:
        self._objects, self._listing = objects, Listing(objects, folder_of(objects, root, Annex.GIT))
        self.root, names = root, self._listing.names() - {WORK_TREES, FOLDERS}
        self._stored = self.entries = {key_of(name): entry for name in names if (entry := self._listing.get(name))}
        self.folders = {root: [WorkTreeKeys(*k) for k in found] for root, found in self._read(FOLDERS, {}).items()}
        self.other_work_trees: dict[WorkTreeKeys, None] = {}
        self.other_keys: set[str] = set()
        if self.folders:
            self.entries = self._entries_of(self.work_trees)

    @cached_property
    def work_trees(self) -> list[WorkTreeKeys]:
        return [WorkTreeKeys(*keys) for keys in self._read(WORK_TREES, [])]

    @property
    def all_work_trees(self) -> list[WorkTreeKeys]:
        return [*self.work_trees, *self.other_work_trees]

    def part(self, root: str) -> FolderPart:
        found = self._entries_of(self.folders[root])
        return FolderPart(self.folders[root], {key: found[key] for key in found.keys() - self.entries.keys()})

    def with_parts(self, parts: Iterable[FolderPart] | None = None) -> "GitState":
        """By default they are those of all the folders that it has."""
        state, others = copy(self), dict[str, Entry]()
        parts = list(map(self.part, self.folders) if parts is None else parts)
        for part in parts:
            others |= part.entries
        state.entries = others | self.entries
        work_trees = [keys for part in parts for keys in part.work_trees if keys not in self.work_trees]
        for keys in work_trees:  # A worktree's `.git` file counts only while the directory that it names is there.
            if keys.own not in state.entries and keys.dot_git not in self.entries:
                state.entries.pop(keys.dot_git, None)
        state.other_work_trees = dict.fromkeys(keys for keys in work_trees if keys.own in state.entries)
        state.other_keys = state.entries.keys() - self.entries.keys()
        return state

    def _read(self, name: bytes, default: Any) -> Any:
        entry = self._listing.get(name)
        return json.loads(self._objects.read(entry.oid)) if entry else default

    def _entries_of(self, work_trees: list[WorkTreeKeys]) -> dict[str, Entry]:
        tops = tuple(f"{key}/" for keys in work_trees for key in keys)
        return {key: entry for key, entry in self._stored.items() if f"{key}/".startswith(tops)}

    def directory(self, key: str) -> StoredDirectory | None:
        entry = self.entries.get(key)
        return StoredDirectory(self._objects, entry) if entry and entry.kind == "folder" else None

    def family(self, key: str) -> Family:
        if key not in self.entries:
            return {}
        return {other: entry for other, entry in self.entries.items() if f"{other}/".startswith(f"{key}/")}


def substance(objects: Objects, family: Family) -> dict[str, tuple[bytes, ...]]:
    """This is what counts as a change to a repository. A new object that nothing refers to does not."""
    return {
        key: tuple(objects.rows(entry.oid)[name] for name in (b"files", b"index"))
        if entry.kind == "folder"
        else (entry.oid,)
        for key, entry in family.items()
    }


def directories_of(objects: Objects, family: Family) -> dict[str, StoredDirectory]:
    return {key: StoredDirectory(objects, entry) for key, entry in sorted(family.items()) if entry.kind == "folder"}
