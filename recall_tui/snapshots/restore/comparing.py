"""What differs between two states of a workspace. Nothing here leads to a restore."""

from recall_tui.snapshots.capture.live import RefreshOptions
from recall_tui.snapshots.catalog.spans import OPEN
from recall_tui.snapshots.model import (
    OUT_OF_SEQUENCE,
    Change,
    Entry,
    GitMove,
    Plan,
    RestoreRequest,
    Skipped,
    SkipReason,
    Snapshot,
)
from recall_tui.snapshots.paths import ELSEWHERE, is_elsewhere, parent_of, within
from recall_tui.snapshots.repositories import describing
from recall_tui.snapshots.restore.goals import target_snapshot
from recall_tui.snapshots.storage.annexes import roots_of
from recall_tui.snapshots.storage.roots import folder_root
from recall_tui.snapshots.storage.trees import compare
from recall_tui.snapshots.timeline.elsewhere import changed_between
from recall_tui.snapshots.timeline.endings import git_end_of
from recall_tui.snapshots.workspace import Workspace


def differences(workspace: Workspace, start: str, request: RestoreRequest) -> Plan:
    """It leads from the snapshot `start` to the request's target. An empty id stands for the files as they are now."""
    only = set(request.selection.only)
    points = [target_snapshot(workspace.store, name) if name else None for name in (start, request.target)]
    before, after = (point.root if point else workspace.current_tree() for point in points)
    found = list(compare(workspace.objects, before, after))
    inside = {folder_root(workspace.store.workspace) + change.path for change in found}
    if ELSEWHERE not in request.selection.without:
        found += [change for change in _elsewhere(workspace, *points) if change.path not in inside]
    changes, unknown = [], []
    for change in (change for change in found if not only or within(change.path, only)):
        reason = next((entry.reason for entry in (change.before, change.after) if entry and entry.reason), None)
        if reason is None:
            changes.append(change)
        elif reason is not SkipReason.PROTECTED:
            unknown.append(Skipped(change.path, reason))
    filled = {parent_of(row.path) for rows in (changes, unknown) for row in rows}
    rows = (c for c in changes if not (c.path in filled and c.makes_or_removes_folder))
    ordered = sorted(rows, key=lambda change: (is_elsewhere(change.path), change.path.split("/")))
    return Plan(
        request,
        tuple(ordered),
        tuple(sorted(unknown)),
        (),
        "",
        git=_git(workspace, points, after if points[0] else before),
    )


def _git(workspace: Workspace, points: list[Snapshot | None], now: Entry | None) -> tuple[GitMove, ...]:
    store = workspace.store
    return describing.between(
        store,
        workspace.objects,
        [point and git_end_of(store.catalog, point) for point in points],
        lambda folders: now if now and not folders else workspace.current_tree(RefreshOptions(folders)),
    )


def _elsewhere(workspace: Workspace, first: Snapshot | None, second: Snapshot | None) -> list[Change]:
    """A snapshot holds a file elsewhere only around the steps that worked on it, so the edits in between tell."""
    if any(point and point.trigger in OUT_OF_SEQUENCE for point in (first, second)):
        return []
    start, stop = (point.position if point else OPEN for point in (first, second))
    changes = changed_between(workspace.store.catalog, workspace.objects, *sorted((start, stop)))
    if changes and OPEN in (start, stop):
        now = roots_of(workspace.objects, workspace.current_tree(RefreshOptions([change.path for change in changes])))
        changes = [change._replace(after=now.get(change.path)) for change in changes]
    if start > stop:
        changes = [change._replace(before=change.after, after=change.before) for change in changes]
    return [change for change in changes if change.before != change.after]
