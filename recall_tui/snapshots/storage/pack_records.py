"""The header of a record in a pack, as gitformat-pack(5) describes it."""

import mmap
from typing import NamedTuple

OFFSET_DELTA, ID_DELTA = 6, 7
LONGEST_HEADER = 32
_WHOLE_KINDS = (1, 2, 3, 4)
_LONGEST_NUMBER = 10


class Header(NamedTuple):
    kind: int
    size: int  # This is the size of the content once it is inflated.
    base: int | bytes | None  # A delta names its base by how many bytes earlier that starts, or by its id.
    stop: int  # The compressed content starts here.


def parse_header(data: bytes | mmap.mmap, start: int) -> Header:
    """A damaged one may raise `ValueError` or `IndexError`."""
    position, kind, size, shift = start, data[start] >> 4 & 7, data[start] & 15, 4
    while data[position] & 128 and position < start + _LONGEST_NUMBER:
        position += 1
        size |= (data[position] & 127) << shift
        shift += 7
    position += 1
    if kind == OFFSET_DELTA:
        distance, limit = data[position] & 127, position + _LONGEST_NUMBER
        while data[position] & 128 and position < limit:
            position += 1
            distance = (distance + 1) << 7 | data[position] & 127
        return Header(kind, size, distance, position + 1)
    if kind == ID_DELTA:
        return Header(kind, size, data[position : position + 20], position + 20)
    if kind not in _WHOLE_KINDS:
        raise ValueError("unknown kind of record")
    return Header(kind, size, None, position)
