"""Tells a deleted workspace from one that is only out of reach. The store's file `volume` says where it last was."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Literal

from recall_tui.files import write_atomically
from recall_tui.snapshots.storage import moves
from recall_tui.snapshots.storage.store import Store
from recall_tui.system import mounts

State = Literal["present", "deleted", "moved", "unreachable"]
_SEARCHED_FOLDERS = 50  # Every listing of the stores pays for this search.


def record_volume(store: Store) -> None:
    if (volume := _volume_of(store.workspace)) != _recorded_volume(store):
        write_atomically(store.folder / "volume", volume)


def states_of(stores: Iterable[Store]) -> dict[Store, State]:
    search = moves.Search(_SEARCHED_FOLDERS)
    return {store: _state_of(store, search) for store in stores}


def _state_of(store: Store, search: moves.Search) -> State:
    """A workspace counts as deleted only if the very volume that held it is there. Any doubt makes it unreachable."""
    if os.path.isdir(store.workspace):
        return "present"
    if search.find(store):
        return "moved"
    with suppress(OSError):
        for place in (Path(store.workspace), *Path(store.workspace).parents):
            with suppress(FileNotFoundError):
                place.lstat()
                is_above = str(place) != store.workspace and not place.is_symlink()
                return "deleted" if is_above and _volume_of(str(place)) == _recorded_volume(store) else "unreachable"
    return "unreachable"


def _volume_of(folder: str) -> bytes:
    """Windows has no table of mounts, but there a device number is the volume's serial number."""
    mount = mounts.read_table().holding(os.fsencode(folder))
    return b"%s\0%s" % (mount.point, mounts.volume_id(mount)) if mount else b"%d" % os.stat(folder).st_dev


def _recorded_volume(store: Store) -> bytes | None:
    with suppress(OSError):
        return (store.folder / "volume").read_bytes()
    return None
