"""One folder of the workspace, as the recorder keeps it in memory."""

import marshal
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from recall_tui.snapshots.capture.verdicts import Included
from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.stamps import MODE, Stamp
from recall_tui.snapshots.storage import trees
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.pack import TREE, PackWriter

_NONE: frozenset[bytes] = frozenset()  # Most folders have no guarded entry, and an empty set takes 200 bytes.


class Folder:
    """Keeps its git tree as ready-made rows, so that storing a change costs one join."""

    __slots__ = (
        "_below", "_notes", "_notes_stale", "_rows", "_sorted", "depth", "files", "folders", "gone", "guarded",
        "ignore_rules", "included", "left", "listed", "mode", "name", "notes", "parent", "path", "scan_order",
        "tree",
    )  # fmt: skip

    def __init__(self, parent: "Folder | None", name: bytes) -> None:
        self.parent, self.name = parent, name
        self.path: bytes = parent.path + name + b"/" if parent else b""
        self.depth: int = parent.depth + 1 if parent else 0
        self.mode = 0
        self.gone = False
        self.included = Included.ORDINARY
        # A scan goes level by level through one repository after another, as each needs a git process of its own.
        repository = b"" if parent is None else parent.path if b".git" in parent.left else parent.scan_order[0]
        self.scan_order: tuple[bytes, int] = repository, self.depth
        self.listed: Stamp | None = None  # This was its own stamp when it was last listed.
        self.ignore_rules = b""  # Its `.gitignore` held this when its entries were judged.
        self.files: dict[bytes, Stamp] = {}  # Links count as files.
        self.folders: dict[bytes, Folder] = {}
        self.left: dict[bytes, tuple[SkipReason, bool]] = {}  # The flag tells whether the entry is a folder.
        self.guarded: frozenset[bytes] | set[bytes] = _NONE  # These entries are guarded, or would be if they could.
        self.tree = self.notes = b""  # These are the ids under which it was last stored.
        self._rows: dict[bytes, bytes] = {}  # They are keyed as git sorts them: a folder's name ends in a slash.
        self._sorted = True
        self._notes: dict[bytes, bytes] = {}
        self._below: dict[bytes, bytes] = {}
        self._notes_stale = False

    def names(self) -> list[bytes]:
        return [*self.files, *self.folders, *self.left]

    def walk(self) -> Iterator["Folder"]:
        waiting = [self]
        while waiting:
            yield (folder := waiting.pop())
            waiting += folder.folders.values()

    def oid(self, name: bytes) -> bytes:
        return self._rows.get(name, b"")[-20:]

    def put_file(self, name: bytes, stamp: Stamp, oid: bytes) -> None:
        self.files[name] = stamp
        self._put_row(name, trees.file_row(name, stamp[MODE], oid))
        self._note(name, trees.mode_note(stamp[MODE], guarded=name in self.guarded))

    def set_guarded(self, name: bytes, guarded: bool) -> None:
        self.guarded = names = self.guarded if isinstance(self.guarded, set) else set()
        (names.add if guarded else names.discard)(name)
        if name in self.files:
            self._note(name, trees.mode_note(self.files[name][MODE], guarded=guarded))

    def leave_out(self, name: bytes, reason: SkipReason, is_folder: bool) -> None:
        self.left[name] = reason, is_folder
        self._note(name, reason.encode())

    def note_volumes(self, before: Iterable[bytes], volumes: Mapping[bytes, bytes]) -> bool:
        """The top folder notes which volume is mounted at which path. Returns whether that has changed."""
        for path in {*before, *volumes}:
            self._note(trees.VOLUME + path, volumes.get(path))
        return self._notes_stale

    def noted_volumes(self) -> list[bytes]:
        return [name.removeprefix(trees.VOLUME) for name in self._notes if name.startswith(trees.VOLUME)]

    def remove(self, name: bytes) -> None:
        self.files.pop(name, None)
        self.folders.pop(name, None)
        self.left.pop(name, None)
        self._rows.pop(name, None)
        self._rows.pop(name + b"/", None)
        self._note(name, None)
        self._notes_stale |= self._below.pop(name, None) is not None

    def store(self, pack: PackWriter, objects: Objects) -> None:
        """Writes its tree, and enters that in its parent. Its subfolders must have been stored first."""
        if not self._sorted:
            self._rows, self._sorted = dict(sorted(self._rows.items())), True
        data = b"".join(self._rows.values())
        self.tree = pack.add(TREE, data, self.tree)
        objects.remember(self.tree, data)
        if self._notes_stale:
            self.notes, self._notes_stale = trees.write_notes(pack, objects, self._notes, self._below), False
        if (parent := self.parent) is not None:
            parent._put_row(self.name + b"/", trees.folder_row(self.name, self.tree))
            parent._note(self.name, trees.mode_note(self.mode, guarded=self.name in parent.guarded))
            parent._notes_stale |= _assign(parent._below, self.name, self.notes or None)

    def unstore(self) -> None:
        self.tree, self._notes_stale, self.listed = b"", True, None

    def dump(self) -> bytes:
        """Returns its row of the stat cache, which spares a restarted recorder from reading every file."""
        left = {name: (reason.value, is_folder) for name, (reason, is_folder) in self.left.items()}
        return marshal.dumps(
            (self.files, list(self.folders), left, self.tree, self.notes, self._rows, self._notes, self._below)
        )

    def load(self, dumps: dict[bytes, bytes]) -> None:
        """Fills it, and all below it, from the cache."""
        self.files, folders, left, self.tree, self.notes, self._rows, self._notes, self._below = marshal.loads(
            dumps[self.path]
        )
        self.left = {name: (SkipReason(reason), is_folder) for name, (reason, is_folder) in left.items()}
        self.guarded = {name for name, note in self._notes.items() if trees.is_guarded_note(note)} or _NONE
        for name in folders:
            self.folders[name] = child = Folder(self, name)
            child.load(dumps)
            child.mode = 0o40000 | int(self._notes.get(name, b"755"), 8) & 0o7777

    def _put_row(self, key: bytes, row: bytes) -> None:
        self._sorted &= key in self._rows
        self._rows[key] = row

    def _note(self, name: bytes, note: bytes | None) -> None:
        if note is not None or name in self._notes:
            self._notes_stale |= _assign(self._notes, name, note)


class Found(NamedTuple):
    """An entry as a scan has just seen it."""

    folder: Folder
    name: bytes
    stamp: Stamp
    size: int
    mode: int
    linked: bool  # The file has other names too.


def _assign(table: dict[bytes, bytes], name: bytes, value: bytes | None) -> bool:
    """Sets the value, or removes the name if it is None. Returns whether that changed anything."""
    if table.get(name) == value:
        return False
    if value is None:
        del table[name]
    else:
        table[name] = value
    return True
