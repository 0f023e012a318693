"""Opens files as bytes, and asks who else has them open."""

import os
import stat
import struct
import sys
from contextlib import suppress

if sys.platform == "win32":
    _READ = _READ_NO_LINK = os.O_RDONLY | os.O_BINARY
    _CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_BINARY
else:
    _READ = os.O_RDONLY | os.O_NONBLOCK
    _READ_NO_LINK = _READ | os.O_NOFOLLOW
    _CREATE = os.O_WRONLY | os.O_CREAT | os.O_EXCL


def open_for_reading(path: bytes, *, follow_links: bool = False) -> int:
    """It does not wait on a pipe that has taken the file's place."""
    return os.open(path, _READ if follow_links else _READ_NO_LINK)


def create_private_file(path: bytes) -> int:
    return os.open(path, _CREATE, 0o600)


def is_locked(place: str) -> bool:
    """SQLite's locks also show the connections of other users and of containers. This asks, and takes no lock."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError), open(open_for_reading(os.fsencode(place)), "rb", buffering=0) as file:
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                answer = fcntl.fcntl(file, fcntl.F_GETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0))
                return bool(struct.unpack_from("h", answer)[0] != fcntl.F_UNLCK)
    return False
