"""Tells the user of damaged snapshots. It needs no git while the store is sound, so any query can afford it."""

from collections.abc import Iterable
from contextlib import suppress

from recall_tui.errors import RecallError, notice
from recall_tui.snapshots.model import Plan, Snapshot, SnapshotStatus
from recall_tui.snapshots.paths import name_some
from recall_tui.snapshots.storage import pack_files, pack_history, stat_cache
from recall_tui.snapshots.storage.store import Store


def damaged_snapshots(store: Store) -> set[str]:
    """It first heals any damage that shows without reading a pack. Only then does it wait for the store's lock."""
    expected = stat_cache.cached_packs(store.catalog)
    with suppress(OSError, RecallError):
        # The flag is set before an unsealed pack is moved aside, so in this order a healing under way always shows.
        if (
            pack_history.fate(store, expected, store.pack_names()).lost
            or pack_files.unsealed(store.packs)
            or store.unassessed.exists()
        ):
            from recall_tui.snapshots.storage.healing import heal

            with store.lock():
                heal(store, expected)
    return store.damaged_snapshots()


def with_status(store: Store, snapshots: Iterable[Snapshot]) -> list[Snapshot]:
    """The catalog keeps the status that a snapshot was taken with, which holds again once it has been healed."""
    damaged = damaged_snapshots(store)
    return [
        snapshot._replace(status=SnapshotStatus.DAMAGED) if snapshot.root and snapshot.id in damaged else snapshot
        for snapshot in snapshots
    ]


def with_warning(store: Store, plan: Plan) -> Plan:
    if not (missing := store.missing_objects()):
        return plan
    if paths := [change.path for change in plan.changes if change.after and change.after.oid in missing]:
        warning = notice(
            "This snapshot is damaged. These files cannot come back, so leave them out to restore the rest: {paths}",
            paths=name_some(paths),
        )
    elif (target := store.catalog.snapshot(plan.request.target)) and target.id in store.damaged_snapshots():
        warning = notice("This snapshot is damaged, but the files listed here can be restored.")
    else:
        return plan
    return plan._replace(notices=(warning, *plan.notices))
