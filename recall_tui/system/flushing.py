"""Makes what was written survive a power cut."""

import errno
import os
import re
import sys
from collections.abc import Iterable
from contextlib import ExitStack, suppress
from pathlib import Path

from recall_tui.system import mounts

_CANNOT_FLUSH_FOLDERS = (errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EBADF)
_SYNCED_WHOLE = (b"ext4", b"xfs", b"btrfs")  # On others, `syncfs` may return before the data is on the disk.


def sync_file(descriptor: int) -> None:
    os.fsync(descriptor)
    flush_drives([descriptor])


def flush_drives(descriptors: Iterable[int]) -> None:
    """On macOS `fsync` only hands the data to the drive, which may write it later and in any order. This has each
    drive write all that it holds. It is slow, so call it once after the `fsync` of many files."""
    if sys.platform == "darwin":
        import fcntl

        for descriptor in {os.fstat(descriptor).st_dev: descriptor for descriptor in descriptors}.values():
            with suppress(OSError):  # A share does not offer it, and `fsync` has reported any failed write.
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)


def sync_folder(folder: Path | bytes) -> None:
    """Make the names in a folder survive a power cut. Windows and some shared folders have no way to do that."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            sync_file(descriptor)
        except OSError as error:
            if error.errno not in _CANNOT_FLUSH_FOLDERS:
                raise
        finally:
            os.close(descriptor)


class FileSystems(ExitStack):
    """Flushes all that was written to the file systems of some folders, at the cost of one flush for each.

    Make it before writing, since a flush reports only the errors that came after. It is false where it cannot be used.
    """

    def __init__(self, folders: Iterable[bytes]) -> None:
        super().__init__()
        self._descriptors: dict[int, int] = {}  # This has one folder's descriptor for each device.
        if sys.platform == "linux" and _syncfs_reports_errors():
            table, one_on_each = mounts.latest_table(), {os.lstat(folder).st_dev: folder for folder in folders}
            if all((mount := table.holding(f)) and mount.kind in _SYNCED_WHOLE for f in one_on_each.values()):
                for device, folder in one_on_each.items():
                    self._descriptors[device] = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
                    self.callback(os.close, self._descriptors[device])

    def __bool__(self) -> bool:
        return bool(self._descriptors)

    def covers(self, device: int) -> bool:
        return device in self._descriptors

    def flush(self) -> None:
        for descriptor in self._descriptors.values():
            import ctypes

            if ctypes.CDLL(None, use_errno=True).syncfs(descriptor):
                raise OSError(code := ctypes.get_errno(), os.strerror(code))


def _syncfs_reports_errors() -> bool:
    return sys.platform == "linux" and tuple(map(int, re.findall(r"\d+", os.uname().release)[:2])) >= (5, 8)
