"""Recognises a folder after it has been renamed, or through another of its names.

An inode number alone is given to the next folder once this one is deleted, and a device number can change at every
boot. So a folder is known by its inode number and the moment of its birth, which no later folder shares.
"""

import os
import struct
import sys
from collections.abc import Callable
from functools import cache
from typing import NamedTuple

# statx(2) and <linux/stat.h> give these.
_AT_FDCWD, _STATX_BTIME, _STATX_SIZE, _BTIME_OFFSET = -100, 0x800, 256, 80


class Identity(NamedTuple):
    inode: int
    birth: int  # It counts nanoseconds.


def identify(folder: str) -> Identity | None:
    """Returns None if there is no such folder, or if its file system keeps no time of birth."""
    try:
        status = os.stat(folder)
    except OSError:
        return None
    if sys.platform == "linux":
        birth = _linux_birth(folder)
    elif sys.platform == "win32":
        birth = getattr(status, "st_birthtime_ns", status.st_ctime_ns)  # Python 3.12 gave it the new name.
    else:
        birth = int(status.st_birthtime * 1e9)
    # Whole seconds are too coarse, and a copied image often has one such time on everything.
    return Identity(status.st_ino, birth) if status.st_ino and birth % 1_000_000_000 else None


def _linux_birth(folder: str) -> int:
    import ctypes

    result = ctypes.create_string_buffer(_STATX_SIZE)
    if (statx := _statx()) is None or statx(_AT_FDCWD, os.fsencode(folder), 0, _STATX_BTIME, result):
        return 0
    seconds, nanoseconds = struct.unpack_from("qI", result, _BTIME_OFFSET)
    return int(seconds * 1_000_000_000 + nanoseconds) if struct.unpack_from("I", result)[0] & _STATX_BTIME else 0


@cache
def _statx() -> Callable[..., int] | None:
    """Python's `os` does not offer it, and an old C library lacks it."""
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)
