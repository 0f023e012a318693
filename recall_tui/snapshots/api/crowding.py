"""Says when a store is near its cap, and what fills it. The TUI asks twice a second, so it is quick to import."""

import time
from typing import NamedTuple

from recall_tui import settings
from recall_tui.errors import explained
from recall_tui.settings import Settings
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.storage import capacity
from recall_tui.snapshots.storage.store import Store

_NAMED_PATHS = 3
_REMEASURE_AFTER = 600  # The kept objects grow without a new pack, as when the user's git repacks.


class Crowding(NamedTuple):
    folder: str
    size: int
    cap: int
    is_full: bool  # Large files are being left out.
    costliest: list[tuple[str, int]]  # Each path comes with the space that its versions take.


def crowding_of(store: Store, chosen: Settings) -> Crowding | None:
    """Returns None while the store is well below its cap."""
    found = capacity.measure(store, chosen)
    if not found.is_near:
        return None
    is_full = found.is_refusing or found.size >= found.cap
    return Crowding(store.workspace, found.size, found.cap, is_full, capacity.costliest(store, _NAMED_PATHS))


class CrowdingWatch:
    """It measures a store again only once that has changed by a hundredth of its cap."""

    def __init__(self, queries: SnapshotQueries) -> None:
        self._stores = queries.stores
        self._known: tuple[object, Crowding | None] = None, None

    def check(self, folder: str) -> Crowding | None:
        if (store := self._stores.existing(folder) if folder else None) is None:
            return None
        with explained():
            chosen = settings.load(self._stores.home)
            cap, period = capacity.cap_of(chosen), time.monotonic() // _REMEASURE_AFTER
            signs = store, cap, capacity.pack_bytes(store) * 100 // max(cap, 1), capacity.refused(store), period
            if signs != self._known[0]:
                self._known = signs, None  # A store that cannot be measured is not tried at every poll.
                self._known = signs, crowding_of(store, chosen)
        return self._known[1]
