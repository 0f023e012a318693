"""The private folders through which a restore moves files in and out. They lie beside those files."""

import errno
import os
import stat
import tempfile
import threading
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Literal

from recall_tui.snapshots.capture.file_reader import content_id
from recall_tui.snapshots.model import Change, Entry
from recall_tui.snapshots.paths import is_elsewhere
from recall_tui.snapshots.restore import writing
from recall_tui.snapshots.restore.planning import is_folder
from recall_tui.system.failures import may_be_in_use
from recall_tui.system.moving import remove_folder
from recall_tui.system.names import literal, usual
from recall_tui.system.permissions import UNFINISHED_FOLDER
from recall_tui.system.status import Status, lstat
from recall_tui.system.traits import LONGEST_PATH

# A "new" file waits to move in, and an "old" one has moved aside. A roll-back takes the new one out again as
# "withdrawn", and has the old one "rewritten" from the store if its staging folder was deleted.
Side = Literal["new", "old", "withdrawn", "rewritten"]

_SPARE = b"-spare"
_LONGEST_ANCHOR = LONGEST_PATH - 64  # This leaves room for the names that we add.


class Staging:
    """A change's files are named by its number in the plan, as in `.recall-tui-OPERATION/7.new`."""

    def __init__(self, workspace: str, operation: str, changes: Sequence[Change], threads: int) -> None:
        self._root = os.fsencode(workspace)
        self._top = literal(self._root)
        self._operation, self._changes, self._threads = operation, changes, threads
        self._folder_places: dict[str, tuple[bytes, bytes]] = {}
        located = [self._locate(change.path) for change in changes]
        self.parents, self.places = [parent for parent, _ in located], [place for _, place in located]
        made_or_removed = {
            place for place, c in zip(self.places, changes, strict=True) if is_folder(c.before) != is_folder(c.after)
        }

        @cache
        def staging_folder(anchor: bytes) -> bytes:
            """A rename cannot leave its file system, so a change is staged in the nearest folder that exists before
            and after the restore, its anchor. If `src/new/` is to be made, `src/new/a.py` is staged in `src/`."""
            while anchor != self._top and (anchor in made_or_removed or len(anchor) > _LONGEST_ANCHOR):
                anchor = os.path.dirname(anchor)
            return os.path.join(anchor, f".recall-tui-{operation}".encode())

        self._folders = {
            number: staging_folder(parent)
            for number, parent in enumerate(self.parents)
            if not changes[number].is_folder
        }
        self.folders = set(self._folders.values())
        self._anchors = {folder: os.path.dirname(folder) for folder in self.folders}
        self._lost: set[bytes] = set()
        self._checked: dict[bytes, tuple[int, int]] = {}

    def _locate(self, path: str) -> tuple[bytes, bytes]:
        """Returns where the path's folder is, and where it is itself."""
        if is_elsewhere(path):
            return os.path.dirname(place := self._place(path)), place
        folder, _, name = path.rpartition("/")
        if folder not in self._folder_places:
            self._folder_places[folder] = (place := self._place(folder)), os.path.join(place, b"")
        parent, prefix = self._folder_places[folder]
        return parent, prefix + os.fsencode(name)

    def _place(self, path: str) -> bytes:
        return literal(os.path.normpath(os.path.join(self._root, os.fsencode(path))))

    def path_of(self, place: bytes | None) -> str:
        """A place outside the workspace keeps its absolute path."""
        path = b"." if place in (None, self._top) else (place or b"").removeprefix(os.path.join(self._top, b""))
        return usual(os.fsdecode(path)).replace(os.sep, "/")

    def slot(self, number: int, side: Side) -> bytes:
        return self._folders[number] + _SPARE * self.is_lost(number) + f"{os.sep}{number}.{side}".encode()

    def anchor(self, number: int) -> bytes:
        return self._anchors[self._folders[number]]

    def make(self) -> None:
        if moved := unreachable(self.folders):
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.path.dirname(min(moved)))
        writing.for_each(lambda folder: os.mkdir(folder, UNFINISHED_FOLDER), list(self.folders), self._threads)

    def replace_lost_folders(self) -> None:
        """After a crash, `git clean` may have deleted staging folders. Their replacements get another name, so that
        the loss still shows after a second crash."""
        self._lost = {folder for folder in self.folders if not os.path.isdir(folder)}
        for folder in filter(is_reachable, self._lost):
            with suppress(FileExistsError):
                os.mkdir(folder + _SPARE, UNFINISHED_FOLDER)

    def is_lost(self, number: int) -> bool:
        return self._folders[number] in self._lost

    def holds_what_is_saved(self, slot: bytes, entry: Entry | None) -> bool:
        """The file is read only once, unless a program that has it open writes to it."""
        status = lstat(slot)
        if self._checked.get(slot) != (stamp := (status.st_size, status.st_mtime_ns)):
            if not holds(slot, entry, status=status):
                return False
            self._checked[slot] = stamp
        return True

    def rescue(self) -> tuple[list[str], set[bytes]]:
        """Moves out the old files that no snapshot holds. Returns their new paths, and the folders to delete."""
        rescued = []
        found = [f for folder in self.folders for f in (folder, folder + _SPARE) if os.path.isdir(f)]
        folders = set(found) - {os.path.dirname(place) for place in unreachable(os.path.join(f, b"") for f in found)}
        for folder in folders:
            for name in os.listdir(folder):
                number, _, side = os.fsdecode(name).partition(".")
                if number.isdecimal() and side in ("old", "withdrawn"):
                    change, slot = self._changes[int(number)], folder + os.sep.encode() + name
                    if not self.holds_what_is_saved(slot, change.before if side == "old" else change.after):
                        rescued.append(self._rescue(slot, change.path))
        return sorted(rescued), folders

    def _rescue(self, slot: bytes, path: str) -> str:
        staging, name = os.path.split(slot)
        folder = os.path.join(os.path.dirname(staging), f"recall-tui-rescued-{self._operation}".encode())
        with suppress(FileExistsError):
            writing.make_private_folder(folder)
        destination = os.path.join(folder, name + b"." + os.fsencode(os.path.basename(path)[-50:]))
        writing.move(slot, destination)
        return self.path_of(destination)


def discard(folders: Collection[bytes], scratch: Path | None) -> None:
    """Deleting a file takes longer than replacing it. So what can move to `scratch` is deleted there by a thread.

    If we are killed first, gc deletes the rest, since the name in `scratch` starts with our process id.
    """
    moved = None
    if scratch is not None:
        with suppress(OSError):
            moved = os.fsencode(tempfile.mkdtemp(prefix=f"{os.getpid()}-", dir=scratch))
    for number, folder in enumerate(folders):
        if moved is not None:
            with suppress(OSError):  # The store may be on another file system.
                os.rename(folder, os.path.join(moved, b"%d" % number))
                continue
        try:
            remove_folder(folder)
        except OSError as error:  # Windows lets a mapped file move aside, but not be deleted. The store has its bytes.
            if not may_be_in_use(error):
                raise
    if moved is not None:
        threading.Thread(target=_remove_quietly, args=[moved], name="discarding").start()


def _remove_quietly(folder: bytes) -> None:
    with suppress(OSError):
        remove_folder(folder)


def is_reachable(place: bytes) -> bool:
    return not unreachable([place])


def unreachable(places: Iterable[bytes]) -> set[bytes]:
    """Returns those to which not only real folders lead, since one may have become a link after the plan was made."""

    @cache
    def is_real(folder: bytes) -> bool:
        if (parent := os.path.dirname(folder)) == folder:
            return True
        try:
            return is_real(parent) and stat.S_ISDIR(lstat(folder).st_mode)
        except OSError:
            return False

    return {place for place in places if not is_real(os.path.dirname(place))}


def holds(place: bytes, entry: Entry | None, other: Entry | None = None, status: Status | None = None) -> bool:
    """Permission bits count only where they are all that tells `entry` from `other`: not every disk keeps them."""
    if entry is None or content_id(place, status) != entry.oid:
        return False
    status = status or lstat(place)
    if other is not None and (other.kind, other.oid) == (entry.kind, entry.oid):
        return stat.S_IMODE(status.st_mode) == entry.mode
    return stat.S_ISLNK(status.st_mode) == (entry.kind == "link")
