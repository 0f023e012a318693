"""The paths that file tools have written. Such a file is guarded even where its neighbours are not."""

import os

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.paths import ancestors
from recall_tui.snapshots.storage.annexes import is_annexed
from recall_tui.snapshots.storage.roots import folder_root

_REMEMBERED_CALLS = 10_000  # A new process looks no further back than this, so a long timeline does not slow it down.


class Touched:
    def __init__(self) -> None:
        self.files: set[bytes] = set()
        self.folders: set[bytes] = set()  # These lead to the files.
        self._position = 0

    def update(self, catalog: Catalog, folder: str, about_to_write: str | None) -> set[bytes]:
        """Returns the new ones in `folder`. They come from the catalog, since another process may record steps."""
        rows = catalog.database.run(
            "SELECT position, path FROM snapshots INDEXED BY snapshots_with_path"
            f" WHERE path NOT NULL AND position > ? ORDER BY position DESC LIMIT {_REMEMBERED_CALLS}",
            self._position,
        )
        self._position = rows[0][0] if rows else self._position
        paths = {os.fsencode(about_to_write or ""), *(path for _, path in rows)}
        if folder != catalog.workspace:
            workspace, prefix = (os.fsencode(folder_root(place)) for place in (catalog.workspace, folder))
            places = (os.path.join(workspace, path) for path in paths if path)
            paths = {place.removeprefix(prefix) for place in places if place.startswith(prefix)}
        new = {path for path in paths - self.files if path and not is_annexed(os.fsdecode(path))}
        self.files |= new
        self.folders.update(folder for path in new for folder in ancestors(path))
        return new
