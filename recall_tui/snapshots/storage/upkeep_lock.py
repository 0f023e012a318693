"""The lock of whoever removes or moves a store's packs. Take it before the store's own lock."""

from contextlib import AbstractContextManager

from recall_tui.file_lock import ReentrantFileLock
from recall_tui.snapshots.storage.store import Store
from recall_tui.waiting import holding


def upkeep_lock(store: Store, *, wait: bool = True) -> AbstractContextManager[object]:
    lock = ReentrantFileLock(store.folder / "upkeep.lock")
    return holding(lock, store.workspace) if wait else lock.if_free()
