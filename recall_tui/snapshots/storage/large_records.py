"""Finds how and where the packs hold large files. gitformat-pack(5) describes the records."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from recall_tui.snapshots.git import Git
from recall_tui.snapshots.storage.pack_files import Index
from recall_tui.snapshots.storage.pack_records import LONGEST_HEADER, parse_header
from recall_tui.snapshots.storage.store import Store

LARGE = 4 << 20  # From this size on, a file's deltas are ours to make. git makes those of smaller ones.


class Record(NamedTuple):
    pack: str
    oid: bytes
    size: int  # This is the size of the file.
    start: int
    stop: int
    checksum: int
    base: bytes  # It is empty unless the record is a delta.

    @property
    def on_disk(self) -> int:
        return self.stop - self.start


def find(store: Store, packs: Iterable[str]) -> list[Record]:
    """A file that several packs hold has a record in each. The caller holds the upkeep lock."""
    shape = "--batch-check=%(objectsize) %(objecttype) %(objectname)"
    listing = Git(store.git_dir).run("cat-file", shape, "--batch-all-objects", "--unordered", "--buffer")
    rows = (line.split() for line in listing.decode().splitlines() if not line.endswith("missing"))
    sizes = {bytes.fromhex(oid): int(size) for size, kind, oid in rows if kind == "blob" and int(size) >= LARGE}
    return [record for name in (packs if sizes else ()) for record in _in_pack(store.packs / name, sizes)]


def extents(pair: Path) -> dict[bytes, tuple[int, int]]:
    """Returns where each object's record starts and stops, in the pack's order."""
    index = Index.read(pair)
    size = Path(f"{pair}.pack").stat().st_size
    return {oid: (start, stop) for start, stop, _, oid in index.records(size)} if index else {}


def _in_pack(pair: Path, sizes: dict[bytes, int]) -> Iterator[Record]:
    if (index := Index.read(pair)) is None or sizes.keys().isdisjoint(index.ids()):
        return
    places, checksums = extents(pair), index.checksums()
    at = {start: oid for oid, (start, _) in places.items()}
    with open(f"{pair}.pack", "rb") as file:
        for oid in filter(sizes.__contains__, places):
            start, stop = places[oid]
            file.seek(start)
            base = parse_header(file.read(LONGEST_HEADER), 0).base
            base = at.get(start - base, b"") if isinstance(base, int) else base
            yield Record(pair.name, oid, sizes[oid], start, stop, checksums[oid], base or b"")
