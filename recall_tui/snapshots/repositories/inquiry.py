"""What one plan's questions about the user's repositories share."""

import os
from contextlib import suppress
from pathlib import Path

from recall_tui.snapshots.paths import ancestors
from recall_tui.snapshots.repositories.items import Unreadable, View
from recall_tui.snapshots.repositories.keeper import WorkTreeKeys, place_of
from recall_tui.snapshots.repositories.probe import Probe, scratch_repository
from recall_tui.snapshots.repositories.stored import GitState
from recall_tui.snapshots.storage.kept_objects import KeptObjects
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.trees import Tree


class Inquiry:
    def __init__(self, store: Store, objects: Objects, now: GitState, scratch: Path, is_present: bool = True) -> None:
        """Unless `is_present`, `now` is some earlier state, of which the disk says nothing."""
        self.objects, self.kept, self.now, self.is_present = objects, KeptObjects(store), now, is_present
        self._store, self._scratch = store, scratch
        self._views: dict[tuple[GitState, WorkTreeKeys], View | None] = {}

    def place(self, key: str) -> str:
        return place_of(self._store.workspace, key)

    def is_taken(self, key: str) -> bool:
        """Tells whether something that `now` has not read may be in that place."""
        if self.is_present:
            return os.path.lexists(self.place(key))
        if os.path.isabs(key) or not self.now.entries.keys().isdisjoint(ancestors(key)):
            return False
        return key.startswith("../") or Tree(self.objects, self.now.root).get(key) is not None

    def view(self, state: GitState, keys: WorkTreeKeys) -> View | None:
        if (state, keys) not in self._views:
            self._views[state, keys] = None
            with suppress(Unreadable):
                folders = [self.place(f"{keys.shared}/objects"), os.fspath(self._store.kept / "objects")]
                self._views[state, keys] = View(state, keys, self._scratch, folders)
        return self._views[state, keys]

    def probe(self, view: View) -> Probe:
        files = {"shallow": shallow} if (shallow := view.shared.read("shallow")) else {}
        git_dir = scratch_repository(self._scratch, sha256=view.shared.is_sha256, files=files)
        return Probe(git_dir, self.place(f"{view.keys.shared}/objects"), self._store.kept / "objects")
