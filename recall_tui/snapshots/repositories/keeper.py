"""Keeps the state of every repository in and around a workspace up to date, as the snapshots' git annex.

The annex has an entry for each git directory, and for each `.git` that is a file or a link. It is named by its *key*:
its path from the workspace, or its whole path if it lies apart. The blob `work-trees` says which belong together.
The blob `folders` says the same for each other folder that is in view, by its root.
"""

import json
import marshal
import os
import stat
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import NamedTuple

from recall_tui.snapshots.capture import watch
from recall_tui.snapshots.model import Entry
from recall_tui.snapshots.repositories.reading import GitDirectory, Writer, file_entry
from recall_tui.snapshots.stamps import MODE, Stamp, is_trusted, stamp_of
from recall_tui.snapshots.storage.annexes import Annex, attach
from recall_tui.snapshots.storage.kept_objects import KeptObjects
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.pack import PackWriter
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.user_repo import Repository
from recall_tui.system.status import lstat

_CACHE_ROW = b"//git"  # No folder of a workspace has this path in the stat cache.
WORK_TREES, FOLDERS = b"work-trees", b"folders"
_MAX_RESTING = 32


class WorkTreeKeys(NamedTuple):
    dot_git: str
    own: str  # This git directory has its HEAD and its index.
    shared: str  # This one has the refs and the objects. It differs from `own` only for a linked worktree.


def row_name(key: str) -> bytes:
    return b"_" + os.fsencode(key).replace(b"%", b"%25").replace(b"/", b"%2F").replace(b"\\", b"%5C")


def key_of(name: bytes) -> str:
    return os.fsdecode(name[1:].replace(b"%5C", b"\\").replace(b"%2F", b"/").replace(b"%25", b"%"))


def place_of(workspace: str, key: str) -> str:
    return os.path.normpath(os.path.join(workspace, key))


class Keeper:
    """After any failure it is out of step with the store. Close it, and it starts afresh."""

    def __init__(self, store: Store, objects: Objects, watched: bool) -> None:
        self._store, self._objects, self._watched = store, objects, watched and watch.available()
        self._watcher: watch.Watcher[tuple[str, bytes]] | None = None
        self.close()

    def close(self) -> None:
        if self._watcher is not None:
            self._watcher.close()
        self._watcher, self._unsaved, self._generation = None, True, b""
        self._watching: dict[str, set[bytes]] = {}
        self._keys: dict[Repository, WorkTreeKeys | None] = {}
        self._directories: dict[str, GitDirectory] = {}
        self._resting: dict[str, GitDirectory] = {}  # These are out of view, and are likely to come back next turn.
        self._pointers: dict[str, tuple[Stamp, bytes]] = {}
        self._entries: dict[bytes, Entry] = {}
        self._annex: Entry | None = None
        self._attached: tuple[tuple[bytes, ...], bytes] = (), b""  # These are the ids that went in, and what came out.

    def load(self, cache: dict[bytes, bytes]) -> None:
        """It takes its own row out of the stat cache's."""
        if dump := cache.pop(_CACHE_ROW, None):
            directories, self._pointers, entries, annex, self._generation, self._attached = marshal.loads(dump)
            self._entries, self._annex = (
                {name: Entry(*entry) for name, entry in entries.items()},
                annex and Entry(*annex),
            )
            for key, state in directories.items():
                self._directory(key).load(state)
        self._unsaved = False

    def rows(self, *, changed: bool) -> Iterator[tuple[bytes, bytes]]:
        """Yields its row for the stat cache."""
        if self._unsaved or (self._entries and not changed):
            directories = {key: directory.dump() for key, directory in self._directories.items()}
            entries, annex = {name: tuple(e) for name, e in self._entries.items()}, self._annex and tuple(self._annex)
            yield (
                _CACHE_ROW,
                marshal.dumps((directories, self._pointers, entries, annex, self._generation, self._attached)),
            )
            self._unsaved = False

    def attach(
        self,
        pack: PackWriter,
        root: Entry,
        repositories: Iterable[Repository],
        folders: Mapping[str, Iterable[Repository]],
        *,
        thorough: bool,
    ) -> Entry:
        """Unless `thorough`, it trusts events and folders' stamps. A store inside the workspace gets no annex, since a
        repository's config can hold a password."""
        # The notes may be in the open pack, where git cannot read them once they have left the cache.
        own_notes = self._objects.rows(root.notes) if root.notes else {}
        if self._store.in_workspace or (annex := self._refresh(pack, repositories, folders, thorough)) is None:
            return root
        if (parts := (root.notes, annex.oid, annex.notes)) != self._attached[0]:
            self._objects.remember(root.notes, b"".join(own_notes.values()))
            self._attached, self._unsaved = (parts, attach(pack, self._objects, root, {Annex.GIT: annex}).notes), True
        return root._replace(notes=self._attached[1])

    def _refresh(
        self,
        pack: PackWriter,
        repositories: Iterable[Repository],
        folders: Mapping[str, Iterable[Repository]],
        thorough: bool,
    ) -> Entry | None:
        known, self._keys = self._keys, {}

        def keys_of(found: Iterable[Repository]) -> list[WorkTreeKeys]:
            located = {repository: known.get(repository) or self._locate(repository) for repository in found}
            self._keys |= located
            return sorted(filter(None, located.values()))

        own = keys_of(repositories)
        others = {root: self._beside(own, keys_of(found)) for root, found in sorted(folders.items())}
        work_trees = [*own, *{keys for found in others.values() for keys in found}]
        if not work_trees and not others and not self._entries:
            return None
        writer = Writer(pack, self._objects, KeptObjects(self._store))
        if (generation := writer.kept.generation()) != self._generation:
            self._generation, thorough = generation, True
            for directory in (*self._directories.values(), *self._resting.values()):
                directory.forget_objects()
        found = self._read_directories(writer, work_trees, thorough) | self._read_pointers(writer, work_trees)
        entries = {row_name(key): entry for key, entry in found.items()}
        for name, listed in ((WORK_TREES, own if entries else None), (FOLDERS, others or None)):
            if listed is not None:
                stored = self._entries.get(name)
                entries[name] = writer.blob(json.dumps(listed).encode(), stored.oid if stored else b"")
        if entries != self._entries:
            self._entries, self._annex, self._unsaved = entries, writer.folder(entries) if entries else None, True
        return self._annex

    def _locate(self, repository: Repository) -> WorkTreeKeys | None:
        """A `.git` file can name any folder. One that is no git directory, or that holds the workspace, is not read."""
        workspace, dot_git = Path(self._store.workspace), repository.top / ".git"
        place, inside = str(dot_git), os.path.join(workspace, "")
        # The usual case does without the work on paths below, which a workspace of many repositories would feel.
        if repository.shared == dot_git and place.startswith(inside) and os.path.realpath(repository.own) == place:
            return WorkTreeKeys(*[place[len(inside) :].replace(os.sep, "/")] * 3)
        own, shared = (Path(os.path.realpath(folder)) for folder in (repository.own, repository.shared))
        if any(workspace.is_relative_to(folder) for folder in (own, shared)):
            return None
        if any(
            folder.is_dir() and folder.name != ".git" and not (folder / "HEAD").exists() for folder in (own, shared)
        ):
            return None
        near = min(workspace, repository.top)
        keys = (Path(os.path.relpath(p, workspace)) if p.is_relative_to(near) else p for p in (dot_git, own, shared))
        return WorkTreeKeys(*(key.as_posix() for key in keys))

    def _beside(self, own: list[WorkTreeKeys], found: list[WorkTreeKeys]) -> list[WorkTreeKeys]:
        """Another folder can share a git directory with the workspace, and that must not get a second key."""
        workspace = self._store.workspace
        known = {Path(place_of(workspace, key)): key for keys in own for key in keys}

        def key_for(key: str) -> str:
            place = Path(place_of(workspace, key))
            if outer := next((folder for folder in (place, *place.parents) if folder in known), None):
                return (known[outer] / place.relative_to(outer)).as_posix()
            return (place.relative_to(workspace) if place.is_relative_to(workspace) else place).as_posix()

        return sorted({WorkTreeKeys(*map(key_for, keys)) for keys in found}.difference(own))

    def _directory(self, key: str) -> GitDirectory:
        if key in self._resting:
            self._directories[key] = self._resting.pop(key)
        if key not in self._directories:
            self._directories[key] = GitDirectory(place_of(self._store.workspace, key), partial(self._watch, key))
        return self._directories[key]

    def _read_directories(self, writer: Writer, work_trees: list[WorkTreeKeys], thorough: bool) -> dict[str, Entry]:
        touched, found = self._drain(), dict[str, Entry]()
        waiting = [key for keys in work_trees for key in (keys.own, keys.shared)]
        while waiting:
            if (key := waiting.pop()) in found:
                continue
            has_rested, directory = key in self._resting, self._directory(key)
            is_watched = touched is not None and key in self._watching and directory.is_in_place()
            if thorough or touched is None or not is_watched or key in touched:
                missed_events = (touched is None and self._watcher is not None) or has_rested
                self._unsaved |= directory.refresh(
                    writer, (touched or {}).get(key, ()), thorough=thorough or missed_events
                )
            if directory.entry is not None:
                found[key] = directory.entry
                waiting += [f"{key}/{path}" for path in directory.nested]
        for key in self._directories.keys() - found.keys():
            if (directory := self._directories.pop(key)).entry is not None and os.path.isabs(key):
                self._resting = dict([*self._resting.items(), (key, directory)][-_MAX_RESTING:])
            for path in self._watching.pop(key, ()):
                assert self._watcher is not None
                self._watcher.remove((key, path))
        return found

    def _read_pointers(self, writer: Writer, work_trees: list[WorkTreeKeys]) -> dict[str, Entry]:
        known, self._pointers = self._pointers, {}
        for key in (keys.dot_git for keys in work_trees if keys.dot_git != keys.own):
            place = os.fsencode(place_of(self._store.workspace, key))
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                stamp, (old_stamp, oid) = stamp_of(lstat(place)), known.get(key, (None, b""))
                if stat.S_ISREG(stamp[MODE]) or stat.S_ISLNK(stamp[MODE]):
                    same = stamp == old_stamp and is_trusted(stamp)
                    self._pointers[key] = stamp, oid if same else writer.file(place, stamp[MODE], oid)
        return {key: file_entry(stamp[MODE], oid) for key, (stamp, oid) in self._pointers.items()}

    def _drain(self) -> dict[str, set[bytes]] | None:
        """Returns the folders with events in each git directory, or None if there is no telling."""
        if self._watcher is not None and self._watcher.blind:
            self._watcher.close()
            self._watcher, self._watched, self._watching = None, False, {}
        if self._watcher is None and self._watched:
            try:
                self._watcher = watch.Watcher()
            except OSError:  # The user has run out of inotify instances.
                self._watched = False
        if self._watcher is None or (changed := self._watcher.drain()[0]) is None:
            return None
        touched: dict[str, set[bytes]] = {}
        for key, path in changed:
            touched.setdefault(key, set()).add(path)
        return touched

    def _watch(self, key: str, path: bytes, place: bytes, device: int) -> None:
        if self._watcher is not None:
            self._watcher.add((key, path), place, device)
            self._watching.setdefault(key, set()).add(path)
