"""Makes a restore's changes in a workspace, or takes them back.

New content is first written, checked and flushed in private staging folders, so a full disk fails before anything
has changed. Then only renames follow: each old file moves aside into staging and is checked against the saved copy,
and the new one moves in. Until the staging folders are cleared, renames can also take it all back.
"""

import errno
import os
import stat
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager, suppress
from functools import cached_property, partial

from recall_tui.snapshots.model import Change, Entry, Progress
from recall_tui.snapshots.paths import parent_of
from recall_tui.snapshots.restore import writing
from recall_tui.snapshots.restore.planning import is_content, is_folder
from recall_tui.snapshots.restore.staging import Staging, discard, holds, is_reachable, unreachable
from recall_tui.snapshots.stamps import Stamp, stamp_after_move
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.store import Store
from recall_tui.system import moving
from recall_tui.system.flushing import FileSystems, flush_drives, sync_folder
from recall_tui.system.names import literal
from recall_tui.system.status import Status, fstat, lstat

BULK = 256  # From this many changes on, flushing and clearing up are done wholesale.
_FLUSH_BATCH = 128
_BULK_THREADS = 2  # One runs Python while the other is in the kernel. More would only wait for the GIL.


class NotAsPlanned(Exception):
    """Another program has changed these paths since the safety snapshot."""

    def __init__(self, paths: Sequence[str]) -> None:
        super().__init__(paths)
        self.paths = paths


class Swap:
    def __init__(self, store: Store, operation: str, changes: Sequence[Change], objects: Objects) -> None:
        """`changes` are in order, parents first."""
        self._is_bulk, self._scratch = is_bulk(changes), store.scratch
        self._threads = _BULK_THREADS if self._is_bulk else 1
        self._staging = Staging(store.workspace, operation, changes, self._threads)
        self._objects, self._git_dir = objects, store.git_dir
        self._changes = list(zip(range(len(changes)), changes, self._staging.places, strict=True))
        self._staged: dict[int, Status] = {}
        self.stamps: dict[str, Stamp] = {}  # With these stamps, the files that have moved in hold what was staged.

    def stage(self, progress: Progress) -> None:
        with self._expecting_the_plan():
            for _, (_, before, after, *_), place in self._changes:
                if before and after and before.kind == after.kind == "folder" and not _is_writable(place):
                    _change_mode(place, before.mode | (after.mode & 0o700))
            self._staging.make()
        arriving = [(number, c, c.after, place) for number, c, place in self._changes if is_content(c.after)]
        reporting = threading.Lock()

        def report() -> None:
            with reporting:
                progress(len(self._staged), len(self._changes))

        with self._file_systems(self._staging.folders) as file_systems:
            write = partial(self._write, _close if file_systems else flush_files, report)
            writing.in_runs(write, arriving, self._threads)
            file_systems.flush()
        if self._changes:
            progress(len(self._changes), len(self._changes))

    def _write(
        self,
        finish_batch: Callable[[list[int]], None],
        report: Callable[[], None],
        arriving: Sequence[tuple[int, Change, Entry, bytes]],
    ) -> None:
        """In bulk each thread has a git of its own, since one alone cannot keep up where the files are large."""
        unflushed: list[int] = []
        with ExitStack() as stack:
            stack.callback(_close, unflushed)
            objects = self._objects
            if self._is_bulk:
                objects = stack.enter_context(closing(Objects(self._git_dir, works_far_ahead=True)))
            contents = stack.enter_context(closing(objects.streams([entry.oid for _, _, entry, _ in arriving])))
            for (number, change, entry, place), content in zip(arriving, contents, strict=True):
                slot, anchor = self._staging.slot(number, "new"), self._staging.anchor(number)
                replaced = place if is_content(change.before) else None
                unflushed += writing.write(
                    content, entry, slot, anchor, replaced, partial(self._leads_to_folder, place)
                )
                if entry.kind == "file":
                    self._staged[number] = fstat(unflushed[-1])
                if len(unflushed) * self._threads >= _FLUSH_BATCH:
                    finish_batch(unflushed)
                    report()
            finish_batch(unflushed)

    def commit(self) -> None:
        """All removals come first, so that a name that differs only in case is free."""
        one_in_each = {parent_of(change.path): place for _, change, place in self._changes if change.before}
        out_of_reach = unreachable(one_in_each.values())
        if moved := [folder or "." for folder, place in one_in_each.items() if place in out_of_reach]:
            raise NotAsPlanned(moved)
        with ExitStack() as stack:
            with self._expecting_the_plan():
                file_systems = stack.enter_context(self._file_systems(self._staging.folders))
                self._take_out()
                self._narrow_folders()
                self._put_in()
            self._flush_folders(file_systems)

    def roll_back(self) -> list[str]:
        """Take back however much of `commit` was done, also by a process that died. Returns the paths whose old files
        cannot return, since someone has put something else there."""
        self._staging.replace_lost_folders()
        for number, change, place in reversed(self._changes):
            if is_reachable(place):
                self._withdraw(number, change, place)
        for number, change, place in self._changes:
            if is_reachable(place) and not os.path.lexists(place):
                with suppress(FileExistsError):
                    self._bring_back(number, change, place)
        self._flush_folders(FileSystems(()))
        files = [(number, change.path) for number, change, _ in self._changes if is_content(change.before)]
        return [path for number, path in files if os.path.lexists(self._staging.slot(number, "old"))]

    def finish(self, *, done: bool) -> list[str]:
        """Clear the staging folders, then give folders their modes, which may forbid writing. Returns the files
        that had to be rescued from staging."""
        rescued, folders = self._staging.rescue()
        discard(folders, self._scratch if self._is_bulk else None)
        for _, change, place in reversed(self._changes):
            entry = change.after if done else change.before
            if entry and is_folder(entry) and _is_as(place, entry) and _mode(place) != entry.mode:
                os.chmod(place, entry.mode)
        return rescued

    def changed_since(self, *, done: bool) -> list[str]:
        """Returns the paths that are not as `finish` should have left them."""
        paths = {c.path for _, c, place in self._changes if not _is_as(place, c.after if done else c.before)}
        return sorted(paths - {parent_of(path) for path in paths})

    @contextmanager
    def _expecting_the_plan(self) -> Iterator[None]:
        """These errors mean that something has come or gone since the plan was made."""
        try:
            yield
        except OSError as error:
            places = (error.filename, error.filename2)
            paths = {change.path: place for _, change, place in self._changes if place in places}
            if error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.EEXIST, errno.ENOTEMPTY):
                if paths:  # The user knows the file by this name, and not by the one that it has in staging.
                    error.filename, error.filename2 = min(paths.values()), None
                raise
            raise NotAsPlanned(list(paths) or [self._staging.path_of(error.filename)]) from error

    def _file_systems(self, folders: Iterable[bytes]) -> FileSystems:
        """Flushing a whole file system also waits for other programs' writes, so it pays only in bulk."""
        return FileSystems(folders if self._is_bulk else ())

    def _leads_to_folder(self, link: bytes, target: bytes) -> bool:
        """Tells whether it will once the restore is done."""
        place = literal(os.path.normpath(os.path.join(os.path.dirname(link), target)))
        return is_folder(self._outcomes[place]) if place in self._outcomes else os.path.isdir(place)

    @cached_property
    def _outcomes(self) -> dict[bytes, Entry | None]:
        return {place: change.after for _, change, place in self._changes}

    def _take_out(self) -> None:
        def move_aside(numbered: tuple[int, Change, bytes]) -> None:
            number, change, place = numbered
            if is_content(change.before):
                moving.rename(place, aside := self._staging.slot(number, "old"))
                if not self._staging.holds_what_is_saved(aside, change.before):
                    raise NotAsPlanned([change.path])

        writing.for_each(move_aside, self._changes[::-1], self._threads)
        for _, change, place in reversed(self._changes):
            if is_folder(change.before) and not is_folder(change.after):
                moving.remove_empty_folder(place)

    def _narrow_folders(self) -> None:
        """A folder that becomes private does so before its files come back."""
        for _, change, place in self._changes:
            if change.before and change.after and change.is_folder and change.before.mode & ~change.after.mode & 0o077:
                _change_mode(place, change.before.mode & change.after.mode | 0o700)

    def _put_in(self) -> None:
        def move_in(numbered: tuple[int, Change, bytes]) -> None:
            number, change, place = numbered
            if is_content(change.after):
                writing.move(self._staging.slot(number, "new"), place)
                with suppress(KeyError, OSError):  # The next snapshot then reads it.
                    if stamp := stamp_after_move(self._staged[number], lstat(place)):
                        self.stamps[change.path] = stamp

        for _, change, place in self._changes:
            if is_folder(change.after) and not is_folder(change.before):
                writing.make_private_folder(place)
        writing.for_each(move_in, self._changes, self._threads)

    def _withdraw(self, number: int, change: Change, place: bytes) -> None:
        if is_content(change.after):
            if not os.path.lexists(self._staging.slot(number, "new")) and holds(place, change.after, change.before):
                moving.rename(place, self._staging.slot(number, "withdrawn"))
        elif is_folder(change.after) and not is_folder(change.before):
            with suppress(OSError):  # It is not made yet, or someone has put a file in it.
                moving.remove_empty_folder(place)

    def _bring_back(self, number: int, change: Change, place: bytes) -> None:
        """It brings back only what we took away, and not what someone has deleted since."""
        staging = self._staging
        if is_folder(change.before) and not is_folder(change.after):
            writing.make_private_folder(place)
        elif is_content(change.before):
            if os.path.lexists(aside := staging.slot(number, "old")):
                writing.move(aside, place)
            elif staging.is_lost(number) or os.path.lexists(staging.slot(number, "withdrawn")):
                slot = staging.slot(number, "rewritten")
                moving.remove_file(slot)  # A second crash may have left it half written.
                flush_files(
                    writing.write(self._objects.stream(change.before.oid), change.before, slot, staging.anchor(number))
                )
                writing.move(slot, place)

    def _flush_folders(self, file_systems: FileSystems) -> None:
        def flush(folder: bytes) -> None:
            with suppress(FileNotFoundError, NotADirectoryError, PermissionError):
                sync_folder(folder)

        def needs_its_own(folder: bytes) -> bool:
            with suppress(OSError):  # Only folders are flushed, since opening a pipe would hang.
                return stat.S_ISDIR((status := os.stat(folder)).st_mode) and not file_systems.covers(status.st_dev)
            return False

        file_systems.flush()
        writing.flush_all(flush, list(filter(needs_its_own, set(self._staging.parents))))


def is_bulk(changes: Sequence[Change]) -> bool:
    return len(changes) >= BULK


def flush_files(descriptors: list[int]) -> None:
    """It also closes them, and empties the list."""
    try:
        writing.flush_all(os.fsync, descriptors)
        flush_drives(descriptors)
    finally:
        _close(descriptors)


def _close(descriptors: list[int]) -> None:
    while descriptors:
        os.close(descriptors.pop())


def _is_as(place: bytes, entry: Entry | None) -> bool:
    if not is_reachable(place):
        return entry is None
    if entry is None:
        return not os.path.lexists(place)
    return os.path.isdir(place) and stat.S_ISDIR(lstat(place).st_mode) if is_folder(entry) else holds(place, entry)


def _is_writable(folder: bytes) -> bool:
    return os.access(folder, os.W_OK | os.X_OK)


def _mode(place: bytes) -> int:
    return stat.S_IMODE(lstat(place).st_mode)


def _change_mode(folder: bytes, mode: int) -> None:
    """It refuses to follow a link that has taken the folder's place."""
    if not is_reachable(os.path.join(folder, b"")):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), folder)
    os.chmod(folder, mode)
