"""Learns from inotify which names to look at. It never decides what a snapshot holds: a scan does."""

import errno
import os
from contextlib import suppress
from typing import Generic, TypeVar

from recall_tui.system import mounts
from recall_tui.system.traits import HAS_INOTIFY

Key = TypeVar("Key")


def available() -> bool:
    return HAS_INOTIFY and os.environ.get("DSH_RECALL_WATCH") != "0"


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
        self._keys: dict[int, set[Key]] = {}  # A folder that is bound twice has one watch and two keys.
        self._watches: dict[Key, int] = {}
        self._checked: set[tuple[mounts.MountTable, int]] = set()  # These devices are known to be local.
        self.blind = False  # Some folder cannot be watched, so only scans will do.

    def add(self, key: Key, path: bytes, device: int) -> None:
        """Call it before listing the folder."""
        if self.blind:
            return
        table = mounts.latest_table()
        if (table, device) not in self._checked:
            self._checked = {known for known in self._checked if known[0] is table} | {(table, device)}
            mount = table.holding(path)
            self.blind = mount is None or not mount.is_local
        try:
            watch = self._inotify.add_watch(path, self._mask)
        except OSError as error:
            # A folder that is gone or closed to us cannot be listed either, and its parent reports when that changes.
            self.blind |= error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.EACCES, errno.ENAMETOOLONG)
            return
        if self._watches.get(key) != watch:
            self.remove(key)
        self._keys.setdefault(watch, set()).add(key)
        self._watches[key] = watch

    def remove(self, key: Key) -> None:
        watch = self._watches.pop(key, None)
        if watch is None:
            return
        self._keys[watch].discard(key)
        if not self._keys[watch]:  # A folder that has moved keeps its watch under a new key.
            del self._keys[watch]
            with suppress(OSError):
                self._inotify.rm_watch(watch)

    def drain(self) -> tuple[dict[Key, set[bytes]] | None, set[tuple[Key, bytes]]]:
        """Returns the names that may have changed in each folder, or None if any may have, and the files that were
        closed after writing. An empty name stands for the folder itself."""
        changed: dict[Key, set[bytes]] = {}
        closed: set[tuple[Key, bytes]] = set()
        incomplete, close = int(self._flags.Q_OVERFLOW | self._flags.UNMOUNT), int(self._flags.CLOSE_WRITE)
        seen = 0
        for watch, mask, _, name in self._inotify.read(timeout=0):  # One read takes all that is queued.
            seen |= mask
            for key in self._keys.get(watch, ()):
                changed.setdefault(key, set()).add(os.fsencode(name))
                if mask & close:
                    closed.add((key, os.fsencode(name)))
        return None if seen & incomplete else changed, closed

    def close(self) -> None:
        self._inotify.close()
