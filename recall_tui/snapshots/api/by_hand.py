"""Finds the snapshots that were taken by hand. Each list has the oldest first."""

from contextlib import suppress

from recall_tui.errors import RecallError
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.model import Snapshot
from recall_tui.snapshots.storage import health


def taken_by_hand(queries: SnapshotQueries, folder: str | None) -> list[Snapshot]:
    """Without a folder, it looks in every workspace."""
    return _select(queries, folder, "session = ''")


def with_names(queries: SnapshotQueries, folder: str) -> list[Snapshot]:
    return _select(queries, folder, "name != ''")


def with_name(queries: SnapshotQueries, name: str) -> list[Snapshot]:
    return _select(queries, None, "name != '' AND name = ?", name)


def _select(queries: SnapshotQueries, folder: str | None, where: str, *values: object) -> list[Snapshot]:
    found = []
    for store in queries.stores.all() if folder is None else filter(None, [queries.stores.existing(folder)]):
        # One workspace's damaged catalog must not hide the others.
        with suppress(*([RecallError] if folder is None else [])):
            rows = store.catalog.select(f"{where} AND trigger = 'manual' AND tree NOT NULL", *values)
            found += health.with_status(store, rows) if rows else []
    return sorted(found, key=lambda snapshot: snapshot.time)
