"""Looking after the stores: usage, gc, verifying, deleting and importing."""

from collections import defaultdict
from typing import NamedTuple

from recall_tui.errors import Notice, Refused, explained
from recall_tui.recall import importing, orphans
from recall_tui.recall.context import Context
from recall_tui.snapshots import error_log
from recall_tui.snapshots.error_log import ErrorRecord as ErrorRecord
from recall_tui.snapshots.model import NotFound, Progress, Snapshot, Trigger, no_progress
from recall_tui.snapshots.storage import upkeep
from recall_tui.snapshots.storage.store import Store

_OF_OPERATIONS = (Trigger.BEFORE, Trigger.AFTER)


class SessionUsage(NamedTuple):
    session: str  # empty for snapshots taken by hand
    snapshots: int
    size: int  # of what it was the first to store


class WorkspaceUsage(NamedTuple):
    folder: str
    size: int
    snapshots: int
    in_workspace: bool
    sessions: list[SessionUsage]
    store: str  # the bare git repository


def usage(context: Context, folder: str | None = None) -> list[WorkspaceUsage]:
    """Largest first."""
    with explained():
        return sorted(map(_usage, _stores(context, folder)), key=lambda workspace: -workspace.size)


def snapshots(context: Context, folder: str, session: str | None = None) -> list[Snapshot]:
    """Newest first."""
    catalog = context.queries.store(folder).catalog
    rows = catalog.since(0) if session is None else catalog.of_session(session)
    return [snapshot for snapshot in reversed(rows) if snapshot.root is not None]


def gc(context: Context, folder: str | None = None, progress: Progress = no_progress, *, thorough: bool = True) -> int:
    """Returns the bytes freed."""
    context.recover_quietly()
    stores, freed = _stores(context, folder), 0
    with explained():
        orphans.clear_away(context, stores)
        for done, store in enumerate(stores):
            progress(done, len(stores))
            before = store.size()
            upkeep.collect(store, thorough=thorough)
            freed += max(before - store.size(), 0)
    return freed


def verify(context: Context, folder: str | None = None) -> list[Notice]:
    """The problems found."""
    with explained():
        return [problem for store in _stores(context, folder) for problem in upkeep.verify(store)]


def to_delete(context: Context, folder: str, session: str | None = None, snapshot: str | None = None) -> list[Snapshot]:
    """What `delete` would remove. An operation's snapshots go only with the whole workspace's."""
    found = [row for row in snapshots(context, folder, session) if snapshot in (None, row.id)]
    if session is None and snapshot is None:
        return found
    if not found:
        raise NotFound("There is no such snapshot.", "`recall-tui store usage` shows what is stored.")
    if not (found := [row for row in found if row.trigger not in _OF_OPERATIONS]):
        raise Refused("Undo needs this snapshot.", "It goes when you delete all of the workspace's snapshots.")
    return found


def delete(context: Context, folder: str, session: str | None = None, snapshot: str | None = None) -> int:
    """Delete a snapshot, a session's, or all with the history of operations. Returns how many."""
    context.recover_quietly()
    store, names = context.queries.store(folder), [row.id for row in to_delete(context, folder, session, snapshot)]
    with explained():
        upkeep.delete(store, names, operations=session is None and snapshot is None)
        upkeep.collect(store, thorough=True)
    return len(names)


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
    return context.queries.stores.usable() if folder is None else [context.queries.store(folder)]


def _usage(store: Store) -> WorkspaceUsage:
    rows = [snapshot for snapshot in store.catalog.since(0) if snapshot.root is not None]
    added = upkeep.first_stored(store, rows)
    by_session: dict[str, list[int]] = defaultdict(list)
    for snapshot, size in zip(rows, added, strict=True):
        by_session[snapshot.session].append(size)
    sessions = [SessionUsage(session, len(sizes), sum(sizes)) for session, sizes in by_session.items()]
    sessions.sort(key=lambda session: -session.size)
    return WorkspaceUsage(store.workspace, store.size(), len(rows), store.in_workspace, sessions, str(store.git_dir))
