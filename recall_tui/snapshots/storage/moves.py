"""Lets a store follow its workspace to another path. The store's file `identity` says which folder that is."""

import codecs
import os
from collections import deque
from contextlib import ExitStack, suppress
from pathlib import Path

from recall_tui.errors import Refused
from recall_tui.files import write_atomically
from recall_tui.snapshots.identity import Identity, identify
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.upkeep_lock import upkeep_lock
from recall_tui.system import moving
from recall_tui.system.flushing import sync_folder
from recall_tui.system.status import is_real_folder
from recall_tui.system.traits import PINS_OPEN_FILES


def recorded_identity(store: Store) -> Identity | None:
    try:
        return Identity(*map(int, (store.folder / "identity").read_bytes().split()))
    except (OSError, ValueError, TypeError):
        return None


def record_identity(store: Store, identity: Identity | None) -> None:
    if identity != recorded_identity(store):
        write_atomically(store.folder / "identity", b"%d %d" % identity if identity else b"")


def is_workspace_of(store: Store, folder: str, inode: int) -> bool:
    """`inode` is the folder's. It rules nearly every store out without a further system call."""
    recorded = recorded_identity(store)
    return recorded is not None and recorded.inode == inode and recorded == identify(folder)


class Search:
    """Looks for workspaces that are gone. It lists no folder twice, however many it is asked for."""

    def __init__(self, limit: int = 500) -> None:
        """For each workspace, it looks in at most `limit` folders."""
        self._limit = limit
        self._listings: dict[str, dict[str, int]] = {}

    def find(self, store: Store) -> str | None:
        """It goes outwards from where the workspace was. Hidden folders, such as the trash, are skipped."""
        if (identity := recorded_identity(store)) is None:
            return None
        queue = deque(str(folder) for folder in Path(store.workspace).parents if folder.is_dir())
        seen = set(queue)
        for _ in range(self._limit):
            for path, inode in self._subfolders(queue.popleft()).items() if queue else ():
                if inode == identity.inode and identify(path) == identity:
                    return path
                if path not in seen:
                    queue.append(path)
        return None

    def _subfolders(self, folder: str) -> dict[str, int]:
        """Returns their inode numbers by path."""
        if folder not in self._listings:
            found = self._listings[folder] = {}
            with suppress(OSError), os.scandir(folder) as entries:
                found.update((e.path, e.inode()) for e in entries if not e.name.startswith(".") and is_real_folder(e))
        return self._listings[folder]


def move(store: Store, target: Store) -> None:
    """Make `store` the store of the workspace of `target`, and leave its new path where the old one is looked up."""
    if target.exists() and target.catalog.commits():
        raise Refused(
            "{folder} has moved to {place}, which has snapshots of its own.",
            "Move the folder back, or delete those snapshots with `recall-tui store delete --workspace {place}`.",
            folder=store.workspace,
            place=target.workspace,
        )
    with ExitStack() as locks:
        locks.enter_context(upkeep_lock(store))
        locks.enter_context(store.lock())
        if not store.exists():  # Another process has moved it meanwhile.
            return
        for closing in (store, target):
            closing.close()
        _take_over_exclusions(store, target)
        moving.remove_folder(target.folder, ignore_errors=True)
        write_atomically(_forwarding(store), os.fsencode(target.workspace))
        if PINS_OPEN_FILES:  # The open locks would stop the rename, as will anyone else's.
            from recall_tui.snapshots.git import let_go_of

            let_go_of(store.folder)
            locks.close()
        moving.rename(store.folder, target.folder)
        write_atomically(target.folder / "workspace", os.fsencode(target.workspace))
        _forwarding(target).unlink(missing_ok=True)
        sync_folder(target.folder.parent)


def _take_over_exclusions(store: Store, target: Store) -> None:
    """The user may have written a list for the new path already, and what it keeps out must stay out."""
    if target.exclusions.is_file():
        lists = (path.read_bytes() for path in (store.exclusions, target.exclusions) if path.is_file())
        write_atomically(store.exclusions, b"\n".join(text.removeprefix(codecs.BOM_UTF8) for text in lists))


def forwarded_to(store: Store) -> str | None:
    """DSH's sessions keep the path that they were started in, so an old path must go on finding its snapshots."""
    try:
        return os.fsdecode(_forwarding(store).read_bytes())
    except OSError:
        return None


def _forwarding(store: Store) -> Path:
    return store.folder.with_suffix(".moved")
