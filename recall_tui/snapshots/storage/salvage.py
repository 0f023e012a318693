"""Copies the objects that can still be read out of a damaged pack. gitformat-pack(5) describes the records."""

import hashlib
import mmap
import struct
import zlib
from bisect import bisect_right
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from gitdb.fun import create_pack_object_header

from recall_tui.snapshots.storage.pack_files import Index
from recall_tui.snapshots.storage.pack_records import OFFSET_DELTA, parse_header

_FIRST_RECORD = 12
_CHUNK = 1 << 16


class _Record(NamedTuple):
    start: int
    kind: int
    size: int
    base: int | None  # This is where a delta's base starts, or -1 if that is unknown.
    content: slice  # The content is compressed.


def copy_readable(pair: Path, target: Path) -> int:
    """Write a new pack without an index, and return how many objects it has.

    The old index only says where records start. git computes every id again when it indexes the new pack, so a wrong
    object can never get a right id.
    """
    source, index = Path(f"{pair}.pack"), Index.read(pair)
    if source.stat().st_size <= _FIRST_RECORD:
        return 0
    moved: dict[int, int] = {}
    with (
        source.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
        target.open("w+b") as copy,
    ):
        copy.write(bytes(_FIRST_RECORD))
        for record in _readable(data, index.offsets() if index else {}):
            if record.base is not None and record.base not in moved:
                continue
            moved[record.start] = here = copy.tell()
            copy.write(create_pack_object_header(record.kind, record.size))
            if record.base is not None:
                copy.write(_encode_distance(here - moved[record.base]))
            copy.write(data[record.content])
        copy.seek(0)
        copy.write(struct.pack(">4sII", b"PACK", 2, len(moved)))
        copy.seek(0)
        digest = hashlib.file_digest(copy, lambda: hashlib.sha1(usedforsecurity=False))
        copy.write(digest.digest())
    return len(moved)


def _readable(data: mmap.mmap, offsets: Mapping[bytes, int]) -> Iterator[_Record]:
    """After a damaged record, only the index can say where the next one starts."""
    starts, position = sorted([*offsets.values(), len(data)]), _FIRST_RECORD
    while position < len(data):
        try:
            record = _parse(data, position, offsets)
        except (IndexError, ValueError, zlib.error):
            position = starts[bisect_right(starts, position)]
        else:
            position = record.content.stop
            yield record


def _parse(data: mmap.mmap, start: int, offsets: Mapping[bytes, int]) -> _Record:
    kind, size, base, position = parse_header(data, start)
    content = slice(position, _end_of_stream(data, position, size))
    if base is None:
        return _Record(start, kind, size, None, content)
    return _Record(start, OFFSET_DELTA, size, start - base if isinstance(base, int) else offsets.get(base, -1), content)


def _end_of_stream(data: mmap.mmap, position: int, size: int) -> int:
    """zlib checks the stream against the checksum at its end."""
    inflater = zlib.decompressobj()
    while not inflater.eof and size >= 0 and (chunk := data[position : position + _CHUNK]):
        size -= len(inflater.decompress(chunk))
        position += len(chunk)
    if size or not inflater.eof:
        raise ValueError("the stream has the wrong length")
    return position - len(inflater.unused_data)


def _encode_distance(distance: int) -> bytes:
    digits = [distance & 127]
    while distance := distance >> 7:
        distance -= 1
        digits.append(128 | distance & 127)
    return bytes(reversed(digits))
