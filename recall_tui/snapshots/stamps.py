"""Telling from a file's status that it has not changed."""

import os
import sys
import time
from collections.abc import Iterable

# A stamp is a plain tuple, because a scan builds one for each file and `marshal` stores them.
Stamp = tuple[int, int, int, int, int]
SIZE, MTIME, CTIME, INODE, MODE = range(5)
UNTRUSTED: Stamp = (0, 0, -1, 0, 0)

_CLOCK_TICK = 30_000_000  # nanoseconds; kernels stamp files from a clock that moves every 1 to 16 ms
_COARSE_TICK = 2_100_000_000  # file systems that keep whole seconds, or even pairs of them


def stamp_of(status: os.stat_result) -> Stamp:
    """Take it before reading the file. A file so young that it could change again within the same clock tick gets a
    stamp that matches nothing."""
    changed = status.st_mtime_ns if sys.platform == "win32" else status.st_ctime_ns
    young = time.time_ns() - changed < (_CLOCK_TICK if changed % 1_000_000_000 else _COARSE_TICK)
    return status.st_size, status.st_mtime_ns, -1 if young else status.st_ctime_ns, status.st_ino, status.st_mode


def is_trusted(stamp: Stamp) -> bool:
    return stamp[CTIME] != -1


class FileStamps:
    """Small files that something was computed from. Make it before reading them."""

    def __init__(self, paths: Iterable[os.PathLike[str]]) -> None:
        self._stamps = {path: _stamp_or_none(path) for path in map(os.fspath, paths)}

    def changed(self) -> bool:
        return any(
            _stamp_or_none(path) != stamp or (stamp is not None and not is_trusted(stamp))
            for path, stamp in self._stamps.items()
        )


def _stamp_or_none(path: str) -> Stamp | None:
    try:
        return stamp_of(os.stat(path))
    except OSError:
        return None
