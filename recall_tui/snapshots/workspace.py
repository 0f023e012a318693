"""One workspace's warm state, and the taking of snapshots. All of it runs under the store's lock."""

import os
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from copy import copy
from functools import partial
from itertools import chain
from typing import NamedTuple

from recall_tui.locations import Home
from recall_tui.snapshots.capture.elsewhere import Elsewhere, View
from recall_tui.snapshots.capture.live import LiveTree, RefreshOptions
from recall_tui.snapshots.capture.rules import Rules
from recall_tui.snapshots.model import (
    Change,
    Entry,
    Progress,
    Skipped,
    Snapshot,
    SnapshotRequest,
    SnapshotStatus,
    Trigger,
    new_id,
    no_progress,
)
from recall_tui.snapshots.paths import is_elsewhere
from recall_tui.snapshots.repositories.keeper import Keeper
from recall_tui.snapshots.storage import previews
from recall_tui.snapshots.storage.commits import write_commit
from recall_tui.snapshots.storage.known_packs import KnownPacks
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.pack import TREE, PackWriter
from recall_tui.snapshots.storage.stat_cache import StatCache
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.trees import Tree, compare
from recall_tui.snapshots.timeline.in_view import folders_entered, roots_in_view


class Surroundings(NamedTuple):
    """A restore that reaches outside its workspace has to know who else is there."""

    working: Callable[[], Iterable[tuple[str, str]]]  # It lists each session at work now, with its folder.
    stores: Callable[[], Iterable[Store]]


class Workspace:
    def __init__(self, home: Home, store: Store, watched: bool, surroundings: Surroundings) -> None:
        self.store, self.surroundings = store, surroundings
        self.objects = Objects(store.git_dir)
        self._elsewhere = Elsewhere(home, store, self.objects, watched)
        self._home, self._watched = home, watched
        self.merge_cache: dict[tuple[bytes, ...], bytes | None] = {}  # This maps three versions to their merge.
        self.has_obsolete_previews = False
        self._live: LiveTree | None = None
        self._repositories = Keeper(store, self.objects, watched)
        self._cache: StatCache | None = None
        self._packs = KnownPacks(store, set())
        self._commit: tuple[Entry, bytes] | None = None
        self._compared: tuple[Entry, Entry, list[Change]] | None = None
        self._looked_up: Tree | None = None

    def capture(
        self,
        request: SnapshotRequest,
        busy: Collection[str],
        options: RefreshOptions = RefreshOptions(),
        progress: Progress = no_progress,
    ) -> Snapshot:
        snapshot = blank_snapshot(self.store, request, busy)
        with self._reading(options, progress, request) as (root, pack):
            changed = self._commit is None or self._commit[0] != root
            if self._commit is None or changed:
                self._commit = root, write_commit(pack, root, snapshot)
            missed, head = self._live.missed() if self._live else (), self.head()
        status = SnapshotStatus.LATE if request.late else SnapshotStatus.PARTIAL if missed else SnapshotStatus.EXACT
        if tagged := changed or request.step is None:
            self.store.tag(snapshot.id, self._commit[1])
        return self.store.catalog.add(
            snapshot._replace(status=status, root=root, head=head, missed=missed), self._commit[1], tagged=tagged
        )

    def current_tree(self, options: RefreshOptions = RefreshOptions(), progress: Progress = no_progress) -> Entry:
        """Returns the workspace as it is now. Its objects are stored, but no snapshot keeps them alive."""
        with self._reading(options, progress) as (root, _):
            pass
        self.has_obsolete_previews |= previews.note(self.store, self._packs.newest, root)
        return root

    def differences(self, before: Entry, after: Entry) -> list[Change]:
        """The last answer is kept, since each choice and the confirmation plan the same two states again."""
        if self._compared is None or self._compared[:2] != (before, after):
            self._compared = before, after, list(compare(self.objects, before, after))
        return self._compared[2][:]

    def lookup(self, root: Entry, paths: Iterable[str]) -> Tree:
        """Returns that state, ready for these paths. The last is kept, for the same reason."""
        if self._looked_up is None or self._looked_up.root != root:
            self._looked_up = Tree(self.objects, root)
        self._looked_up.read_ahead(paths)
        return self._looked_up

    def seen_from(self, root: str) -> "Workspace":
        """Returns what planning needs of another folder, which the last `current_tree` has read. It reads nothing."""
        view = copy(self)
        view.store, view._live = self.store.seen_from(os.path.normpath(root)), self._elsewhere.trees.get(root)
        return view

    def head(self) -> str:
        """Returns the commit that the user's repository is on. Call `current_tree` first."""
        return self._live.rules.git.head() if self._live else ""

    def is_guarding(self) -> bool:
        """Call `current_tree` first."""
        return self._live is not None and self._live.rules.policy.guarding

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

    def sizes(self, paths: Sequence[str]) -> list[int]:
        """Gives the size of each file as the last `current_tree` saw it, and 0 for one that it does not hold."""
        return self._live.sizes(paths) if self._live else [0] * len(paths)

    def track_new_packs(self) -> None:
        """Call it after adding to `merge_cache`, so that the cache is dropped if gc prunes the packs with its files."""
        self._packs.add_new()

    @property
    def pack_count(self) -> int:
        return len(self._packs.names)

    @property
    def unsaved(self) -> int:
        return len(self._live.unsaved) if self._live else 0

    @property
    def tree_count(self) -> int:
        return 1 + len(self._elsewhere.trees)

    def save_cache(self, *, last: bool = False) -> None:
        """After the `last` time, the state must be dropped."""
        live, cache = self._live, self._cache
        if live is None or cache is None or not self.store.exists() or cache.catalog is not self.store.catalog:
            return
        if last:
            live.stop_watching()
        live.confirm_young_files()
        cache.save(
            changed=chain(
                ((f.path, f.dump()) for f in live.unsaved if not f.gone), self._repositories.rows(changed=True)
            ),
            gone=[folder.path for folder in live.unsaved if folder.gone],
            everything=chain(((f.path, f.dump()) for f in live.root.walk()), self._repositories.rows(changed=False)),
            packs=self._packs.names,
        )
        live.unsaved.clear()

    def release_caches(self) -> None:
        if self._live is not None:
            self._live.release_caches()
        self._compared = self._looked_up = None
        self.objects.close()

    def drop_state(self) -> None:
        live = self._live
        self._live = self._commit = self._compared = self._looked_up = None
        if live is not None:
            live.close()
        self._repositories.close()
        self._elsewhere.close()
        self.objects.close()
        self.merge_cache.clear()

    @contextmanager
    def _reading(
        self, options: RefreshOptions, progress: Progress, request: SnapshotRequest | None = None
    ) -> Iterator[tuple[Entry, PackWriter]]:
        """Yields the present state, and the pack that its new objects are going into."""
        options = options._replace(request=request)
        if is_deleted := not os.path.lexists(self.store.workspace):
            self.drop_state()
        try:
            live = None if is_deleted else self._checked_tree()
            with PackWriter(self.store.packs) as pack:
                view = View()
                if request is not None:
                    view = View(roots_in_view(self.store.catalog, self.objects, request), folders_entered(request))
                root = (
                    live.refresh(pack, _inside(options), progress) if live else Entry("folder", 0, pack.add(TREE, b""))
                )
                root = self._elsewhere.attach(pack, root, live, view, options)
                own, others = live.rules.git.repositories() if live else [], self._elsewhere.repositories
                thorough = options.scan or (request is not None and request.trigger is Trigger.BEFORE)
                yield self._repositories.attach(pack, root, own, others, thorough=thorough), pack
            self._packs.add_new()
        except BaseException:
            self.drop_state()
            raise

    def _checked_tree(self) -> LiveTree:
        """The tree in memory names objects, so it stands only while the store is sure to have them."""
        if self._live is None or self._cache is None or self._cache.catalog is not self.store.catalog:
            self.drop_state()
            self._live = self._load_tree()
        fate = self._packs.check()
        if fate.moved:
            self.objects.release()
        if not fate.complete:
            self.objects.close()
            self._commit = self._compared = self._looked_up = None
            self.merge_cache.clear()
            self._elsewhere.close()
            self._repositories.close()
            self._live.drop_missing()
        return self._live

    def _load_tree(self) -> LiveTree:
        self._cache = StatCache(self.store.catalog)
        dumps, packs = self._cache.load()
        self._packs = KnownPacks(self.store, packs)
        new_tree = partial(LiveTree, self.store.workspace, Rules(self._home, self.store), self.objects)
        try:
            self._repositories.load(dumps)
            return new_tree(dumps, self._watched)
        except (KeyError, ValueError, EOFError, TypeError):  # A row is missing, or another Python wrote the rows.
            self._cache.distrust()
            self._repositories.close()
            return new_tree({}, self._watched)


def _inside(options: RefreshOptions) -> RefreshOptions:
    pinned, reread = ([path for path in paths if not is_elsewhere(path)] for paths in (options.pinned, options.reread))
    return options._replace(pinned=pinned, reread=reread)


def blank_snapshot(store: Store, request: SnapshotRequest, busy: Collection[str] = ()) -> Snapshot:
    shared = {name: value for name, value in request._asdict().items() if name not in ("folder", "late")}
    return Snapshot(
        new_id(),
        store.workspace,
        0,
        time.time(),
        status=SnapshotStatus.FAILED,
        root=None,
        busy=tuple(sorted(busy)),
        **shared,
    )
