"""Finds the mistakes in the exclusion lists. Every command asks, so this must stay quick to import."""

from collections.abc import Iterable

from recall_tui.errors import RecallError
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.capture import policy


def exclusion_mistakes(queries: SnapshotQueries, folders: Iterable[str]) -> list[RecallError]:
    """Returns the mistakes in the list for all workspaces, and in the lists of the workspaces that hold `folders`."""
    stores, mistakes = queries.stores, list[RecallError]()
    for workspace in dict.fromkeys(queries.workspace_around(folder) or folder for folder in folders):
        mistakes += policy.read_exclusions(stores.home, stores.existing(workspace) or stores.both(workspace)[0])[1]
    return mistakes
