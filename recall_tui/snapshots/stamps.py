"""Tells from a file's status that it has not changed."""

import os
import time
from collections.abc import Iterable

from recall_tui.system import mounts
from recall_tui.system.status import Status, stat
from recall_tui.system.traits import HAS_LATE_TIMESTAMPS

# A stamp is a plain tuple, because a scan builds one for each file and `marshal` stores them.
Stamp = tuple[int, int, int, int, int]
SIZE, MTIME, CTIME, INODE, MODE = range(5)
UNTRUSTED: Stamp = (0, 0, -1, 0, 0)
StampCache = dict[str, Stamp | None]

_SECOND = 1_000_000_000
_CLOCK_TICK = 30_000_000  # Kernels stamp files from a clock that moves every 1 to 16 ms.
_COARSE_TICK = 2_100_000_000  # Some file systems keep whole seconds, or even pairs of them.
_LARGEST_SKEW = 400 * 86_400 * _SECOND  # An older file is not racy by any clock, as in a container's image.

# For each device, this holds the newest timestamp that we have seen there, and when we first saw it.
_newest: dict[int, tuple[int, int]] = {}


def stamp_of(status: Status) -> Stamp:
    """Take it before reading the file. A file that could still change without its timestamps moving (git calls it
    racy) gets a stamp that matches nothing."""
    changed = status.st_ctime_ns
    age, coarse = time.time_ns() - changed, not changed % _SECOND
    if 0 <= age < _LARGEST_SKEW and (coarse or status.st_dev in mounts.latest_table().remote_devices):
        age = min(age, _least_age(status.st_dev, changed))
    young = age < (_COARSE_TICK if coarse else _CLOCK_TICK)
    return status.st_size, status.st_mtime_ns, -1 if young else status.st_ctime_ns, status.st_ino, status.st_mode


def stamp_after_move(written: Status, moved: Status) -> Stamp | None:
    """Returns the stamp of a file that we wrote and have just renamed, if it still holds what we wrote.

    Its ctime is young. But once its mtime is a tick older than that, any write moves the mtime, even in this tick.
    """
    stamp = moved.st_size, moved.st_mtime_ns, moved.st_ctime_ns, moved.st_ino, moved.st_mode
    is_same = (written.st_size, written.st_mtime_ns, written.st_ino) == (stamp[SIZE], stamp[MTIME], stamp[INODE])
    tick = _CLOCK_TICK if stamp[MTIME] % _SECOND else _COARSE_TICK
    may_lag = HAS_LATE_TIMESTAMPS or moved.st_dev in mounts.latest_table().remote_devices
    return stamp if is_same and not may_lag and stamp[CTIME] - stamp[MTIME] >= tick else None


def is_trusted(stamp: Stamp) -> bool:
    return stamp[CTIME] != -1


def distrusted(stamp: Stamp) -> Stamp:
    return stamp[SIZE], stamp[MTIME], -1, stamp[INODE], stamp[MODE]


class FileStamps:
    """The stamps of small files that something was computed from. Make it before reading them."""

    def __init__(self, paths: Iterable[os.PathLike[str]]) -> None:
        self._stamps = {path: _stamp_or_none(path) for path in map(os.fspath, paths)}

    def changed(self, cache: StampCache | None = None) -> bool:
        """Several of these can share a `cache`, so that a file which they have in common is looked at once."""
        cache = {} if cache is None else cache
        for path, stamp in self._stamps.items():
            if path not in cache:
                cache[path] = _stamp_or_none(path)
            if cache[path] != stamp or (stamp is not None and not is_trusted(stamp)):
                return True
        return False


def _least_age(device: int, changed: int) -> int:
    """Returns how old a timestamp is at least by the file system's own clock, which may be behind ours.

    We cannot read that clock without writing to the workspace, but its timestamps give it away: if we saw a file
    stamped 12:00:05 three seconds ago, it is 12:00:08 or later there, and a file stamped 12:00:04 is 4 seconds old.
    """
    now = time.monotonic_ns()
    newest, seen = _newest.get(device, (changed, now))
    if changed > newest:
        newest, seen = changed, now
    _newest[device] = newest, seen
    return newest - changed + now - seen


def _stamp_or_none(path: str) -> Stamp | None:
    try:
        return stamp_of(stat(path))
    except OSError:
        return None
