"""How paths relate to each other."""

import os
from collections.abc import Collection, Container, Iterable, Iterator
from contextlib import suppress
from itertools import product
from pathlib import Path
from typing import AnyStr

from recall_tui.system.mounts import MountTable, read_table
from recall_tui.system.names import real_path
from recall_tui.system.traits import HAS_BIND_MOUNTS, HAS_DRIVE_LETTERS

ELSEWHERE = "/"  # Among the paths that a user leaves out, this stands for all that lies outside the workspace.


def canonical(folder: str) -> str:
    """Returns one name for a folder, whatever links lead to it and in whichever case it was typed."""
    return real_path(folder)


def contains(outer: str, inner: str) -> bool:
    """It follows links, but compares only names. `overlap` also sees through mounts."""
    return _prefix(inner).startswith(_prefix(outer))


def overlap(one: str, other: str) -> bool:
    """Returns whether a file can be in both folders, by whichever names."""
    if contains(one, other) or contains(other, one):
        return True
    if not HAS_BIND_MOUNTS:  # A folder has other names there through another case, or through a mapped drive.
        return _is_above(one, other) or _is_above(other, one)
    table = read_table()
    return any(
        device == other_device and (path.startswith(other_path) or other_path.startswith(path))
        for (device, path), (other_device, other_path) in product(_regions(table, one), _regions(table, other))
    )


def _prefix(folder: str) -> str:
    return os.path.join(os.path.normcase(canonical(folder)), "")


def _is_above(outer: str, inner: str) -> bool:
    with suppress(OSError):
        status, place = os.stat(outer), Path(canonical(inner))
        return bool(status.st_ino) and any(os.path.samestat(status, up.stat()) for up in (place, *place.parents))
    return False


def _regions(table: MountTable, folder: str) -> Iterator[tuple[int | None, bytes]]:
    """Yields each part of a file system that shows in the folder, as its device and its path on that device."""
    prefix = os.fsencode(_prefix(folder))
    if (holder := table.holding(prefix)) is not None:
        yield holder.device, os.path.join(holder.root, prefix[len(os.path.join(holder.point, b"")) :])
    for mount in table.below(prefix).values():
        yield mount.device, os.path.join(mount.root, b"")


def is_elsewhere(path: str) -> bool:
    """Tells a path outside the workspace, which is absolute, from one in it and from one in git's annex."""
    return not path.startswith("//git/") if path.startswith("/") else HAS_DRIVE_LETTERS and path[1:3] == ":/"


def places_of(paths: Iterable[str], folders: Collection[str]) -> list[str]:
    """Returns the outermost of the folders around each path elsewhere, or the path itself if it lies in none."""
    beyond, folders = filter(is_elsewhere, paths), sorted(folders)
    return sorted(
        {next((folder for folder in folders if f"{path}/".startswith(f"{folder}/")), path) for path in beyond}
    )


def parent_of(path: AnyStr) -> AnyStr:
    """Takes a path in the workspace. The workspace itself is the empty path."""
    return path.rpartition("/" if isinstance(path, str) else b"/")[0]


def ancestors(path: AnyStr) -> Iterator[AnyStr]:
    """Yields the folders above a path, nearest first, without the workspace itself."""
    while path := parent_of(path):
        yield path


def with_ancestors(paths: Collection[AnyStr]) -> set[AnyStr]:
    found, level = set(paths), set(paths)
    while level := set(map(parent_of, level)) - found:
        found |= level
    return set(filter(None, found))


def within(path: str, places: Container[str]) -> bool:
    """Returns whether the workspace path is one of `places`, or lies in one."""
    return path in places or any(ancestor in places for ancestor in ancestors(path))


def name_some(paths: Collection[str], limit: int = 10) -> str:
    """Lists paths for a sentence, as in "a, b (+3)"."""
    return ", ".join(list(paths)[:limit]) + f" (+{len(paths) - limit:,})" * (len(paths) > limit)
