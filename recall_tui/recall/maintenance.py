"""Looks after the stores: usage, gc, verifying, deleting and importing."""

import os
from collections import defaultdict
from collections.abc import Callable
from typing import NamedTuple, TypeVar

from recall_tui import log
from recall_tui.errors import Notice, RecallError, Refused, explained, notice
from recall_tui.recall import importing, orphans
from recall_tui.recall.context import Context
from recall_tui.snapshots.api import error_log
from recall_tui.snapshots.api.error_log import ErrorRecord as ErrorRecord
from recall_tui.snapshots.model import NotFound, Progress, Snapshot, Trigger, no_progress
from recall_tui.snapshots.paths import canonical
from recall_tui.snapshots.storage import health, moves, space, upkeep
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.upkeep import Verdict as Verdict

T = TypeVar("T")

_OF_OPERATIONS = (Trigger.BEFORE, Trigger.AFTER)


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


class Deletion(NamedTuple):
    snapshots: int
    problem: RecallError | None  # This says why their files are still on the disk.


def usage(context: Context, folder: str | None = None) -> list[WorkspaceUsage]:
    """The largest workspace comes first."""
    found = []
    for store in _stores(context, folder):
        result = _attempt(context, _usage, store)
        if isinstance(result, RecallError):
            result = WorkspaceUsage(
                store.workspace, store.size(), 0, store.in_workspace, [], str(store.git_dir), result
            )
        found.append(result)
    return sorted(found, key=lambda workspace: -workspace.size)


def snapshots(context: Context, folder: str, session: str | None = None) -> list[Snapshot]:
    """The newest comes first."""
    make_room(context)
    store = context.queries.store(folder)
    rows = store.catalog.since(0) if session is None else store.catalog.of_session(session)
    return health.with_status(store, (snapshot for snapshot in reversed(rows) if snapshot.root is not None))


def gc(context: Context, folder: str | None = None, progress: Progress = no_progress, *, thorough: bool = True) -> int:
    """Returns the bytes freed. If a store fails, its error is raised once all the others have been served."""

    def collect(store: Store) -> int:
        before = store.size()
        upkeep.gc(store, thorough=thorough)
        return max(before - store.size(), 0)

    stores, results = _stores(context, folder), []
    readable = [store for store in stores if not isinstance(_attempt(context, _count, store), RecallError)]
    preparations = [
        _attempt(context, context.recover_quietly),
        _attempt(context, orphans.clear_away, context, readable),
    ]
    for done, store in enumerate(stores):
        progress(done, len(stores))
        results.append(_attempt(context, collect, store))
    space.keep_ballast(context.home)
    for result in (*results, *preparations):
        if isinstance(result, RecallError):
            raise result
    return sum(result for result in results if isinstance(result, int))


def verify(context: Context, folder: str | None = None) -> Verdict:
    total = Verdict([], [])
    for store in _stores(context, folder):
        result = _attempt(context, upkeep.verify, store)
        if isinstance(result, RecallError):
            result = Verdict([_damaged(store, result)], [])
        total.problems.extend(result.problems)
        total.repairs.extend(result.repairs)
    return total


def to_delete(context: Context, folder: str, session: str | None = None, snapshot: str | None = None) -> list[Snapshot]:
    """Returns what `delete` would remove. An operation's snapshots go only with the whole workspace's."""
    found = [row for row in snapshots(context, folder, session) if snapshot in (None, row.id)]
    if session is None and snapshot is None:
        return found
    if not found:
        raise NotFound("There is no such snapshot.", "`recall-tui store usage` shows what is stored.")
    if not (found := [row for row in found if row.trigger not in _OF_OPERATIONS]):
        raise Refused("Undo needs this snapshot.", "It goes when you delete all of the workspace's snapshots.")
    return found


def delete(context: Context, folder: str, session: str | None = None, snapshot: str | None = None) -> Deletion:
    """Delete a snapshot, a session's, or all with the history of operations."""
    context.recover_quietly()
    store, names = context.queries.store(folder), [row.id for row in to_delete(context, folder, session, snapshot)]
    with explained():
        upkeep.delete(store, names, operations=session is None and snapshot is None)
        try:
            upkeep.gc(store, thorough=True)
        except space.NoRoom as problem:
            return Deletion(len(names), problem)
        finally:
            space.keep_ballast(context.home)
    return Deletion(len(names), None)


def move(context: Context, folder: str, place: str) -> None:
    """The user says that the workspace `folder` is now at `place`."""
    store, place = context.queries.store(folder), canonical(place)
    if store.workspace == place:
        return
    if not os.path.isdir(place):
        raise RecallError("There is no folder {path}.", "Check the path.", path=place)
    if os.path.isdir(store.workspace) and os.listdir(store.workspace) and canonical(store.workspace) != place:
        raise Refused(
            "{folder} still exists, so its snapshots stay with it.", "Move or remove that folder first.", folder=folder
        )
    with explained():
        moves.move(store, context.queries.stores.both(place)[0])
        context.queries.stores.writable(place)  # This records the identity of the new folder.


def check_stores(context: Context) -> tuple[int, int, list[Notice]]:
    """Returns how many snapshots and stores can be read, and what is known to be wrong. It reads no pack."""

    def check(store: Store) -> tuple[int, int]:
        store.pack_names()  # It fails if the store has lost its git folder.
        return len(store.catalog.commits()), len(health.damaged_snapshots(store))

    counts, problems = [], []
    for store in _stores(context, None):
        if isinstance(result := _attempt(context, check, store), RecallError):
            problems.append(_damaged(store, result))
            continue
        counts.append(result[0])
        if result[1]:
            problems.append(_damaged(store, notice("`recall-tui store verify` says which snapshots are whole.")))
    return sum(counts), len(counts), problems


def make_room(context: Context) -> None:
    """On a full disk, free what a catalog needs in order to be opened."""
    space.release_ballast(context.home)


def recent_errors(context: Context) -> list[ErrorRecord]:
    return error_log.recent(context.home)


def import_plugin(context: Context, folder: str | None = None) -> int:
    """Returns how many of the web plugin's snapshots were new."""
    with explained():
        imported, errors = importing.import_what_can_be(context, folder)
    if errors:
        raise errors[0]
    return imported


def _stores(context: Context, folder: str | None) -> list[Store]:
    make_room(context)
    return context.queries.stores.usable() if folder is None else [context.queries.store(folder)]


def _attempt(context: Context, work: Callable[..., T], *arguments: object) -> T | RecallError:
    """Damage can make anything fail in any way, and one store's failure must not stop the work on the others."""
    try:
        with explained():
            return work(*arguments)
    except Exception as error:
        log.failure(context.home, "upkeep", error)
        return RecallError.of(error)


def _damaged(store: Store, cause: RecallError | Notice) -> Notice:
    return notice("The store of {folder} is damaged: {cause}", folder=store.workspace, cause=cause)


def _count(store: Store) -> int:
    return len(store.catalog.sessions())


def _usage(store: Store) -> WorkspaceUsage:
    store.pack_names()  # It fails if the store has lost its git folder.
    rows = [snapshot for snapshot in store.catalog.since(0) if snapshot.root is not None]
    added = upkeep.first_stored(store, rows)
    by_session: dict[str, list[int]] = defaultdict(list)
    for snapshot, size in zip(rows, added, strict=True):
        by_session[snapshot.session].append(size)
    sessions = [SessionUsage(session, len(sizes), sum(sizes)) for session, sizes in by_session.items()]
    sessions.sort(key=lambda session: -session.size)
    return WorkspaceUsage(store.workspace, store.size(), len(rows), store.in_workspace, sessions, str(store.git_dir))
