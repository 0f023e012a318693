"""When a file or folder was made."""

import os
import struct
import sys
from collections.abc import Callable
from functools import cache

# statx(2) and <linux/stat.h> give these. `struct statx` is the same on every architecture.
_AT_FDCWD, _AT_SYMLINK_NOFOLLOW, _STATX_BTIME, _STATX_SIZE, _BTIME_OFFSET = -100, 0x100, 0x800, 256, 80


def birth_ns(path: str, *, follow_links: bool = False) -> int | None:
    """Returns None if nothing is there, or if the file system does not record it."""
    if sys.platform == "linux":
        return _statx_birth(path, 0 if follow_links else _AT_SYMLINK_NOFOLLOW)
    try:
        status = os.stat(path, follow_symlinks=follow_links)
    except OSError:
        return None
    if sys.platform == "win32":
        return getattr(status, "st_birthtime_ns", status.st_ctime_ns)  # Python 3.12 gave it the new name.
    return int(status.st_birthtime * 1e9)


def _statx_birth(path: str, flags: int) -> int | None:
    import ctypes

    result = ctypes.create_string_buffer(_STATX_SIZE)
    if (statx := _statx()) is None or statx(_AT_FDCWD, os.fsencode(path), flags, _STATX_BTIME, result):
        return None
    [filled], (seconds, nanoseconds) = struct.unpack_from("I", result), struct.unpack_from("qI", result, _BTIME_OFFSET)
    return int(seconds * 1_000_000_000 + nanoseconds) if filled & _STATX_BTIME and seconds else None


@cache
def _statx() -> Callable[..., int] | None:
    """Python's `os` does not offer it, and an old C library lacks it."""
    import ctypes

    return getattr(ctypes.CDLL(None), "statx", None)
