"""A pack and its index as files: whether they are intact, and which objects they hold.

Hashing every pack at every snapshot would be too slow, so a pair that is known to be intact is *sealed*: the index gets
an mtime that is computed from the pack's mtime and from both sizes. A write to either file, a truncation or a deletion
breaks the seal, and two `stat` calls show that. Only a pair with a broken seal has to be read.
"""

import os
import struct
from bisect import bisect_right
from collections.abc import Container, Iterator
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from recall_tui.system import moving
from recall_tui.system.traits import PINS_OPEN_FILES

if TYPE_CHECKING:
    import hashlib

_CHECKSUM = 20  # An object id has this many bytes too.
_IDS = 8 + 256 * 4  # An index starts with a header and a table of counts.
_LARGE_OFFSET = 1 << 31


def seal(pair: Path | str) -> None:
    """`pair` is the path of the two files without their suffix, here and below."""
    time = _seal_time(os.stat(f"{pair}.pack"), os.stat(f"{pair}.idx"))
    os.utime(f"{pair}.idx", (time, time))


def unsealed(folder: Path) -> list[str]:
    """Returns the names of the packs that may be damaged, including those that lack one of their two files."""
    prefix = f"{folder}/"
    return [name for name in every_name(folder) if not _is_sealed(prefix + name)]


def every_name(folder: Path) -> set[str]:
    files = (file.partition(".") for file in os.listdir(folder))
    return {name for name, _, suffix in files if name.startswith("pack-") and suffix in ("pack", "idx")}


def unseal_holders(folder: Path, oid: bytes) -> None:
    """An object could not be read, so the next snapshot must check the packs that should have had it."""
    with suppress(OSError):
        for name in every_name(folder):
            index = Index.read(folder / name)
            if index is None or oid in index.ids():
                os.utime(folder / f"{name}.idx")


def checksum(pair: Path) -> bytes | None:
    """Returns the pack's checksum if its content matches it, and None otherwise."""
    try:
        with open(f"{pair}.pack", "rb") as file:
            digest, left = _sha1(b""), os.fstat(file.fileno()).st_size - _CHECKSUM
            while left > 0 and (chunk := file.read(min(left, 1 << 20))):
                digest.update(chunk)
                left -= len(chunk)
            return digest.digest() if file.read() == digest.digest() else None
    except FileNotFoundError:
        return None


def remove(pair: Path) -> None:
    """The index goes first, since git sees a pack as long as it has one."""
    for suffix in (".idx", ".pack", ".rev", ".bitmap"):
        moving.remove_file(f"{pair}{suffix}")


def put_in_place(source: str, destination: str) -> None:
    """The same objects make a pack of the same name. Windows will not replace that twin while git has it mapped."""
    if PINS_OPEN_FILES and os.path.exists(destination):
        import filecmp

        filecmp.clear_cache()
        if filecmp.cmp(source, destination, shallow=False):
            return moving.remove_file(source)
    return moving.replace(source, destination)


class Index:
    """A pack index of version 2, as gitformat-pack(5) describes it."""

    def __init__(self, data: bytes) -> None:
        self._data = data
        self._count: int = struct.unpack_from(">I", data, _IDS - 4)[0]
        self.pack_checksum = data[-2 * _CHECKSUM : -_CHECKSUM]

    @staticmethod
    def read(pair: Path) -> "Index | None":
        """Returns None if the index is missing or does not match its own checksum."""
        try:
            data = Path(f"{pair}.idx").read_bytes()
        except FileNotFoundError:
            return None
        digest = _sha1(data[:-_CHECKSUM]).digest()
        return Index(data) if len(data) > _IDS and digest == data[-_CHECKSUM:] else None

    def ids(self) -> Iterator[bytes]:
        return (self._data[at : at + _CHECKSUM] for at in range(_IDS, _IDS + self._count * _CHECKSUM, _CHECKSUM))

    def checksums(self) -> dict[bytes, int]:
        """Returns the CRC-32 of each object's record."""
        return dict(zip(self.ids(), self._checksums(), strict=True))

    def offsets(self) -> dict[bytes, int]:
        """Returns where each object starts in the pack."""
        return dict(zip(self.ids(), self._starts(), strict=True))

    def records(self, pack_size: int, only: Container[bytes] | None = None) -> list[tuple[int, int, int, bytes]]:
        """Returns the start, stop, CRC-32 and id of each object's record, in the pack's order."""
        if not (chosen := [(number, oid) for number, oid in enumerate(self.ids()) if only is None or oid in only]):
            return []
        starts, checksums = self._starts(), self._checksums()
        bounds = [*sorted(starts), pack_size - _CHECKSUM]
        return sorted(
            (starts[number], bounds[min(bisect_right(bounds, starts[number]), self._count)], checksums[number], oid)
            for number, oid in chosen
        )

    def _checksums(self) -> tuple[int, ...]:
        return struct.unpack_from(f">{self._count}I", self._data, _IDS + self._count * _CHECKSUM)

    def _starts(self) -> list[int]:
        table = _IDS + self._count * (_CHECKSUM + 4)
        large = table + self._count * 4
        return [
            at if at < _LARGE_OFFSET else struct.unpack_from(">Q", self._data, large + (at - _LARGE_OFFSET) * 8)[0]
            for at in struct.unpack_from(f">{self._count}I", self._data, table)
        ]


def ids_in(pair: Path) -> set[bytes]:
    index = Index.read(pair)
    return set(index.ids()) if index else set()


def _sha1(data: bytes) -> "hashlib._Hash":
    import hashlib  # It is slow to import, and a query only looks at seals.

    return hashlib.sha1(data, usedforsecurity=False)


def _is_sealed(pair: str) -> bool:
    try:
        pack, index = os.stat(f"{pair}.pack"), os.stat(f"{pair}.idx")
    except FileNotFoundError:
        return False
    return index.st_mtime == _seal_time(pack, index)


def _seal_time(pack: os.stat_result, index: os.stat_result) -> int:
    """It is an even number of seconds, which every file system keeps, and lies in the past, unlike a later write."""
    return (int(pack.st_mtime) // 2 - 1 - (pack.st_mtime_ns // 1000 + pack.st_size + index.st_size) % 999_983) * 2
