"""Writes objects straight into a git pack: one file and one flush, however many there are."""

import hashlib
import os
import struct
from collections.abc import Iterable
from pathlib import Path
from typing import BinaryIO, Self

from gitdb.fun import create_pack_object_header
from gitdb.pack import IndexWriter
from isal import isal_zlib

from recall_tui.snapshots.storage.pack_files import put_in_place, seal
from recall_tui.system.flushing import sync_folder

COMMIT, TREE, BLOB = 1, 2, 3
_HEADERS = {COMMIT: b"commit %d\0", TREE: b"tree %d\0", BLOB: b"blob %d\0"}
_LEVEL = 1
# Below this size, and for the random bytes of trees, level 1 takes three times as long for little gain.
_SMALL = 1500


def hasher(size: int, kind: int = BLOB) -> "hashlib._Hash":
    """Feed it `size` bytes to get their git object id."""
    return hashlib.sha1(_HEADERS[kind] % size, usedforsecurity=False)


class PackWriter:
    """It leaves a whole, durable pack or none, and touches nothing if it is given no objects."""

    def __init__(self, folder: Path, *, durable: bool = True) -> None:
        self.folder = folder
        self._durable = durable
        self._file: BinaryIO | None = None
        self._offset = 12  # The header comes first.
        self._placed: dict[bytes, tuple[int, int]] = {}  # It maps an id to a checksum and an offset.

    def add(self, kind: int, data: bytes, stored: bytes = b"") -> bytes:
        """Returns the object's id, and writes nothing if that is `stored`, which the store has already."""
        digest = hasher(len(data), kind)
        digest.update(data)
        oid = digest.digest()
        if oid != stored and oid not in self._placed:
            level = _LEVEL if len(data) > _SMALL and kind == BLOB else 0
            record = create_pack_object_header(kind, len(data)) + isal_zlib.compress(data, level)
            (self._file or self._open()).write(record)
            self._placed[oid] = (isal_zlib.crc32(record), self._offset)
            self._offset += len(record)
        return oid

    def add_stream(self, size: int, chunks: Iterable[bytes], stored: bytes = b"") -> bytes | None:
        """Add a blob that is too large to hold in memory. Returns None if the chunks did not come to `size`."""
        file = self._file or self._open()
        digest, deflater, received = hasher(size), isal_zlib.compressobj(_LEVEL), 0
        try:
            file.write(piece := bytes(create_pack_object_header(BLOB, size)))
            checksum = isal_zlib.crc32(piece)
            for chunk in chunks:
                received += len(chunk)
                digest.update(chunk)
                file.write(piece := deflater.compress(chunk))
                checksum = isal_zlib.crc32(piece, checksum)
            file.write(piece := deflater.flush())
            oid = digest.digest() if received == size else None
            if oid is not None and oid != stored and oid not in self._placed:
                self._placed[oid] = (isal_zlib.crc32(piece, checksum), self._offset)
                self._offset = file.tell()
            return oid
        finally:
            file.seek(self._offset)
            file.truncate()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, failure: type[BaseException] | None, *_: object) -> None:
        if self._file is None:
            return
        pack, index = self._file.name, f"{self._file.name}_index"
        try:
            with self._file:
                name = self._finish(self._file, index) if failure is None and self._placed else None
            if name is not None:
                put_in_place(pack, f"{name}.pack")
                put_in_place(index, f"{name}.idx")  # git sees a pack once it has an index.
                seal(name)
                if self._durable:
                    sync_folder(self.folder)
                return
        except BaseException:
            _discard(pack, index)
            raise
        _discard(pack, index)

    def _open(self) -> BinaryIO:
        self._file = open(f"{self.folder}/tmp_pack_{os.urandom(8).hex()}", "x+b", buffering=1 << 17)  # noqa: SIM115
        self._file.write(bytes(self._offset))
        return self._file

    def _finish(self, pack: BinaryIO, index_path: str) -> str:
        pack.seek(0)
        pack.write(struct.pack(">4sII", b"PACK", 2, len(self._placed)))
        pack.seek(0)
        digest = hashlib.sha1(usedforsecurity=False)
        while chunk := pack.read(1 << 17):
            digest.update(chunk)
        pack.write(digest.digest())
        entries = IndexWriter()
        for oid, (checksum, offset) in self._placed.items():
            entries.append(oid, checksum, offset)
        with open(index_path, "xb") as index:
            entries.write(digest.digest(), index.write)
            for file in (pack, index):
                file.flush()
            for file in (pack, index) if self._durable else ():
                os.fsync(file.fileno())
        return f"{self.folder}/pack-{digest.hexdigest()}"


def _discard(*paths: str) -> None:
    for path in paths:
        Path(path).unlink(missing_ok=True)
