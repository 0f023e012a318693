"""Questions that the catalogs answer alone, with no git and no scan."""

import os
import time
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple, TypeVar

from recall_tui.errors import RecallError, UsageError, explained
from recall_tui.locations import Home
from recall_tui.snapshots.model import OUT_OF_SEQUENCE, NotFound, Operation, Plan, Snapshot, SnapshotStatus
from recall_tui.snapshots.paths import canonical
from recall_tui.snapshots.storage import health
from recall_tui.snapshots.storage.locator import StoreLocator
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.timeline.lineage import Lineage
from recall_tui.snapshots.timeline.steps import Steps
from recall_tui.snapshots.timeline.turns import Turns

Item = TypeVar("Item")


class StorePlace(NamedTuple):
    workspace: str
    path: str
    in_workspace: bool
    writable: bool


class SnapshotQueries:
    """`stores` and `store` are for the other modules of this package. Nothing outside it may hold a store."""

    def __init__(self, home: Home) -> None:
        self.stores = StoreLocator(home)

    def store(self, folder: str) -> Store:
        if (store := self.stores.existing(folder)) is None:
            raise NotFound(
                "{folder} has no snapshots.", "`recall-tui store usage` shows what is stored.", folder=folder
            )
        return store

    def places(self) -> list[StorePlace]:
        """Returns where every store is."""
        return [
            StorePlace(store.workspace, str(store.folder), store.in_workspace, store.is_writable())
            for store in self.stores.all()
        ]

    def present_path(self, workspace: str) -> str:
        """Returns where a workspace is now. Its store follows it there."""
        with explained():
            return self.stores.find_moved(workspace)

    def workspace_around(self, folder: str) -> str | None:
        """Returns the folder itself if it has a store, or else the nearest above it that has one."""
        here = Path(canonical(folder))
        return next((str(place) for place in (here, *here.parents) if self.stores.existing(str(place))), None)

    def around_here(self) -> Store | None:
        """Returns the store of the workspace that the current folder is in."""
        with suppress(OSError):  # The current folder may have been deleted.
            return self.stores.existing(folder) if (folder := self.workspace_around(os.getcwd())) else None
        return None

    def find_here(self, name: str) -> Snapshot | None:
        """A whole id that the current workspace has files for is found without opening any other store."""
        name = name.encode(errors="replace").decode()
        with suppress(RecallError):
            found = _starting_with(store, name) if name and (store := self.around_here()) else []
            return min((s for s in found if s.root and name in (s.id, _subject(s))), key=_rank, default=None)
        return None

    def find(self, name: str) -> Snapshot:
        """Finds a snapshot by its own id, its message's or its step's, or by a prefix of just one of those."""
        name = name.encode(errors="replace").decode()
        unreadable: list[RecallError] = []
        found = self._from_all(lambda store: _starting_with(store, name) if name else (), unreadable)
        found = [snapshot for snapshot in found if name in (snapshot.id, _subject(snapshot))] or found
        if not found and unreadable:  # It counts as not found, since the chat can be recalled without it.
            problem, hint = unreadable[0].problem, unreadable[0].hint
            raise NotFound(problem.template, hint.template, **problem.values)
        if not found:
            raise NotFound(
                "There is no snapshot or message {name}.",
                "`recall-tui log SESSION --steps` lists messages and steps, `recall-tui sessions` the sessions,"
                " and `recall-tui snapshots --all` the snapshots taken by hand.",
                name=name,
            )
        if len({_subject(snapshot) for snapshot in found}) > 1:
            raise UsageError("{name} is the start of several ids.", "Type more of it.", name=name)
        return min(found, key=_rank)

    def message_snapshots(self, folder: str, messages: Sequence[str], session: str = "") -> dict[str, Snapshot]:
        """The order is that of `messages`. A queued message can have a snapshot in a fork and one in its parent."""
        store = self.stores.existing(folder) if folder else None
        found = health.with_status(store, filter(_shows, store.catalog.of_messages(messages))) if store else ()
        best = {s.message: s for s in sorted(found, key=lambda s: _rank(s, session), reverse=True)}
        return {message: best[message] for message in messages if message in best}

    def inherited(self, snapshot: Snapshot, session: str, messages: Sequence[str]) -> tuple[str, ...]:
        return Lineage(self.store(snapshot.workspace).catalog).inherited(snapshot, session, messages)

    def folders_since(self, snapshot: Snapshot, session: str, inherited: Sequence[str] = ()) -> list[str]:
        """Returns the other folders that the session and its ancestors have worked in since that snapshot."""
        catalog = self.store(snapshot.workspace).catalog
        return Turns(catalog).folders_since(
            snapshot, Lineage(catalog).own_work(session, inherited, snapshot).turns_until
        )

    def turn_opening(self, folder: str, message: str, opener: str | None) -> Snapshot | None:
        """Returns the state before the turn that `message` was steered into. `opener` is its first message, if any."""
        found = self.message_snapshots(folder, [opener or message]).get(opener or message)
        store = self.stores.existing(folder)
        if opener or found is None or store is None:
            return found
        return Turns(store.catalog).start_of_turn(found)

    def label(self, snapshot: Snapshot) -> str:
        """Returns the first words of the snapshot's message, if the store has learnt them."""
        if (store := self.stores.existing(snapshot.workspace)) is None:
            return ""
        return str(store.catalog.database.value("SELECT text FROM labels WHERE message = ?", snapshot.message) or "")

    def current_session_of(self, snapshot: Snapshot) -> str:
        store = self.stores.existing(snapshot.workspace)
        return Lineage(store.catalog).current_session_of(snapshot) if store else snapshot.session

    def sessions(self) -> list[tuple[str, str, float]]:
        """Returns each session's folder, its id and the time of its last snapshot."""
        return self._from_all(lambda store: [(store.workspace, *row) for row in store.catalog.sessions()], [])

    def last_session(self, folder: str) -> str:
        """Returns the session that worked in the folder last, or an empty string."""
        store = self.stores.existing(folder)
        return max(store.catalog.sessions() if store else (), key=lambda row: row[1], default=("", 0))[0]

    def last_seen_by(self, folder: str, session: str) -> tuple[Snapshot | None, list[Operation]]:
        store = self.stores.existing(folder)
        return Lineage(store.catalog).last_seen_by(session) if store else (None, [])

    def operations(self, folder: str | None = None) -> list[Operation]:
        """The newest comes first."""
        if folder is None:
            return sorted(self._from_all(lambda store: store.catalog.operations(), []), key=lambda found: -found.time)
        store = self.stores.existing(folder)
        return store.catalog.operations()[::-1] if store else []

    def operation_here(self, name: str) -> Operation | None:
        """Like `find_here`, it takes a whole id and opens one store."""
        with suppress(RecallError):
            store = self.around_here()
            return store.catalog.operation(name.encode(errors="replace").decode()) if store else None
        return None

    def changed_paths(self, operation: Operation) -> set[str]:
        return {change.path for change in self.store(operation.workspace).catalog.changes_of(operation.id)}

    def with_damage_warning(self, plan: Plan) -> Plan:
        return health.with_warning(self.store(plan.request.workspace), plan)

    def lineage(self) -> dict[str, str]:
        """Returns which session each fork came from. Not every DSH records that."""
        return dict(self._from_all(lambda store: Lineage(store.catalog).parents().items(), []))

    def conversation_names(self) -> dict[str, str]:
        """Returns the conversation of each session that may share one."""
        return dict(self._from_all(lambda store: Lineage(store.catalog).names().items(), []))

    def log_chat_move(self, operation: Operation) -> Operation:
        """Records an operation that moved no files."""
        store = self.stores.writable(canonical(operation.workspace))
        operation = operation._replace(workspace=store.workspace, time=time.time(), state="done")
        store.catalog.add_operation(operation, [])
        return operation

    def revision(self, folder: str) -> int:
        store = self.stores.existing(folder) if folder else None
        return store.catalog.revision() if store else 0

    def in_workspace(self, folder: str) -> bool:
        store = self.stores.existing(folder) if folder else None
        return store is not None and store.in_workspace

    def is_same(self, folder: str, workspace: str) -> bool:
        return bool(folder) and self.stores.resolve(folder) == workspace

    def restoring(self) -> bool:
        return any(store.marker.exists() for store in self.stores.all())

    def close(self) -> None:
        self.stores.close()

    def _from_all(self, ask: Callable[[Store], Iterable[Item]], errors: list[RecallError]) -> list[Item]:
        """One workspace's damaged catalog must not hide the others."""
        found: list[Item] = []
        for store in self.stores.all():
            try:
                found += ask(store)
            except RecallError as error:
                errors.append(error)
        return found


def _starting_with(store: Store, prefix: str) -> list[Snapshot]:
    return [*filter(_shows, store.catalog.starting_with(prefix)), *Steps(store.catalog).starting_with(prefix)]


def _subject(snapshot: Snapshot) -> str:
    """Returns the id by which the user knows the snapshot."""
    return snapshot.step.id if snapshot.step else snapshot.message or snapshot.id


def _shows(snapshot: Snapshot) -> bool:
    return snapshot.root is not None or (snapshot.status is SnapshotStatus.FAILED and bool(snapshot.message))


def _rank(snapshot: Snapshot, session: str = "") -> tuple[bool, bool, bool, float]:
    return snapshot.root is None, snapshot.trigger in OUT_OF_SEQUENCE, snapshot.session != session, snapshot.time
