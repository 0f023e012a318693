"""What differs between two states of a workspace. Nothing here leads to a restore."""

from recall_tui.snapshots.model import Entry, Plan, RestoreRequest, Skipped, SkipReason
from recall_tui.snapshots.paths import parent_of, within
from recall_tui.snapshots.restore.goals import target_snapshot
from recall_tui.snapshots.storage.trees import compare
from recall_tui.snapshots.workspace import Workspace


def differences(workspace: Workspace, start: str, request: RestoreRequest) -> Plan:
    """It leads from the snapshot `start` to the request's target. An empty id stands for the files as they are now."""
    only = set(request.selection.only)
    found = compare(workspace.objects, _state(workspace, start), _state(workspace, request.target))
    changes, unknown = [], []
    for change in (change for change in found if not only or within(change.path, only)):
        reason = next((entry.reason for entry in (change.before, change.after) if entry and entry.reason), None)
        if reason is None:
            changes.append(change)
        elif reason is not SkipReason.PROTECTED:
            unknown.append(Skipped(change.path, reason))
    filled = {parent_of(row.path) for rows in (changes, unknown) for row in rows}
    rows = (c for c in changes if not (c.path in filled and c.is_folder and c.action != "modify"))
    return Plan(request, tuple(sorted(rows, key=lambda c: c.path.replace("/", "\0"))), tuple(sorted(unknown)), (), "")


def _state(workspace: Workspace, snapshot: str) -> Entry | None:
    return target_snapshot(workspace.store, snapshot).root if snapshot else workspace.current_tree()
