"""Reads objects out of a store, through one long-lived `git cat-file`."""

import re
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, suppress
from pathlib import Path

from recall_tui.snapshots.git import Git, Process
from recall_tui.snapshots.model import Damaged
from recall_tui.snapshots.storage.pack import BLOB, TREE, hasher
from recall_tui.snapshots.storage.pack_files import unseal_holders
from recall_tui.system.processes import widen_pipe

Rows = dict[bytes, bytes]  # It maps a name to its whole row: mode, name and id.

_ROW = re.compile(rb"(\d+ ([^\0]+)\0.{20})", re.DOTALL)
_KINDS = {b"blob": BLOB, b"tree": TREE}
_CACHE_BYTES = 2 << 20
_OVERHEAD = 64  # Each cached tree costs this much beside its content.
_CHUNK = 1 << 20
_AHEAD = 48  # Twice as many requests fit in the smallest pipe, so that sending them never blocks.
# Without these git maps a whole pack, and inflates a whole file, into memory.
_STREAMING = ("-c", "core.bigFileThreshold=1m", "-c", "core.packedGitWindowSize=8m", "-c", "core.packedGitLimit=32m")


class Objects:
    """Only one thread may use it at a time."""

    def __init__(self, git_dir: Path, *, works_far_ahead: bool = False) -> None:
        """Close one that `works_far_ahead` soon, since all of a user's wide pipes share one quota."""
        self.git, self._works_far_ahead = Git(git_dir), works_far_ahead
        self._packs = git_dir / "objects" / "pack"
        self._process: Process | None = None
        self._trees: dict[bytes, bytes | Rows] = {}
        self._cached_bytes = 0

    def stream(self, oid: bytes) -> Iterator[bytes]:
        """Yield the content, and raise `Damaged` after the last chunk if it does not match its id."""
        with closing(self.streams([oid])) as streams:
            yield from next(streams)

    def streams(self, oids: Sequence[bytes]) -> Generator[Iterator[bytes], None, None]:
        """Yields a `stream` for each id, to be read to its end in turn. git works ahead meanwhile."""
        if not oids:
            return
        if self._process is not None and not self._process.alive:
            self.release()
        process = self._process or self.git.start(*_STREAMING, "cat-file", "--batch")
        self._process = None  # A reply that is read only in part would confuse the next request.
        if self._works_far_ahead:
            widen_pipe(process.output)
        asked = 0
        try:
            for number, oid in enumerate(oids):
                if asked - number <= _AHEAD and (more := oids[asked : asked + _AHEAD]):
                    with suppress(OSError):  # git dies at a damaged object, whose reply then reports it.
                        process.input.write(id_lines(more))
                        process.input.flush()
                    asked += len(more)
                yield self._reply(process, oid, is_last=number == len(oids) - 1)
        finally:
            if self._process is not process:
                process.close()

    def _reply(self, process: Process, oid: bytes, *, is_last: bool) -> Iterator[bytes]:
        header = process.output.readline().split()
        if len(header) != 3 or header[1] not in _KINDS:
            raise self._damaged(oid)
        size = int(header[2])
        digest = hasher(size, _KINDS[header[1]])
        while size and (chunk := process.output.read(min(size, _CHUNK))):
            size -= len(chunk)
            digest.update(chunk)
            yield chunk
        if process.output.read(1) != b"\n" or digest.digest() != oid:
            raise self._damaged(oid)
        if is_last:
            self.release()  # Another read may have started a process meanwhile.
            self._process = process

    def read(self, oid: bytes) -> bytes:
        return b"".join(self.stream(oid))

    def read_all(self, oids: Iterable[bytes]) -> list[bytes]:
        """It needs no round trip to git for each."""
        with closing(self.streams(list(oids))) as streams:
            return [b"".join(stream) for stream in streams]

    def rows(self, oid: bytes) -> Rows:
        """Returns a tree's rows. Do not change the result."""
        if oid not in self._trees:
            self.remember(oid, self.read(oid))
        tree = self._trees[oid]
        if isinstance(tree, bytes):
            tree = self._trees[oid] = {name: row for row, name in _ROW.findall(tree)}
        return tree

    def read_ahead(self, trees: Iterable[bytes]) -> None:
        """Caches these trees or notes with no round trip to git for each. A damaged one fails only when used."""
        self._make_room()
        if len(missing := list(set(trees).difference(self._trees))) > 1:
            with suppress(Damaged):
                found = self.read_all(missing)
                self._trees.update(zip(missing, found, strict=True))
                self._cached_bytes += sum(map(len, found)) + _OVERHEAD * len(found)

    def notes(self, oid: bytes) -> dict[bytes, bytes]:
        """Returns a blob of notes, by name. Do not change the result."""
        notes = self._trees.get(oid)
        if not isinstance(notes, dict):
            self.remember(oid, data := self.read(oid) if notes is None else notes)
            fields = data.split(b"\0")
            notes = self._trees[oid] = dict(zip(fields[:-1:2], fields[1::2], strict=True))
        return notes

    def remember(self, oid: bytes, tree: bytes) -> None:
        """A tree that was just written is the likeliest to be asked for."""
        self._make_room()
        if oid not in self._trees:
            self._trees[oid] = tree
            self._cached_bytes += len(tree) + _OVERHEAD

    def _make_room(self) -> None:
        if self._cached_bytes > _CACHE_BYTES:
            self._trees.clear()
            self._cached_bytes = 0

    def sizes(self, oids: Iterable[bytes], *, on_disk: bool = False) -> dict[bytes, int]:
        """Objects that the store lacks are left out of the result."""
        feed, shape = id_lines(oids), f"--batch-check=%(objectname) %(objectsize{':disk' * on_disk})"
        lines = self.git.run("cat-file", shape, "--buffer", feed=feed).decode().splitlines() if feed else []
        return {bytes.fromhex(line[:40]): int(line[41:]) for line in lines if line[41:].isdecimal()}

    def release(self) -> None:
        """End the process, which holds packs open. The next read starts another."""
        process, self._process = self._process, None
        if process is not None:
            process.close()

    def close(self) -> None:
        self.release()
        self._trees.clear()
        self._cached_bytes = 0

    def _damaged(self, oid: bytes) -> Damaged:
        unseal_holders(self._packs, oid)
        return damaged_object(oid)


def damaged_object(oid: bytes) -> Damaged:
    return Damaged(
        "The snapshot store lacks the object {oid}, or it is damaged.",
        "`recall-tui store verify` says which snapshots are whole.",
        oid=oid.hex(),
    )


def id_lines(oids: Iterable[bytes]) -> bytes:
    return "".join(f"{oid.hex()}\n" for oid in oids).encode()
