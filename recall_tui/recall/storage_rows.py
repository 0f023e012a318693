"""What is stored, as the rows that the TUI and DSH's page list, and what they say before one is deleted."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from recall_tui.errors import Notice, RecallError
from recall_tui.language import tr
from recall_tui.recall import maintenance, storage_wording, wording
from recall_tui.recall.context import Context
from recall_tui.snapshots.model import Snapshot, Trigger


class Row(NamedTuple):
    """A row is a workspace, one of its sessions, or one snapshot."""

    folder: str
    session: str | None = None
    snapshot: Snapshot | None = None
    snapshots: int = 1
    size: int = 0
    in_workspace: bool = False
    problem: RecallError | None = None
    absence: Notice | None = None  # It says why the workspace is not there.
    warning: Notice | None = None  # The store is near its cap.

    @property
    def which(self) -> tuple[str, str | None, str | None]:
        """These are the arguments with which `maintenance` deletes it."""
        return (self.folder, None, self.snapshot.id) if self.snapshot else (self.folder, self.session, None)


def rows(context: Context, is_open: Callable[[Row], bool]) -> list[Row]:
    listed = []
    for workspace in maintenance.usage(context):
        folder = workspace.folder
        row = Row(folder, None, None, workspace.snapshots, workspace.size, workspace.in_workspace, workspace.problem)
        warning = workspace.crowding and storage_wording.crowding_warning(workspace.crowding)
        listed.append(row._replace(absence=storage_wording.ABSENCES.get(workspace.state), warning=warning))
        for usage in workspace.sessions if is_open(listed[-1]) else ():
            listed.append(Row(folder, usage.session, None, usage.snapshots, usage.size))
            if is_open(listed[-1]):
                listed += [
                    Row(folder, usage.session, found) for found in maintenance.snapshots(context, folder, usage.session)
                ]
    return listed


def snapshot_name(snapshot: Snapshot | None) -> str:
    if snapshot is None:
        return ""
    triggers = {
        Trigger.MESSAGE: tr("at a message"),
        Trigger.TURN_START: tr("at the start of a turn"),
        Trigger.TURN_END: tr("at the end of a turn"),
        Trigger.STEP_START: tr("before a step"),
        Trigger.STEP_END: tr("after a step"),
        Trigger.WAIT_START: tr("during a step"),
        Trigger.WAIT_END: tr("during a step"),
        Trigger.MANUAL: tr("taken by hand"),
        Trigger.BEFORE: tr("before a restore"),
        Trigger.AFTER: tr("after a restore"),
        Trigger.IMPORTED: tr("from the web plugin"),
    }
    name = f"{wording.timestamp(snapshot.time)} {triggers.get(snapshot.trigger, '')}"
    return f"{name} · {tr('thinned')}" if snapshot.thinned else name


def session_name(session: str | None, titles: Mapping[str, str]) -> str:
    if session is None:
        return ""
    # Forks share their title, so the id tells them apart.
    return f"{titles.get(session, '')} {wording.short_id(session)}".strip() or tr("Of no session")


def full_name(row: Row, titles: Mapping[str, str]) -> str:
    parts = wording.folder(row.folder), session_name(row.session, titles), snapshot_name(row.snapshot)
    return " › ".join(filter(None, parts))


def deletion_warnings(context: Context, row: Row) -> list[str]:
    kept = storage_wording.kept_for_undo(maintenance.kept_for_undo(context, *row.which))
    return [
        *map(wording.translate_notice, kept),
        *([tr("The workspace is not there, so these snapshots may be its last copy.")] if row.absence else []),
        tr("Those files can never be recalled again. The workspace and the chat are not touched."),
        tr("Past recalls here can no longer be undone.")
        if row.session is None
        else tr("What other snapshots hold too stays stored, until you delete all of the workspace's."),
    ]
