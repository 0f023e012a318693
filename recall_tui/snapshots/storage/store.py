"""One workspace's folder of snapshots: a bare git repository, a catalog and a lock."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from copy import copy
from pathlib import Path

from recall_tui.errors import RecallError
from recall_tui.file_lock import ReentrantFileLock
from recall_tui.files import replacing
from recall_tui.snapshots.catalog.catalog import FILE_NAME, Catalog
from recall_tui.snapshots.catalog.database import CatalogDamaged
from recall_tui.snapshots.storage import mending, tags
from recall_tui.system import moving
from recall_tui.system.flushing import sync_folder
from recall_tui.system.permissions import is_private_folder, make_own_folder, make_scratch_folder
from recall_tui.waiting import holding

# A workspace may hold what fsck warns of in a project's history, such as an odd `.gitmodules`. It is only data here.
_FSCK_EXEMPT = ("hasDotgit", *(f"gitmodules{what}" for what in "Blob Large Name Symlink Url Path Parse Update".split()))  # noqa: SIM905
_CONFIG = "[core]\n\trepositoryformatversion = 0\n\tbare = true\n[gc]\n\tauto = 0\n[fsck]\n" + "".join(
    f"\t{check} = ignore\n" for check in _FSCK_EXEMPT
)


class Store:
    def __init__(self, folder: Path, workspace: str) -> None:
        self.folder, self.workspace = folder, workspace
        self.in_workspace = folder.parent == Path(workspace)
        self.git_dir = folder / "git"
        self.packs = self.git_dir / "objects" / "pack"
        self.scratch = folder / "tmp"
        self.kept = folder / "kept"  # This holds the object files of the user's repositories.
        self.damaged = folder / "damaged"
        self.missing_list = self.damaged / "missing"
        self.unassessed = self.damaged / "unassessed"  # A pack has been set aside, and nobody knows yet what is lost.
        self.exclusions = folder / "exclude.txt"
        self.marker = folder / "restoring"  # It exists from before a restore looks for activity until it is over.
        self.reach = folder / "restoring-elsewhere"  # It lists the other places for which the marker stands.
        self._catalog_path = str(folder / FILE_NAME)
        self._catalog: tuple[int | None, Catalog] | None = None
        self._opened_born: float | None = None
        self._lock = ReentrantFileLock(folder / "lock")
        self._opening = threading.Lock()

    def seen_from(self, folder: str) -> "Store":
        """Returns the same store, for reading another folder than its workspace into it."""
        view = copy(self)
        view.workspace = folder
        return view

    def exists(self) -> bool:
        return os.path.exists(f"{self.folder}/workspace")

    def is_writable(self) -> bool:
        """Even reading needs it: SQLite keeps its locks beside the catalog, and a preview stores files."""
        return os.access(self.folder, os.W_OK)

    def born(self) -> float:
        return (self.folder / "workspace").stat().st_mtime

    def create(self) -> None:
        """Two processes may do this at once. The file `workspace` comes last, since it marks the store as complete."""
        make_own_folder(self.folder)
        with self.lock():
            if self.exists():
                return
            if self.in_workspace:
                (self.folder / ".gitignore").write_bytes(b"*\n")
            for folder in (self.packs, self.git_dir / "refs" / "tags", self.scratch):
                folder.mkdir(parents=True, exist_ok=True)
            self._write(self.git_dir / "config", _CONFIG.encode(), durable=True)
            self._write(self.git_dir / "HEAD", b"ref: refs/heads/unused\n", durable=True)
            mending.open_catalog(self.folder, self.workspace, self.lock).close()
            self._write(self.folder / "workspace", os.fsencode(self.workspace), durable=True)
            sync_folder(self.folder)

    @property
    def catalog(self) -> Catalog:
        """It is another object after the store was deleted and made again, or its catalog was rebuilt."""
        known = self._catalog
        if known and known[0] == self._catalog_inode() and self._still_stands(known[1]):
            return known[1]
        if not self.is_writable():
            raise RecallError(
                "{path} cannot be written, so the snapshots in it are out of reach.",
                "Make it writable again.",
                path=str(self.folder),
            )
        # This may take the store's lock, so it must not happen under `_opening`.
        suspect = bool(known and known[1].database.damaged)
        opened = mending.open_catalog(self.folder, self.workspace, self.lock, suspect=suspect)
        with self._opening:
            if self._catalog is known or self._catalog is None:
                self._catalog, self._opened_born = (self._catalog_inode(), opened), self._born_if_any()
            else:  # Another thread was quicker.
                opened.close()
            return self._catalog[1]

    def check_catalog(self) -> None:
        """Read all of it, and rebuild it if it is damaged."""
        with suppress(CatalogDamaged):
            self.catalog.database.check()
        self.catalog.catch_up()

    def _still_stands(self, catalog: Catalog) -> bool:
        """Only an open file is sure to keep its inode number from the catalog of a store that was made again."""
        database = catalog.database
        return not database.damaged and (database.is_connected or self._opened_born == self._born_if_any())

    def _born_if_any(self) -> float | None:
        with suppress(OSError):
            return self.born()
        return None

    def _catalog_inode(self) -> int | None:
        try:
            return os.stat(self._catalog_path).st_ino
        except OSError:
            return None

    @contextmanager
    def lock(self, *, wait: bool = True) -> Iterator[None]:
        """Whoever writes to the store or the workspace holds it. The system frees it if its holder dies."""
        with holding(self._lock, self.workspace) if wait else self._lock.if_free():
            yield

    def pack_names(self) -> set[str]:
        return {name[:-4] for name in os.listdir(self.packs) if name.endswith(".idx") and name.startswith("pack-")}

    def damaged_snapshots(self) -> set[str]:
        """These are the ids of the snapshots that lacked objects when they were last assessed."""
        return set(self.catalog.meta("damaged snapshots", []))

    def missing_objects(self) -> set[bytes]:
        """These are the objects that those snapshots lack."""
        try:
            joined = self.missing_list.read_bytes()
        except FileNotFoundError:
            return set()
        return {joined[start : start + 20] for start in range(0, len(joined), 20)}

    @contextmanager
    def scratch_folder(self) -> Iterator[Path]:
        """Its name starts with our process id, so that gc can clear it away if we are killed, or if Windows pins it."""
        folder = make_scratch_folder(self.scratch, f"{os.getpid()}-")
        try:
            yield folder
        finally:
            moving.remove_folder(folder, ignore_errors=True)

    def tag(self, name: str, commit: bytes) -> None:
        """The catalog is flushed, so its tags need not be."""
        self._write(f"{self.git_dir}/refs/tags/{name}", b"%s\n" % commit.hex().encode())

    def sync_tags(self) -> None:
        """Make catalog and tags agree, under the lock. A tag goes only if the catalog says that it was deleted."""
        commits = tags.adopt_strays(self.git_dir, self.catalog) | self.catalog.tags()
        lines = "".join(f"{commit.hex()} refs/tags/{name}\n" for name, commit in sorted(commits.items()))
        self._write(self.git_dir / "packed-refs", lines.encode(), durable=True)
        for loose in (self.git_dir / "refs" / "tags").iterdir():
            moving.remove_file(loose)

    def size(self) -> int:
        return self._size_of(self.folder)

    def size_of_kept(self) -> int:
        return self._size_of(self.kept)

    def _size_of(self, top: Path) -> int:
        """A link that one of the user's repositories still shares takes no space."""
        total, kept = 0, str(self.kept)
        for folder, _, names in os.walk(top):
            for name in names:
                try:
                    status = os.lstat(os.path.join(folder, name))
                except FileNotFoundError:
                    continue
                total += 0 if status.st_nlink > 1 and folder.startswith(kept) else status.st_size
        return total

    def is_private(self) -> bool:
        """A store inside a workspace may have come with the project."""
        try:
            return is_private_folder(self.folder.lstat())
        except OSError:
            return False

    def close(self) -> None:
        if self._catalog and self._catalog[1].database.damaged:  # The next process might not come across the damage.
            with suppress(OSError, RecallError):
                self.check_catalog()
        with self._opening:
            if self._catalog is not None:
                self._catalog[1].close()
            self._catalog = None

    def _write(self, path: Path | str, data: bytes, *, durable: bool = False) -> None:
        """Call it under the lock. The temporary file stays out of `refs`, where git would take it for a tag."""
        with replacing(path, f"{self.scratch}/writing", durable=durable) as file:
            file.write(data)
