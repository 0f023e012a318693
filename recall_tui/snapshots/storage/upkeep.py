"""Keeps a store small and quick: merging packs, gc, deleting and verifying. `api/retention.py` decides what expires."""

import time
from collections.abc import Callable, Collection, Sequence
from contextlib import closing, suppress
from typing import NamedTuple

from recall_tui.errors import Notice, notice
from recall_tui.settings import Settings
from recall_tui.snapshots.git import GitError
from recall_tui.snapshots.model import Damaged, Snapshot
from recall_tui.snapshots.storage import (
    capacity,
    damage,
    healing,
    large_records,
    pack_files,
    previews,
    pruning,
    repacking,
    space,
    stat_cache,
)
from recall_tui.snapshots.storage.kept_objects import KeptObjects
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.trees import compare
from recall_tui.snapshots.storage.upkeep_lock import upkeep_lock
from recall_tui.system import moving

MAX_PACKS = 32
_DAY = 24 * 3600
KEPT_SECONDS = 30 * _DAY  # Passing versions and the kept objects of repositories stay for this long.


class Verdict(NamedTuple):
    problems: list[Notice]
    repairs: list[Notice]


def merge(store: Store) -> None:
    """If there are many packs, merge the small ones. Snapshots go on meanwhile."""
    if len(store.pack_names()) > MAX_PACKS:
        with suppress(TimeoutError), upkeep_lock(store, wait=False):
            _despite_damage(store, lambda: repacking.merge_small(store, 0))


def is_due(store: Store, settings: Settings) -> bool:
    order, when = store.catalog.meta("last gc", [0, None])
    snapshots = store.catalog.count_since(order)
    is_time = time.time() - (when or store.born()) >= settings.gc_hours * 3600
    return snapshots >= settings.gc_snapshots or is_time or capacity.needs_gc(store, settings)


def gc(store: Store, *, thorough: bool, before_pruning: Callable[[], object] = tuple) -> None:
    """Clear away what crashes left, store large files as deltas, and merge the packs.

    If it is `thorough`, after a deletion, and otherwise once a day, it also checks every pack and prunes what no
    snapshot needs. It raises `NoRoom` if that pruning does not fit on the disk.
    """
    with upkeep_lock(store):
        with store.lock():
            _sweep(store)
            store.catalog.set_meta("last gc", [store.catalog.last_position(), time.time()])
            capacity.note_gc(store)  # One that fails must not be due again at once.
            store.sync_tags()
        overdue = time.time() - store.catalog.meta("last prune", store.born()) > _DAY
        try:
            if thorough or overdue or store.catalog.meta("needs pruning"):
                healing.scrub(store)
                before_pruning()
                _prune(store)
            elif previews.are_noted(store) or _has_large_duplicates(store):
                _despite_damage(store, lambda: _prune_packs(store))
        except space.NoRoom:
            _compact(store)  # The small packs may fit all the same.
            raise
        _compact(store)
        capacity.note_gc(store)


def make_room(store: Store, cutoff: float, *, prune: bool) -> None:
    """Drop the kept objects that only snapshots from before `cutoff` name and, with `prune`, all that has expired."""
    with upkeep_lock(store):
        _prune_kept(store, cutoff)
        if prune:
            _prune_packs(store, strict=True)
            capacity.note_gc(store)


def drop_previews(store: Store) -> None:
    """Remove the copies of large files that only earlier previews needed."""

    def needed() -> set[bytes]:
        return damage.worth_keeping(store, previews.noted(store).trees)

    with suppress(TimeoutError, space.NoRoom), upkeep_lock(store, wait=False):
        if _may_prune(store) and (obsolete := previews.noted(store).packs[:-1]):
            pruning.prune(store, needed, strict=False, only=obsolete)


def delete(store: Store, snapshots: Collection[str], *, operations: bool = False) -> None:
    """Their files leave the disk with the next `gc`. With `operations`, they are all that the store has."""
    with upkeep_lock(store), store.lock():
        everything = operations and store.catalog.commits().keys() <= set(snapshots) and not store.marker.exists()
        if everything and space.room(store.folder) <= 0:  # The catalog may need this space to record the deletion.
            repacking.remove(store, store.pack_names())
        with store.catalog.transaction():
            store.catalog.delete(snapshots)
            if operations:
                store.catalog.delete_operations()
                stat_cache.clear(store.catalog)
        if everything:
            repacking.remove(store, pack_files.every_name(store.packs))
            moving.remove_folder(store.damaged, ignore_errors=True)
            moving.remove_folder(store.kept, ignore_errors=True)
        store.sync_tags()


def remove_store(store: Store) -> None:
    """Call `delete` first. The workspace's own exclusions stay, in case the project comes back."""
    with upkeep_lock(store), store.lock():
        store.close()
        moving.remove_folder(store.git_dir, ignore_errors=True)
        (store.folder / "workspace").unlink()
    for path in set(store.folder.iterdir()) - {store.exclusions}:
        with suppress(OSError):  # Windows refuses while a recorder has the file open.
            moving.remove_folder(path) if path.is_dir() else moving.remove_file(path)
    with suppress(OSError):
        store.folder.rmdir()


def verify(store: Store) -> Verdict:
    """`git fsck` would also judge the user's files, such as a long line in `.gitattributes`, so it is not used."""
    with upkeep_lock(store):
        with store.lock():
            store.check_catalog()
            store.sync_tags()
        repairs = healing.scrub(store, deep=True)
    problems = [notice("The snapshot {name} is incomplete.", name=name) for name in sorted(store.damaged_snapshots())]
    if problems:
        hint = notice(
            "The store of {folder} has lost files. Its snapshots are whole again once the same content is saved again.",
            folder=store.workspace,
        )
        problems.append(hint)
    return Verdict(problems, repairs)


def first_stored(store: Store, snapshots: Sequence[Snapshot]) -> list[int]:
    """Returns, for each snapshot in turn, the disk space of the files that no earlier one had."""
    seen, added, previous = set[bytes](), [], None
    with closing(Objects(store.git_dir)) as objects:
        for snapshot in snapshots:
            added.append(set[bytes]())
            with suppress(Damaged):  # The next snapshot is then compared with the last readable one.
                changes = compare(objects, previous, snapshot.root) if snapshot.root != previous else ()
                added[-1] = {change.after.oid for change in changes if change.after and change.after.oid} - seen
                previous = snapshot.root
            seen |= added[-1]
        sizes = objects.sizes(seen, on_disk=True)
    return [sum(sizes.get(oid, 0) for oid in oids) for oids in added]


def _compact(store: Store) -> None:
    _despite_damage(store, lambda: repacking.merge_small(store, repacking.BULKY, repacking.make_deltas(store)))


def _despite_damage(store: Store, work: Callable[[], object]) -> None:
    try:
        work()
    except (GitError, Damaged, ValueError):
        if not healing.scrub(store):
            raise
        work()


def _has_large_duplicates(store: Store) -> bool:
    """A restore stores its safety copies again, whatever the store has."""
    with suppress(GitError, ValueError):  # Compacting deals with the damage.
        oids = [record.oid for record in large_records.find(store, repacking.sound_packs(store))]
        return len(oids) > len(set(oids))
    return False


def _prune(store: Store) -> None:
    store.catalog.set_meta("last prune", time.time())
    _prune_kept(store, time.time() - KEPT_SECONDS)
    if not any(_prune_packs(store) for _ in range(2)):  # A snapshot meanwhile may have taken up a dropped object.
        return
    with store.lock():
        store.catalog.set_meta("needs pruning", False)
        # SQLite shrinks a database by writing it twice more.
        if space.room(store.folder) > 2 * sum(path.stat().st_size for path in store.folder.glob("catalog.*")):
            store.catalog.shrink()


def _prune_kept(store: Store, cutoff: float) -> None:
    with store.lock():
        if _may_prune(store):
            KeptObjects(store).prune(cutoff)


def _prune_packs(store: Store, *, strict: bool = False) -> bool:
    if not _may_prune(store):
        return False
    previews.forget(store)
    strict = strict or bool(store.catalog.meta("needs pruning"))
    return pruning.prune(store, lambda: damage.worth_keeping(store), strict=strict)


def _may_prune(store: Store) -> bool:
    """What lies below a lost tree looks unneeded, and is needed again if it comes back. Only a deletion risks that."""
    return not store.marker.exists() and (not store.damaged_snapshots() or bool(store.catalog.meta("needs pruning")))


def _sweep(store: Store) -> None:
    """Remove the temporary files that a crash left. Anyone who was writing a pack would hold one of our two locks."""
    import psutil

    for path in store.packs.glob("tmp_*"):
        moving.remove_file(path)
    for path in store.scratch.iterdir():
        owner = path.name.partition("-")[0]
        with suppress(FileNotFoundError):  # A diff takes no lock, and may just have cleared up after itself.
            old = time.time() - path.lstat().st_mtime > _DAY
            if not psutil.pid_exists(int(owner)) if owner.isdecimal() else old:
                moving.remove_folder(path, ignore_errors=True)
