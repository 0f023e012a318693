"""Reads a SQLite database and its side files as they all were at one moment.

Opening it with SQLite could checkpoint it, roll a journal back or block its owner, so we only read bytes. If none of
the files changes meanwhile, the copy is what a crash at that moment would have left, and SQLite recovers from that.
"""

import time
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress

from recall_tui.snapshots.capture import file_reader
from recall_tui.snapshots.capture.file_reader import Content, Result, content_id, read_file, version_of
from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.stamps import distrusted, is_trusted, stamp_of
from recall_tui.snapshots.storage.pack import PackWriter
from recall_tui.system.opening import open_for_reading
from recall_tui.system.status import Status, lstat
from recall_tui.system.traits import HAS_LATE_TIMESTAMPS

SHARED_MEMORY = b"-shm"  # SQLite rebuilds this file, so a database is whole without it.
SIDE_SUFFIXES = (b"-wal", b"-journal", SHARED_MEMORY)

_SMALLEST_PAGE = 512
_PAUSES = (0, 0.005, 0.02, 0.05)  # Each attempt first waits this many seconds for a gap between two transactions.


def has_whole_pages(size: int) -> bool:
    """Few other files have such a size, which spares opening them."""
    return size % _SMALLEST_PAGE == 0


def is_database(path: bytes) -> bool:
    try:
        with open(open_for_reading(path), "rb", buffering=0) as file:
            return file.read(len(file_reader.SQLITE_HEADER)) == file_reader.SQLITE_HEADER
    except OSError:
        return False


def read_database(
    path: bytes,
    known: Mapping[bytes, Content],
    pack: PackWriter,
    max_bytes: int,
    excluded: Callable[[list[bytes]], Collection[bytes]],
) -> dict[bytes, Result]:
    """Returns a result for each of the files, by suffix; the database's own is b"". Either all are stored or none.

    `known` is what the store has of them already. `excluded` says which of some suffixes the user excludes.
    """
    for pause in _PAUSES:
        time.sleep(pause)
        statuses = statuses_of(path)
        if b"" not in statuses:
            return {b"": SkipReason.UNREADABLE}
        out = set(excluded([suffix for suffix in statuses if suffix])) if len(statuses) > 1 else set()
        wanted = {suffix: status for suffix, status in statuses.items() if suffix not in out}
        if out - {SHARED_MEMORY} or any(status.st_size > max_bytes for status in wanted.values()):
            return dict.fromkeys(wanted, SkipReason.INCOMPLETE_DATABASE)
        if results := _read_together(path, statuses, wanted, known, pack):
            return results
    return dict.fromkeys(wanted, SkipReason.CHANGING)


def _read_together(
    path: bytes,
    statuses: Mapping[bytes, Status],
    wanted: Collection[bytes],
    known: Mapping[bytes, Content],
    pack: PackWriter,
) -> dict[bytes, Result] | None:
    """Returns None if a file changed. All are hashed first and stored afterwards: two equal readings show a write that
    moved no timestamp, and a busy database fails early, before it has cost any space."""

    def unchanged() -> bool:
        return _versions(statuses_of(path)) == _versions(statuses)

    results: dict[bytes, Result] = {}
    for suffix in known.keys() & set(wanted) - {SHARED_MEMORY}:  # Writes to shared memory move no timestamp.
        if is_trusted(known[suffix][0]) and known[suffix][0] == stamp_of(statuses[suffix]):
            results[suffix] = known[suffix]
    ids = {suffix: content_id(path + suffix) for suffix in wanted if suffix not in results}
    for suffix, oid in ids.items():
        if not unchanged():
            return None
        result = read_file(path + suffix, known[suffix][1] if suffix in known else b"", pack, even_a_database=True)
        if result is SkipReason.UNREADABLE and unchanged():
            return {other: result if other == suffix else SkipReason.INCOMPLETE_DATABASE for other in wanted}
        if not isinstance(result, tuple) or (result[1] != oid and suffix != SHARED_MEMORY):
            return None
        is_unsure = HAS_LATE_TIMESTAMPS and suffix == b"-wal"  # SQLite keeps it open, and rewrites it in place.
        results[suffix] = (distrusted(result[0]), result[1]) if is_unsure else result
    return results if unchanged() else None


def statuses_of(path: bytes) -> dict[bytes, Status]:
    """Returns the status of each of a database's files that is there, by suffix."""
    statuses = {}
    for suffix in (b"", *SIDE_SUFFIXES):
        with suppress(OSError):
            statuses[suffix] = lstat(path + suffix)
    return statuses


def _versions(statuses: Mapping[bytes, Status]) -> dict[bytes, tuple[int, ...]]:
    return {suffix: version_of(status) for suffix, status in statuses.items()}
