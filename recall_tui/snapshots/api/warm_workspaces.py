"""Bounds the workspaces that an engine keeps warm, since each holds git processes, descriptors and inotify instances.

Warm state only saves time. A workspace that was evicted starts again from its stat cache and a scan, as a command does.
"""

import threading
from collections import Counter
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager, suppress

from recall_tui.errors import RecallError
from recall_tui.snapshots import git
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.workspace import Workspace

# A tree is a workspace, or another folder that its sessions work in. One takes at most two of the 128 inotify instances
# that Linux gives a user by default, and about ten of a process's 1,024 descriptors.
MAX_TREES = 16


class WarmWorkspaces:
    def __init__(self, make: Callable[[Store], Workspace], at_work: Callable[[], Collection[str]]) -> None:
        """`at_work` lists the folders with a running turn. They are evicted last."""
        self._make, self._at_work = make, at_work
        self._warm: dict[Store, Workspace] = {}  # The least recently used comes first.
        self._users: dict[Store, Counter[int]] = {}  # This counts each thread's nested uses.
        self._changed = threading.Condition()

    def __contains__(self, store: Store) -> bool:
        return store in self._warm

    def stores(self) -> list[Store]:
        with self._changed:
            return list(self._warm)

    @contextmanager
    def use(self, store: Store) -> Iterator[Workspace]:
        """The caller holds the store's lock, and every other store's that it will need.

        While all the warm ones are in use, it waits for one of them.
        """
        thread = threading.get_ident()
        with self._changed:
            is_nested = any(thread in threads for threads in self._users.values())
            self._changed.wait_for(lambda: is_nested or store in self._warm or len(self._users) < MAX_TREES)
            workspace = self._warm[store] = self._warm.pop(store) if store in self._warm else self._make(store)
            self._users.setdefault(store, Counter())[thread] += 1
        try:
            self._trim()
            yield workspace
        finally:
            git.let_go()
            with self._changed:
                self._users[store] -= Counter([thread])
                if not self._users[store]:
                    del self._users[store]
                    self._changed.notify_all()

    def evict(self, store: Store) -> None:
        """One that is in use stays."""
        with self._changed:
            workspace = None if store in self._users else self._warm.pop(store, None)
        if workspace is not None:
            _put_away(workspace)

    def _trim(self) -> None:
        if self._surplus() <= 0:
            return
        at_work = self._at_work()
        for store in sorted(self.stores(), key=lambda store: store.workspace in at_work):
            if self._surplus() > 0:
                self.evict(store)

    def _surplus(self) -> int:
        with self._changed:
            return sum(workspace.tree_count for workspace in self._warm.values()) - MAX_TREES


def _put_away(workspace: Workspace) -> None:
    """This may run under another store's lock, so it does not wait for its own. The cache is only a cache."""
    try:
        with suppress(OSError, RecallError), workspace.store.lock(wait=False):
            workspace.save_cache(last=True)
    finally:
        workspace.drop_state()
