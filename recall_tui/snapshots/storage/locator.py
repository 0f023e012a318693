"""Finds each workspace's store: under DSH's home or, while that cannot be written, in the workspace."""

import os
import threading
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.snapshots.identity import Identity, identify
from recall_tui.snapshots.paths import canonical
from recall_tui.snapshots.storage import absence, moves, space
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
        self._identities: dict[Store, Identity | None] = {}
        self._mutex = threading.Lock()

    def resolve(self, folder: str) -> str:
        """Returns the path by which the folder's store knows it. A store whose workspace has moved here follows it."""
        return self._resolve(canonical(folder))

    def _resolve(self, place: str) -> str:
        if self.both(place)[0].exists():
            return place
        try:
            inode = os.lstat(place).st_ino
        except OSError:
            return self._forwarded(place)
        for store in self._at_home():
            if moves.is_workspace_of(store, place, inode):
                if _is_in_place(store) and os.path.samefile(store.workspace, place):
                    return store.workspace
                if _is_vacated(store) and store.is_writable():
                    with suppress(OSError):  # A recall reports it, in `find_moved`.
                        moves.move(store, self.both(place)[0])
                    break
        return place

    def find_moved(self, workspace: str) -> str:
        """Returns where a workspace is now, after a search if it is gone. Its store follows it there."""
        store = self.both(workspace)[0]
        if _is_in_place(store):
            return workspace
        self.resolve(workspace)  # A link at the old path may lead to the new one.
        if not store.exists():
            return self._forwarded(workspace)
        if not os.path.lexists(workspace) and (place := _here(store) or moves.Search().find(store)):
            moves.move(store, self.both(place)[0])
            return place
        return workspace

    def existing(self, folder: str) -> Store | None:
        at_home, fallback = self.both(self.resolve(folder))
        if self.is_adoptable(fallback):
            return fallback
        return at_home if at_home.exists() and at_home.is_writable() else None

    def writable(self, workspace: str) -> Store:
        """It makes the store if there is none. The path is canonical, or was so before a link took its place."""
        at_home, fallback = self.both(self._resolve(workspace))
        with suppress(OSError):
            if not at_home.exists():
                self.home.make(self._folder)
                at_home.create()
                space.keep_ballast(self.home)
            if at_home.is_writable():
                self._record_identity(at_home)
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
        """Returns the stores at home, and any in the current folder or above it."""
        for store in self._at_home():
            if _is_empty(store.workspace) and (place := _here(store)):
                self.resolve(place)
        found = self._at_home()
        with suppress(OSError):
            here = Path.cwd()
            nearby = [str(folder) for folder in (here, *here.parents) if os.path.lexists(f"{folder}/{FALLBACK}")]
            found += filter(self.is_adoptable, (self.both(folder)[1] for folder in nearby))
        return found

    def usable(self) -> list[Store]:
        return [store for store in self.all() if store.is_writable()]

    def restoring(self) -> list[Store]:
        """Returns the stores at home with a restore under way or cut short. A stray copy of one does not count."""
        marked = self._at_home(name for name in self._names() if os.access(f"{self._folder}/{name}/restoring", os.F_OK))
        return [store for store in marked if store.is_writable() and store is self.both(store.workspace)[0]]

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

    def _at_home(self, names: Iterable[str] | None = None) -> list[Store]:
        found = []
        for name in self._names() if names is None else names:
            with suppress(OSError):
                workspace = os.fsdecode((self._folder / name / "workspace").read_bytes())
                if os.path.isabs(workspace) and "\0" not in workspace:
                    found.append(self._store(self._folder / name, workspace))
        return found

    def _forwarded(self, place: str) -> str:
        """A workspace may have moved several times, and the paths may form a circle."""
        current, seen = place, set[str]()
        while current not in seen and (following := moves.forwarded_to(self.both(current)[0])):
            if self.both(following)[0].exists():
                return following
            seen.add(current)
            current = following
        return place

    def _record_identity(self, store: Store) -> None:
        """Whichever folder is at the store's path is its workspace, also if it has replaced the first."""
        identity = identify(store.workspace)
        if self._identities.get(store, ()) != identity and _is_in_place(store):
            with suppress(OSError):
                moves.record_identity(store, identity)
                absence.record_volume(store)
                self._identities[store] = identity

    def _store(self, folder: Path, workspace: str) -> Store:
        with self._mutex:
            if str(folder) not in self._open:
                self._open[str(folder)] = Store(folder, workspace)
            return self._open[str(folder)]


def _is_in_place(store: Store) -> bool:
    """A link that was left at the old path does not count."""
    return os.path.isdir(store.workspace) and canonical(store.workspace) == store.workspace


def _is_vacated(store: Store) -> bool:
    """An editor may have made the old folder again, and a mount leaves its empty mount point behind."""
    return not _is_in_place(store) or _is_empty(store.workspace)


def _is_empty(folder: str) -> bool:
    """A folder that is not there counts as empty."""
    try:
        with os.scandir(folder) as entries:
            return next(entries, None) is None
    except OSError as error:
        return isinstance(error, FileNotFoundError | NotADirectoryError)


def _here(store: Store) -> str | None:
    """Returns the current folder or one above it, if that is the store's workspace."""
    with suppress(OSError):
        here = Path.cwd()
        for folder in (here, *here.parents):
            if moves.is_workspace_of(store, str(folder), folder.stat().st_ino):
                return str(folder)
    return None
