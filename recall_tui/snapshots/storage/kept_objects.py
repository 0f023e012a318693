"""The object files of the user's repositories, kept under the names that they have in a git directory.

git never edits such a file in place, so a hard link is a free copy. A link shares its permissions and content with the
user's file: nothing here changes either, and a file is verified before it is given back.
"""

import hashlib
import os
import re
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import closing, suppress

from recall_tui.files import replacing
from recall_tui.snapshots.model import OUT_OF_SEQUENCE, Damaged, Snapshot, new_id
from recall_tui.snapshots.storage import space
from recall_tui.snapshots.storage.annexes import Annex, folder_of
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.store import Store
from recall_tui.system import moving
from recall_tui.system.permissions import UNFINISHED_FOLDER

MAX_COPIED = 256 << 20  # Where links cannot be made, a store holds at most this many bytes of copies.
LISTS = b"objects"  # This folder of a stored git directory has blobs that name its object files, one on each line.

IS_OBJECT = re.compile(
    rb"objects/(?:[0-9a-f]{2}/[0-9a-f]{38}(?:[0-9a-f]{24})?|pack/\w[\w-]*\.(?:pack|idx|rev|mtimes|promisor))"
    rb"|lfs/objects/[0-9a-f]{2}/[0-9a-f]{2}/[0-9a-f]{64}"
)
_CHUNK = 1 << 20
_FIRST_ID = 8 + 256 * 4  # In a pack's index, the header and the running counts come before the ids.
_SAMPLE = 256


class KeptObjects:
    """Use it under the store's lock. All repositories of a workspace share it, since a name stands for its content."""

    def __init__(self, store: Store) -> None:
        self._store = store
        self._root = os.fsencode(os.path.join(store.kept, ""))
        self._allowance: int | None = None

    def generation(self) -> bytes:
        """It changes whenever files may have been removed, so that whoever relies on them keeps them again."""
        with suppress(FileNotFoundError), open(self._root + b"generation", "rb") as file:
            return file.read()
        return self._begin_generation()

    def keep(self, git_dir: bytes, names: list[bytes]) -> None:
        """The names are of one folder. A file that cannot be kept is passed over, and `has` then says so."""
        if names:
            os.makedirs(os.path.dirname(self._root + names[0]), exist_ok=True)
        for name in names:
            try:
                os.link(git_dir + name, self._root + name)
            except (FileExistsError, FileNotFoundError):
                continue
            except OSError:
                with suppress(OSError):
                    self._copy(git_dir + name, self._root + name)

    def has(self, name: bytes) -> bool:
        return os.path.isfile(self._root + name)

    def sample(self, names: Iterable[bytes]) -> Iterator[str]:
        """Yields ids of the objects in these files: each loose one, and a few from all over each pack."""
        for name in names:
            if name.endswith(b".idx"):
                with suppress(OSError), open(self._root + name, "rb") as file:
                    size = _hasher(name[:-4].rpartition(b"-")[2]).digest_size
                    count = int.from_bytes(file.read(_FIRST_ID)[-4:])
                    for number in range(0, count, count // _SAMPLE + 1):
                        file.seek(_FIRST_ID + number * size)
                        yield file.read(size).hex()
            elif not name.startswith((b"objects/pack/", b"lfs/")):
                yield name.removeprefix(b"objects/").replace(b"/", b"").decode()

    def covers(self, git_dir: bytes, name: bytes) -> bool:
        """Tells whether the user's file can go without anything being lost."""
        with suppress(OSError):
            return os.path.samefile(git_dir + name, self._root + name) or _is_sound(self._root + name, name)
        return False

    def give(self, name: bytes, destination: bytes) -> None:
        """Makes the file at `destination`, which must be private until this returns."""
        source = self._root + name
        if not _is_sound(source, name):
            moving.remove_file(source)
            raise Damaged(
                "The kept copy of git's {name} is damaged, so its repository cannot go back. Nothing was written.",
                "Try again to restore the rest.",
                name=os.fsdecode(name),
            )
        os.makedirs(os.path.dirname(destination), exist_ok=True)
        try:
            os.link(source, destination)
        except OSError:
            with open(source, "rb") as original, open(destination, "xb") as copy:
                shutil.copyfileobj(original, copy)
                copy.flush()
                os.fsync(copy.fileno())
            os.chmod(destination, 0o444)

    def prune(self, cutoff: float) -> None:
        """Removes the files that no snapshot names, and the journals of operations that cannot be undone any more.

        It also removes those that take space of their own and that only snapshots from before `cutoff` name.
        The state at that moment keeps its files, and so do named snapshots and those of operations.
        """
        if not os.path.isdir(self._root):
            return
        catalog = self._store.catalog
        rows = catalog.select("tree NOT NULL")
        old = [row for row in rows if row.time < cutoff and row.trigger not in OUT_OF_SEQUENCE][:-1]
        old_ids = {row.id for row in old if not (row.name or row.operation)}
        seen: set[bytes] = set()
        needed = set(self._named_by([row for row in rows if row.id not in old_ids], seen))
        needed.update(name for name in set(self._named_by(old, seen)) - needed if self._is_shared(name))
        for operation in catalog.operations():
            if (safety := catalog.snapshot(operation.before)) and safety.root:
                needed.add(b"operations/" + operation.id.encode())
        paths = {os.path.normpath(self._root + name) for name in (b"generation", *needed)}
        unneeded = [path for path in self._files() if os.path.normpath(path) not in paths]
        if unneeded:
            self._begin_generation()
        for path in unneeded:
            moving.remove_file(path)

    def _is_shared(self, name: bytes) -> bool:
        with suppress(FileNotFoundError):
            return os.lstat(self._root + name).st_nlink > 1
        return False

    def _named_by(self, snapshots: Iterable[Snapshot], seen: set[bytes]) -> Iterator[bytes]:
        """It passes over the trees and lists that it has `seen`."""

        def unseen(oids: list[bytes]) -> list[bytes]:
            new = [oid for oid in oids if oid not in seen]
            seen.update(new)
            return new

        with closing(Objects(self._store.git_dir)) as objects:
            for root in {snapshot.root for snapshot in snapshots}:
                with suppress(Damaged):  # What such a snapshot holds of a repository cannot come back anyway.
                    annex = folder_of(objects, root, Annex.GIT)
                    rows = [row for oid in unseen([annex.oid] if annex else []) for row in objects.rows(oid).values()]
                    for directory in unseen([row[-20:] for row in rows if row.startswith(b"40000 ")]):
                        for lists in unseen([objects.rows(directory)[LISTS][-20:]]):
                            for blob in unseen([row[-20:] for row in objects.rows(lists).values()]):
                                yield from objects.read(blob).split()

    def _files(self) -> Iterator[bytes]:
        return (os.path.join(folder, name) for folder, _, names in os.walk(self._root) for name in names)

    def _begin_generation(self) -> bytes:
        os.makedirs(self._root, UNFINISHED_FOLDER, exist_ok=True)
        with open(self._root + b"generation", "wb") as file:
            file.write(generation := new_id().encode())
        return generation

    def _copy(self, source: bytes, destination: bytes) -> None:
        if self._allowance is None:
            held = sum(status.st_size for status in map(os.lstat, self._files()) if status.st_nlink == 1)
            self._allowance = min(MAX_COPIED - held, space.room(self._store.folder))
        if (size := os.lstat(source).st_size) <= self._allowance and not os.path.lexists(destination):
            self._allowance -= size
            # Flushing thousands of small files would hold up the agent. One that a power cut spoils fails its check.
            with (
                open(source, "rb") as original,
                replacing(os.fsdecode(destination), self._store.kept / "copying", durable=size > _CHUNK) as copy,
            ):
                shutil.copyfileobj(original, copy)


def _is_sound(path: bytes, name: bytes) -> bool:
    """A loose object is named by its hash, and each file of a pack ends in its own."""
    try:
        with open(path, "rb") as file:
            chunks = iter(lambda: file.read(_CHUNK), b"")
            if name.startswith(b"lfs/"):
                return hashlib.file_digest(file, "sha256").hexdigest().encode() == name[-64:]
            if not name.startswith(b"objects/pack/"):
                oid = name.removeprefix(b"objects/").replace(b"/", b"")
                digest, inflater = _hasher(oid), zlib.decompressobj()
                for chunk in chunks:
                    digest.update(inflater.decompress(chunk))
                return inflater.eof and digest.hexdigest().encode() == oid
            digest = _hasher(name.rpartition(b".")[0].rpartition(b"-")[2])
            left = os.fstat(file.fileno()).st_size - digest.digest_size
            while left > 0 and (chunk := file.read(min(left, _CHUNK))):
                digest.update(chunk)
                left -= len(chunk)
            return name.endswith(b".promisor") or file.read() == digest.digest()
    except (OSError, zlib.error):
        return False


def _hasher(oid: bytes) -> "hashlib._Hash":
    return hashlib.new("sha256" if len(oid) == 64 else "sha1", usedforsecurity=False)
