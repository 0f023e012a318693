"""Reads one git directory into the store, at the cost of what changed in it.

It is stored as a folder with these entries:

    files/      copies of its small files: refs, reflogs, config, hooks, and those of an open merge or rebase
    index/      the index's entries, in pieces; `files/index` has its bytes instead if git cannot read it
    objects/    lists of its object files, which `storage/kept_objects.py` holds
    left-out    the paths in it that were not saved, if there are any

The git directories of submodules and linked worktrees lie inside it, and are stored each on their own.
"""

import hashlib
import os
import re
import stat
from collections.abc import Callable, Collection, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from recall_tui.snapshots.git import GitError
from recall_tui.snapshots.model import Entry
from recall_tui.snapshots.repositories import index
from recall_tui.snapshots.stamps import INODE, MODE, SIZE, UNTRUSTED, Stamp, is_trusted, stamp_of
from recall_tui.snapshots.storage.kept_objects import IS_OBJECT, LISTS, KeptObjects
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.pack import BLOB, TREE, PackWriter, hasher
from recall_tui.snapshots.storage.trees import file_row, write_folder
from recall_tui.system.opening import open_for_reading
from recall_tui.system.status import listdir, lstat
from recall_tui.system.status import stat as stat_of

MAX_FILE = 32 << 20

# Other tools keep whole databases in `.git`, so of the folders at its top only git's own are copied.
_COPIED = re.compile(
    rb"(refs|logs|hooks|info|branches|remotes|reftable|rr-cache|sequencer|rebase-(merge|apply)|modules|worktrees)/.*"
    rb"|objects/((info|pack)/)?|lfs/",
    re.DOTALL,
)
_PASSED_OVER = re.compile(  # These are locks, caches and what git makes again. Object files are kept apart.
    rb".*\.lock|(sharedindex\.|fsmonitor--daemon|gc\.|\.watchman-cookie|(.*/)?\.recall-tui-).*|FETCH_HEAD"
    rb"|objects/(?!(info|pack|info/alternates)$).*|lfs/.*",
    re.DOTALL,
)
_OBJECT_FOLDER = re.compile(rb"objects/(pack/|[0-9a-f]{2}/)?|lfs/objects/([0-9a-f]{2}/){0,2}")
_MAY_BE_NESTED = re.compile(rb"(modules|worktrees)/.+", re.DOTALL)
# git replaces a ref by a rename, so in a folder with more files than this, the folder's stamp speaks for all.
_MANY = 32

Files = dict[bytes, tuple[Stamp, bytes]]


class Writer(NamedTuple):
    """This stores what is read from a git directory."""

    pack: PackWriter
    objects: Objects
    kept: KeptObjects

    def folder(self, entries: Mapping[bytes, Entry], mode: int = 0o755) -> Entry:
        return write_folder(self.pack, self.objects, entries, mode)

    def blob(self, data: bytes, stored: bytes = b"") -> Entry:
        return Entry("file", 0o644, self.pack.add(BLOB, data, stored))

    def file(self, place: bytes, mode: int, stored: bytes = b"") -> bytes:
        if stat.S_ISLNK(mode):
            return self.pack.add(BLOB, os.readlink(place), stored)
        with open(open_for_reading(place), "rb") as file:
            data = file.read()
        return self.pack.add(BLOB, data, stored)


def file_entry(mode: int, oid: bytes) -> Entry:
    return Entry("link", 0, oid) if stat.S_ISLNK(mode) else Entry("file", stat.S_IMODE(mode), oid)


class _Listed(NamedTuple):
    stamp: Stamp
    files: Files
    folders: dict[bytes, Entry | None]  # It has None for a nested git directory.
    left_out: list[bytes]
    entry: Entry


class GitDirectory:
    def __init__(self, place: str, watch: Callable[[bytes, bytes, int], None] = lambda *_: None) -> None:
        """`watch` is told each folder's path in the directory, its place and its device, before that is listed."""
        self.place = os.fsencode(os.path.join(place, ""))
        self.entry: Entry | None = None
        self.nested: list[str] = []
        self._watch = watch
        self._folders: dict[bytes, _Listed] = {}
        self._index: tuple[bytes, list[bytes] | None] = b"", None  # These are the file's hash and its pieces' ids.
        self._object_folders: dict[bytes, tuple[Stamp, list[bytes], bytes, bytes]] = {}
        self._parts: dict[bytes, Entry] = {}
        self._changed = False

    def dump(self) -> tuple[Any, ...]:
        """Returns plain values, as `marshal` needs them."""
        folders = {
            path: (*listed[:2], {n: e and tuple(e) for n, e in listed.folders.items()}, listed[3], tuple(listed.entry))
            for path, listed in self._folders.items()
        }
        parts = {name: tuple(entry) for name, entry in self._parts.items()}
        return folders, self._index, self._object_folders, parts, self.entry and tuple(self.entry)

    def load(self, dump: tuple[Any, ...]) -> None:
        folders, self._index, self._object_folders, parts, entry = dump
        for path, (stamp, files, below, left_out, own) in folders.items():
            self._folders[path] = _Listed(
                stamp, files, {n: e and Entry(*e) for n, e in below.items()}, left_out, Entry(*own)
            )
        self._parts, self.entry = {name: Entry(*part) for name, part in parts.items()}, entry and Entry(*entry)

    def is_in_place(self) -> bool:
        """No event tells that a folder above it was swapped for another."""
        with suppress(OSError):
            return b"" in self._folders and stat_of(self.place).st_ino == self._folders[b""].stamp[INODE]
        return False

    def forget_objects(self) -> None:
        self._object_folders = {path: (UNTRUSTED, [], b"", oid) for path, (*_, oid) in self._object_folders.items()}

    def refresh(self, writer: Writer, touched: Collection[bytes] = (), *, thorough: bool = False) -> bool:
        """`touched` are the folders that events were seen in. Returns whether there is news for `dump`."""
        known, self._folders, self._changed = self._folders, {}, False
        files = self._visit(writer, b"", known, known if thorough else touched)
        self.nested = [
            os.fsdecode(path + name)
            for path, listed in self._folders.items()
            for name, e in listed.folders.items()
            if not e
        ]
        if files is None:
            self.entry = None
        elif self._changed or thorough or self.entry is None:
            self._assemble(writer, files)
        return self._changed or self._folders != known

    def _assemble(self, writer: Writer, files: Entry) -> None:
        """Objects come last, so that they include whatever the refs and the index name."""
        pieces = (self._index[1] or []) if b"index" in self._folders[b""].files else []
        parts = {b"files": files, b"index": self._part(writer, b"index", {oid.hex().encode(): oid for oid in pieces})}
        before, self._object_folders = self._object_folders, {}
        for top in (b"objects/", b"lfs/objects/"):
            self._keep_objects(writer, top, before)
        self._changed |= self._object_folders != before
        lists = {path.replace(b"/", b"-"): oid for path, (*_, oid) in self._object_folders.items() if oid}
        parts[LISTS] = self._part(writer, LISTS, lists)
        if left_out := sorted(path + name for path, listed in self._folders.items() for name in listed.left_out):
            stored = self._parts.get(b"left-out")
            parts[b"left-out"] = writer.blob(b"\0".join(left_out), stored.oid if stored else b"")
        if parts != self._parts or self.entry is None:
            self._parts, self.entry = parts, writer.folder(parts)

    def _part(self, writer: Writer, name: bytes, blobs: Mapping[bytes, bytes]) -> Entry:
        tree = b"".join(file_row(row, stat.S_IFREG, blobs[row]) for row in sorted(blobs))
        return Entry(
            "folder", 0o755, writer.pack.add(TREE, tree, self._parts[name].oid if name in self._parts else b"")
        )

    def _visit(
        self, writer: Writer, path: bytes, known: Mapping[bytes, _Listed], touched: Collection[bytes]
    ) -> Entry | None:
        old = known.get(path)
        try:
            status = stat_of(self.place) if not path else lstat(self.place + path[:-1])
            self._watch(path, self.place + path, status.st_dev)
            stamp = stamp_of(status)
            same = old is not None and old.stamp == stamp and is_trusted(stamp)
            names = [*old.files, *old.folders, *old.left_out] if old and same else listdir(self.place + path)
        except OSError:
            return None
        # A reflog grows in place, but only when some ref moves. `refs` is visited before `logs` for that reason.
        quiet = path not in touched and not (self._changed and path.startswith(b"logs/"))
        if old and same and quiet and len(old.files) > _MANY and path.startswith((b"refs/", b"logs/")):
            files, below, left_out = old.files, list(old.folders), [*old.left_out]
        else:
            files, below, left_out = self._read_files(writer, path, names, old.files if old else {})
        self._changed |= not same and path.startswith(b"objects/")
        changed = old is None or old.stamp[MODE] != stamp[MODE] or not _are_alike(files, old.files)
        self._changed |= changed
        folders: dict[bytes, Entry | None] = {}
        for name in sorted(below, reverse=True):
            if _MAY_BE_NESTED.fullmatch(path + name) and os.path.lexists(self.place + path + name + b"/HEAD"):
                folders[name] = None
            elif entry := self._visit(writer, path + name + b"/", known, touched):
                folders[name] = entry
            elif os.path.lexists(self.place + path + name):
                left_out.append(name)
        if old and not changed and (folders, sorted(left_out)) == (old.folders, old.left_out):
            entry = old.entry
        else:
            entries = {
                name: file_entry(stamp[MODE], oid) for name, (stamp, oid) in files.items() if self._is_copy(path + name)
            }
            entries |= {name: entry for name, entry in folders.items() if entry}
            entry = writer.folder(entries, stat.S_IMODE(status.st_mode))
            self._changed = True
        self._folders[path] = _Listed(stamp, files, folders, sorted(left_out), entry)
        return entry

    def _is_copy(self, path: bytes) -> bool:
        return path != b"index" or self._index[1] is None

    def _read_files(
        self, writer: Writer, path: bytes, names: list[bytes], known: Files
    ) -> tuple[Files, list[bytes], list[bytes]]:
        files: Files = {}
        folders, left_out = list[bytes](), list[bytes]()
        for name in names:
            if _PASSED_OVER.fullmatch(path + name):
                continue
            try:
                stamp, (old_stamp, oid) = stamp_of(lstat(self.place + path + name)), known.get(name, (None, b""))
                if stat.S_ISDIR(stamp[MODE]):
                    (folders if _COPIED.fullmatch(path + name + b"/") else left_out).append(name)
                elif not (stat.S_ISREG(stamp[MODE]) or stat.S_ISLNK(stamp[MODE])):
                    continue
                elif (
                    stamp == old_stamp and is_trusted(stamp) and (path + name != b"index" or self._index[1] is not None)
                ):
                    files[name] = stamp, oid
                elif path + name == b"index":
                    files[name] = stamp, self._read_index(writer, oid)
                elif stamp[SIZE] > MAX_FILE:
                    left_out.append(name)
                else:
                    files[name] = stamp, writer.file(self.place + path + name, stamp[MODE], oid)
            except OSError as error:
                if error.filename is None or not os.fsencode(error.filename).startswith(self.place):
                    raise  # It is the store that failed.
                if not isinstance(error, FileNotFoundError):
                    left_out.append(name)
        return files, folders, left_out

    def _read_index(self, writer: Writer, stored: bytes) -> bytes:
        """Returns an id that changes only with the entries."""
        with open(open_for_reading(self.place + b"index", follow_links=True), "rb") as file:
            data = file.read()
        digest, (known_digest, known) = hashlib.sha1(data, usedforsecurity=False).digest(), self._index
        if digest == known_digest and known is not None and stored:
            return stored
        try:
            if (listing := index.list_plain(data)) is None:
                listing = index.list_entries(Path(os.fsdecode(self.place)), data[:8])
        except GitError:
            self._index = digest, None
            return writer.blob(data, stored).oid
        held, pieces = set(known or ()), []
        for piece in index.chunks(listing):
            (named := hasher(len(piece))).update(piece)
            pieces.append(named.digest() if named.digest() in held else writer.blob(piece).oid)
        self._index = digest, pieces
        return hashlib.sha1(b"".join(pieces), usedforsecurity=False).digest()

    def _keep_objects(
        self, writer: Writer, path: bytes, known: Mapping[bytes, tuple[Stamp, list[bytes], bytes, bytes]]
    ) -> None:
        old_stamp, folders, listing, oid = known.get(path, (None, [], b"", b""))
        try:
            stamp = stamp_of(stat_of(self.place + path))
            names = None if stamp == old_stamp and is_trusted(stamp) else sorted(listdir(self.place + path))
        except OSError:
            return
        if names is not None:
            folders = [path + name + b"/" for name in names if _OBJECT_FOLDER.fullmatch(path + name + b"/")]
            files, kept = [path + name for name in names if IS_OBJECT.fullmatch(path + name)], set(listing.split())
            writer.kept.keep(self.place, [name for name in files if name not in kept])
            listing = b"\n".join(files)
            oid = listing and writer.blob(listing, oid).oid
        self._object_folders[path] = stamp, folders, listing, oid
        for folder in folders:
            self._keep_objects(writer, folder, known)


def _are_alike(one: Files, other: Files) -> bool:
    def contents(files: Files) -> dict[bytes, tuple[int, bytes]]:
        return {name: (stamp[MODE], oid) for name, (stamp, oid) in files.items()}

    return one == other or contents(one) == contents(other)
