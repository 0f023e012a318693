"""The folders in memory, and the bookkeeping that every change to them needs."""

import os
from collections.abc import Callable, Collection, Mapping

from recall_tui.errors import Refused
from recall_tui.snapshots.capture.databases import SIDE_SUFFIXES
from recall_tui.snapshots.capture.folders import Folder
from recall_tui.snapshots.capture.policy import Policy
from recall_tui.snapshots.capture.protection import has_protected_name
from recall_tui.snapshots.capture.verdicts import Included
from recall_tui.snapshots.model import Skipped, SkipReason
from recall_tui.snapshots.stamps import INODE, SIZE, UNTRUSTED, Stamp, distrusted, is_trusted
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.pack import PackWriter

_MISSED = (
    SkipReason.TOO_LARGE,
    SkipReason.NO_ROOM,
    SkipReason.STORE_FULL,
    SkipReason.UNREADABLE,
    SkipReason.CHANGING,
    SkipReason.INCOMPLETE_DATABASE,
    SkipReason.CHURNING,
)


class FolderTree:
    def __init__(
        self,
        workspace: str,
        cache: dict[bytes, bytes],
        on_drop: Callable[[Folder], None],
        on_unguard: Callable[[tuple[Folder, bytes]], None],
    ) -> None:
        """`on_drop` is called for each folder that leaves the tree, and `on_unguard` for each guarded entry."""
        self.prefix = os.fsencode(os.path.join(workspace, ""))
        self.root = Folder(None, b"")
        self.unsaved: set[Folder] = set()  # These have changed or gone since the cache was written.
        self.linked: set[tuple[Folder, bytes]] = set()  # These files have other names too.
        # Files that left the tree are remembered, so that one that has only moved is not read again.
        self.removed: dict[tuple[bytes, Stamp], bytes] = {}
        self.side_file_owners: set[tuple[Folder, bytes]] = set()  # A file named like their side file was touched.
        self._on_drop, self._on_unguard = on_drop, on_unguard
        self._dirty: set[Folder] = set()
        self._left_out: dict[tuple[Folder, bytes], None] = {}  # Every plan asks for these, so it must need no walk.
        self._missed: set[tuple[Folder, bytes]] = set()
        self._repositories: set[tuple[Folder, bytes]] = set()  # These folders are protected for what they hold.
        if cache:
            self.root.load(cache)
            for folder in self.root.walk():
                for name in folder.left:
                    self._index_left_out(folder, name)
        else:
            self._dirty.add(self.root)
        self._volumes = self.root.noted_volumes()
        sizes = [stamp[SIZE] for folder in self.root.walk() for stamp in folder.files.values()]
        self._files, self._bytes = len(sizes), sum(sizes)  # Guarded files have their own limits, and do not count.
        for folder in self.root.walk():
            for name in folder.files.keys() & folder.guarded if folder.guarded else ():
                self._count(folder.files[name], -1)

    def missed(self) -> tuple[Skipped, ...]:
        """Of the guarded files, only a database that changed under our reading makes a snapshot partial."""
        found = ((f, name, f.left[name][0]) for f, name in self._missed)
        counted = (item for item in found if item[1] not in item[0].guarded or item[2] is SkipReason.CHANGING)
        return tuple(sorted(Skipped(os.fsdecode(folder.path + name), reason) for folder, name, reason in counted))

    def left_out(self) -> list[Skipped]:
        return [Skipped(os.fsdecode(f.path + name), f.left[name][0]) for f, name in self._left_out if not f.gone]

    def unwatchable(self) -> list[tuple[Folder, bytes]]:
        """These entries can change without an event in their folder, so every refresh looks at them."""
        return [*self.linked, *self._missed, *self._repositories]

    def find(self, path: bytes) -> tuple[Folder, bytes] | None:
        """Returns the folder and name of a file or folder that is in the tree."""
        *above, name = path.split(b"/")
        folder = self.root
        for step in above:
            if step not in folder.folders:
                return None
            folder = folder.folders[step]
        return (folder, name) if name in folder.files or name in folder.folders else None

    def stamps_in(self, path: bytes) -> Mapping[bytes, Stamp]:
        """Returns those of a folder's files, by name."""
        if not path:
            return self.root.files
        entry = self.find(path)
        return entry[0].folders[entry[1]].files if entry and entry[1] in entry[0].folders else {}

    def holds_as_ordinary(self, path: bytes) -> bool:
        """Tells whether it is in for no other reason than that nothing takes it out."""
        entry = self.find(path)
        return entry is not None and entry[0].included is Included.ORDINARY and entry[1] not in entry[0].guarded

    def is_left_out(self, path: bytes) -> bool:
        folder = self.root
        for name in path.split(b"/"):
            if name not in folder.folders:
                return name in folder.left
            folder = folder.folders[name]
        return False

    def set_guarded(self, folder: Folder, name: bytes, guarded: bool) -> None:
        if (name in folder.guarded) == guarded:
            return
        folder.set_guarded(name, guarded)
        self._note_side_file(folder, name)
        self.side_file_owners.update((folder, name) for suffix in SIDE_SUFFIXES if name + suffix in folder.files)
        if name in folder.files:
            self._count(folder.files[name], -1 if guarded else 1)
            self._dirty.add(folder)
        elif name in folder.folders:
            self._dirty.add(folder.folders[name])
        if not guarded:
            self._on_unguard((folder, name))

    def distrust(self, entries: Collection[tuple[Folder, bytes]]) -> None:
        """Has these files read again whatever their stamps say, under their other names too."""
        files = {(folder, name) for folder, name in entries if name in folder.files}
        if inodes := {folder.files[name][INODE] for folder, name in files & self.linked}:
            files |= {(folder, name) for folder, name in self.linked if folder.files[name][INODE] in inodes}
        for folder, name in files:
            folder.files[name] = distrusted(folder.files[name])
            self.unsaved.add(folder)

    def note_volumes(self, volumes: Mapping[bytes, bytes]) -> None:
        if self.root.note_volumes(self._volumes, volumes):
            self._dirty.add(self.root)
        self._volumes = list(volumes)

    def is_linked(self, folder: Folder, name: bytes, stamp: Stamp) -> bool:
        """Tells whether we already knew that this very file has other names."""
        return (folder, name) in self.linked and folder.files[name][INODE] == stamp[INODE]

    def put_file(self, folder: Folder, name: bytes, stamp: Stamp, oid: bytes, *, linked: bool) -> None:
        self._note_side_file(folder, name)
        if (previous := folder.files.get(name)) is None:
            self.remove(folder, name)
        if name not in folder.guarded:
            self._files += previous is None
            self._bytes += stamp[SIZE] - (previous[SIZE] if previous else 0)
        if linked:
            self.linked.add((folder, name))
        else:
            self.linked.discard((folder, name))
        folder.put_file(name, stamp, oid)
        self._dirty.add(folder)

    def put_folder(self, parent: Folder, name: bytes, mode: int) -> Folder:
        if name not in parent.folders:
            self.remove(parent, name)
            parent.folders[name] = Folder(parent, name)
        folder = parent.folders[name]
        if folder.mode != mode:
            folder.mode = mode
            self._dirty.add(folder)
        return folder

    def leave_out(self, folder: Folder, name: bytes, reason: SkipReason, is_folder: bool) -> None:
        self._note_side_file(folder, name)
        if folder.left.get(name) != (reason, is_folder):
            self.remove(folder, name)
            folder.leave_out(name, reason, is_folder)
            self._dirty.add(folder)
            self._index_left_out(folder, name)

    def remove(self, folder: Folder, name: bytes) -> None:
        if name in folder.folders:
            for below in folder.folders[name].walk():
                self._drop(below)
        elif name not in folder.files and name not in folder.left:
            return
        self._uncount(folder, name)
        folder.remove(name)
        self._dirty.add(folder)

    def vanished(self, folder: Folder, name: bytes) -> None:
        """Removes an entry that could not be found, and has its folder listed again by the next scan.

        The entry may come back without a change to its folder's stamp: `mv a b; mv b a` hides `a/c/file` for a
        moment, and leaves the stamp of `a/c` as it was.
        """
        self.remove(folder, name)
        self.set_guarded(folder, name, False)
        folder.listed = folder.listed and UNTRUSTED

    def check_limits(self, policy: Policy, more_files: int, more_bytes: int) -> None:
        if self._files + more_files > policy.max_files:
            raise Refused(
                "The workspace has more than {limit:,} files to capture.",
                "Exclude its largest folders, or raise `max_files` in the settings.",
                limit=policy.max_files,
            )
        if self._bytes + more_bytes > policy.max_bytes:
            raise Refused(
                "The workspace has more than {limit:g} GiB to capture.",
                "Exclude its largest folders, or raise `max_workspace_gib` in the settings.",
                limit=policy.max_bytes / 2**30,
            )

    def store(self, pack: PackWriter, objects: Objects) -> None:
        """Writes the git trees of the changed folders and of those above them."""
        dirty: set[Folder] = set()
        for changed in self._dirty:
            folder: Folder | None = changed
            while folder is not None and not folder.gone and folder not in dirty:
                dirty.add(folder)
                folder = folder.parent
        for folder in sorted(dirty, key=lambda folder: -folder.depth):
            folder.store(pack, objects)
        self.unsaved |= dirty
        self._dirty.clear()

    def drop_missing(self, objects: Objects) -> None:
        """Removes the files whose content the store lacks, and has every folder stored again."""
        folders = list(self.root.walk())
        stored = objects.sizes({folder.oid(name) for folder in folders for name in folder.files})
        for folder in folders:
            for name in [name for name in folder.files if folder.oid(name) not in stored]:
                self.remove(folder, name)
            folder.unstore()
        self._dirty.update(folders)
        self.removed.clear()

    def _index_left_out(self, folder: Folder, name: bytes) -> None:
        reason, is_folder = folder.left[name]
        self._left_out[folder, name] = None
        if reason in _MISSED:
            self._missed.add((folder, name))
        elif reason is SkipReason.PROTECTED and is_folder and not has_protected_name(name):
            self._repositories.add((folder, name))

    def _drop(self, folder: Folder) -> None:
        folder.gone = True
        self.unsaved.add(folder)
        self._on_drop(folder)
        for name in folder.names():
            self._uncount(folder, name)
        for name in folder.guarded:
            self._on_unguard((folder, name))

    def _count(self, stamp: Stamp, sign: int) -> None:
        self._files += sign
        self._bytes += sign * stamp[SIZE]

    def _note_side_file(self, folder: Folder, name: bytes) -> None:
        if name.endswith(SIDE_SUFFIXES):
            self.side_file_owners.add((folder, name.rpartition(b"-")[0]))

    def _uncount(self, folder: Folder, name: bytes) -> None:
        self._note_side_file(folder, name)
        self._left_out.pop((folder, name), None)
        self._missed.discard((folder, name))
        self._repositories.discard((folder, name))
        self.linked.discard((folder, name))
        if (stamp := folder.files.get(name)) is not None:
            if name not in folder.guarded:
                self._count(stamp, -1)
            if is_trusted(stamp):
                self.removed[name, stamp] = folder.oid(name)
