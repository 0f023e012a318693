"""The other folders that the recalled turns worked in: those that no snapshot covers, and who else is there."""

import os

from recall_tui.dsh import presence
from recall_tui.errors import Notice, notice
from recall_tui.recall import activity, hazards
from recall_tui.recall.context import Context
from recall_tui.recall.targets import Target
from recall_tui.snapshots.model import Plan, RestoreRequest, Selection, busy_elsewhere
from recall_tui.snapshots.paths import canonical, contains, overlap, places_of, within


def check_unshared(context: Context, plan: Plan, session: str) -> list[Notice]:
    """Refuses while another agent works in a folder that the plan changes. Returns warnings of other writers there."""
    places = places_of((change.path for change in plan.changes), plan.folders)
    running = presence.activity(context.home) if places else []
    for place in places:
        if others := [
            work for work in running if work.session != session and work.folder and overlap(work.folder, place)
        ]:
            raise busy_elsewhere(place, activity.describe(context, others))
    own = [work for work in running if work.session == session]
    folders = [place for place in places if place in plan.folders and not contains(plan.request.workspace, place)]
    return [warning for folder in folders for warning in hazards.writers(context, folder, "", own)]


def not_restored(context: Context, target: Target, plan: Plan | None = None) -> list[Notice]:
    """This needs no DSH. Pass the target's `plan` if there is one, so that it need not be made again."""
    snapshot = target.snapshot
    if snapshot is None or not (worked_in := context.queries.folders_since(snapshot, target.session, target.inherited)):
        return []
    left_out: set[str] = set()
    if snapshot.root:
        if plan is None or plan.request.selection._replace(outside=None) != Selection():
            request = RestoreRequest(snapshot.workspace, "recall", snapshot.id, target.session, target.inherited)
            plan = context.engine.plan(request)
        worked_in = [folder for folder in worked_in if folder not in plan.folders]
        if any(contains(snapshot.workspace, folder) for folder in worked_in):
            # The snapshot knows what was left out then, and the whole plan knows what has appeared since.
            left_out = {item.path for item in (*context.engine.left_out(snapshot), *plan.skipped)}
    return [
        notice("Not restored: {folder}. The agent worked there, and the snapshot does not cover it.", folder=folder)
        for folder in sorted(set(map(canonical, worked_in)))
        if not contains(snapshot.workspace, folder)
        or within(os.path.relpath(folder, snapshot.workspace).replace(os.sep, "/"), left_out)
    ]
