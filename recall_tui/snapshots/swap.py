"""The only code that writes to a workspace.

New content is first written, checked and flushed in private staging folders, so a full disk fails before anything
has changed. Then only renames follow: each old file moves aside into staging and is checked against the saved copy,
and the new one moves in. Until the staging folders are cleared, renames can also take it all back.
"""

import os
import shutil
import stat
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import TypeVar

from recall_tui.files import sync_folder
from recall_tui.snapshots.model import Change, Entry, PlanChanged, Progress
from recall_tui.snapshots.objects import Objects
from recall_tui.snapshots.paths import parent_of
from recall_tui.snapshots.planning import is_folder
from recall_tui.snapshots.reading import content_id

Item = TypeVar("Item")

_FLUSH_BATCH = 128  # files flushed together share their file system's journal commits


class Swap:
    def __init__(self, workspace: str, operation: str, steps: Sequence[Change], objects: Objects) -> None:
        """`steps` are in order, parents first."""
        self._root = os.fsencode(os.path.join(workspace, ""))
        self._staging_name = f".recall-tui-{operation}".encode()
        self._steps, self._objects = steps, objects
        passing = {step.path for step in steps if is_folder(step.before) != is_folder(step.after)}
        # Staging is in the nearest folder that is there both before and after, and so on the same file system.
        self._anchors = []
        for step in steps:
            anchor = parent_of(step.path)
            while anchor in passing:
                anchor = parent_of(anchor)
            self._anchors.append(anchor)

    def stage(self, progress: Progress) -> None:
        for step in self._steps:
            if step.before and step.after and step.is_folder and not os.access(self._place(step), os.W_OK | os.X_OK):
                os.chmod(self._place(step), step.before.mode | (step.after.mode & 0o700))
        for staging in self._staging_folders():
            os.mkdir(staging, 0o700)
        unflushed: list[int] = []
        try:
            for number, step in enumerate(self._steps):
                if _is_content(step.after):
                    unflushed += self._write(number, b"new", step.after)
                if len(unflushed) >= _FLUSH_BATCH or number == len(self._steps) - 1:
                    _in_parallel(os.fsync, unflushed)
                    while unflushed:
                        os.close(unflushed.pop())
                    progress(number + 1, len(self._steps))
        finally:
            for descriptor in unflushed:
                os.close(descriptor)

    def commit(self) -> None:
        """All removals come first, so that a name that differs only in case is free."""
        for number, step in reversed(list(enumerate(self._steps))):
            if _is_content(step.before):
                try:
                    os.rename(self._place(step), aside := self._staged(number, b"old"))
                except FileNotFoundError:
                    raise changed_meanwhile() from None
                if not _holds(aside, step.before):
                    raise changed_meanwhile()
            elif is_folder(step.before) and not is_folder(step.after):
                os.rmdir(self._place(step))
        self._narrow_folders()
        for number, step in enumerate(self._steps):
            if _is_content(step.after):
                if os.path.lexists(self._place(step)):
                    raise changed_meanwhile()
                os.rename(self._staged(number, b"new"), self._place(step))
            elif is_folder(step.after) and not is_folder(step.before):
                os.mkdir(self._place(step), 0o700)
                _give_to_owner(self._place(step), os.path.dirname(self._place(step)))
        self._flush_folders()

    def roll_back(self) -> list[str]:
        """Take back however much of `commit` was done, also by a process that died. Returns the paths that someone
        has changed since, which are left alone."""
        left = set()
        lost = {folder for folder in self._staging_folders() if not os.path.isdir(folder)}
        vacated = set()
        for number, step in reversed(list(enumerate(self._steps))):
            place = self._place(step)
            if not self._is_reachable(step) or os.path.lexists(self._staged(number, b"new")):
                continue
            if _is_content(step.after) and _holds(place, step.after, step.before):
                os.unlink(place)
                vacated.add(number)
            elif is_folder(step.after) and not is_folder(step.before):
                with suppress(OSError):  # not made yet, or someone has put a file there
                    os.rmdir(place)
        for number, step in enumerate(self._steps):
            place, aside = self._place(step), self._staged(number, b"old")
            free = self._is_reachable(step) and not os.path.lexists(place)
            # By us, and not by someone who deleted it after the crash.
            taken = os.path.lexists(aside) or number in vacated or os.path.dirname(aside) in lost
            if is_folder(step.before) and free:
                os.mkdir(place, 0o700)
            elif _is_content(step.before) and free and taken:
                if not os.path.lexists(aside):
                    os.makedirs(os.path.dirname(aside), 0o700, exist_ok=True)
                    for descriptor in self._write(number, b"old", step.before):
                        os.close(descriptor)
                os.rename(aside, place)
            elif not self._is_reachable(step) or not _is_as(place, step.before):
                left.add(step.path)
        self._flush_folders()
        return sorted(left - {parent_of(path) for path in left})

    def finish(self, *, done: bool) -> None:
        """Clear the staging folders, then give folders their modes, which may forbid writing."""
        for staging in self._staging_folders():
            with suppress(FileNotFoundError, NotADirectoryError):
                shutil.rmtree(staging, onerror=_remove_read_only)
        for step in reversed(self._steps):
            entry = step.after if done else step.before
            there = is_folder(entry) and self._is_reachable(step) and _is_as(self._place(step), entry)
            if there and entry is not None and stat.S_IMODE(os.lstat(self._place(step)).st_mode) != entry.mode:
                os.chmod(self._place(step), entry.mode)

    def _narrow_folders(self) -> None:
        """A folder that becomes private does so before its files come back."""
        for step in self._steps:
            if step.before and step.after and step.is_folder and step.before.mode & ~step.after.mode & 0o077:
                os.chmod(self._place(step), step.before.mode & step.after.mode | 0o700)

    def _write(self, number: int, side: bytes, entry: Entry | None) -> list[int]:
        """Returns the descriptor to flush and close, if it is a file."""
        assert entry is not None
        staged, step = self._staged(number, side), self._steps[number]
        replaced = self._place(step) if step.before is not None and os.path.lexists(self._place(step)) else None
        model = replaced or os.path.dirname(os.path.dirname(staged))
        if entry.kind == "link":
            os.symlink(self._objects.read(entry.oid), staged)
            _give_to_owner(staged, model)
            return []
        descriptor = os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), 0o600)
        try:
            with open(descriptor, "wb", closefd=False) as file:
                file.writelines(self._objects.stream(entry.oid))
            _give_to_owner(staged, model, keep_group=replaced is not None)
            if replaced is not None and step.before is not None and step.before.kind == "file":
                _copy_attributes(replaced, staged)
            os.chmod(staged, entry.mode)
        except BaseException:
            os.close(descriptor)
            raise
        return [descriptor]

    def _flush_folders(self) -> None:
        def flush(folder: bytes) -> None:
            with suppress(FileNotFoundError, NotADirectoryError):
                sync_folder(folder)

        _in_parallel(flush, list({os.path.dirname(self._place(step)) for step in self._steps}))

    def _is_reachable(self, step: Change) -> bool:
        """Through real folders only: after a crash, one may have become a link."""
        parent = os.path.dirname(self._place(step))
        return os.path.isdir(parent) and os.path.realpath(parent) == parent

    def _place(self, step: Change) -> bytes:
        return os.path.normpath(self._root + os.fsencode(step.path))

    def _staging_folders(self) -> set[bytes]:
        numbers = {self._anchors[n]: n for n, step in enumerate(self._steps) if not step.is_folder}
        return {os.path.dirname(self._staged(number, b"")) for number in numbers.values()}

    def _staged(self, number: int, side: bytes) -> bytes:
        return os.path.join(
            self._root, os.fsencode(self._anchors[number]), self._staging_name, b"%d.%s" % (number, side)
        )


def changed_meanwhile() -> PlanChanged:
    return PlanChanged("Files changed after the manifest was made. Nothing was written.", "Check the new manifest.")


def _is_content(entry: Entry | None) -> bool:
    return entry is not None and entry.kind != "folder"


def _holds(place: bytes, entry: Entry | None, other: Entry | None = None) -> bool:
    """Permission bits count only where they are all that tells `entry` from `other`: not every disk keeps them."""
    if entry is None or content_id(place) != entry.oid:
        return False
    status = os.lstat(place)
    if other is not None and (other.kind, other.oid) == (entry.kind, entry.oid):
        return stat.S_IMODE(status.st_mode) == entry.mode
    return stat.S_ISLNK(status.st_mode) == (entry.kind == "link")


def _is_as(place: bytes, entry: Entry | None) -> bool:
    if entry is None:
        return not os.path.lexists(place)
    return os.path.isdir(place) and not os.path.islink(place) if is_folder(entry) else _holds(place, entry)


def _give_to_owner(path: bytes, model: bytes, *, keep_group: bool = False) -> None:
    """Root must not take a user's files over, and a file that a group may read must stay that group's."""
    if sys.platform != "win32" and (keep_group or os.geteuid() == 0):
        with suppress(OSError):
            status = os.lstat(model)
            os.lchown(path, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)


def _copy_attributes(source: bytes, destination: bytes) -> None:
    """Snapshots do not hold extended attributes and access lists, so a replaced file keeps those that it has."""
    if sys.platform == "linux":
        with suppress(OSError):
            for name in os.listxattr(source):
                if name != "security.capability":  # as for any write to the file
                    os.setxattr(destination, name, os.getxattr(source, name))


def _remove_read_only(remove: Callable[..., object], path: str, failure: tuple[object, BaseException, object]) -> None:
    if sys.platform != "win32" or not isinstance(failure[1], PermissionError):
        raise failure[1]
    os.chmod(path, 0o600)
    remove(path)


def _in_parallel(flush: Callable[[Item], None], items: Sequence[Item]) -> None:
    if len(items) < 32:
        for item in items:
            flush(item)
        return
    with ThreadPoolExecutor(16) as pool:
        list(pool.map(flush, items))
