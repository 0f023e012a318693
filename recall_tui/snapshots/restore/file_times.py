"""When a file was made and written. A rename keeps both, so they tell a moved file from a new one."""

import os
import struct
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache

CLOCK_TICK = 0.02  # A file's times can lag behind our clock by this many seconds.
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME = -100, 0x100, 0x800
_STATX_SIZE, _BTIME_OFFSET = 256, 80  # These are from `struct statx`, which is the same on every architecture.


def born(place: str) -> float | None:
    """Returns None if nothing is there, or if the file system does not record it."""
    if sys.platform == "linux":
        return _statx()(os.fsencode(place))
    try:
        status = os.lstat(place)
    except OSError:
        return None
    return getattr(status, "st_birthtime", status.st_ctime)  # Before Python 3.12, Windows has it as the ctime.


def modified(place: str) -> float | None:
    try:
        return os.lstat(place).st_mtime
    except OSError:
        return None


def is_before(moment: float | None, other: float) -> bool:
    return moment is not None and moment < other


def is_after(moment: float | None, other: float) -> bool:
    return moment is not None and moment > other


@cache
def _statx() -> Callable[[bytes], float | None]:
    """Python's `stat` has no birth time on Linux."""
    with suppress(ImportError, AttributeError, OSError):
        import ctypes

        statx = ctypes.CDLL(None).statx

        def birth_time(path: bytes) -> float | None:
            result = ctypes.create_string_buffer(_STATX_SIZE)
            if statx(_AT_FDCWD, path, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, result):
                return None
            [filled], (seconds, nanoseconds) = (
                struct.unpack_from("I", result),
                struct.unpack_from("qI", result, _BTIME_OFFSET),
            )
            return seconds + nanoseconds / 1e9 if filled & _STATX_BTIME and seconds else None

        return birth_time
    return lambda path: None
