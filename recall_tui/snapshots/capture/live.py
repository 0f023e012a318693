"""The workspace as it is now, kept in memory and brought up to date at the cost of what changed."""

import os
import stat
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from functools import cache
from typing import NamedTuple

from recall_tui.snapshots.capture import databases, file_reader, watch
from recall_tui.snapshots.capture.folders import Folder, Found
from recall_tui.snapshots.capture.guarding import Guarding
from recall_tui.snapshots.capture.read_pool import ReadPool
from recall_tui.snapshots.capture.rules import Rules
from recall_tui.snapshots.capture.scan import Scan
from recall_tui.snapshots.capture.tree import FolderTree
from recall_tui.snapshots.capture.volumes import Volumes
from recall_tui.snapshots.model import Entry, Progress, Skipped, SkipReason, SnapshotRequest, no_progress
from recall_tui.snapshots.stamps import MODE, SIZE, UNTRUSTED, Stamp, is_trusted, stamp_of
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.pack import PackWriter
from recall_tui.snapshots.storage.space import Budget
from recall_tui.system.status import lexists, lstat


class RefreshOptions(NamedTuple):
    """These ask a refresh to do more than catch up."""

    pinned: Collection[str] = ()  # These are taken in even if git ignores them.
    reread: Collection[str] = ()  # These are read and stored again, whatever their stamps say.
    stored: Mapping[str, bytes] = {}  # These files probably have these ids, which the store already holds.
    scan: bool = False  # The whole workspace is scanned, whatever the watcher says.
    request: SnapshotRequest | None = None  # The refresh is for this snapshot, and otherwise for a preview.
    written: Mapping[str, Stamp] = {}  # With these stamps, files surely have the ids in `stored`.


class LiveTree:
    """After any failure it is out of step with the store: close it and make another."""

    def __init__(
        self, workspace: str, rules: Rules, objects: Objects, cache: dict[bytes, bytes], watched: bool
    ) -> None:
        self.rules = rules
        self._tree = FolderTree(workspace, cache, self._folder_dropped, self._unguarded)
        self._guarding = Guarding(self._tree, rules)
        self._volumes = Volumes(self._tree)
        self._objects = objects
        self._watched = watched and watch.available()
        self._watcher: watch.Watcher[Folder] | None = None
        self._beyond_cap: set[tuple[Folder, bytes]] = set()
        self._identity: tuple[int, int] | None = None

    @property
    def root(self) -> Folder:
        return self._tree.root

    @property
    def unsaved(self) -> set[Folder]:
        return self._tree.unsaved

    def refresh(self, pack: PackWriter, options: RefreshOptions, progress: Progress = no_progress) -> Entry:
        """Store what has changed in `pack`, and return the whole workspace's entry."""
        status = os.stat(self._tree.prefix)
        self.root.mode = status.st_mode
        if options.request is not None:
            self._forget_beyond_cap(options.request)
        remounted = self._volumes.update()
        changed = self._drain((status.st_dev, status.st_ino))
        scan = Scan(self._tree, self.rules, self._guarding, self._watcher)
        pinned = {os.fsencode(path) for path in options.pinned}
        again = self.rules.update(pinned, self._tree.holds_as_ordinary)
        whole = changed is None or again is None or remounted or options.scan
        if whole:
            scan.whole(self.root, judge=again is None)
        for folder, names in (changed or {}).items():
            scan.names(folder, names)
            if b"" in names and folder.parent:  # The folder above a mount point is not told of its new permissions.
                scan.names(folder.parent, [folder.name])
        for folder, name in [] if whole else self._tree.unwatchable() + self._volumes.mounted_files():
            scan.names(folder, [name])
        touched = self.rules.update_touched(
            options.request.step.path if options.request and options.request.step else None
        )
        for path in () if again is None else (*again, *filter(self._tree.is_left_out, touched)):
            self._schedule(scan, path)
        for folder, name in self._guarding.begin(options.request, new_rules=again is None, rescan=options.scan):
            scan.names(folder, [name], judge=True)
        with ReadPool(pack) as readers:
            self._read_files(scan, pack, readers, options, progress)
            self._volumes.note()
            self._tree.store(pack, self._objects)  # The workers finish their packs meanwhile.
        if (scan.new_links and not whole) or self.rules.is_outdated or self._volumes.changed_during_scan():
            return self.refresh(pack, options._replace(scan=True), progress)
        return Entry("folder", stat.S_IMODE(status.st_mode), self.root.tree, self.root.notes)

    def drop_missing(self) -> None:
        """The store has lost objects: read again the files that it lacks, and store every folder again."""
        self._tree.drop_missing(self._objects)
        self._identity = None

    def confirm_young_files(self) -> None:
        """Checks the files that were read too soon after a change, so that a restart need not read them again."""
        for folder in self.unsaved:
            for name in [name for name, stamp in folder.files.items() if not is_trusted(stamp) and not folder.gone]:
                path, known = self._tree.prefix + folder.path + name, folder.files[name]
                with suppress(OSError):
                    stamp = stamp_of(lstat(path))
                    alike = (stamp[SIZE], stamp[MODE]) == (known[SIZE], known[MODE])
                    if alike and file_reader.content_id(path) == folder.oid(name):
                        folder.files[name] = stamp

    def stop_watching(self) -> None:
        """A scan finds all that the waiting events tell of, except a write through a memory map."""
        if self._watcher is not None:
            self._tree.distrust(self._watcher.drain()[1])
            self._watcher.close()
            self._watcher = None

    def missed(self) -> tuple[Skipped, ...]:
        return self._tree.missed()

    def left_out(self) -> list[Skipped]:
        return self._tree.left_out()

    def sizes(self, paths: Iterable[str]) -> list[int]:
        stamps_in = cache(lambda folder: self._tree.stamps_in(os.fsencode(folder)))
        parts = (path.rpartition("/") for path in paths)
        return [stamps_in(folder).get(os.fsencode(name), UNTRUSTED)[SIZE] for folder, _, name in parts]

    def close(self) -> None:
        self.rules.close()
        if self._watcher is not None:
            self._watcher.close()

    def release_caches(self) -> None:
        self._tree.removed.clear()

    def _folder_dropped(self, folder: Folder) -> None:
        self.rules.folder_dropped(folder.path, had_rules=bool(folder.ignore_rules))
        if self._watcher is not None:
            self._watcher.remove(folder)

    def _unguarded(self, entry: tuple[Folder, bytes]) -> None:
        self._guarding.allotment.withdraw(entry)

    def _drain(self, identity: tuple[int, int]) -> dict[Folder, set[bytes]] | None:
        if self._watcher is not None and self._watcher.blind:
            self._watcher.close()  # Other programs can make better use of its watches.
            self._watcher, self._watched = None, False
        changed = None
        if self._watcher is not None:
            changed, closed = self._watcher.drain()
            # Only the first write to a mapped page moves the timestamps, so a file that was open for writing is read.
            self._tree.distrust(closed)
        if self._watcher is None and self._watched:
            try:
                self._watcher = watch.Watcher()
            except OSError:  # The user has run out of inotify instances.
                self._watched = False
        if identity != self._identity or b"" in (changed or {}).get(self.root, ()):
            self._identity, self.root.listed = identity, None  # Another folder may have taken the name.
            return None
        return changed

    def _schedule(self, scan: Scan, path: bytes) -> None:
        """Has each name along the path judged again, as far as the tree holds its folders."""
        folder = self.root
        for name in path.split(b"/"):
            scan.names(folder, [name], judge=True)
            if name not in folder.folders:
                return
            folder = folder.folders[name]

    def _read_files(
        self, scan: Scan, pack: PackWriter, readers: ReadPool, options: RefreshOptions, progress: Progress
    ) -> None:
        reread = {os.fsencode(path) for path in options.reread}
        waiting: list[tuple[Folder, bytes, bool]] = []
        found_databases: dict[tuple[Folder, bytes], bool] = {}
        more_files = more_bytes = 0
        budget = self.rules.budget()
        for path in reread:
            if self._tree.holds_as_ordinary(path) and (entry := self._tree.find(path)):
                self._tree.distrust([entry])
                scan.names(entry[0], [entry[1]])
            else:
                self._schedule(scan, path)
        for item in scan.run():
            path, stored = item.folder.path + item.name, item.folder.oid(item.name)
            is_as_written = False
            if path in reread:
                stored = b""
            elif (stored or self._tree.removed) and self._reuse(item):
                continue
            elif options.stored:
                stored = options.stored.get(name_in_plan := os.fsdecode(path), stored)
                is_as_written = options.written.get(name_in_plan) == item.stamp
            guarded = item.name in item.folder.guarded
            if database := self._guarding.database_of(item):
                found_databases.setdefault((item.folder, database), item.linked and database == item.name)
            elif guarded and path not in reread and self._guarding.is_churning(item):
                self._put(item.folder, item.name, item.linked, SkipReason.CHURNING)
            elif stat.S_ISLNK(item.mode):
                self._put(
                    item.folder, item.name, item.linked, file_reader.read_link(self._tree.prefix + path, stored, pack)
                )
            elif is_as_written and not databases.has_whole_pages(item.size):
                self._tree.put_file(item.folder, item.name, item.stamp, stored, linked=item.linked)
            # A restore's safety copies are always stored.
            elif path not in reread and (reason := self._refusal(budget, item, options)):
                unchanged = stored and file_reader.content_id(self._tree.prefix + path) == stored
                self._put(item.folder, item.name, item.linked, (item.stamp, stored) if unchanged else reason)
            else:
                waiting.append((item.folder, item.name, item.linked))
                known = item.folder.files.get(item.name)
                more_files += known is None and not guarded
                more_bytes += 0 if guarded else item.size - (known[SIZE] if known else 0)
                readers.add((self._tree.prefix + path, stored), item.size)
        self._tree.check_limits(self.rules.policy, more_files, more_bytes)
        for (folder, name, linked), result in zip(waiting, readers.results(progress), strict=True):
            if result == "database":
                found_databases[folder, name] = linked
            elif result is SkipReason.CHANGING and name in folder.guarded:
                self._put(folder, name, linked, SkipReason.CHURNING)
            else:
                self._put(folder, name, linked, result)
        # Whatever happens to a side file, and even if git ignores it, its database is read with it.
        for folder, name in self._tree.side_file_owners:
            if name in folder.files and databases.is_database(self._tree.prefix + folder.path + name):
                found_databases.setdefault((folder, name), (folder, name) in self._tree.linked)
        for (folder, name), linked in found_databases.items():
            if not folder.gone:
                self._read_database(folder, name, linked, pack, reread)
        self._tree.side_file_owners.clear()

    def _refusal(self, budget: Budget, item: Found, options: RefreshOptions) -> SkipReason | None:
        """An operation pins the files that it may replace, and the cap must not keep it from saving them."""
        is_pinned = self.rules.is_pinned(item.folder.path + item.name)
        if is_pinned and options.request is None and not budget.fits_the_cap(item.size):
            self._beyond_cap.add((item.folder, item.name))
        return budget.refusal(item.size, capped=not is_pinned)

    def _forget_beyond_cap(self, request: SnapshotRequest) -> None:
        """A file that a preview stored in spite of the cap must not slip into the next snapshot."""
        for folder, name in self._beyond_cap:
            if not request.operation and not folder.gone and (stamp := folder.files.get(name)):
                self._tree.leave_out(folder, name, SkipReason.STORE_FULL, False)
                self._tree.removed.pop((name, stamp), None)
        self._beyond_cap.clear()

    def _read_database(self, folder: Folder, name: bytes, linked: bool, pack: PackWriter, reread: set[bytes]) -> None:
        def excluded(suffixes: list[bytes]) -> list[bytes]:
            out = self.rules.excluded([], [os.fsdecode(path + suffix) for suffix in suffixes])
            return [suffix for suffix in suffixes if os.fsdecode(path + suffix) in out]

        path, max_bytes, guarded = (
            folder.path + name,
            self._guarding.max_file_bytes(folder, name),
            name in folder.guarded,
        )
        held = [suffix for suffix in (b"", *databases.SIDE_SUFFIXES) if name + suffix in folder.files]
        known = {s: (folder.files[name + s], folder.oid(name + s)) for s in held if path + s not in reread}
        is_wanted = not guarded or any(path + suffix in reread for suffix in (b"", *databases.SIDE_SUFFIXES))
        capped = not self.rules.is_pinned(path)
        results = (
            {} if is_wanted else self._guarding.held_back_database(folder, name, self.rules.budget(), capped=capped)
        )
        results = results or databases.read_database(self._tree.prefix + path, known, pack, max_bytes, excluded)
        if guarded and results[b""] is SkipReason.CHANGING:
            self._guarding.note_torn(folder, name)
        for suffix in set(held) - results.keys():
            self._tree.vanished(folder, name + suffix)
        for suffix, result in results.items():
            self._tree.set_guarded(folder, name + suffix, guarded)  # A side file is of its database's class.
            self._put(folder, name + suffix, linked and not suffix, result)

    def _reuse(self, item: Found) -> bool:
        if item.folder.files.get(item.name) == item.stamp:
            if item.linked:
                self._tree.linked.add((item.folder, item.name))
            return True
        if oid := self._tree.removed.get((item.name, item.stamp)):
            self._put(item.folder, item.name, item.linked, (item.stamp, oid))
        return bool(oid)

    def _put(self, folder: Folder, name: bytes, linked: bool, result: file_reader.Result) -> None:
        assert result != "database"
        if isinstance(result, tuple):
            self._tree.put_file(folder, name, *result, linked=linked)
        elif lexists(self._tree.prefix + folder.path + name):
            self._tree.leave_out(folder, name, result, False)
        else:
            self._tree.vanished(folder, name)
