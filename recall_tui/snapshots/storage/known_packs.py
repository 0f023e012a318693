"""Tells a process whether the object ids that it remembers are still in the store.

A snapshot does not store an unchanged file again: it reuses the id from memory or from the stat cache. That is right
only while the object exists. Asking git about every id would be too slow, so a process remembers which packs there were
when it last looked, and asks what has become of those. Say that it remembers the packs A and B:

    The store now has   because                         Its ids
    A, B, C             another process added C         stand
    M                   gc merged A and B into M        stand
    A, P                gc pruned B down to P           must be checked
    A                   B was damaged or deleted        must be checked, and so must every snapshot
"""

from recall_tui.snapshots.storage import damage, healing, pack_history
from recall_tui.snapshots.storage.store import Store


class KnownPacks:
    """Use it under the store's lock."""

    def __init__(self, store: Store, names: set[str]) -> None:
        self._store = store
        self.names = names
        self.newest: set[str] = set()  # The last `add_new` found these.

    def check(self) -> pack_history.Fate:
        """Heal the store if it needs that, and say what has become of the packs since the last call."""
        present = healing.heal(self._store, self.names)
        fate = pack_history.fate(self._store, self.names, present)
        self.names = present
        return fate

    def add_new(self) -> None:
        """Call it after writing packs."""
        self.newest = self._store.pack_names() - self.names
        self.names |= self.newest
        damage.note_new_packs(self._store, self.newest)
