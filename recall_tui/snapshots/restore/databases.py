"""Finds the databases that a plan touches. One whose files are of two moments is corrupt."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import cache

from recall_tui.snapshots.capture.databases import SHARED_MEMORY, SIDE_SUFFIXES, has_whole_pages, is_database
from recall_tui.snapshots.capture.file_reader import SQLITE_HEADER
from recall_tui.snapshots.model import Change, Skipped
from recall_tui.snapshots.paths import parent_of
from recall_tui.snapshots.workspace import Workspace

_SUFFIXES = tuple(suffix.decode() for suffix in SIDE_SUFFIXES)
# A folder with one of these is one database: PostgreSQL's, LevelDB's or RocksDB's, MongoDB's, or MySQL's.
_DATA_DIRECTORY_MARKERS = ("PG_VERSION", "CURRENT", "WiredTiger", "ibdata1")


def files_of(database: str) -> list[str]:
    return [database, *(database + suffix for suffix in _SUFFIXES)]


def owner_of(path: str) -> str | None:
    """Returns the database that this would be a side file of, going by its name."""
    return path.rpartition("-")[0] if path.endswith(_SUFFIXES) else None


def is_essential(path: str) -> bool:
    return not path.endswith(SHARED_MEMORY.decode())


def find_databases(workspace: Workspace, differences: Sequence[Change], left_out: Iterable[Skipped]) -> list[str]:
    """Returns those of which any file differs. `left_out` is what a snapshot would leave out now."""
    changes, prefix = {change.path: change for change in differences}, os.path.join(workspace.store.workspace, "")
    owners = {owner for path in [*changes, *dict(left_out)] if path.endswith(_SUFFIXES) and (owner := owner_of(path))}
    owners = {owner for owner in owners if not changes.keys().isdisjoint(files_of(owner))}
    files = [change.path for change in differences if change.before and change.before.kind == "file"]
    paged = {path for path, size in zip(files, workspace.sizes(files), strict=True) if has_whole_pages(size)}

    def comes_back(path: str) -> bool:
        after = changes[path].after if path in changes else None
        if path not in owners or after is None or after.kind != "file":
            return False
        return next(workspace.objects.stream(after.oid), b"").startswith(SQLITE_HEADER)

    return sorted(path for path in owners | paged if is_database(os.fsencode(prefix + path)) or comes_back(path))


def by_data_directory(paths: Iterable[str], exists: Callable[[str], bool]) -> dict[str, set[str]]:
    """Groups the paths that lie in a folder which is one database."""

    @cache
    def directory_around(folder: str) -> str:
        is_one = folder and any(exists(f"{folder}/{name}") for name in _DATA_DIRECTORY_MARKERS)
        return folder and (directory_around(parent_of(folder)) or (folder if is_one else ""))

    groups = defaultdict[str, set[str]](set)
    for path in paths:
        if directory := directory_around(parent_of(path)):
            groups[directory].add(path)
    return groups
