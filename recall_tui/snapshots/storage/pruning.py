"""Drops the objects that nothing needs. The caller holds the upkeep lock. Snapshots go on while it writes packs."""

from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from typing import NamedTuple

from recall_tui.snapshots.storage import healing, large_records, pack_files, repacking, rewriting
from recall_tui.snapshots.storage.large_deltas import DeltaMaker
from recall_tui.snapshots.storage.large_records import Record
from recall_tui.snapshots.storage.store import Store

_WORTH = 10  # Unless the user has deleted something, a large pack is rewritten only to save a tenth of its size.


class _Mixed(NamedTuple):
    name: str
    kept: list[bytes]
    unneeded: set[bytes]  # What is neither here nor kept stays in another pack.


def prune(store: Store, needed: Callable[[], set[bytes]], *, strict: bool, only: Collection[str] | None = None) -> bool:
    """Returns whether it got through. If it is `strict`, no unneeded byte stays, however much has to be rewritten.

    Packs that hold nothing else go first, which takes no space. The rest are rewritten one at a time, smallest first,
    so each makes room for the next. `NoRoom` is raised at the first that does not fit.
    """
    names = [name for name in reversed(repacking.sound_packs(store)) if only is None or name in only]
    # Of two copies only one stays, and no seal shows whether that one has rotted.
    if not all(healing.is_intact(store.packs / name) for name in _with_duplicates(store, names)):
        healing.scrub(store)
        return False
    records = large_records.find(store, names)
    with store.lock():
        if store.marker.exists():
            return False
        position, wanted = store.catalog.last_position(), needed()
        mixed = _remove_unneeded(
            store, names, records, wanted, strict=strict, cheap=repacking.BULKY if only is None else 0
        )
    complete = True
    for name, kept, unneeded in reversed(mixed):
        held, staying = [record for record in records if record.pack == name], set(kept)
        with store.scratch_folder() as scratch:
            maker = DeltaMaker(store, scratch)
            orphans = [r for r in held if r.oid in staying and r.base and r.base not in staying]
            maker.for_orphans(orphans, {record.oid: record.on_disk for record in held if not record.base})
            with rewriting.rewritten(store, kept, held, maker.deltas) as pair, store.lock():
                if position != store.catalog.last_position():  # A new snapshot may rely on any object that was there.
                    position, wanted = store.catalog.last_position(), needed()
                if store.marker.exists() or not unneeded.isdisjoint(wanted):
                    complete = False
                    continue
                healing.install(store, pair)
                _remove(store, {name} - {pair.name}, strict=strict)
    return complete


def _with_duplicates(store: Store, names: Sequence[str]) -> set[str]:
    """Returns those of the packs that share an object with another of them."""
    holders, found = dict[bytes, str](), set[str]()
    for name in names:
        for oid in pack_files.ids_in(store.packs / name):
            if (first := holders.setdefault(oid, name)) != name:
                found.update((first, name))
    return found


def _remove(store: Store, names: set[str], *, strict: bool) -> None:
    """Windows refuses while another process reads a pack. Unless its content has to go, the next prune will do."""
    with suppress(*[PermissionError] * (not strict)):
        repacking.remove(store, names)


def _remove_unneeded(
    store: Store, names: Sequence[str], records: Sequence[Record], wanted: set[bytes], *, strict: bool, cheap: int
) -> list[_Mixed]:
    """Removes the packs that are not needed at all, and returns those that are worth rewriting.

    A pack of up to `cheap` bytes always is. Of an object that is there twice, the copy among deltas stays, or else the
    one in the larger pack.
    """
    with_deltas, present = {record.pack for record in records if record.base}, store.pack_names()
    unplaced, mixed = set(wanted), []
    for name in sorted(filter(present.__contains__, names), key=lambda name: name not in with_deltas):
        sizes = {oid: stop - start for oid, (start, stop) in large_records.extents(store.packs / name).items()}
        kept = sizes.keys() & unplaced
        unplaced -= kept
        if sizes and not kept:
            _remove(store, {name}, strict=strict)
            continue
        # A base saves as much as it takes, so only a deletion removes it from under its deltas.
        bases = {r.base for r in records if r.pack == name and r.oid in kept and r.base}
        kept |= bases & wanted if strict else bases
        total, waste = sum(sizes.values()), sum(sizes[oid] for oid in sizes.keys() - kept)
        is_cheap = total <= cheap and name not in with_deltas
        if waste and (is_cheap or waste * _WORTH >= total or (strict and not sizes.keys() <= wanted)):
            mixed.append(_Mixed(name, [oid for oid in sizes if oid in kept], sizes.keys() - kept - wanted))
    return mixed
