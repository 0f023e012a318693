"""The engine does everything that needs a workspace's warm state."""

import os
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext, suppress
from functools import partial

from recall_tui.errors import RecallError, explained
from recall_tui.locations import Home
from recall_tui.scheduler import Scheduler
from recall_tui.snapshots import web_plugin_import
from recall_tui.snapshots.api import error_log
from recall_tui.snapshots.api.warm_workspaces import WarmWorkspaces
from recall_tui.snapshots.capture import policy
from recall_tui.snapshots.capture.live import RefreshOptions
from recall_tui.snapshots.catalog.database import CatalogDamaged
from recall_tui.snapshots.model import (
    Operation,
    Plan,
    Progress,
    RestoreRequest,
    Skipped,
    SkipReason,
    Snapshot,
    SnapshotRequest,
    Trigger,
    no_progress,
)
from recall_tui.snapshots.paths import canonical, is_elsewhere, overlap
from recall_tui.snapshots.restore import comparing, goals, reach, transaction
from recall_tui.snapshots.restore.fingerprint import Fingerprint
from recall_tui.snapshots.storage import relocate, upkeep
from recall_tui.snapshots.storage.locator import StoreLocator
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.trees import left_out
from recall_tui.snapshots.timeline import edits, neighbours
from recall_tui.snapshots.workspace import Surroundings, Workspace, blank_snapshot

Working = Callable[[], Iterable[tuple[str, str]]]  # It gives each session at work now, with its folder.

_SAVE_AFTER, _RESCAN_AFTER, _LET_GO_AFTER = 1, 90, 1800  # seconds
_DIFF_TIME = 5  # A diff reads its files within so many seconds of its preview.
_INDEX_PAUSE = 0.02  # This lets a waiting capture take the lock between two batches.
_SAVE_AT_ONCE = 200  # folders


class Engine:
    """It is safe from any thread. A `long_lived` one watches its workspaces, and looks after them in the background."""

    def __init__(
        self, home: Home, working: Working, *, long_lived: bool, surely_working: Working | None = None
    ) -> None:
        """A restore asks `surely_working`, which raises where `working` would guess."""
        self.stores = StoreLocator(home)
        self._home, self._working, self._long_lived = home, working, long_lived
        self._surely_working = surely_working or working
        surroundings = Surroundings(working, self.stores.usable)
        self._workspaces = WarmWorkspaces(
            lambda store: Workspace(home, store, long_lived, surroundings), lambda: {place for _, place in working()}
        )
        self._with_obsolete_previews: set[Store] = set()
        self._scheduler = Scheduler(partial(error_log.note, home, ""))
        self._merges = Scheduler(partial(error_log.note, home, ""))

    def capture(self, request: SnapshotRequest, progress: Progress = no_progress) -> Snapshot:
        """A failure is raised, and entered in the timeline."""
        folder = canonical(request.folder)
        try:
            if not os.path.isdir(folder) and not self._was_deleted_by_work(folder, request):
                raise RecallError("There is no folder {path}.", "Check the path.", path=request.folder)
            try:
                snapshot = self._capture(folder, request, progress)
            except CatalogDamaged:  # The store rebuilds it on the next use, so one more try is enough.
                snapshot = self._capture(folder, request, progress)
        except Exception as error:
            self._note_failure(folder, request, error)
            raise
        self._tell_neighbours(snapshot)
        return snapshot

    def _was_deleted_by_work(self, folder: str, request: SnapshotRequest) -> bool:
        """An agent can delete its own workspace. An empty snapshot then records that it did."""
        during_turn = request.step is not None or request.trigger is Trigger.TURN_END
        return during_turn and not os.path.lexists(folder) and self.stores.existing(folder) is not None

    def _capture(self, folder: str, request: SnapshotRequest, progress: Progress) -> Snapshot:
        with self._open(folder) as workspace:
            if request.late and request.message:  # An earlier recorder may have stored it before it died.
                for earlier in workspace.store.catalog.of_messages([request.message]):
                    workspace.store.catalog.mark_late(earlier.id)
            return workspace.capture(request, self._at_work(folder), progress=progress)

    def left_out(self, snapshot: Snapshot, progress: Progress = no_progress) -> list[Skipped]:
        """Returns what the snapshot lacks, apart from `.git` and our own folders, which are never captured."""
        with self._open(snapshot.workspace) as workspace:
            return sorted(
                item for item in left_out(workspace.objects, snapshot.root) if item.reason is not SkipReason.PROTECTED
            )

    def mark_late(self, snapshot: Snapshot) -> None:
        if store := self.stores.existing(snapshot.workspace):
            store.catalog.mark_late(snapshot.id)

    def add_folders(self, workspace: str, session: str, folders: tuple[str, ...]) -> None:
        """Note that the session's running turn is about to work in these other folders."""
        if store := self.stores.existing(workspace):
            store.catalog.add_folders(session, folders)

    def warm(self, folder: str, progress: Progress = no_progress) -> None:
        """Get ready for a snapshot or a preview, and take in what the web plugin has of this folder."""
        folder = canonical(folder)
        if os.path.isdir(folder):
            with self._open(folder) as workspace:
                workspace.current_tree(progress=progress)
            self.import_plugin(folder)

    def import_plugin(self, folder: str | None = None) -> int:
        """Returns how many snapshots were new."""
        imported = 0
        for source in web_plugin_import.sources(self._home, folder):
            with suppress(policy.Unsuitable), self._open(source.workspace) as workspace:
                imported += web_plugin_import.copy_in(source, workspace.store)
        return imported

    def plan(self, request: RestoreRequest, progress: Progress = no_progress) -> Plan:
        with self._open(request.workspace) as workspace:
            return goals.plan(workspace, request, self._at_work(request.workspace), progress).plan

    def compare(self, request: RestoreRequest, start: str, progress: Progress = no_progress) -> Plan:
        with self._open(request.workspace) as workspace:
            return comparing.differences(workspace, start, request)

    def restore(
        self, request: RestoreRequest, fingerprint: str, operation: Operation, progress: Progress = no_progress
    ) -> Operation:
        """Carry out the plan with that fingerprint, whole or not at all."""
        agreed = Fingerprint.load(fingerprint)
        with ExitStack() as locks:
            if paths := list(filter(is_elsewhere, agreed.changes)):
                with explained():
                    stores = reach.stores_to_lock(request.workspace, self.stores.usable(), paths)
                    for store in stores:
                        locks.enter_context(store.lock())
                    for store in stores:
                        locks.enter_context(self._locked(store))
            with self._open(request.workspace) as workspace:
                at_work = partial(self._at_work, working=self._surely_working)
                return transaction.restore(workspace, request, agreed, operation, at_work, progress)

    def restoring(self, folder: str) -> list[Store]:
        """Returns the stores with a restore under way or cut short that touches this folder."""
        fallback = self.stores.both(canonical(folder))[1]
        marked = fallback.marker.exists() and self.stores.is_adoptable(fallback)
        stores = [*self.stores.restoring(), *([fallback] if marked else [])]
        return [store for store in stores if any(overlap(place, folder) for place in reach.announced(store))]

    def recover(self, folder: str | None = None, progress: Progress = no_progress) -> None:
        """Returns once no restore is under way, here or anywhere."""
        for store in self.restoring(folder) if folder else self.stores.all():
            if store.marker.exists():
                with self._open(store.workspace):
                    pass

    def close(self) -> None:
        self._scheduler.close()
        self._merges.close()
        for store in self._workspaces.stores():
            with suppress(OSError, RecallError):
                self._evict(store)
                if store in self._with_obsolete_previews and store.exists():
                    self._drop_previews(store)
                if not self._long_lived and store.exists():
                    upkeep.merge(store)
        self.stores.close()

    @contextmanager
    def _open(self, folder: str) -> Iterator[Workspace]:
        with explained():
            at_home, fallback = self.stores.both(folder)
            if at_home not in self._workspaces and fallback not in self._workspaces:
                policy.check_workspace(self._home, folder)
            store = self.stores.writable(folder)
            if store is at_home and self.stores.is_adoptable(fallback):
                with fallback.lock(), at_home.lock(), self._locked(fallback) as stray:
                    stray.drop_state()
                    policy.carry_exclusions(self._home, fallback, at_home)
                    relocate.move(fallback, at_home)
                relocate.clear_away(fallback)
            with self._locked(store) as workspace:
                yield workspace
            self._schedule(workspace)

    @contextmanager
    def _locked(self, store: Store) -> Iterator[Workspace]:
        with store.lock(), self._workspaces.use(store) as workspace:
            if store.marker.exists():
                transaction.recover(workspace)
            yield workspace

    def _at_work(self, folder: str, working: Working | None = None) -> dict[str, str]:
        """`folder` is canonical. Most sessions work in just that, which spares resolving their paths."""
        return {
            session: place if place == folder else canonical(place)
            for session, place in (working or self._working)()
            if place == folder or (place and overlap(place, folder))
        }

    def _tell_neighbours(self, snapshot: Snapshot) -> None:
        if snapshot.trigger not in neighbours.MIRRORED or set(snapshot.busy) <= {snapshot.session}:
            return
        own = self.stores.existing(snapshot.workspace)
        for session, folder in self._at_work(snapshot.workspace).items():
            store = self.stores.existing(folder)
            if own and store and store is not own and session != snapshot.session:
                with suppress(RecallError):  # A neighbour's broken store must not fail this snapshot.
                    neighbours.mirror(snapshot, own.catalog, store.catalog, session)

    def _note_failure(self, folder: str, request: SnapshotRequest, error: Exception) -> None:
        if request.trigger is not Trigger.MANUAL:
            error_log.note(self._home, folder, error)
            with suppress(OSError, RecallError):
                if store := self.stores.existing(folder):
                    store.catalog.add(blank_snapshot(store, request)._replace(error=RecallError.of(error)), None)

    def _schedule(self, workspace: Workspace) -> None:
        self._schedule_previews(workspace)
        if not self._long_lived:
            return
        store = workspace.store
        delay = 0 if workspace.unsaved > _SAVE_AT_ONCE else _SAVE_AFTER
        self._scheduler.later((store, "save"), delay, partial(self._save, store))
        self._scheduler.later((store, "rescan"), _RESCAN_AFTER, partial(self._rescan, store), put_off=False)
        self._scheduler.later((store, "let go"), _LET_GO_AFTER, partial(self._evict, store))
        if workspace.pack_count > upkeep.MAX_PACKS:
            self._merges.later(store, 0, partial(upkeep.merge, store))

    def _schedule_previews(self, workspace: Workspace) -> None:
        """A command leaves this to `close`."""
        if workspace.has_obsolete_previews:
            workspace.has_obsolete_previews = False
            self._with_obsolete_previews.add(store := workspace.store)
            if self._long_lived:
                self._merges.later((store, "previews"), _DIFF_TIME, partial(self._drop_previews, store), put_off=False)

    def _drop_previews(self, store: Store) -> None:
        self._with_obsolete_previews.discard(store)
        if store in self._workspaces:
            with self._locked(store) as workspace:
                workspace.objects.release()  # Windows cannot remove a pack that our own git has open.
        upkeep.drop_previews(store)

    def _save(self, store: Store) -> None:
        if store in self._workspaces and store.exists():
            with self._locked(store) as workspace:
                workspace.save_cache()
                if edits.index(store.catalog, workspace.objects, batches=1):
                    self._scheduler.later((store, "save"), _INDEX_PAUSE, partial(self._save, store))

    def _rescan(self, store: Store) -> None:
        """Finds what no event reports, such as a write through a memory map."""
        if store in self._workspaces and store.exists():
            with suppress(RecallError), self._locked(store) as workspace:  # The next snapshot reports it.
                workspace.current_tree(RefreshOptions(scan=True))
                workspace.save_cache()
                workspace.release_caches()
                self._schedule_previews(workspace)

    def _evict(self, store: Store) -> None:
        if store in self._workspaces:
            with store.lock() if store.exists() else nullcontext():
                self._workspaces.evict(store)
