"""What a revert wants outside the workspace. It merges there too, but follows no renames."""

import os
from collections import defaultdict
from collections.abc import Collection

from recall_tui.snapshots.model import Change, Lost, Selection, Skipped, SkipReason
from recall_tui.snapshots.paths import is_elsewhere, within
from recall_tui.snapshots.restore import elsewhere, wishes
from recall_tui.snapshots.restore.databases import by_data_directory, files_of, owner_of
from recall_tui.snapshots.restore.guard_rule import as_merged, why_it_stays
from recall_tui.snapshots.restore.inverse import is_worth_listing, without
from recall_tui.snapshots.restore.merge import Conflict, Merger
from recall_tui.snapshots.restore.planning import ExecutablePlan
from recall_tui.snapshots.restore.selection import chooser
from recall_tui.snapshots.storage.trees import shallow
from recall_tui.snapshots.timeline.attribution import Attribution
from recall_tui.snapshots.timeline.work import Work
from recall_tui.snapshots.workspace import Workspace


def _guard_reason(change: Change, selection: Selection, history: Attribution) -> SkipReason | None:
    """A guarded file stays if it would be deleted or if anyone else has changed it, unless the user picks it."""
    if change.path in (*selection.only, *selection.also):
        return None
    return why_it_stays(change, as_merged(history, [change]), may_delete=bool(owner_of(change.path)))


def extended(
    workspace: Workspace,
    planned: ExecutablePlan,
    since: wishes.Wish | None,
    work: Work,
    changing: Collection[str],
    leaving: Collection[str],
) -> ExecutablePlan:
    """`since` is what a recall to the start of the work would want."""
    request, runs = planned.plan.request, defaultdict[str, list[Change]](list)
    for run in work.net:
        if is_elsewhere(run.path):
            runs[run.path].append(run)
    if since is None:
        return elsewhere.extended(workspace, planned, None, changing, leaving)
    selection = elsewhere.absolute(request.selection, request.workspace)
    lost = [
        Lost(root, found.reason, gone=False)
        for root, (seen, found) in since.roots.items()
        if found and found.reason and seen.position <= work.positions[1] and chooser(selection)(root)
    ]
    roots = {root: seen for root, seen in since.roots.items() if any(within(p, (root.rstrip("/"),)) for p in runs)}
    # As in an undo, nothing but the listed paths is touched.
    wish = wishes.Wish(roots, {}, since.history, is_undo=True)
    changes, skipped = [], []
    if roots:
        now = elsewhere.read_roots(workspace, since, [*planned.pinned, *since.roots])
        history, merger = since.history(lambda path: shallow(now.get(path))), Merger(workspace)
        directories = by_data_directory(runs, os.path.lexists)
        in_directories = {path for paths in directories.values() for path in paths if runs[path][-1].guarded}
        for path in filter(chooser(selection), sorted(runs)):
            present, last = shallow(now.get(path)), runs[path][-1]
            try:
                change = last._replace(before=present, after=without(merger, runs[path], present))
            except Conflict:
                reason = (present and present.reason) or SkipReason.LATER_WORK
                skipped += [Skipped(path, reason)] if is_worth_listing(runs[path]) else []
                continue
            if change.before == change.after:
                continue
            sides = files_of(owner_of(path) or path)[1:]
            if path in in_directories or any(side in runs or os.path.lexists(side) for side in sides):
                skipped.append(Skipped(path, SkipReason.INCOMPLETE_DATABASE))  # Its files would have to merge as one.
            elif change.guarded and not change.is_folder and (why := _guard_reason(change, selection, history)):
                skipped.append(Skipped(path, why))
            else:
                changes.append(change)
    wish = wish._replace(
        edits={change.path: change._replace(before=change.after, after=change.before) for change in changes},
        history=lambda _: as_merged(Attribution({}, set(), {c.path: c.by for c in changes}, {}), changes),
    )
    planned = elsewhere.extended(workspace, planned, wish, changing, leaving)
    plan = planned.plan
    return planned._replace(plan=plan._replace(skipped=(*plan.skipped, *skipped), lost=(*plan.lost, *lost)))
