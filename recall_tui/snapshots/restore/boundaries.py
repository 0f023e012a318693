"""Finds the places in a workspace that a restore must keep out of: repositories, and volumes that have changed."""

import os
from collections.abc import Iterable, Mapping
from functools import cache

from recall_tui.snapshots import version_control
from recall_tui.snapshots.model import Change
from recall_tui.snapshots.paths import parent_of, with_ancestors
from recall_tui.snapshots.storage.trees import Tree


def repository_data(now: Tree, changes: Mapping[str, Change]) -> set[str]:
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
    names = {path: os.fsencode(path.rpartition("/")[2]) for path in paths}
    found = {path for path, name in names.items() if version_control.is_reserved_name(name)}
    suspects = {parent_of(path) for path, name in names.items() if name in version_control.LAYOUT_NAMES}
    found |= {folder for folder in suspects if folder and version_control.is_repository(after_changes(folder))}
    if "" in suspects and version_control.is_git_directory(after_changes("")):
        found |= paths & set(map(os.fsdecode, version_control.GIT_ENTRIES))
    return found


def other_volumes(now: Mapping[str, bytes], then: Mapping[str, bytes]) -> set[str]:
    """Returns the mount points that show something else than they did, which is no change to anybody's files."""
    return {path for path, _ in now.items() ^ then.items()}


def second_names(workspace: str, changes: Iterable[Change]) -> dict[str, str]:
    """A folder that is bound twice shows each change twice, and it can be made only once.

    Maps each path that lies in such a folder under its second name to the same path under its first name.
    """
    first_names: dict[tuple[int, int], str] = {}

    @cache
    def first_name(folder: str) -> str:
        try:
            status = os.lstat(os.path.join(workspace, folder))
        except OSError:  # The restore is about to make it.
            return renamed(folder) if folder else folder
        return first_names.setdefault((status.st_dev, status.st_ino), folder)

    def renamed(path: str) -> str:
        folder, _, name = path.rpartition("/")
        return f"{first_name(folder)}/{name}".removeprefix("/")

    paths = sorted((change.path for change in changes), key=lambda path: path.split("/"))
    return {path: first for path in paths if (first := renamed(path)) != path}
