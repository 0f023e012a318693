"""Reads one file into a pack, or just for its id."""

import os
import stat
from collections.abc import Iterator
from typing import Literal

from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.stamps import Stamp, is_trusted, stamp_of
from recall_tui.snapshots.storage.pack import BLOB, PackWriter, hasher
from recall_tui.system.names import literal
from recall_tui.system.opening import open_for_reading
from recall_tui.system.status import Status, fstat, lstat

Content = tuple[Stamp, bytes]  # This is a file's stamp and its object id.
Result = Content | SkipReason | Literal["database"]  # A database is not read here, but with its side files.

CHUNK = 1 << 20
SQLITE_HEADER = b"SQLite format 3\0"
_ATTEMPTS = 3


class _Unreadable(Exception):
    """A failed read skips one file, whereas an `OSError` from a failed write fails the snapshot."""


class _Changed(Exception):
    """Another program wrote to the file while we read it."""


def content_id(path: bytes, status: Status | None = None) -> bytes | None:
    """Returns the object id of the file or link at `path`, and None for anything else."""
    try:
        status = status or lstat(path)
        if stat.S_ISLNK(status.st_mode):
            digest = hasher(len(target := os.readlink(literal(path))))
            digest.update(target)
        elif stat.S_ISREG(status.st_mode):
            digest = hasher(status.st_size)
            descriptor = open_for_reading(path)
            try:
                while chunk := os.read(descriptor, min(status.st_size + 1, CHUNK)):
                    digest.update(chunk)
            finally:
                os.close(descriptor)
        else:
            return None
    except OSError:
        return None
    return digest.digest()


def version_of(status: Status) -> tuple[int, int, int, int]:
    """Every write changes this, unless it falls in the same clock tick as the write before."""
    return status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino


def read_file(path: bytes, stored: bytes, pack: PackWriter, *, even_a_database: bool = False) -> Result:
    """`stored` is an id that the file may have, and that need not be written because the store has it."""
    try:
        descriptor = open_for_reading(path)
    except OSError:
        return read_link(path, stored, pack)
    try:
        for _ in range(_ATTEMPTS):
            try:
                return _read_once(descriptor, stored, pack, even_a_database)
            except _Changed:
                os.lseek(descriptor, 0, os.SEEK_SET)
        return SkipReason.CHANGING
    except _Unreadable:
        return SkipReason.UNREADABLE
    finally:
        os.close(descriptor)


def read_link(path: bytes, stored: bytes, pack: PackWriter) -> Result:
    try:
        stamp, target = stamp_of(lstat(path)), os.readlink(literal(path))
    except OSError:
        return SkipReason.UNREADABLE
    return stamp, pack.add(BLOB, target, stored)


def _read_once(descriptor: int, stored: bytes, pack: PackWriter, even_a_database: bool) -> Result:
    """A young file can be written again without its timestamps moving, so it is read twice and compared."""
    status = fstat(descriptor)
    if not stat.S_ISREG(status.st_mode):
        return SkipReason.UNREADABLE
    stamp, size = stamp_of(status), status.st_size
    start = b"".join(_chunks(descriptor, min(size, CHUNK)))
    if start.startswith(SQLITE_HEADER) and not even_a_database:
        return "database"
    if size <= CHUNK:
        if not is_trusted(stamp) and b"".join(_chunks_again(descriptor, size)) != start:
            raise _Changed
        _check_unchanged(descriptor, status)
        return stamp, pack.add(BLOB, start, stored)

    def checked_chunks() -> Iterator[bytes]:
        """Raising at the end makes the pack drop what it has taken."""
        yield start
        yield from _chunks(descriptor, size - len(start))
        _check_unchanged(descriptor, status)

    oid = pack.add_stream(size, checked_chunks(), stored)
    if not is_trusted(stamp):
        digest = hasher(size)
        for chunk in _chunks_again(descriptor, size):
            digest.update(chunk)
        if digest.digest() != oid:
            raise _Changed
    if oid is None:
        raise _Changed
    return stamp, oid


def _check_unchanged(descriptor: int, before: Status) -> None:
    if version_of(fstat(descriptor)) != version_of(before):
        raise _Changed


def _chunks_again(descriptor: int, size: int) -> Iterator[bytes]:
    os.lseek(descriptor, 0, os.SEEK_SET)
    return _chunks(descriptor, size)


def _chunks(descriptor: int, size: int) -> Iterator[bytes]:
    try:
        while size and (chunk := os.read(descriptor, min(size, CHUNK))):
            size -= len(chunk)
            yield chunk
    except OSError as error:
        raise _Unreadable from error
