"""inotify, to learn which names to look at. It never decides what a snapshot holds: in doubt, it asks for a scan."""

import errno
import os
import sys
from contextlib import suppress
from pathlib import Path
from typing import Generic, TypeVar

Key = TypeVar("Key")

# On any other, such as NFS, SMB, 9p or FUSE, a change can come from elsewhere and raise no event.
_LOCAL = {"ext2", "ext3", "ext4", "xfs", "btrfs", "zfs", "f2fs", "bcachefs", "tmpfs", "overlay"}


def available() -> bool:
    return sys.platform == "linux" and os.environ.get("DSH_RECALL_WATCH") != "0"


class Watcher(Generic[Key]):
    """The kernel queues an event before the call that caused it returns, so draining the queue is a full flush."""

    def __init__(self) -> None:
        from inotify_simple import INotify, flags

        self._flags = flags
        self._mask = (
            flags.CREATE | flags.DELETE | flags.MOVED_FROM | flags.MOVED_TO | flags.MODIFY | flags.ATTRIB
            | flags.CLOSE_WRITE | flags.MOVE_SELF | flags.ONLYDIR | flags.DONT_FOLLOW | flags.EXCL_UNLINK
        )  # fmt: skip
        self._inotify = INotify()
        self._keys: dict[int, Key] = {}
        self._watches: dict[Key, int] = {}
        self._devices: set[int] = set()
        self.blind = False  # some folder cannot be watched, so only scans will do

    def add(self, key: Key, path: bytes, device: int) -> None:
        """Call it before listing the folder."""
        if self.blind:
            return
        if device not in self._devices:
            self._devices.add(device)
            self.blind = _file_system(os.fsdecode(path)) not in _LOCAL
        try:
            watch = self._inotify.add_watch(path, self._mask)
        except OSError as error:
            # A folder that is gone or closed to us cannot be listed either, and its parent reports when that changes.
            self.blind |= error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.ENAMETOOLONG)
            return
        if self._watches.get(key) != watch:
            self.remove(key)
        self._keys[watch], self._watches[key] = key, watch

    def remove(self, key: Key) -> None:
        watch = self._watches.pop(key, None)
        if watch is not None and self._keys.get(watch) is key:  # a moved folder keeps its watch under a new key
            del self._keys[watch]
            with suppress(OSError):
                self._inotify.rm_watch(watch)

    def drain(self) -> dict[Key, set[bytes]] | None:
        """The names that may have changed in each folder (an empty one for the folder itself), or None if any may."""
        changed: dict[Key, set[bytes]] = {}
        for watch, mask, _, name in self._inotify.read(timeout=0):  # one read takes all that is queued
            if mask & (self._flags.Q_OVERFLOW | self._flags.UNMOUNT):
                return None
            if (key := self._keys.get(watch)) is not None:
                changed.setdefault(key, set()).add(os.fsencode(name))
        return changed

    def close(self) -> None:
        self._inotify.close()


def _file_system(path: str) -> str:
    import psutil

    mounts = [mount for mount in psutil.disk_partitions(all=True) if Path(path).is_relative_to(mount.mountpoint)]
    return max(reversed(mounts), key=lambda mount: len(mount.mountpoint)).fstype if mounts else ""
