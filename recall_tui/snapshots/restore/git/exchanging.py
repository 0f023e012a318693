"""Puts a whole repository in place, or takes one away. It moves by a rename, from or to a staging folder."""

import os
from contextlib import suppress
from pathlib import Path

from recall_tui.snapshots.model import Entry
from recall_tui.snapshots.repositories import index
from recall_tui.snapshots.repositories.actions import Exchange
from recall_tui.snapshots.repositories.keeper import place_of
from recall_tui.snapshots.repositories.probe import scratch_repository
from recall_tui.snapshots.repositories.reading import GitDirectory, Writer
from recall_tui.snapshots.repositories.stored import Family, StoredDirectory, directories_of
from recall_tui.snapshots.restore import writing
from recall_tui.snapshots.restore.git.index_writing import set_entries
from recall_tui.snapshots.restore.staging import holds, is_reachable
from recall_tui.snapshots.restore.swap import NotAsPlanned, flush_files
from recall_tui.snapshots.storage.kept_objects import KeptObjects
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.pack import PackWriter
from recall_tui.snapshots.storage.store import Store
from recall_tui.system import moving
from recall_tui.system.flushing import sync_folder
from recall_tui.system.names import literal
from recall_tui.system.permissions import UNFINISHED_FOLDER, give_to_owner


class Exchanger:
    def __init__(self, store: Store, objects: Objects, exchange: Exchange, staging: Path) -> None:
        self.key = exchange.key
        self._store, self._objects, self._exchange, self._kept = store, objects, exchange, KeptObjects(store)
        self._place, self._staging = os.fsencode(place_of(store.workspace, exchange.key)), staging
        self._new, self._old, self._spare = (os.fsencode(staging / side) for side in ("new", "old", "spare"))

    def stage(self) -> None:
        self._staging.mkdir(UNFINISHED_FOLDER, parents=True)
        self._build(self._exchange.after, self._new)
        for key, directory in directories_of(self._objects, self._exchange.before).items():
            place = os.fsencode(os.path.join(place_of(self._store.workspace, key), ""))
            if not all(self._kept.covers(place, name) for name in directory.object_files()):
                raise NotAsPlanned([self.key])

    def take_out(self) -> None:
        if self._exchange.before:
            if not self._holds(self._exchange.before):
                raise NotAsPlanned([self.key])
            moving.rename(self._place, self._old)
            sync_folder(os.path.dirname(self._place))

    def put_in(self) -> None:
        if self._exchange.after:
            try:
                self._move_in(self._new)
            except (FileExistsError, FileNotFoundError, NotADirectoryError) as error:
                raise NotAsPlanned([self.key]) from error

    def withdraw(self) -> None:
        """A repository that somebody has worked in since a crash stays."""
        if self._exchange.after and not os.path.lexists(self._new) and self._holds(self._exchange.after):
            self._staging.mkdir(UNFINISHED_FOLDER, parents=True, exist_ok=True)
            moving.rename(self._place, self._new)

    def bring_back(self) -> bool:
        """Returns whether all is as it was."""
        before = self._exchange.before
        if before and not os.path.lexists(self._place):
            if not os.path.lexists(source := self._old):  # `git clean` may have deleted the staging folder.
                self._staging.mkdir(UNFINISHED_FOLDER, parents=True, exist_ok=True)
                moving.remove_folder(source := self._spare, ignore_errors=True)
                self._build(before, source)
            with suppress(FileExistsError, FileNotFoundError, NotADirectoryError):
                self._move_in(source)
        return self._holds(before) if before else not os.path.lexists(self._place)

    def is_displaced(self) -> bool:
        """Tells, after `bring_back`, whether the old repository has found its place taken."""
        return os.path.lexists(self._old)

    def _move_in(self, source: bytes) -> None:
        folder = os.path.dirname(self._place)
        # git removes these folders when they are empty.
        if {b"modules", b"worktrees"} & set(folder.split(os.fsencode(os.sep))):
            os.makedirs(folder, exist_ok=True)
        if not is_reachable(self._place):
            raise FileNotFoundError(folder)
        writing.move(source, self._place)
        sync_folder(folder)

    def _holds(self, family: Family) -> bool:
        """It reads the repository afresh, and so also stores whatever has just appeared in it."""
        if not is_reachable(self._place) or not os.path.lexists(self._place):
            return False
        if family[self.key].kind != "folder" or os.path.islink(self._place):
            return holds(self._place, family[self.key])
        found, waiting = dict[str, Entry](), [self.key]
        with PackWriter(self._store.packs) as pack:
            for key in waiting:
                directory = GitDirectory(place_of(self._store.workspace, key))
                directory.refresh(Writer(pack, self._objects, self._kept), thorough=True)
                found |= {key: directory.entry} if directory.entry else {}
                waiting += [f"{key}/{path}" for path in directory.nested]
        now, then = directories_of(self._objects, found), directories_of(self._objects, family)
        return now.keys() == then.keys() and all(_is_saved_as(now[key], then[key]) for key in now)

    def _build(self, family: Family, top: bytes) -> None:
        if family and family[self.key].kind != "folder":
            link, owner = family[self.key], os.fsencode(self._staging.parent.parent)
            flush_files(writing.write(self._objects.stream(link.oid), link, top, owner))
        directories = directories_of(self._objects, family)
        for key, directory in directories.items():
            self._build_directory(directory, top + os.fsencode(key.removeprefix(self.key)))
        writing.flush_all(sync_folder, [folder for folder, _, _ in os.walk(top)] if directories else [])

    def _build_directory(self, directory: StoredDirectory, place: bytes) -> None:
        owner, unflushed = os.fsencode(self._staging.parent.parent), list[int]()
        try:
            for path, entry in [("", directory.files.root), *directory.walk()]:
                target = literal(os.path.join(place, os.fsencode(path)))
                if entry.kind == "folder":
                    os.makedirs(target, exist_ok=True)
                    os.chmod(target, entry.mode | 0o700)
                    give_to_owner(target, owner)
                else:
                    unflushed += writing.write(self._objects.stream(entry.oid), entry, target, owner)
                if len(unflushed) > 100:
                    flush_files(unflushed)
        finally:
            flush_files(unflushed)
        for name in directory.object_files():
            self._kept.give(name, literal(os.path.join(place, name)))
        for folder, _, _ in os.walk(place):
            give_to_owner(folder, owner)
        if entries := index.parse(map(self._objects.read, directory.index_pieces)):
            sha256 = len(next(iter(entries.values()))[0]) > 64
            scratch = scratch_repository(self._staging, sha256=sha256)
            file = scratch / "index"
            set_entries(lambda work_tree: index.users_git(scratch, work_tree), file, entries, sha256=sha256)
            give_to_owner(os.fsencode(file), owner)
            moving.rename(file, os.path.join(place, b"index"))


def _is_saved_as(now: StoredDirectory, saved: StoredDirectory) -> bool:
    """git cannot list the index of a broken repository, though we may have its entries from before it broke."""
    differing = set(now.differing(saved))
    if now.has_unreadable_index and not saved.has_unreadable_index:
        differing.remove("index")
    elif now.index_pieces != saved.index_pieces:
        return False
    return not (differing or now.left_out or now.object_files(without=saved))
