"""The places outside its workspace that a restore writes to. Nobody else may work in them meanwhile."""

import os
from collections.abc import Collection, Iterable
from contextlib import suppress

from recall_tui.files import write_atomically
from recall_tui.snapshots.paths import is_elsewhere
from recall_tui.snapshots.storage.store import Store


def places_of(paths: Iterable[str], folders: Collection[str]) -> list[str]:
    """Returns those of the folders that hold one of the paths, and the paths elsewhere that lie in none of them."""
    around = (
        next((f for f in folders if f"{path}/".startswith(f"{f}/")), path) for path in filter(is_elsewhere, paths)
    )
    return sorted(set(around))


def announce(store: Store, places: Collection[str]) -> None:
    """From now on tools there wait, for as long as the store's marker exists."""
    if places:
        write_atomically(store.reach, b"\0".join(map(os.fsencode, places)))
    else:
        store.reach.unlink(missing_ok=True)


def announced(store: Store) -> list[str]:
    with suppress(FileNotFoundError):
        return [os.fsdecode(place) for place in store.reach.read_bytes().split(b"\0") if place]
    return []


def stores_to_lock(own: Store, stores: Iterable[Store], paths: Iterable[str]) -> list[Store]:
    """A path elsewhere may lie in another workspace. Everyone takes several locks in this order, so none deadlock."""
    places = [f"{path}/" for path in filter(is_elsewhere, paths)]
    prefixes = {store: os.path.join(store.workspace, "").replace(os.sep, "/") for store in (stores if places else ())}
    others = {store for store, prefix in prefixes.items() if any(place.startswith(prefix) for place in places)}
    return sorted({own, *others}, key=lambda store: store.workspace) if others - {own} else []
