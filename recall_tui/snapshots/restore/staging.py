"""The private folders through which a restore moves files in and out. They lie beside those files."""

import errno
import os
import stat
from collections.abc import Sequence
from contextlib import suppress
from typing import Literal

from recall_tui.snapshots.capture.file_reader import content_id
from recall_tui.snapshots.model import Change, Entry
from recall_tui.snapshots.restore import writing
from recall_tui.snapshots.restore.planning import is_folder
from recall_tui.system.moving import remove_folder
from recall_tui.system.traits import LONGEST_PATH

# A "new" file waits to move in, and an "old" one has moved aside. A roll-back takes the new one out again as
# "withdrawn", and has the old one "rewritten" from the store if its staging folder was deleted.
Side = Literal["new", "old", "withdrawn", "rewritten"]

_SPARE = b"-spare"
_LONGEST_ANCHOR = LONGEST_PATH - 64  # This leaves room for the names that we add.


class Staging:
    """A change's files are named by its number in the plan, as in `.recall-tui-OPERATION/7.new`."""

    def __init__(self, workspace: str, operation: str, changes: Sequence[Change]) -> None:
        self._root = os.fsencode(workspace)
        self._operation, self._changes = operation, changes
        made_or_removed = {self.place(c.path) for c in changes if is_folder(c.before) != is_folder(c.after)}
        # A rename cannot leave its file system, so each change is staged in the nearest folder that exists both before
        # and after the restore, its anchor. If `src/new/` is to be made, `src/new/a.py` is staged in `src/`.
        self._folders: dict[int, bytes] = {}
        for number, change in enumerate(changes):
            if not change.is_folder:
                anchor = os.path.dirname(self.place(change.path))
                while anchor != self._root and (anchor in made_or_removed or len(anchor) > _LONGEST_ANCHOR):
                    anchor = os.path.dirname(anchor)
                self._folders[number] = os.path.join(anchor, f".recall-tui-{operation}".encode())
        self._lost: set[bytes] = set()
        self._checked: dict[bytes, tuple[int, int]] = {}

    def place(self, path: str) -> bytes:
        return os.path.normpath(os.path.join(self._root, os.fsencode(path)))

    def path_of(self, place: bytes | None) -> str:
        """A place outside the workspace keeps its absolute path."""
        path = b"." if place in (None, self._root) else (place or b"").removeprefix(os.path.join(self._root, b""))
        return os.fsdecode(path).replace(os.sep, "/")

    def slot(self, number: int, side: Side) -> bytes:
        return os.path.join(self._folders[number] + _SPARE * self.is_lost(number), f"{number}.{side}".encode())

    def anchor(self, number: int) -> bytes:
        return os.path.dirname(self._folders[number])

    def make(self) -> None:
        for folder in set(self._folders.values()):
            if not is_reachable(folder):
                raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.path.dirname(folder))
            os.mkdir(folder, 0o700)

    def replace_lost_folders(self) -> None:
        """After a crash, `git clean` may have deleted staging folders. Their replacements get another name, so that
        the loss still shows after a second crash."""
        self._lost = {folder for folder in set(self._folders.values()) if not os.path.isdir(folder)}
        for folder in filter(is_reachable, self._lost):
            with suppress(FileExistsError):
                os.mkdir(folder + _SPARE, 0o700)

    def is_lost(self, number: int) -> bool:
        return self._folders[number] in self._lost

    def holds_what_is_saved(self, slot: bytes, entry: Entry | None) -> bool:
        """The file is read only once, unless a program that has it open writes to it."""
        status = os.lstat(slot)
        if self._checked.get(slot) != (stamp := (status.st_size, status.st_mtime_ns)):
            if not holds(slot, entry):
                return False
            self._checked[slot] = stamp
        return True

    def clear(self) -> list[str]:
        """Deletes the folders, but first rescues the old files that no snapshot holds. Returns their new paths."""
        rescued = []
        for folder in {folder + suffix for folder in self._folders.values() for suffix in (b"", _SPARE)}:
            if not (os.path.isdir(folder) and is_reachable(os.path.join(folder, b""))):
                continue
            for name in os.listdir(folder):
                number, _, side = os.fsdecode(name).partition(".")
                if number.isdecimal() and side in ("old", "withdrawn"):
                    change, slot = self._changes[int(number)], os.path.join(folder, name)
                    if not self.holds_what_is_saved(slot, change.before if side == "old" else change.after):
                        rescued.append(self._rescue(slot, change.path))
            remove_folder(folder)
        return sorted(rescued)

    def _rescue(self, slot: bytes, path: str) -> str:
        staging, name = os.path.split(slot)
        folder = os.path.join(os.path.dirname(staging), f"recall-tui-rescued-{self._operation}".encode())
        with suppress(FileExistsError):
            writing.make_private_folder(folder)
        destination = os.path.join(folder, name + b"." + os.fsencode(os.path.basename(path)[-50:]))
        writing.move(slot, destination)
        return self.path_of(destination)


def is_reachable(place: bytes) -> bool:
    """Tells whether only real folders lead to it, since one may have become a link after the plan was made."""
    parent = os.path.dirname(place)
    return os.path.isdir(parent) and os.path.realpath(parent) == parent


def holds(place: bytes, entry: Entry | None, other: Entry | None = None) -> bool:
    """Permission bits count only where they are all that tells `entry` from `other`: not every disk keeps them."""
    if entry is None or content_id(place) != entry.oid:
        return False
    status = os.lstat(place)
    if other is not None and (other.kind, other.oid) == (entry.kind, entry.oid):
        return stat.S_IMODE(status.st_mode) == entry.mode
    return stat.S_ISLNK(status.st_mode) == (entry.kind == "link")
