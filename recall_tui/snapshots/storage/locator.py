"""Finds each workspace's store: under DSH's home or, while that cannot be written, in the workspace."""

import os
import threading
from contextlib import suppress
from pathlib import Path

from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.snapshots.paths import canonical
from recall_tui.snapshots.storage import space
from recall_tui.snapshots.storage.store import Store

FALLBACK = ".recall-tui"


def home_folder(home: Home, workspace: str) -> Path:
    import hashlib

    return home.stores / hashlib.sha256(os.fsencode(os.path.normcase(workspace))).hexdigest()[:24]


class StoreLocator:
    def __init__(self, home: Home) -> None:
        self.home = home
        self._folder = home.stores
        self._open: dict[str, Store] = {}
        self._pairs: dict[str, tuple[Store, Store]] = {}
        self._untracked: dict[Store, bool] = {}
        self._mutex = threading.Lock()

    def existing(self, folder: str) -> Store | None:
        at_home, fallback = self.both(canonical(folder))
        if self.is_adoptable(fallback):
            return fallback
        return at_home if at_home.exists() and at_home.is_writable() else None

    def writable(self, workspace: str) -> Store:
        """For a canonical folder; made if need be."""
        at_home, fallback = self.both(workspace)
        with suppress(OSError):
            if not at_home.exists():
                self.home.make(self._folder)
                at_home.create()
                space.keep_ballast(self.home)
            if at_home.is_writable():
                return at_home
        if os.path.lexists(fallback.folder) and not (fallback.is_private() and self._is_untracked(fallback)):
            raise RecallError(
                "{home} cannot be written, and {fallback} is not private to you or is tracked by git.",
                "Make the first writable, or move the second away.",
                home=str(self.home.root),
                fallback=str(fallback.folder),
            )
        if not fallback.exists():
            fallback.create()
        return fallback

    def both(self, workspace: str) -> tuple[Store, Store]:
        if workspace not in self._pairs:
            at_home = self._store(home_folder(self.home, workspace), workspace)
            self._pairs[workspace] = at_home, self._store(Path(workspace, FALLBACK), workspace)
        return self._pairs[workspace]

    def all(self) -> list[Store]:
        """Those at home, and any in the current folder or above it."""
        found = []
        for name in self._names():
            with suppress(OSError):
                found.append(self._store_at_home(name))
        with suppress(OSError):
            here = Path.cwd()
            nearby = [str(folder) for folder in (here, *here.parents) if os.path.lexists(f"{folder}/{FALLBACK}")]
            found += filter(self.is_adoptable, (self.both(folder)[1] for folder in nearby))
        return found

    def usable(self) -> list[Store]:
        return [store for store in self.all() if store.is_writable()]

    def restoring(self) -> list[Store]:
        """Those at home with a restore under way, or cut short."""
        marked = (name for name in self._names() if os.access(f"{self._folder}/{name}/restoring", os.F_OK))
        return [store for store in map(self._store_at_home, marked) if store.is_writable()]

    def is_adoptable(self, fallback: Store) -> bool:
        return fallback.exists() and fallback.is_private() and self._is_untracked(fallback)

    def close(self) -> None:
        for store in list(self._open.values()):
            store.close()

    def _is_untracked(self, fallback: Store) -> bool:
        if fallback not in self._untracked:
            from recall_tui.snapshots.user_repo import Repository, enclosing

            top = enclosing(Path(fallback.workspace))
            self._untracked[fallback] = top is None or not Repository(top, fallback.folder).tracked()
        return self._untracked[fallback]

    def _names(self) -> list[str]:
        try:
            return os.listdir(self._folder)
        except OSError:
            return []

    def _store_at_home(self, name: str) -> Store:
        folder = self._folder / name
        return self._store(folder, os.fsdecode((folder / "workspace").read_bytes()))

    def _store(self, folder: Path, workspace: str) -> Store:
        with self._mutex:
            if str(folder) not in self._open:
                self._open[str(folder)] = Store(folder, workspace)
            return self._open[str(folder)]
