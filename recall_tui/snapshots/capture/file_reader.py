"""Reads one file into a pack, or just for its id."""

import os
import stat
from collections.abc import Iterator

from recall_tui.snapshots.stamps import Stamp, stamp_of
from recall_tui.snapshots.storage.pack import BLOB, PackWriter, hasher

Result = tuple[Stamp, bytes] | None  # None if it could not be read

CHUNK = 1 << 20
# Never through a link, and never waiting on a pipe that has taken the file's place.
_FLAGS = os.O_RDONLY | sum(getattr(os, name, 0) for name in ("O_NOFOLLOW", "O_NONBLOCK", "O_BINARY"))


class _Unreadable(Exception):
    """Tells a failed read, which skips one file, from a failed write, which fails the snapshot."""


def content_id(path: bytes) -> bytes | None:
    """The object id of the file or link at `path`; None for anything else."""
    try:
        status = os.lstat(path)
        if stat.S_ISLNK(status.st_mode):
            digest = hasher(len(target := os.readlink(path)))
            digest.update(target)
        elif stat.S_ISREG(status.st_mode):
            digest = hasher(status.st_size)
            with open(os.open(path, _FLAGS), "rb", buffering=0) as file:
                while chunk := file.read(CHUNK):
                    digest.update(chunk)
        else:
            return None
    except OSError:
        return None
    return digest.digest()


def read_file(path: bytes, stored: bytes, pack: PackWriter) -> Result:
    try:
        descriptor = os.open(path, _FLAGS)
    except OSError:
        return read_link(path, stored, pack)
    try:
        for _ in range(3):  # it may shrink while we read
            status = os.fstat(descriptor)
            if not stat.S_ISREG(status.st_mode):
                return None
            stamp, chunks = stamp_of(status), _chunks(descriptor, status.st_size)
            if status.st_size <= CHUNK:
                return stamp, pack.add(BLOB, b"".join(chunks), stored)
            if oid := pack.add_stream(status.st_size, chunks, stored):
                return stamp, oid
            os.lseek(descriptor, 0, os.SEEK_SET)
    except _Unreadable:
        pass
    finally:
        os.close(descriptor)
    return None


def read_link(path: bytes, stored: bytes, pack: PackWriter) -> Result:
    try:
        stamp, target = stamp_of(os.lstat(path)), os.readlink(path)
    except OSError:
        return None
    return stamp, pack.add(BLOB, target, stored)


def _chunks(descriptor: int, size: int) -> Iterator[bytes]:
    try:
        while size and (chunk := os.read(descriptor, min(size, CHUNK))):
            size -= len(chunk)
            yield chunk
    except OSError as error:
        raise _Unreadable from error
