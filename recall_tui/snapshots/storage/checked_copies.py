"""Proves that the store's copies of some files are as they were written, for far less than storing them again."""

import os
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path

from isal import isal_zlib

from recall_tui.snapshots.storage.large_records import LARGE
from recall_tui.snapshots.storage.pack_files import Index
from recall_tui.snapshots.storage.pack_records import parse_header
from recall_tui.snapshots.storage.store import Store

_INDEX_BYTES_PER_FILE = 2000  # Searching more of the indexes than this takes longer than storing the file.


def intact(store: Store, oids: Collection[bytes]) -> set[bytes]:
    """Returns those whose record matches its checksum. Call it under the store's lock.

    A delta does not count, since it is only as good as its base. Nor does a large file, or whatever is hard to find.
    """
    found, allowance = set[bytes](), len(oids) * _INDEX_BYTES_PER_FILE
    with suppress(OSError):
        indexes = {name: os.stat(store.packs / f"{name}.idx").st_size for name in store.pack_names()}
        for name in sorted(indexes, key=lambda name: -os.stat(store.packs / f"{name}.pack").st_mtime_ns):
            if indexes[name] <= allowance and (missing := set(oids) - found):
                allowance -= indexes[name]
                found.update(_intact_in(store.packs / name, missing))
    return found


def _intact_in(pair: Path, oids: set[bytes]) -> Iterator[bytes]:
    if (index := Index.read(pair)) is None:
        return
    with open(f"{pair}.pack", "rb", buffering=1 << 16) as pack:
        for start, stop, checksum, oid in index.records(os.fstat(pack.fileno()).st_size, oids):
            if 0 < stop - start < LARGE:
                pack.seek(start)
                record = pack.read(stop - start)
                if isal_zlib.crc32(record) == checksum and parse_header(record, 0).base is None:
                    yield oid
