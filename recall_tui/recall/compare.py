"""Compares any two points of a workspace: messages, steps, attempts' ends, snapshots, or now."""

from recall_tui.errors import UsageError, notice
from recall_tui.recall import preview
from recall_tui.recall.context import Context
from recall_tui.recall.targets import find_target
from recall_tui.snapshots.model import NotFound, Plan, RestoreRequest, Selection, Snapshot, SnapshotStatus

NOW = "now"


def find_point(context: Context, name: str, session: str | None = None) -> Snapshot | None:
    """Returns None for `NOW`, unless the user has given a snapshot that name."""
    try:
        return preview.usable(find_target(context, name, session, ask_dsh=False).snapshot)
    except NotFound:
        if name == NOW:
            return None
        raise


def workspace_of(first: Snapshot | None, second: Snapshot | None) -> str:
    folders = sorted({point.workspace for point in (first, second) if point})
    if not folders:
        raise UsageError("Both points are now.", "Name a message, a step or a snapshot.")
    if len(folders) > 1:
        raise UsageError(
            "These points are in different workspaces: {folders}.",
            "Name two points of one workspace.",
            folders=", ".join(folders),
        )
    return folders[0]


def between(
    context: Context, first: Snapshot | None, second: Snapshot | None, selection: Selection = Selection()
) -> Plan:
    """The changes lead from the first point to the second. None stands for now."""
    workspace = context.queries.present_path(workspace_of(first, second))
    request = RestoreRequest(workspace, "recall", second.id if second else "", selection=selection)
    plan = context.engine.compare(request, first.id if first else "")
    if any(point and point.status is SnapshotStatus.LATE for point in (first, second)):
        plan = plan._replace(notices=(notice("One of the snapshots is late. It may hold edits that came after it."),))
    return plan
