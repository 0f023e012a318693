"""The places outside its workspace that a restore writes to. Nobody else may work in them meanwhile."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress

from recall_tui.files import write_atomically
from recall_tui.snapshots.storage.store import Store
from recall_tui.system import moving, sharing


def announce(store: Store, places: Collection[str]) -> None:
    """From now on tools there wait, for as long as the store's marker exists."""
    if places:
        write_atomically(store.reach, b"\0".join(map(os.fsencode, places)))


def withdraw(store: Store) -> None:
    """The restore is over. Its list of places goes first, so that it never outlives the marker."""
    moving.remove_file(store.reach)
    moving.remove_file(store.marker)


def announced(store: Store) -> list[str]:
    """Returns the places for which the store's marker stands, its workspace first."""
    with suppress(FileNotFoundError):
        places = sharing.read_bytes(store.reach).split(b"\0")
        return [store.workspace, *(os.fsdecode(place) for place in places if place)]
    return [store.workspace]


def stores_to_lock(workspace: str, stores: Iterable[Store], paths: Collection[str]) -> list[Store]:
    """A path elsewhere may lie in another workspace. Everyone takes several locks in this order, so none deadlock."""

    def is_written(store: Store) -> bool:
        prefix = os.path.join(store.workspace, "").replace(os.sep, "/")
        return store.workspace == workspace or any(f"{path}/".startswith(prefix) for path in paths)

    return sorted(filter(is_written, stores), key=lambda store: store.workspace)
