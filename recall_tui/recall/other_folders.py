"""The folders that the recalled turns worked in and that the snapshot does not cover."""

import os

from recall_tui.errors import Notice, notice
from recall_tui.recall.context import Context
from recall_tui.recall.targets import Target
from recall_tui.snapshots.model import Plan, RestoreRequest, Selection, Snapshot
from recall_tui.snapshots.paths import canonical, contains, within


def not_restored(context: Context, target: Target, plan: Plan | None = None) -> list[Notice]:
    """This needs no DSH. Pass the target's `plan` if there is one, so that it need not be made again."""
    if (snapshot := target.snapshot) is None:
        return []
    worked_in = context.queries.folders_since(snapshot, target.session, target.inherited)
    folders = sorted(set(map(canonical, worked_in)))
    inside = {
        folder: os.path.relpath(folder, snapshot.workspace).replace(os.sep, "/")
        for folder in folders
        if contains(snapshot.workspace, folder)
    }
    left_out = _left_out(context, target, snapshot, plan) if inside and snapshot.root else set()
    return [
        notice("Not restored: {folder}. The agent worked there, and the snapshot does not cover it.", folder=folder)
        for folder in folders
        if folder not in inside or within(inside[folder], left_out)
    ]


def _left_out(context: Context, target: Target, snapshot: Snapshot, plan: Plan | None) -> set[str]:
    """The snapshot knows what was left out then, and the whole plan knows what has appeared since."""
    if plan is None or plan.request.selection._replace(outside=None) != Selection():
        request = RestoreRequest(snapshot.workspace, "recall", snapshot.id, target.session, target.inherited)
        plan = context.engine.plan(request)
    return {item.path for item in (*context.engine.left_out(snapshot), *plan.skipped)}
