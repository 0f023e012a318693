"""Writes a pack that is to take the place of others. It lies in a scratch folder until the caller installs it.

git packs the small objects. The large files' records are appended to that, because git would store every delta whole
whose base goes, and would pick either copy of a version that is there both whole and as a delta.
"""

import hashlib
import os
import struct
from collections import deque
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import BinaryIO

from gitdb.fun import create_pack_object_header
from gitdb.pack import IndexWriter
from isal import isal_zlib

from recall_tui.snapshots.git import Git
from recall_tui.snapshots.storage import large_records, pack_files, space
from recall_tui.snapshots.storage.large_deltas import Delta
from recall_tui.snapshots.storage.large_records import Record
from recall_tui.snapshots.storage.objects import Objects, damaged_object, id_lines
from recall_tui.snapshots.storage.pack import BLOB
from recall_tui.snapshots.storage.pack_records import ID_DELTA, LONGEST_HEADER, parse_header
from recall_tui.snapshots.storage.store import Store
from recall_tui.system import moving

_PACKING = (
    "-c", "core.fsync=pack,pack-metadata", "-c", "pack.writeReverseIndex=false",
    "-c", "core.packedGitWindowSize=8m", "-c", "core.packedGitLimit=32m",
)  # fmt: skip
_OPTIONS = ("--quiet", "--delta-base-offset", "--threads=1", "--window-memory=256m", "--depth=250")
_PER_OBJECT = 64  # An object's entry in the index and the header of its record take at most this many bytes.
_CHUNK, _TRAILER = 1 << 20, 20


@contextmanager
def packed_by_git(store: Store, feed: bytes, *options: str) -> Iterator[Path]:
    """The scratch folder is a repository with just the new pack, so a failure leaves nothing behind."""
    with store.scratch_folder() as scratch:
        (packs := scratch / "objects" / "pack").mkdir(parents=True)
        (scratch / "refs").mkdir()
        (scratch / "HEAD").write_bytes(b"ref: refs/heads/unused\n")
        stored = os.path.relpath(store.packs.parent, store.git_dir)  # An absolute path could hold a separator.
        places = {"GIT_OBJECT_DIRECTORY": str(packs.parent), "GIT_ALTERNATE_OBJECT_DIRECTORIES": stored}
        command = (*_PACKING, "-c", f"core.bigFileThreshold={large_records.LARGE - 1}", "pack-objects", *_OPTIONS)
        checksum = Git(store.git_dir, env=places).run(
            *command, *options, str(packs / "pack"), feed=feed, detached=False
        )
        yield packs / f"pack-{checksum.decode().strip()}"


@contextmanager
def rewritten(
    store: Store, oids: Collection[bytes], records: Sequence[Record], deltas: Mapping[bytes, Delta]
) -> Iterator[Path]:
    """Yields a pack of `oids`. Of those that are in `records`, the first record counts, unless `deltas` has a new one.

    It raises `NoRoom` if the pack does not fit.
    """
    wanted = set(oids)
    large = {record.oid: record for record in reversed(records) if record.oid in wanted}
    order = {record: number for number, record in enumerate(records)}
    small = [oid for oid in oids if oid not in large]
    sizes = (deltas[oid].file.stat().st_size if oid in deltas else record.on_disk for oid, record in large.items())
    space.require(store.folder, _packed_size(store, small) + sum(sizes) + _PER_OBJECT * len(large))
    with packed_by_git(store, id_lines(small), "--window=0") as pair:
        if not large:
            yield pair
            return
        with closing(Objects(store.git_dir)) as objects, closing(_Extension(pair)) as pack:
            # Salvaging a damaged pack needs each base to come before its deltas.
            for oid, record in sorted(large.items(), key=lambda item: (item[0] in deltas, order[item[1]])):
                if new := deltas.get(oid):
                    pack.add(oid, _delta_header(new.size, new.base), [new.file.read_bytes()])
                elif record.base and record.base not in wanted:
                    space.require(store.folder, record.size)
                    pack.add(oid, create_pack_object_header(BLOB, record.size), _deflated(objects.stream(oid)))
                else:
                    pack.add(oid, *_copied(store, record))
            pair = pack.finish()
        # The old records go only after git has read each new one, and its content has matched its id.
        with closing(Objects(pair.parents[2])) as objects:
            for oid, record in large.items():
                if oid in deltas or (record.base and record.base not in wanted):
                    deque(objects.stream(oid), maxlen=0)
        yield pair


class _Extension:
    """Appends records to a pack that nobody reads yet."""

    def __init__(self, pair: Path) -> None:
        index = pack_files.Index.read(pair)
        assert index is not None
        checksums = index.checksums()
        self._entries = [(oid, checksums[oid], offset) for oid, offset in index.offsets().items()]
        self._pair = pair
        moving.remove_file(f"{pair}.idx")
        os.chmod(f"{pair}.pack", 0o600)
        self._file = open(f"{pair}.pack", "r+b")  # noqa: SIM115
        self._file.seek(-_TRAILER, os.SEEK_END)
        self._file.truncate()

    def close(self) -> None:
        self._file.close()

    def add(self, oid: bytes, header: bytes, content: Iterable[bytes]) -> None:
        offset, checksum = self._file.tell(), isal_zlib.crc32(header)
        self._file.write(header)
        for chunk in content:
            checksum = isal_zlib.crc32(chunk, checksum)
            self._file.write(chunk)
        self._entries.append((oid, checksum, offset))

    def finish(self) -> Path:
        """Returns the finished pair, whose name has changed."""
        file = self._file
        file.seek(8)
        file.write(struct.pack(">I", len(self._entries)))
        file.seek(0)
        checksum = hashlib.file_digest(file, lambda: hashlib.sha1(usedforsecurity=False)).digest()
        file.write(checksum)
        _flush(file)
        file.close()
        pair, writer = self._pair.with_name(f"pack-{checksum.hex()}"), IndexWriter()
        moving.rename(f"{self._pair}.pack", f"{pair}.pack")
        for entry in self._entries:
            writer.append(*entry)
        with open(f"{pair}.idx", "xb") as index:
            writer.write(checksum, index.write)
            _flush(index)
        return pair


def _copied(store: Store, record: Record) -> tuple[bytes, Iterator[bytes]]:
    """Returns the header and the content. A delta now names its base by id, since the distance to it changes."""
    with open(store.packs / f"{record.pack}.pack", "rb") as file:
        file.seek(record.start)
        header = parse_header(data := file.read(LONGEST_HEADER), 0)

    def content() -> Iterator[bytes]:
        checksum, left = isal_zlib.crc32(data[: header.stop]), record.on_disk - header.stop
        with open(store.packs / f"{record.pack}.pack", "rb") as file:
            file.seek(record.start + header.stop)
            while left > 0 and (chunk := file.read(min(left, _CHUNK))):
                checksum, left = isal_zlib.crc32(chunk, checksum), left - len(chunk)
                yield chunk
        if checksum != record.checksum:
            raise damaged_object(record.oid)

    return _delta_header(header.size, record.base) if record.base else data[: header.stop], content()


def _delta_header(size: int, base: bytes) -> bytes:
    return bytes(create_pack_object_header(ID_DELTA, size)) + base


def _deflated(chunks: Iterable[bytes]) -> Iterator[bytes]:
    deflater = isal_zlib.compressobj(1)
    yield from map(deflater.compress, chunks)
    yield deflater.flush()


def _flush(file: BinaryIO) -> None:
    file.flush()
    os.fsync(file.fileno())


def _packed_size(store: Store, oids: Collection[bytes]) -> int:
    """Records are copied as they are, except that a delta whose base is dropped is stored whole."""
    shape, kept = "--batch-check=%(deltabase) %(objectsize:disk) %(objectsize)", set(oids)
    lines = Git(store.git_dir).run("cat-file", shape, "--buffer", feed=id_lines(oids)).decode().splitlines()
    return sum(
        _PER_OBJECT + int(on_disk if not int(base, 16) or bytes.fromhex(base) in kept else whole)
        for base, on_disk, whole in map(str.split, lines)
    )
