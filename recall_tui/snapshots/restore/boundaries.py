"""Finds the places in a workspace that a restore must keep out of: repositories, and volumes that have changed."""

import os
from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import cache

from recall_tui.snapshots import version_control
from recall_tui.snapshots.model import Change, SkipReason
from recall_tui.snapshots.paths import parent_of, with_ancestors
from recall_tui.snapshots.storage.trees import Tree
from recall_tui.system.status import lstat

_LAYOUT_NAMES = frozenset(map(os.fsdecode, version_control.LAYOUT_NAMES))


def off_limits(now: Tree, then: Tree, changes: Mapping[str, Change]) -> dict[str, SkipReason]:
    """Returns the paths at and below which none of `changes` may be made. `then` is the state that they lead to."""
    mounted = now.volumes()
    # Where another volume is mounted than before, or none, nobody has changed the files that seem to differ.
    points = {path for path, _ in mounted.items() ^ then.volumes().items()}
    # Nothing can be renamed over a mount point, nor can it be removed. Only a folder's permissions can go back.
    points |= {p for p in mounted.keys() & changes if not (changes[p].is_folder and changes[p].action == "modify")}
    protected = dict.fromkeys(_repository_data(now, changes), SkipReason.PROTECTED)
    return dict.fromkeys(points, SkipReason.MOUNT_POINT) | protected


def _repository_data(now: Tree, changes: Mapping[str, Change]) -> set[str]:
    """Returns the paths where `changes` would write a version control system's own data.

    A scan leaves out what is there now. But a snapshot of release 0.1.0 can hold a repository that has gone since.
    """

    def after_changes(folder: str) -> version_control.KindOf:
        def kind_of(name: bytes) -> version_control.Kind | None:
            path = f"{folder}/{os.fsdecode(name)}".removeprefix("/")
            entry = changes[path].after if path in changes else now.get(path)
            if entry is None or entry.kind == "skipped":
                return None
            return "folder" if entry.kind == "folder" else "file"

        return kind_of

    paths = with_ancestors(changes.keys())
    names = {path: path.rpartition("/")[2] for path in paths}
    reserved = {name for name in set(names.values()) if version_control.is_reserved_name(os.fsencode(name))}
    found = {path for path, name in names.items() if name in reserved}
    suspects = {parent_of(path) for path, name in names.items() if name in _LAYOUT_NAMES}
    found |= {folder for folder in suspects if folder and version_control.is_repository(after_changes(folder))}
    if "" in suspects and version_control.is_git_directory(after_changes("")):
        found |= paths & set(map(os.fsdecode, version_control.GIT_ENTRIES))
    return found


def second_names(workspace: str, now: Tree, paths: Iterable[str]) -> dict[str, str]:
    """A folder that is bound twice shows each change twice, and a change can be made only once.

    If `a` is also mounted at `b`, then of the paths `a/x` and `b/x` this returns `{"b/x": "a/x"}`.
    """
    first_names: dict[tuple[int, int], str] = {}

    @cache
    def first_name(folder: str) -> str:
        if (entry := now.get(folder)) is not None and entry.kind == "folder":
            with suppress(OSError):
                status = lstat(os.path.join(workspace, folder))
                return first_names.setdefault((status.st_dev, status.st_ino), folder)
        return folder and renamed(folder)  # The restore is about to make it.

    def renamed(path: str) -> str:
        folder, _, name = path.rpartition("/")
        return f"{first_name(folder)}/{name}".removeprefix("/")

    return {path: first for path in sorted(paths, key=lambda p: p.split("/")) if (first := renamed(path)) != path}
