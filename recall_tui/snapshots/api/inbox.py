"""Brings the stored notices of every workspace to a person."""

import threading
from collections.abc import Collection
from contextlib import suppress

from recall_tui.errors import Notice, RecallError
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.paths import canonical
from recall_tui.snapshots.storage.notices import add_notices, mark_seen, unseen_notices


class Inbox:
    """One workspace's damaged catalog hides no other's notices."""

    def __init__(self, queries: SnapshotQueries) -> None:
        self._stores = queries.stores
        self._handed_out: list[Notice] = []
        self._unstored: list[Notice] = []
        self._mutex = threading.Lock()

    def add(self, workspace: str, item: Notice) -> None:
        """Keep it until somebody has seen it. If the workspace has no store to write to, it is kept in memory."""
        with suppress(RecallError, OSError):
            if workspace and (store := self._stores.existing(workspace)):
                add_notices(store, [item])
                return
        with self._mutex:
            self._unstored.append(item)

    def store(self, workspace: str, notices: list[Notice]) -> None:
        """These must outlive the process, so it makes a store if there is none, and raises if it cannot."""
        add_notices(self._stores.writable(canonical(workspace)), notices)

    def new(self) -> list[Notice]:
        """This process gets each notice once. Every later one gets it again, until somebody calls `mark_seen`."""
        with self._mutex:
            found, self._unstored = self._unstored, []
            for store in self._stores.all():
                with suppress(RecallError):
                    found += [item for item in unseen_notices(store) if item not in self._handed_out]
            self._handed_out += found
        return found

    def mark_seen(self, notices: Collection[Notice]) -> None:
        """A front end calls this once it has shown them. Notices that were never stored may be among them."""
        with self._mutex:
            for store in self._stores.all() if notices else ():
                with suppress(RecallError, OSError):  # At worst they are shown again.
                    mark_seen(store, notices)
            self._handed_out = [item for item in self._handed_out if item not in notices]
