"""A file's status, with POSIX's meaning on every platform: the ctime is the time of the last change of any kind.

Python's own will not do on Windows. There `os.lstat` gives the time of birth as the ctime, takes a junction for a
folder, and differs from `os.fstat` on the ctime and on the mode of a program.
"""

import os
import stat as modes
import sys
from collections.abc import Callable, Mapping

Known = Mapping[bytes, tuple[int, int, int, int, int]]  # By name, it has the size, mtime, ctime, inode and mode.

if sys.platform != "win32":
    Status = os.stat_result
    stat, lstat, fstat, listdir, lexists = os.stat, os.lstat, os.fstat, os.listdir, os.path.lexists

    def is_real_folder(entry: os.DirEntry[str] | os.DirEntry[bytes]) -> bool:
        return entry.is_dir(follow_symlinks=False)

    def lstat_within(folder: bytes, known: Known, is_same: bool) -> Callable[[bytes], Status]:
        """Nothing is quicker than `lstat` here."""
        return lstat

else:
    import time
    from typing import AnyStr, NamedTuple

    from recall_tui.system import mounts, windows
    from recall_tui.system.names import literal

    _volumes: set[int] = set()  # We have asked whether these are shares.

    class Status(NamedTuple):
        st_mode: int  # A junction has no type, so it is neither entered nor read.
        st_ino: int
        st_dev: int
        st_nlink: int
        st_size: int
        st_mtime_ns: int
        st_ctime_ns: int

    def stat(path: str | bytes, *, follow_symlinks: bool = True) -> Status:
        handle = windows.open_handle(path, windows.READ_ATTRIBUTES, follow_links=follow_symlinks)
        try:
            return _status_of(handle)
        finally:
            windows.close(handle)

    def lstat(path: str | bytes) -> Status:
        return stat(path, follow_symlinks=False)

    def fstat(descriptor: int) -> Status:
        return _status_of(windows.handle_of(descriptor))

    def listdir(folder: AnyStr) -> list[AnyStr]:
        return os.listdir(literal(folder))

    def lexists(path: AnyStr) -> bool:
        return os.path.lexists(literal(path))

    def is_real_folder(entry: os.DirEntry[str] | os.DirEntry[bytes]) -> bool:
        is_folder = entry.is_dir(follow_symlinks=False)
        return is_folder and entry.stat(follow_symlinks=False).st_reparse_tag != modes.IO_REPARSE_TAG_MOUNT_POINT

    def lstat_within(folder: bytes, known: Known, is_same: bool) -> Callable[[bytes], Status]:
        """Returns an `lstat` for paths that start with `folder`. An unchanged file costs it one system call, where
        `lstat` takes four and opens the file. A listing would be quicker still, but NTFS lets that go stale while a
        file is open for writing, and when it is written under another of its names.

        That call does not give the file's id. A file that is moved gets a new ctime, so the known id stands as long as
        the folder `is_same` as when it was taken. Failing that, the first unchanged file with one name proves it.
        """
        glance = windows.glance_into(folder)

        def status_of(path: bytes) -> Status:
            nonlocal is_same
            if (old := known.get(name := path[len(folder) :])) is None or old[:3] != glance(name):
                return lstat(path)
            size, written, changed, file_id, mode = old
            if is_same:
                return Status(mode, file_id, 0, 1, size, written, changed)  # Only a watcher needs the links.
            status = lstat(path)
            is_same = (status.st_ino, status.st_nlink) == (file_id, 1)
            return status

        return status_of

    def _status_of(handle: int) -> Status:
        attributes, file_id, volume, links, size = windows.information(handle)
        written, changed = windows.times(handle)
        is_folder = attributes & modes.FILE_ATTRIBUTE_DIRECTORY
        if volume not in _volumes:
            if windows.is_remote(handle):
                mounts.latest_table().remote_devices.add(volume)
            _volumes.add(volume)
        mode = 0o444 if attributes & modes.FILE_ATTRIBUTE_READONLY else 0o666
        if attributes & modes.FILE_ATTRIBUTE_REPARSE_POINT and (tag := windows.reparse_tag(handle)):
            mode |= modes.S_IFLNK * (tag == modes.IO_REPARSE_TAG_SYMLINK)
        else:
            mode |= modes.S_IFDIR | 0o111 if is_folder else modes.S_IFREG
        if changed is None:  # On FAT no time of a folder moves with its entries, so it always counts as just changed.
            changed = time.time_ns() if is_folder else written
        return Status(mode, file_id, volume, links, size, written, changed)
