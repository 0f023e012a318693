"""Makes, moves and flushes single files in a workspace."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from errno import EEXIST
from functools import cache
from typing import TypeVar

from recall_tui.snapshots.model import Entry
from recall_tui.snapshots.storage.objects import Objects

Item = TypeVar("Item")

_AT_FDCWD, _RENAME_NOREPLACE = -100, 1


def write(objects: Objects, entry: Entry, path: bytes, folder: bytes, replaced: bytes | None = None) -> list[int]:
    """Make a file or link that belongs to whoever owns `replaced`, or else `folder`. Returns the descriptor to flush
    and close, if it is a file."""
    if entry.kind == "link":
        os.symlink(objects.read(entry.oid), path)
        give_to_owner(path, replaced or folder)
        return []
    descriptor = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL | getattr(os, "O_BINARY", 0), 0o600)
    try:
        with open(descriptor, "wb", closefd=False) as file:
            file.writelines(objects.stream(entry.oid))
        give_to_owner(path, replaced or folder, keep_group=replaced is not None)
        if replaced is not None:
            _copy_attributes(replaced, path)
        os.chmod(path, entry.mode)
    except BaseException:
        os.close(descriptor)
        raise
    return [descriptor]


def make_private_folder(path: bytes) -> None:
    os.mkdir(path, 0o700)
    give_to_owner(path, os.path.dirname(path))


def move(source: bytes, destination: bytes) -> None:
    """Renames, but raises `FileExistsError` rather than replace something."""
    if _rename_if_free()(source, destination):
        return
    # The name is taken, or this system has no such call, or there is another error for `os.rename` to report.
    if os.path.lexists(destination):
        raise FileExistsError(EEXIST, os.strerror(EEXIST), destination)
    os.rename(source, destination)


def flush_all(flush: Callable[[Item], None], items: Sequence[Item]) -> None:
    """Many items are flushed in parallel, so that they share their file system's journal commits."""
    if len(items) < 32:
        for item in items:
            flush(item)
        return
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(lambda share: list(map(flush, items[share::8])), range(8)))


@cache
def _rename_if_free() -> Callable[[bytes, bytes], bool]:
    """It checks the name and renames in one system call, so that a file made in between is not lost."""
    if sys.platform == "linux":
        with suppress(ImportError, AttributeError, OSError):
            import ctypes

            rename = ctypes.CDLL(None).renameat2
            return lambda old, new: not rename(_AT_FDCWD, old, _AT_FDCWD, new, _RENAME_NOREPLACE)
    return lambda old, new: False


def give_to_owner(path: bytes, model: bytes, *, keep_group: bool = False) -> None:
    """Root must not take a user's files over, and a file that a group may read must stay that group's."""
    if sys.platform != "win32" and (keep_group or os.geteuid() == 0):
        with suppress(OSError):
            status = os.lstat(model)
            os.lchown(path, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)


def _copy_attributes(source: bytes, destination: bytes) -> None:
    """Snapshots do not hold extended attributes and access lists, so a replaced file keeps those that it has."""
    if sys.platform == "linux":
        with suppress(OSError):
            for name in os.listxattr(source, follow_symlinks=False):
                if name != "security.capability":  # Any write to a file drops this one.
                    with suppress(OSError):  # If we may not set one, the others are still copied.
                        os.setxattr(destination, name, os.getxattr(source, name, follow_symlinks=False))
