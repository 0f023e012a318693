"""Follows what is mounted in a workspace. Mounting raises no event, so each refresh looks at the system's table."""

import os
from contextlib import suppress

from recall_tui.snapshots.capture.folders import Folder
from recall_tui.snapshots.capture.tree import FolderTree
from recall_tui.system import mounts


class Volumes:
    """A mount that is not in the tree is never touched: it may be a share whose server does not answer."""

    def __init__(self, tree: FolderTree) -> None:
        self._tree = tree
        self._mounts: dict[bytes, mounts.Mount] = {}
        self._inodes: dict[bytes, int] = {}

    def update(self) -> bool:
        """Returns whether anything has been mounted or unmounted since the last call."""
        before, self._mounts = self._mounts, mounts.read_table().below(self._tree.prefix)
        # A folder that was made again and bound again has the same line in the table.
        return self._mounts != before or self._read_inodes() != self._inodes

    def mounted_files(self) -> list[tuple[Folder, bytes]]:
        """A write to one of these through its source raises no event in the workspace."""
        entries = filter(None, map(self._tree.find, self._mounts))
        return [(folder, name) for folder, name in entries if name in folder.files]

    def note(self) -> None:
        """Call it after a scan, so that the snapshot says which volumes it saw."""
        self._inodes = self._read_inodes()
        self._tree.note_volumes({path: mounts.volume_id(self._mounts[path]) for path in self._inodes})

    def changed_during_scan(self) -> bool:
        """A snapshot must not claim to have seen a volume that went away under the scan."""
        return bool(self._mounts) and self.update()

    def _read_inodes(self) -> dict[bytes, int]:
        inodes = {}
        for path in filter(self._tree.find, self._mounts):
            with suppress(OSError):
                inodes[path] = os.lstat(self._tree.prefix + path).st_ino
        return inodes
