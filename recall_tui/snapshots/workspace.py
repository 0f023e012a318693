"""One workspace's warm state, and the taking of snapshots. All of it runs under the store's lock."""

import os
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager

from recall_tui.locations import Home
from recall_tui.snapshots.capture.live import LiveTree, RefreshOptions
from recall_tui.snapshots.capture.rules import Rules
from recall_tui.snapshots.model import (
    Entry,
    Progress,
    Skipped,
    Snapshot,
    SnapshotRequest,
    SnapshotStatus,
    new_id,
    no_progress,
)
from recall_tui.snapshots.storage.catalog import Catalog
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.pack import COMMIT, TREE, PackWriter
from recall_tui.snapshots.storage.store import Store

_CACHE_FORMAT = 1


class Workspace:
    def __init__(self, home: Home, store: Store, watched: bool) -> None:
        self.store = store
        self.objects = Objects(store.git_dir)
        self._home, self._watched = home, watched
        self.merge_cache: dict[tuple[bytes, ...], bytes | None] = {}  # This maps three versions to their merge.
        self._live: LiveTree | None = None
        self._catalog: Catalog | None = None
        self._packs: set[str] = set()  # those that hold what `_live` refers to
        self._upkeep = [0, 0]  # how often the store had been merged and pruned by then
        self._cache_token = ""  # of the cache that `_live` differs from only in its unsaved folders
        self._commit: tuple[Entry, bytes] | None = None

    def capture(
        self,
        request: SnapshotRequest,
        busy: Collection[str],
        options: RefreshOptions = RefreshOptions(),
        progress: Progress = no_progress,
    ) -> Snapshot:
        snapshot = blank_snapshot(self.store, request, busy)
        with self._refreshing() as (live, pack):
            root = live.refresh(pack, options, progress)
            if self._commit is None or self._commit[0] != root:
                self._commit = root, write_commit(pack, root, snapshot)
            missed, head = live.missed(), live.rules.head()
        status = SnapshotStatus.LATE if request.late else SnapshotStatus.PARTIAL if missed else SnapshotStatus.EXACT
        self.store.tag(snapshot.id, self._commit[1])
        return self.store.catalog.add(
            snapshot._replace(status=status, root=root, head=head, missed=missed), self._commit[1]
        )

    def current_tree(self, options: RefreshOptions = RefreshOptions(), progress: Progress = no_progress) -> Entry:
        """The workspace now. Its objects are stored, but no snapshot keeps them alive."""
        if not os.path.lexists(self.store.workspace):
            self.drop_state()
            with PackWriter(self.store.packs) as pack:
                return Entry("folder", 0, pack.add(TREE, b""))
        with self._refreshing() as (live, pack):
            return live.refresh(pack, options, progress)

    def head(self) -> str:
        """The commit that the user's repository is on. Call `current_tree` first."""
        return self._live.rules.head() if self._live else ""

    def excluded(self, folders: Sequence[str], files: Sequence[str]) -> set[str]:
        """Of these folders and files, which need not exist, those that the user excludes. Call `current_tree` first."""
        if self._live is not None:
            return self._live.rules.excluded(folders, files)
        with closing(Rules(self._home, self.store)) as rules:  # The workspace has been deleted.
            rules.update(set())
            return rules.excluded(folders, files)

    def left_out(self) -> list[Skipped]:
        """Lists what the last `current_tree` left out, without reading the store."""
        return self._live.left_out() if self._live else []

    def track_new_packs(self) -> None:
        """Call it after adding to `merge_cache`, so that the cache is dropped if gc prunes the packs with its files."""
        self._packs = self.store.pack_names()

    @property
    def pack_count(self) -> int:
        return len(self._packs)

    @property
    def unsaved(self) -> int:
        return len(self._live.unsaved) if self._live else 0

    def save_cache(self) -> None:
        live, catalog = self._live, self._catalog
        if live is None or catalog is None or not self.store.exists() or catalog is not self.store.catalog:
            return
        live.confirm_young_files()
        with catalog.transaction():
            cached = catalog.fact("cache", {})
            in_step = bool(self._cache_token) and cached.get("token") == self._cache_token
            if in_step and not live.unsaved and cached["upkeep"] == self._upkeep:
                return
            folders = [f for f in live.unsaved if not f.gone] if in_step else list(live.root.walk())
            gone = [folder.path for folder in live.unsaved if folder.gone] if in_step else None
            catalog.cache_folders(((folder.path, folder.dump()) for folder in folders), gone)
            token = new_id()
            catalog.set_fact(
                "cache", {"format": _CACHE_FORMAT, "token": token, "packs": sorted(self._packs), "upkeep": self._upkeep}
            )
        self._cache_token = token
        live.unsaved.clear()
        if not in_step:
            catalog.checkpoint()

    def release_caches(self) -> None:
        if self._live is not None:
            self._live.release_caches()
        self.objects.close()

    def drop_state(self) -> None:
        live, self._live, self._commit = self._live, None, None
        if live is not None:
            live.close()
        self.objects.close()
        self.merge_cache.clear()

    @contextmanager
    def _refreshing(self) -> Iterator[tuple[LiveTree, PackWriter]]:
        try:
            live = self._checked_tree()
            with PackWriter(self.store.packs) as pack:
                yield live, pack
            self._packs = self.store.pack_names()
        except BaseException:
            self.drop_state()
            raise

    def _checked_tree(self) -> LiveTree:
        """The tree in memory names objects, so it stands only while the store is sure to have them."""
        catalog, cache = self.store.catalog, None
        if self._live is None or catalog is not self._catalog:
            self.drop_state()
            self._catalog, cached = catalog, catalog.fact("cache", {})
            usable = cached.get("format") == _CACHE_FORMAT
            cache = catalog.cached_folders() if usable else {}
            self._cache_token = cached["token"] if usable else ""
            self._packs, self._upkeep = (set(cached["packs"]), cached["upkeep"]) if usable else (set(), [0, 0])
            self._live = LiveTree(
                self.store.workspace, Rules(self._home, self.store), self.objects, cache, self._watched
            )
        packs = self.store.pack_names()
        if cache is not None or not self._packs <= packs:
            merges, prunes = upkeep = catalog.fact("upkeep", [0, 0])
            only_merged = prunes == self._upkeep[1] and merges != self._upkeep[0]
            self.objects.release()
            if not (self._packs <= packs or only_merged):
                self.objects.close()
                self._commit = None
                self.merge_cache.clear()
                self._live.drop_missing()
            self._upkeep = upkeep
        self._packs = packs
        return self._live


def blank_snapshot(store: Store, request: SnapshotRequest, busy: Collection[str] = ()) -> Snapshot:
    return Snapshot(
        new_id(), store.workspace, 0, time.time(), request.trigger, SnapshotStatus.FAILED, None,
        request.session, request.message, request.turn, busy=tuple(sorted(busy)),
    )  # fmt: skip


def write_commit(pack: PackWriter, root: Entry, snapshot: Snapshot) -> bytes:
    """Its tree is exactly the workspace. The notes hang on as a parent, so that git keeps them too."""

    def commit(tree: bytes, parent: bytes, subject: str) -> bytes:
        person = f"recall-tui <> {int(snapshot.time)} +0000"
        lines = [f"tree {tree.hex()}", *([f"parent {parent.hex()}"] if parent else [])]
        lines += [f"author {person}", f"committer {person}", "", subject.replace("\0", ""), ""]
        return pack.add(COMMIT, "\n".join(lines).encode(errors="replace"))

    notes = commit(root.notes, b"", "notes: permission bits and paths left out") if root.notes else b""
    return commit(root.oid, notes, " ".join(filter(None, [snapshot.trigger, snapshot.message, snapshot.session])))
