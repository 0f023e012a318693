"""Looks after the stores: usage, gc, verifying, deleting and moving. A `folder` of None stands for all workspaces."""

import os
from collections import defaultdict
from collections.abc import Callable, Collection
from typing import NamedTuple, TypeVar

from recall_tui import log, settings
from recall_tui.errors import Notice, RecallError, Refused, explained, notice
from recall_tui.locations import Home
from recall_tui.settings import Settings
from recall_tui.snapshots.api import retention
from recall_tui.snapshots.api.crowding import Crowding, crowding_of
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.model import Progress, Snapshot
from recall_tui.snapshots.paths import canonical
from recall_tui.snapshots.storage import absence, health, moves, space, upkeep
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.upkeep import Verdict as Verdict
from recall_tui.snapshots.timeline.steps import Steps
from recall_tui.snapshots.timeline.turns import Turns

T = TypeVar("T")


class SessionUsage(NamedTuple):
    session: str  # It is empty for snapshots taken by hand.
    snapshots: int
    size: int  # This counts only what the session was the first to store.


class WorkspaceUsage(NamedTuple):
    folder: str
    size: int
    snapshots: int
    in_workspace: bool
    sessions: list[SessionUsage]
    store: str  # This is the bare git repository.
    problem: RecallError | None = None  # This says why its snapshots cannot be listed.
    state: absence.State = "present"
    crowding: Crowding | None = None


class Deletion(NamedTuple):
    snapshots: int
    problem: RecallError | None  # This says why their files are still on the disk.


def attempt(home: Home, work: Callable[..., T], *arguments: object) -> T | RecallError:
    """Damage can make anything fail in any way, and one store's failure must not stop the work on the others."""
    try:
        with explained():
            return work(*arguments)
    except Exception as error:
        log.failure(home, "upkeep", error)
        return RecallError.of(error)


class Maintenance:
    def __init__(self, queries: SnapshotQueries) -> None:
        self._queries, self._locator, self._home = queries, queries.stores, queries.stores.home

    def make_room(self) -> None:
        """On a full disk, this frees what a catalog needs in order to be opened."""
        space.release_ballast(self._home)

    def usage(self, folder: str | None) -> list[WorkspaceUsage]:
        """The largest workspace comes first."""
        found, chosen = [], settings.load(self._home)
        for store, state in absence.states_of(self._stores(folder)).items():
            result = attempt(self._home, _usage, store, chosen)
            if isinstance(result, RecallError):
                result = WorkspaceUsage(
                    store.workspace, store.size(), 0, store.in_workspace, [], str(store.git_dir), result
                )
            found.append(result._replace(state=state))
        return sorted(found, key=lambda workspace: -workspace.size)

    def crowded(self) -> list[Crowding]:
        """Returns the stores that are near their cap. `check` reports those that cannot be read."""
        chosen = settings.load(self._home)
        found = (attempt(self._home, crowding_of, store, chosen) for store in self._stores(None))
        return [result for result in found if isinstance(result, Crowding)]

    def of_deleted_workspaces(self) -> dict[str, int]:
        """Returns the size of each such store, by its workspace."""
        return {store.workspace: store.size() for store in _abandoned(self._stores(None))}

    def remove_deleted(self, folders: Collection[str]) -> dict[str, int]:
        """Remove the whole stores of those of these workspaces that are still deleted. Returns the size of each."""
        removed = {}
        for store in _abandoned([store for store in self._stores(None) if store.workspace in folders]):
            removed[store.workspace] = store.size()
            attempt(self._home, _delete_everything, store)  # A damaged store must be removable too.
            with explained():
                upkeep.remove_store(store)
        space.keep_ballast(self._home)
        return removed

    def snapshots(self, folder: str, session: str | None) -> list[Snapshot]:
        """The newest comes first."""
        (store,) = self._stores(folder)
        rows = store.catalog.since(0) if session is None else store.catalog.of_session(session)
        return health.with_status(store, (snapshot for snapshot in reversed(rows) if snapshot.root is not None))

    def of_work(self, message: Snapshot) -> list[Snapshot]:
        """Returns the snapshots of a message's steps, and its turn's first if that has the very same files."""
        catalog = self._queries.store(message.workspace).catalog
        first, last = Steps(catalog).range_of(message) or (0, 0)
        where = "position BETWEEN ? AND ? AND +session = ? AND step NOT NULL AND tree NOT NULL"
        start = Turns(catalog).start_of_turn(message)
        same = [start] if start and start.id != message.id and start.root == message.root else []
        return [*same, *catalog.select(where, first, last, message.session)]

    def recorded_sessions(self, folder: str | None) -> dict[str, set[str]]:
        """Returns the sessions that have snapshots, by workspace. A store that cannot be read is left out."""
        found: dict[str, set[str]] = defaultdict(set)
        for store in self._stores(folder):
            if not isinstance(sessions := attempt(self._home, _sessions, store), RecallError):
                found[store.workspace] |= sessions
        return found

    def is_gc_due(self, folder: str, chosen: Settings) -> bool:
        store = self._locator.existing(folder)
        return store is not None and upkeep.is_due(store, chosen)

    def gc(self, folder: str | None, progress: Progress, *, thorough: bool) -> int:
        """Returns the bytes freed. If a store fails, its error is raised once all the others have been served."""

        def collect(store: Store) -> int:
            before = store.size()
            retention.gc(store, chosen, thorough=thorough)
            return max(before - store.size(), 0)

        stores, results, chosen = self._stores(folder), [], settings.load(self._home)
        for done, store in enumerate(stores):
            progress(done, len(stores))
            results.append(attempt(self._home, collect, store))
        space.keep_ballast(self._home)
        for result in results:
            if isinstance(result, RecallError):
                raise result
        return sum(result for result in results if isinstance(result, int))

    def verify(self, folder: str | None) -> Verdict:
        total = Verdict([], [])
        for store in self._stores(folder):
            result = attempt(self._home, upkeep.verify, store)
            if isinstance(result, RecallError):
                result = Verdict([_damaged(store, result)], [])
            total.problems.extend(result.problems)
            total.repairs.extend(result.repairs)
        return total

    def check(self) -> tuple[int, int, list[Notice]]:
        """Returns how many snapshots and stores can be read, and what is known to be wrong. It reads no pack."""

        def check(store: Store) -> tuple[int, int]:
            store.pack_names()  # It fails if the store has lost its git folder.
            return len(store.catalog.commits()), len(health.damaged_snapshots(store))

        counts, problems = [], []
        for store in self._stores(None):
            if isinstance(result := attempt(self._home, check, store), RecallError):
                problems.append(_damaged(store, result))
                continue
            counts.append(result[0])
            if result[1]:
                problems.append(_damaged(store, notice("`recall-tui store verify` says which snapshots are whole.")))
        return sum(counts), len(counts), problems

    def delete(self, folder: str, snapshots: Collection[str], *, operations: bool) -> Deletion:
        """With `operations`, the history of operations goes too."""
        store = self._queries.store(folder)
        with explained():
            upkeep.delete(store, snapshots, operations=operations)
            if operations and not store.catalog.commits() and self.remove_deleted([store.workspace]):
                return Deletion(len(snapshots), None)
            try:
                upkeep.gc(store, thorough=True)
            except space.NoRoom as problem:
                return Deletion(len(snapshots), problem)
            finally:
                space.keep_ballast(self._home)
        return Deletion(len(snapshots), None)

    def forget_sessions(self, folder: str, sessions: Collection[str], held_messages: set[str]) -> None:
        """Deletes the snapshots of these sessions, except those that the messages of living sessions need."""
        store = self._queries.store(folder)
        turns = Turns(store.catalog)
        upkeep.delete(store, [name for session in sessions for name in turns.unneeded(session, held_messages)])

    def move(self, folder: str, place: str) -> None:
        """The user says that the workspace `folder` is now at `place`."""
        store, place = self._queries.store(folder), canonical(place)
        if store.workspace == place:
            return
        if not os.path.isdir(place):
            raise RecallError("There is no folder {path}.", "Check the path.", path=place)
        if os.path.isdir(store.workspace) and os.listdir(store.workspace) and canonical(store.workspace) != place:
            raise Refused(
                "{folder} still exists, so its snapshots stay with it.",
                "Move or remove that folder first.",
                folder=folder,
            )
        with explained():
            moves.move(store, self._locator.both(place)[0])
            self._locator.writable(place)  # This records the identity of the new folder.

    def _stores(self, folder: str | None) -> list[Store]:
        self.make_room()
        return self._locator.usable() if folder is None else [self._queries.store(folder)]


def _damaged(store: Store, cause: RecallError | Notice) -> Notice:
    return notice("The store of {folder} is damaged: {cause}", folder=store.workspace, cause=cause)


def _abandoned(stores: list[Store]) -> list[Store]:
    """A restore that was cut short may be making the workspace again."""
    states = absence.states_of(stores)
    return [store for store in stores if states[store] == "deleted" and not store.marker.exists()]


def _delete_everything(store: Store) -> None:
    upkeep.delete(store, store.catalog.ids(), operations=True)


def _sessions(store: Store) -> set[str]:
    return {session for session, _ in store.catalog.sessions()}


def _usage(store: Store, chosen: Settings) -> WorkspaceUsage:
    store.pack_names()  # It fails if the store has lost its git folder.
    rows = [snapshot for snapshot in store.catalog.since(0) if snapshot.root is not None]
    added = upkeep.first_stored(store, rows)
    by_session: dict[str, list[int]] = defaultdict(list)
    for snapshot, size in zip(rows, added, strict=True):
        by_session[snapshot.session].append(size)
    sessions = [SessionUsage(session, len(sizes), sum(sizes)) for session, sizes in by_session.items()]
    sessions.sort(key=lambda session: -session.size)
    usage = WorkspaceUsage(store.workspace, store.size(), len(rows), store.in_workspace, sessions, str(store.git_dir))
    return usage._replace(crowding=crowding_of(store, chosen))
