"""Finds a workspace's own exclusion list, and previews what a change of the lists would leave out."""

from pathlib import Path

from recall_tui.errors import explained
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.capture.exclusion_preview import Effect as Effect
from recall_tui.snapshots.capture.exclusion_preview import ExclusionPreview as ExclusionPreview
from recall_tui.snapshots.capture.exclusion_preview import Ignored as Ignored
from recall_tui.snapshots.capture.policy import check_workspace
from recall_tui.snapshots.capture.policy import pattern_lines as pattern_lines
from recall_tui.snapshots.paths import canonical
from recall_tui.snapshots.storage.store import Store


def own_list(queries: SnapshotQueries, folder: str) -> Path:
    """The list lies in the workspace's store, which is made if there is none."""
    return _store(queries, folder).exclusions


def own_list_if_any(queries: SnapshotQueries, folder: str) -> Path | None:
    store = queries.stores.existing(folder)
    return store.exclusions if store else None


def preview(queries: SnapshotQueries, folder: str) -> ExclusionPreview:
    with explained():
        return ExclusionPreview(queries.stores.home, _store(queries, folder))


def _store(queries: SnapshotQueries, folder: str) -> Store:
    workspace = canonical(folder)
    check_workspace(queries.stores.home, workspace)
    with explained():
        return queries.stores.existing(workspace) or queries.stores.writable(workspace)
