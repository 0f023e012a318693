"""Looks after the stores: usage, gc, verifying, deleting and importing."""

from collections.abc import Collection
from contextlib import suppress

from recall_tui.dsh import notes
from recall_tui.errors import Refused, explained
from recall_tui.recall import importing, orphans
from recall_tui.recall.context import Context
from recall_tui.snapshots.api import error_log
from recall_tui.snapshots.api.error_log import ErrorRecord as ErrorRecord
from recall_tui.snapshots.api.maintenance import Deletion as Deletion
from recall_tui.snapshots.api.maintenance import Maintenance, WorkspaceUsage, attempt
from recall_tui.snapshots.api.maintenance import Verdict as Verdict
from recall_tui.snapshots.model import NotFound, Progress, Snapshot, Trigger, no_progress

_OF_OPERATIONS = (Trigger.BEFORE, Trigger.AFTER)


def usage(context: Context, folder: str | None = None) -> list[WorkspaceUsage]:
    return Maintenance(context.queries).usage(folder)


def snapshots(context: Context, folder: str, session: str | None = None) -> list[Snapshot]:
    return Maintenance(context.queries).snapshots(folder, session)


def gc(context: Context, folder: str | None = None, progress: Progress = no_progress, *, thorough: bool = True) -> int:
    """Returns the bytes freed. If a part fails, its error is raised once all the rest has been done."""
    stores = Maintenance(context.queries)
    recorded = stores.recorded_sessions(folder)
    preparations = [
        attempt(context.home, context.recover_quietly),
        attempt(context.home, orphans.clear_away, context, recorded),
    ]
    freed = stores.gc(folder, progress, thorough=thorough)
    for result in preparations:
        if result is not None:
            raise result
    return freed


def verify(context: Context, folder: str | None = None) -> Verdict:
    return Maintenance(context.queries).verify(folder)


def to_delete(context: Context, folder: str, session: str | None = None, snapshot: str | None = None) -> list[Snapshot]:
    """Returns what `delete` would remove. A message's snapshot takes its steps' along, since they hold its files too.

    An operation's snapshots go only with the whole workspace's.
    """
    found = [row for row in snapshots(context, folder, session) if snapshot in (None, row.id)]
    if session is None and snapshot is None:
        return found
    if not found:
        raise NotFound("There is no such snapshot.", "`recall-tui store usage` shows what is stored.")
    if not (found := [row for row in found if row.trigger not in _OF_OPERATIONS]):
        raise Refused("Undo needs this snapshot.", "It goes when you delete all of the workspace's snapshots.")
    if snapshot is not None and found[0].message:
        found += Maintenance(context.queries).of_work(found[0])
    return found


def kept_for_undo(context: Context, folder: str, session: str | None, snapshot: str | None) -> int:
    """Returns how many of a session's snapshots `delete` would leave."""
    if session is None or snapshot is not None:
        return 0
    return sum(row.trigger in _OF_OPERATIONS for row in snapshots(context, folder, session))


def delete(context: Context, folder: str, session: str | None = None, snapshot: str | None = None) -> Deletion:
    """Delete a snapshot, a session's, or all with the history of operations."""
    context.recover_quietly()
    rows = to_delete(context, folder, session, snapshot)
    names = [row.id for row in rows]
    if session is None and snapshot is None:
        with suppress(OSError):
            notes.forget_sent(context.home, {row.session for row in rows})
    return Maintenance(context.queries).delete(folder, names, operations=session is None and snapshot is None)


def of_deleted_workspaces(context: Context) -> dict[str, int]:
    """Returns the size of each store whose workspace has been deleted."""
    return Maintenance(context.queries).of_deleted_workspaces()


def remove_deleted(context: Context, folders: Collection[str]) -> dict[str, int]:
    """The user has agreed to lose the stores of these workspaces. One that has come back meanwhile keeps its own."""
    stores = Maintenance(context.queries)
    recorded = stores.recorded_sessions(None)
    removed = stores.remove_deleted(folders)
    with suppress(OSError):
        notes.forget_sent(context.home, {session for folder in removed for session in recorded.get(folder, ())})
    return removed


def move(context: Context, folder: str, place: str) -> None:
    Maintenance(context.queries).move(folder, place)


def make_room(context: Context) -> None:
    Maintenance(context.queries).make_room()


def recent_errors(context: Context) -> list[ErrorRecord]:
    return error_log.recent(context.home)


def import_plugin(context: Context, folder: str | None = None) -> int:
    """Returns how many of the web plugin's snapshots were new."""
    with explained():
        imported, errors = importing.import_what_can_be(context, folder)
    if errors:
        raise errors[0]
    return imported
