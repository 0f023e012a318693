"""How a folder is stored, and how two stored folders differ.

A folder is a plain git tree. What git cannot hold is in a second, sparse tree of notes: its blob `notes` has
`name NUL value NUL` for each entry whose permission bits are not git's (the value is octal) or that was left out
(the value is the reason), and `_name` is the notes tree of the subfolder `name`. A guarded entry always has an octal
note, with 10000 added. The top folder's notes tree may also have a blob `volumes`, with `path NUL id NUL` for each
mount point, and annexes (see `annexes.py`).
"""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress

from recall_tui.snapshots.model import Change, Damaged, Entry, Skipped, SkipReason
from recall_tui.snapshots.paths import parent_of, with_ancestors
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.pack import BLOB, TREE, PackWriter

_PLAIN = {
    b"100644": Entry("file", 0o644),
    b"100755": Entry("file", 0o755),
    b"120000": Entry("link"),
    b"40000": Entry("folder", 0o755),
}
VOLUME = b"/"  # Among a folder's notes, this leads the path of a mount point. No name can start with it.
_TYPES = {"file": stat.S_IFREG, "link": stat.S_IFLNK, "folder": stat.S_IFDIR}
_GUARDED = 0o10000
_READ_AHEAD = 128  # This many folders, or pairs of them, are fetched at once.
_PROTECTED = Entry("skipped", reason=SkipReason.PROTECTED)


def file_row(name: bytes, status_mode: int, oid: bytes) -> bytes:
    mode = b"120000" if stat.S_ISLNK(status_mode) else b"100755" if status_mode & 0o100 else b"100644"
    return b"%s %s\0%s" % (mode, name, oid)


def folder_row(name: bytes, oid: bytes) -> bytes:
    return b"40000 %s\0%s" % (name, oid)


def is_guarded_note(note: bytes) -> bool:
    return len(note) == 5 and note.isdigit()


def mode_note(status_mode: int, *, guarded: bool = False) -> bytes | None:
    bits = status_mode & 0o7777
    if guarded:
        return b"%o" % (_GUARDED if stat.S_ISLNK(status_mode) else _GUARDED | bits)
    if bits == 0o755 or stat.S_ISLNK(status_mode) or (bits == 0o644 and stat.S_ISREG(status_mode)):
        return None
    return b"%o" % bits


def write_notes(
    pack: PackWriter, objects: Objects, notes: Mapping[bytes, bytes], below: Mapping[bytes, bytes]
) -> bytes:
    rows = [folder_row(b"_" + name, below[name]) for name in sorted(below, key=lambda name: name + b"/")]
    blobs: dict[bytes, list[bytes]] = {b"notes": [], b"volumes": []}
    for name, note in sorted(notes.items()):
        blobs[b"volumes" if name.startswith(VOLUME) else b"notes"].append(b"%s\0%s\0" % (name.lstrip(VOLUME), note))
    rows += [file_row(name, stat.S_IFREG, pack.add(BLOB, b"".join(parts))) for name, parts in blobs.items() if parts]
    if not rows:
        return b""
    objects.remember(oid := pack.add(TREE, data := b"".join(rows)), data)
    return oid


def write_folder(
    pack: PackWriter, objects: Objects, entries: Mapping[bytes, Entry], mode: int = 0o755, *, guarded: bool = False
) -> Entry:
    """Stores a folder with these entries. `guarded` marks them all."""
    rows, notes = {}, {}
    for name, entry in entries.items():
        if entry.reason is not None:
            notes[name] = entry.reason.encode()
            continue
        status_mode = _TYPES[entry.kind] | entry.mode
        if entry.kind == "folder":
            rows[name + b"/"] = folder_row(name, entry.oid)
        else:
            rows[name] = file_row(name, status_mode, entry.oid)
        if note := mode_note(status_mode, guarded=guarded):
            notes[name] = note
    data = b"".join(rows[key] for key in sorted(rows))
    objects.remember(oid := pack.add(TREE, data), data)
    below = {name: entry.notes for name, entry in entries.items() if entry.notes}
    return Entry("folder", mode, oid, write_notes(pack, objects, notes, below))


def write_sparse(pack: PackWriter, files: Mapping[str, Entry]) -> bytes:
    """Write a tree with just these files and links, so that git can compare it with another."""
    rows: dict[bytes, bytes] = {}
    folders: dict[str, dict[str, Entry]] = defaultdict(dict)
    for path, entry in files.items():
        first, slash, rest = path.partition("/")
        if slash:
            folders[first][rest] = entry
        else:
            name = os.fsencode(path)
            rows[name] = file_row(name, stat.S_IFLNK if entry.kind == "link" else entry.mode, entry.oid)
    for first, inside in folders.items():
        name = os.fsencode(first)
        rows[name + b"/"] = folder_row(name, write_sparse(pack, inside))
    return pack.add(TREE, b"".join(rows[key] for key in sorted(rows)))


class Listing:
    """This lists one stored folder. An entry that is not a folder lists as empty."""

    def __init__(self, objects: Objects, folder: Entry | None) -> None:
        self._objects = objects
        self._rows = objects.rows(folder.oid) if folder is not None and folder.kind == "folder" else {}
        self._below = objects.rows(folder.notes) if folder is not None and folder.notes else {}
        self._notes: dict[bytes, bytes] | None = None

    def names(self) -> set[bytes]:
        return self._rows.keys() | self.notes().keys()

    def notes(self) -> dict[bytes, bytes]:
        if self._notes is None:
            self._notes = self._objects.notes(oid) if (oid := self.notes_id()) else {}
        return self._notes

    def notes_id(self) -> bytes:
        return self._below.get(b"notes", b"")[-20:]

    def get(self, name: bytes) -> Entry | None:
        row, note = self._rows.get(name), self.notes().get(name) if self._below else None
        if row is None:
            return None if note is None else Entry("skipped", reason=SkipReason(note.decode()))
        plain = _PLAIN.get(row[: row.index(b" ")])
        if plain is None or name.lower() in (b".git", b".", b"..") or b"/" in name:  # An import may have these.
            return _PROTECTED
        mode = plain.mode if note is None else int(note, 8) & ~_GUARDED
        return Entry(plain.kind, mode, row[-20:], self._below.get(b"_" + name, b"")[-20:] if self._below else b"")

    def is_guarded(self, name: bytes) -> bool:
        return bool(self._below) and is_guarded_note(self.notes().get(name, b""))

    def differing(self, other: "Listing") -> set[bytes]:
        names = {name for name, _ in self._rows.items() ^ other._rows.items()}
        if self._below is not other._below:
            names.update(name[1:] for name, _ in self._below.items() ^ other._below.items() if name[:1] == b"_")
            names.update(name for name, _ in self.notes().items() ^ other.notes().items())
        return names

    def volumes(self) -> dict[str, bytes]:
        """Tells which volume was mounted at which path. Only the top folder knows."""
        found = self._objects.notes(self._below[b"volumes"][-20:]) if b"volumes" in self._below else {}
        return {os.fsdecode(path): volume for path, volume in found.items()}

    def with_notes(self) -> list[bytes]:
        return [name[1:] for name in self._below if name[:1] == b"_"]


class Tree:
    """Looks paths up in one stored state."""

    def __init__(self, objects: Objects, root: Entry) -> None:
        self._objects = objects
        self.root = root
        self._listings: dict[str, Listing] = {}
        self._entries: dict[str, Entry | None] = {"": root}

    def get(self, path: str) -> Entry | None:
        """Everything below a skipped path counts as skipped too."""
        if path in self._entries:
            return self._entries[path]
        parent, _, name = path.rpartition("/")
        if parent not in self._listings:
            above = self.get(parent)
            if above is not None and above.kind == "skipped":
                return above
            self._listings[parent] = Listing(self._objects, above)
        entry = self._entries[path] = self._listings[parent].get(os.fsencode(name))
        return entry

    def read_ahead(self, paths: Iterable[str]) -> None:
        """Fetches the folders above these paths level by level, which spares a round trip to git for each."""
        levels = defaultdict[int, list[str]](list)
        for folder in with_ancestors({parent_of(path) for path in paths}).difference(self._listings):
            levels[folder.count("/")].append(folder)
        for _, level in sorted(levels.items()):
            for start in range(0, len(level), _READ_AHEAD):
                batch = {folder: self.get(folder) for folder in level[start : start + _READ_AHEAD]}
                _read_ahead(self._objects, batch.values())
                held = ((folder, entry) for folder, entry in batch.items() if entry and entry.kind == "folder")
                self._listings.update((folder, Listing(self._objects, entry)) for folder, entry in held)

    def is_guarded(self, path: str) -> bool:
        parent, _, name = path.rpartition("/")
        entry = self.get(path) if path else None
        return entry is not None and entry.kind != "skipped" and self._listings[parent].is_guarded(os.fsencode(name))

    def volumes(self) -> dict[str, bytes]:
        return Listing(self._objects, self.root).volumes()

    def children(self, path: str) -> list[str]:
        return [_join(path, name) for name in Listing(self._objects, self.get(path)).names()]


def shallow(entry: Entry | None) -> Entry | None:
    """Returns a folder's entry without its content, so that only its mode is compared."""
    return Entry("folder", entry.mode) if entry is not None and entry.kind == "folder" else entry


def compare(objects: Objects, before: Entry | None, after: Entry | None, path: str = "") -> Iterator[Change]:
    """Yields each path below `path` that differs, parents first. It does not enter equal or skipped folders.

    A change is guarded if the path is so on either side.
    """
    waiting = [(path, before, after)]
    while batch := waiting[-_READ_AHEAD:]:
        del waiting[-_READ_AHEAD:]
        _read_ahead(objects, (side for _, *sides in batch for side in sides))
        for folder, old, new in [(folder, Listing(objects, a), Listing(objects, b)) for folder, a, b in batch]:
            for name in old.differing(new):
                was, now, below = old.get(name), new.get(name), _join(folder, name)
                kinds = (was and was.kind, now and now.kind)
                sides = (shallow(was), shallow(now)) if "folder" in kinds else (was, now)
                if sides[0] != sides[1]:
                    yield Change(below, *sides, False, "", old.is_guarded(name) or new.is_guarded(name))
                if "folder" in kinds and "skipped" not in kinds:
                    waiting.append((below, was, now))


def left_out(objects: Objects, folder: Entry | None, path: str = "") -> Iterator[Skipped]:
    listing = Listing(objects, folder)
    for name, note in listing.notes().items():
        if not note.isdigit():
            yield Skipped(_join(path, name), SkipReason(note.decode()))
    for name in listing.with_notes():
        yield from left_out(objects, listing.get(name), _join(path, name))


def guarded_files(objects: Objects, tops: Iterable[tuple[bytes, Entry | None]]) -> Iterator[tuple[bytes, bytes]]:
    """Yields the path and id of each guarded file below these prefixes and folders, as far as they can be read."""
    waiting = list(seen := set(tops))
    while batch := waiting[-_READ_AHEAD:]:
        del waiting[-_READ_AHEAD:]
        _read_ahead(objects, (folder for _, folder in batch))
        listings = []
        for prefix, folder in batch:
            with suppress(Damaged):
                listings.append((prefix, Listing(objects, folder)))
        objects.read_ahead(filter(None, (listing.notes_id() for _, listing in listings)))
        for prefix, listing in listings:
            with suppress(Damaged):
                for name in filter(listing.is_guarded, listing.notes()):
                    if (entry := listing.get(name)) and entry.kind == "file":
                        yield prefix + name, entry.oid
                below = {(prefix + name + b"/", listing.get(name)) for name in listing.with_notes()} - seen
                seen |= below
                waiting += below


def _read_ahead(objects: Objects, entries: Iterable[Entry | None]) -> None:
    folders = (entry for entry in entries if entry and entry.kind == "folder")
    objects.read_ahead(oid for folder in folders for oid in (folder.oid, folder.notes) if oid)


def _join(path: str, name: bytes) -> str:
    return f"{path}/{os.fsdecode(name)}" if path else os.fsdecode(name)
