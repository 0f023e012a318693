"""Chooses which versions of large files become deltas, and makes those.

Every delta is against a version that is stored whole, so reading any version takes one step. Once the deltas on a base
come to as much as the base itself, the next version stays whole and is the base from then on.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Mapping, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from isal import isal_zlib

from recall_tui.snapshots.storage import damage, delta, space
from recall_tui.snapshots.storage.large_records import Record
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.store import Store

MAX_SIZE = 128 << 20  # To read a delta, git holds both versions in memory. A larger file's versions stay whole.
_WORTH = 4  # A pack is rewritten only to save at least a quarter of its size.
_SETTLED = "whole versions"


class Delta(NamedTuple):
    base: bytes
    size: int  # This is its size before it was compressed.
    file: Path


class DeltaMaker:
    """The caller holds the upkeep lock. The deltas wait in `scratch` until they go into a pack."""

    def __init__(self, store: Store, scratch: Path) -> None:
        self._store, self._scratch = store, scratch
        self.deltas: dict[bytes, Delta] = {}
        self.pairs: list[tuple[Record, Record]] = []  # Each has a version that can go, and its base.
        self._settled: set[bytes] = set()

    def for_new_versions(self, records: Sequence[Record], pack_sizes: Mapping[str, int]) -> None:
        """Call `remember` once the deltas are in the store."""
        spent = Counter[bytes]()
        for record in filter(lambda record: record.base, records):
            spent[record.base] += record.on_disk
        done = {record.oid for record in records if record.base or record.size > MAX_SIZE}
        largest_first = sorted(records, key=lambda record: -pack_sizes[record.pack])
        whole = {record.oid: record for record in largest_first if record.oid not in done}
        settled = {*map(bytes.fromhex, self._store.catalog.meta(_SETTLED, [])), *spent}
        self._settled = settled & whole.keys()
        new = whole.keys() - settled
        by_path = _versions_by_path(self._store, whole) if new else []
        gains = Counter[str]()
        for versions in by_path:
            for record in versions if len(versions) > 1 else ():
                gains[record.pack] += record.on_disk * (record.oid in new)
        for versions in by_path:
            fresh = [r for r in versions if r.oid in new and pack_sizes[r.pack] <= _WORTH * gains[r.pack]]
            gain = sum(record.on_disk for record in fresh)
            bases = [r for r in versions if r.oid not in new and pack_sizes[r.pack] <= _WORTH * gain]
            self._settled.update(record.oid for record in versions)
            self._follow([*bases[-1:], *fresh], spent)
        self._settled -= self.deltas.keys()

    def remember(self) -> None:
        """A version that stayed whole is not tried again."""
        if (settled := sorted(map(bytes.hex, self._settled))) != self._store.catalog.meta(_SETTLED, []):
            self._store.catalog.set_meta(_SETTLED, settled)

    def for_orphans(self, orphans: Sequence[Record], base_size: Mapping[bytes, int]) -> None:
        """Their bases are about to go. Of each base's deltas the first is stored whole, and is the base of the rest."""
        by_base: dict[bytes, list[Record]] = defaultdict(list)
        for orphan in orphans:
            by_base[orphan.base].append(orphan._replace(start=0, stop=base_size.get(orphan.base, orphan.size)))
        for versions in by_base.values():
            self._follow(versions, Counter())

    def _follow(self, versions: Sequence[Record], spent: Counter[bytes]) -> None:
        if len(versions) < 2:
            return
        base, content = versions[0], None
        with closing(Objects(self._store.git_dir)) as objects:
            for version in versions[1:]:
                content = content or _read(objects, base)
                encoded = delta.encode(content, version.size, objects.stream(version.oid))
                packed = isal_zlib.compress(encoded) if encoded else b""
                if not encoded or len(packed) > min(version.on_disk // 2, base.on_disk - spent[base.oid]):
                    base, content = version, None
                    continue
                space.require(self._store.folder, len(packed))
                (file := self._scratch / version.oid.hex()).write_bytes(packed)
                self.deltas[version.oid] = Delta(base.oid, len(encoded), file)
                self.pairs.append((version, base))
                spent[base.oid] += len(packed)


def _versions_by_path(store: Store, records: Mapping[bytes, Record]) -> Collection[list[Record]]:
    """Each list has the oldest version first."""
    trees = (oid for row in store.catalog.since(0) if row.root for oid in (row.root.oid, row.root.notes) if oid)
    found: dict[bytes, list[Record]] = defaultdict(list)
    for oid, path in damage.paths_of_files(store, trees).items():
        if oid in records:
            found[path].append(records[oid])
    return found.values()


def _read(objects: Objects, record: Record) -> bytearray:
    """Joining the chunks would hold the file twice."""
    content, filled = bytearray(record.size), 0
    for chunk in objects.stream(record.oid):
        content[filled : filled + len(chunk)] = chunk
        filled += len(chunk)
    return content
