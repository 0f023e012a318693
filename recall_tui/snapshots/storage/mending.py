"""Opens a store's catalog, and first migrates or mends it if need be.

The store is the truth. A catalog that is behind its ledger catches up, and one that is damaged is set aside and built
again from the ledger and the tags.
"""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack, suppress
from pathlib import Path

from recall_tui.snapshots.catalog.catalog import DAMAGED_PREFIX, FILE_NAME, Catalog
from recall_tui.snapshots.catalog.database import CatalogDamaged
from recall_tui.snapshots.storage import tags
from recall_tui.system import moving

_SIDE_FILES = ("-wal", "-shm", "-journal")


def open_catalog(
    folder: Path, workspace: str, lock: Callable[[], AbstractContextManager[object]], *, suspect: bool = False
) -> Catalog:
    """A `suspect` one has failed before, so every page of it is checked."""
    if not suspect:
        with suppress(CatalogDamaged), ExitStack() as on_failure:
            catalog = Catalog(folder, workspace)
            on_failure.callback(catalog.close)
            if catalog.is_current():
                catalog.database.suit_file_system()
                on_failure.pop_all()
                return catalog
    with lock():
        try:
            return _mended(folder, workspace)
        except CatalogDamaged:
            _set_aside(folder)
            return _mended(folder, workspace)


def _mended(folder: Path, workspace: str) -> Catalog:
    with ExitStack() as on_failure:
        catalog = Catalog(folder, workspace)
        on_failure.callback(catalog.close)
        if not catalog.is_current():
            catalog.database.check()
            catalog.upgrade()
            catalog.database.suit_file_system()
            catalog.catch_up()
            tags.adopt_strays(folder / "git", catalog)
        catalog.database.check()
        on_failure.pop_all()
        return catalog


def _set_aside(folder: Path) -> None:
    """The side files go first, since SQLite would apply them to the next catalog of that name."""
    aside = folder / f"{DAMAGED_PREFIX}{time.time_ns()}.sqlite"
    for suffix in (*_SIDE_FILES, ""):
        with suppress(FileNotFoundError):
            moving.rename(f"{folder / FILE_NAME}{suffix}", f"{aside}{suffix}")
