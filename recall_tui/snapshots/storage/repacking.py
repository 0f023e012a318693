"""Replaces packs by others that hold the same objects in less space. The caller holds the upkeep lock.

Every object is kept, since a running recorder may rely on it. No step writes more than a part of a sizeable store.
"""

from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from recall_tui.snapshots.storage import healing, large_records, pack_files, pack_history, rewriting, space
from recall_tui.snapshots.storage.large_deltas import DeltaMaker
from recall_tui.snapshots.storage.large_records import Record
from recall_tui.snapshots.storage.store import Store

BULKY = 32 << 20  # Merging a pack above this size gains nothing but a smaller count of packs.
_MAX_BULKY = 16


def merge_small(store: Store, small: int, finished: Collection[str] = ()) -> None:
    """Merge the packs that fit in the free space. The bulky ones and the `finished` ones stay, unless they are many.

    So does a pack above `small` bytes that is larger than all the smaller ones together. A byte is then rewritten only
    a few times as the store grows.
    """
    while True:
        sizes = sound_packs(store)
        bulky = [name for name, size in sizes.items() if size > BULKY or name in finished]
        names = [name for name in sizes if name not in bulky]
        total, room = sum(map(sizes.__getitem__, names)), space.room(store.folder)
        while names and sizes[names[-1]] > max(small, total - sizes[names[-1]]):
            total -= sizes[names.pop()]
        batch = _smallest(names, sizes, min(room, 2 * BULKY))
        _merge(store, batch)
        if len(batch) == len(names) or room < 2 * BULKY:
            break
    if len(bulky) > _MAX_BULKY:
        _merge(store, _smallest(bulky[: len(bulky) - _MAX_BULKY // 2], sizes, min(room, sum(sizes.values()) // 2)))


def make_deltas(store: Store) -> set[str]:
    """Store the new versions of large files as deltas. Returns the packs that hold such deltas."""
    sizes = sound_packs(store)
    records = with_deltas_first(large_records.find(store, sizes))
    finished = {record.pack for record in records if record.base}
    with suppress(space.NoRoom), store.scratch_folder() as scratch:  # The next gc tries again.
        maker = DeltaMaker(store, scratch)
        maker.for_new_versions(records, sizes)
        for names in _connected({version.pack, base.pack} for version, base in maker.pairs):
            oids = {oid: None for name in sorted(names) for oid in large_records.extents(store.packs / name)}
            held = [record for record in records if record.pack in names]
            deltas = {version.oid: maker.deltas[version.oid] for version, _ in maker.pairs if version.pack in names}
            with rewriting.rewritten(store, oids, held, deltas) as pair:
                _replace(store, names, pair)
                finished.add(pair.name)
        maker.remember()
    return finished


def with_deltas_first(records: Sequence[Record]) -> list[Record]:
    """Each pack's records stay together. Taking the first record of each file then never makes a circle of deltas."""
    with_deltas = {record.pack for record in records if record.base}
    return sorted(records, key=lambda record: (record.pack not in with_deltas, record.pack, record.start))


def sound_packs(store: Store) -> dict[str, int]:
    """Returns their sizes, smallest first."""
    with store.lock():
        sized = sorted((size_of(store, name), name) for name in healing.heal(store, set()))
    return {name: size for size, name in sized}


def size_of(store: Store, name: str) -> int:
    return sum((store.packs / (name + suffix)).stat().st_size for suffix in (".pack", ".idx"))


def remove(store: Store, names: Collection[str], *, merged_into: str = "") -> None:
    """The caller holds the store's lock. Windows refuses while another process reads a pack. That is an error unless
    the pack was merged, since its content should have left the disk; either way the next gc tries again."""
    try:
        for name in names:
            with suppress(*[PermissionError] * bool(merged_into)):
                pack_files.remove(store.packs / name)
    finally:
        pack_history.record(store, names, merged_into=merged_into)


def _smallest(names: Sequence[str], sizes: dict[str, int], limit: int) -> list[str]:
    return [name for name in names if (limit := limit - sizes[name]) >= 0]


def _merge(store: Store, names: Sequence[str]) -> None:
    if len(names) > 1:
        feed = "".join(f"{name}.pack\n" for name in names).encode()
        with rewriting.packed_by_git(store, feed, "--window=5", "--stdin-packs") as pair:
            _replace(store, names, pair)


def _replace(store: Store, names: Collection[str], pair: Path) -> None:
    with store.lock():
        healing.install(store, pair)
        remove(store, set(names) - {pair.name}, merged_into=pair.name)


def _connected(groups: Iterable[set[str]]) -> list[set[str]]:
    """Joins the groups that share a member."""
    joined: list[set[str]] = []
    for group in groups:
        touching = [other for other in joined if other & group]
        joined = [*(other for other in joined if other not in touching), group.union(*touching)]
    return joined
