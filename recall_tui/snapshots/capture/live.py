"""The workspace as it is now, kept in memory and brought up to date at the cost of what changed."""

import os
import stat
from collections.abc import Collection, Mapping
from contextlib import suppress
from typing import NamedTuple

from recall_tui.errors import Refused
from recall_tui.snapshots.capture import file_reader, watch
from recall_tui.snapshots.capture.folders import Folder
from recall_tui.snapshots.capture.read_pool import ReadPool
from recall_tui.snapshots.capture.rules import Rules
from recall_tui.snapshots.capture.scan import Found, Scan
from recall_tui.snapshots.model import Entry, Progress, Skipped, SkipReason, no_progress
from recall_tui.snapshots.stamps import UNTRUSTED, Stamp, is_trusted, stamp_of
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.pack import PackWriter

_MISSED = (SkipReason.TOO_LARGE, SkipReason.UNREADABLE)


class RefreshOptions(NamedTuple):
    """What one refresh is to do beyond catching up."""

    pinned: Collection[str] = ()  # take these in even if git ignores them
    reread: Collection[str] = ()  # read and store these again, whatever we believe of them
    stored: Mapping[str, bytes] = {}  # ids that these probably have, and that the store has
    scan: bool = False  # do not rely on the watcher


class LiveTree:
    """After any failure it is out of step with the store: close it and make another."""

    def __init__(
        self, workspace: str, rules: Rules, objects: Objects, cache: dict[bytes, bytes], watched: bool
    ) -> None:
        self.place = os.fsencode(os.path.join(workspace, ""))
        self.rules = rules
        self.root = Folder(None, b"")
        self.lost_rules = False  # a folder with a `.gitignore` is gone, and git may still have those rules
        self.unsaved: set[Folder] = set()  # changed or gone since the cache was written
        self._objects = objects
        self._watched = watched and watch.available()
        self._watcher: watch.Watcher[Folder] | None = None
        self._identity: tuple[int, int] | None = None
        self._stale: set[Folder] = set()
        self._linked: set[tuple[Folder, bytes]] = set()  # a write through another name raises no event here
        self._missed: set[tuple[Folder, bytes]] = set()
        self._shelved: dict[tuple[bytes, Stamp], bytes] = {}  # files that left the tree; a moved one needs no reading
        if cache:
            self.root.load(cache)
            self._missed = {(f, n) for f in self.root.walk() for n, (why, _) in f.left.items() if why in _MISSED}
        else:
            self._stale.add(self.root)
        sizes = [stamp[0] for folder in self.root.walk() for stamp in folder.files.values()]
        self._files, self._bytes = len(sizes), sum(sizes)

    def refresh(self, pack: PackWriter, options: RefreshOptions, progress: Progress = no_progress) -> Entry:
        """Store what has changed in `pack`, and return the whole workspace's entry."""
        status = os.stat(self.place)
        self.root.mode = status.st_mode
        scan = Scan(self)
        changed = self._drain((status.st_dev, status.st_ino))
        again = self.rules.update({os.fsencode(path) for path in options.pinned})
        whole = changed is None or again is None or options.scan
        if whole:
            scan.whole(self.root, judge=again is None)
        for folder, names in (changed or {}).items():
            scan.names(folder, names)
        for folder, name in [] if whole else [*self._linked, *self._missed]:
            scan.names(folder, [name])
        for path in again or ():
            self._schedule(scan, path)
        with ReadPool(pack) as readers:
            self._take_in(scan, pack, readers, options, progress)
            self._store_folders(pack)  # while the workers finish their packs
        if scan.new_links and not whole:
            return self.refresh(pack, options._replace(scan=True), progress)
        return Entry("folder", stat.S_IMODE(status.st_mode), self.root.tree, self.root.notes)

    def drop_missing(self) -> None:
        """The store has lost objects: read again the files that it lacks, and store every folder again."""
        folders = list(self.root.walk())
        stored = self._objects.sizes({folder.oid(name) for folder in folders for name in folder.files})
        for folder in folders:
            for name in [name for name in folder.files if folder.oid(name) not in stored]:
                self.remove(folder, name)
            folder.unstore()
        self._stale.update(folders)
        self._shelved.clear()
        self._identity = None

    def confirm_young_files(self) -> None:
        """Those that were read too soon after a change to trust their stamps; a restart would read them again."""
        for folder in self.unsaved:
            for name in [name for name, stamp in folder.files.items() if not is_trusted(stamp) and not folder.gone]:
                path, known = self.place + folder.path + name, folder.files[name]
                with suppress(OSError):
                    stamp = stamp_of(os.lstat(path))
                    if (stamp[0], stamp[4]) == (known[0], known[4]) and file_reader.content_id(path) == folder.oid(
                        name
                    ):
                        folder.files[name] = stamp

    def missed(self) -> tuple[Skipped, ...]:
        return tuple(sorted(Skipped(os.fsdecode(f.path + name), f.left[name][0]) for f, name in self._missed))

    def close(self) -> None:
        self.rules.close()
        if self._watcher is not None:
            self._watcher.close()

    def release_caches(self) -> None:
        self._shelved.clear()

    # What a scan does to the tree.

    @property
    def is_watching(self) -> bool:
        return self._watcher is not None

    def watch(self, folder: Folder, device: int) -> None:
        if self._watcher is not None:
            self._watcher.add(folder, self.place + folder.path, device)

    def is_linked(self, found: Found) -> bool:
        """Whether we knew that this very file has other names."""
        return (found.folder, found.name) in self._linked and found.folder.files[found.name][3] == found.stamp[3]

    def put_folder(self, parent: Folder, name: bytes, mode: int) -> Folder:
        if name not in parent.folders:
            self.remove(parent, name)
            parent.folders[name] = Folder(parent, name)
        folder = parent.folders[name]
        if folder.mode != mode:
            folder.mode = mode
            self._stale.add(folder)
        return folder

    def leave_out(self, folder: Folder, name: bytes, reason: SkipReason, is_folder: bool) -> None:
        if folder.left.get(name) != (reason, is_folder):
            self.remove(folder, name)
            folder.leave_out(name, reason, is_folder)
            self._stale.add(folder)
            if reason in _MISSED:
                self._missed.add((folder, name))

    def remove(self, folder: Folder, name: bytes) -> None:
        if name in folder.folders:
            for below in folder.folders[name].walk():
                self._drop(below)
        elif name not in folder.files and name not in folder.left:
            return
        self._forget(folder, name)
        folder.remove(name)
        self._stale.add(folder)

    def vanished(self, folder: Folder, name: bytes) -> None:
        """Perhaps only while a folder above it was away. The stamp of its own folder would not tell of its return."""
        self.remove(folder, name)
        folder.listed = folder.listed and UNTRUSTED

    def check_limits(self, more_files: int, more_bytes: int) -> None:
        policy = self.rules.policy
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

    def _drop(self, folder: Folder) -> None:
        folder.gone = True
        self.unsaved.add(folder)
        self.lost_rules |= bool(folder.ignore_rules)
        self.rules.set_nested(folder.path, False)
        if self._watcher is not None:
            self._watcher.remove(folder)
        for name in folder.names():
            self._forget(folder, name)

    def _forget(self, folder: Folder, name: bytes) -> None:
        self._missed.discard((folder, name))
        self._linked.discard((folder, name))
        if (stamp := folder.files.get(name)) is not None:
            self._files -= 1
            self._bytes -= stamp[0]
            if is_trusted(stamp):
                self._shelved[name, stamp] = folder.oid(name)

    def _drain(self, identity: tuple[int, int]) -> dict[Folder, set[bytes]] | None:
        if self._watcher is not None and self._watcher.blind:
            self._watcher.close()  # its watches are of more use to other programs
            self._watcher, self._watched = None, False
        changed = self._watcher.drain() if self._watcher is not None else None
        if self._watcher is None and self._watched:
            try:
                self._watcher = watch.Watcher()
            except OSError:  # the user has run out of inotify instances
                self._watched = False
        if identity != self._identity or b"" in (changed or {}).get(self.root, ()):
            self._identity, self.root.listed = identity, None  # it may be another folder under the same name
            return None
        return changed

    def _schedule(self, scan: Scan, path: bytes) -> None:
        """Have the path judged and read afresh, or else the first of its ancestors that is not in the tree."""
        folder = self.root
        for name in path.split(b"/"):
            scan.names(folder, [name], judge=True)
            if name not in folder.folders:
                return
            folder = folder.folders[name]

    def _take_in(
        self, scan: Scan, pack: PackWriter, readers: ReadPool, options: RefreshOptions, progress: Progress
    ) -> None:
        reread = {os.fsencode(path) for path in options.reread}
        waiting: list[tuple[Folder, bytes, bool]] = []
        more_files = more_bytes = 0
        for path in reread:
            self._schedule(scan, path)
        for item in scan.run():
            path, held = item.folder.path + item.name, item.folder.oid(item.name)
            if path in reread:
                held = b""
            elif (held or self._shelved) and self._reuse(item):
                continue
            elif options.stored:
                held = options.stored.get(os.fsdecode(path), held)
            if stat.S_ISLNK(item.mode):
                self._put(item.folder, item.name, item.linked, file_reader.read_link(self.place + path, held, pack))
            else:
                waiting.append((item.folder, item.name, item.linked))
                known = item.folder.files.get(item.name)
                more_files += known is None
                more_bytes += item.size - (known[0] if known else 0)
                readers.add((self.place + path, held), item.size)
        self.check_limits(more_files, more_bytes)
        for place, result in zip(waiting, readers.results(progress), strict=True):
            self._put(*place, result)

    def _reuse(self, item: Found) -> bool:
        if item.folder.files.get(item.name) == item.stamp:
            if item.linked:
                self._linked.add((item.folder, item.name))
            return True
        if oid := self._shelved.get((item.name, item.stamp)):
            self._put(item.folder, item.name, item.linked, (item.stamp, oid))
        return bool(oid)

    def _put(self, folder: Folder, name: bytes, linked: bool, result: file_reader.Result) -> None:
        if result is None:
            if os.path.lexists(self.place + folder.path + name):
                self.leave_out(folder, name, SkipReason.UNREADABLE, False)
            else:
                self.vanished(folder, name)
            return
        if (previous := folder.files.get(name)) is not None:
            self._bytes -= previous[0]
        else:
            self.remove(folder, name)
            self._files += 1
        if linked:
            self._linked.add((folder, name))
        else:
            self._linked.discard((folder, name))
        self._bytes += result[0][0]
        folder.put_file(name, *result)
        self._stale.add(folder)

    def _store_folders(self, pack: PackWriter) -> None:
        stale: set[Folder] = set()
        for changed in self._stale:
            folder: Folder | None = changed
            while folder is not None and not folder.gone and folder not in stale:
                stale.add(folder)
                folder = folder.parent
        for folder in sorted(stale, key=lambda folder: -folder.depth):
            folder.store(pack, self._objects)
        self.unsaved |= stale
        self._stale.clear()
