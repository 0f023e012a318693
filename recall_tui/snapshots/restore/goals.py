"""Works out what a recall, a revert and an undo each want the workspace to become."""

import os
from collections.abc import Collection, Sequence
from functools import partial

from recall_tui.errors import Notice, Refused, notice
from recall_tui.snapshots import web_plugin_import
from recall_tui.snapshots.capture.live import RefreshOptions
from recall_tui.snapshots.model import (
    OPERATION_TRIGGERS,
    Change,
    Entry,
    NotFound,
    Progress,
    RestoreRequest,
    SkipReason,
    Snapshot,
    SnapshotStatus,
    Trigger,
    no_progress,
    thinned,
)
from recall_tui.snapshots.paths import canonical, is_elsewhere
from recall_tui.snapshots.restore import elsewhere, guarded, hunks, wishes
from recall_tui.snapshots.restore.databases import files_of, find_databases, owner_of
from recall_tui.snapshots.restore.git.goals import Files, knows_git, with_git_since, with_git_undone
from recall_tui.snapshots.restore.merge import Merger
from recall_tui.snapshots.restore.moves import find_moves
from recall_tui.snapshots.restore.planning import ExecutablePlan, Planner, is_content
from recall_tui.snapshots.restore.revert import plan_revert
from recall_tui.snapshots.restore.unsaved import Unsaved
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.trees import Tree, compare, shallow
from recall_tui.snapshots.timeline.attribution import Attribution, Edit, attribute, jobs_behind
from recall_tui.snapshots.workspace import Workspace


def plan(
    workspace: Workspace,
    request: RestoreRequest,
    busy: Collection[str] = (),
    progress: Progress = no_progress,
    changing: Collection[str] = (),
) -> ExecutablePlan:
    """`busy` are the sessions at work in the folder now, and `changing` the paths that are known to keep changing."""
    folder = workspace.store.workspace
    if (place := canonical(folder)) != folder:
        raise Refused(
            "{folder} now leads through a link to {place}, which its snapshots are not of.",
            "Put the folder back in place of the link.",
            folder=folder,
            place=place,
        )
    return hunks.narrowed(workspace, request, lambda whole: _plan_files(workspace, whole, busy, progress, changing))


def _plan_files(
    workspace: Workspace, request: RestoreRequest, busy: Collection[str], progress: Progress, changing: Collection[str]
) -> ExecutablePlan:
    if request.kind == "revert":
        return plan_revert(workspace, request, target_snapshot(workspace.store, request.target), progress, changing)
    if request.kind == "undo":
        return plan_undo(workspace, request, progress, changing)
    return plan_recall(workspace, request, busy, progress, changing)


def plan_recall(
    workspace: Workspace, request: RestoreRequest, busy: Collection[str], progress: Progress, changing: Collection[str]
) -> ExecutablePlan:
    store, objects = workspace.store, workspace.objects
    target = target_snapshot(store, request.target)
    assert target.root is not None
    now = workspace.current_tree(progress=progress)
    differences = workspace.differences(now, target.root)
    databases = find_databases(workspace, differences, left_out := workspace.left_out())
    saved, pinned = Tree(objects, target.root), _saved_but_now_ignored(objects, target.root, differences)
    outgrown = guarded.outgrown(differences) if _has_turns(target) else []
    if pinned and not workspace.is_guarding():
        pinned = [path for path in pinned if not saved.is_guarded(path)]
    side_files = {side for path in databases if is_content(saved.get(path)) for side in files_of(path)[1:]}
    if pinned := pinned + [path for path, reason in left_out if path in side_files and reason is SkipReason.IGNORED]:
        now = workspace.current_tree(RefreshOptions(pinned), progress)
        differences = workspace.differences(now, target.root)
        databases = find_databases(workspace, differences, left_out := workspace.left_out())
    present = Tree(objects, now)
    if target.trigger is Trigger.IMPORTED:
        differences = web_plugin_import.spare_uncertain(store, objects, target, present, differences)
    differences, history = guarded.classified(differences, saved), None
    if (now != target.root or request.selection.outside == "keep") and _has_turns(target):
        followed = [change.path for change in differences if change.guarded]
        history = attribute(store.catalog, objects, request, target, now, busy, followed)
    wanted = guarded.with_history(differences, present, saved, history)
    if later := {change.path for change in _guarded(wanted) - _guarded(differences)}:
        databases = find_databases(workspace, wanted, left_out)
    planner = Planner(request, present, wanted, databases)
    planner.guard(saved, history)
    for path in guarded.renamed_and_edited(objects, wanted, present, history):
        if path not in (*request.selection.only, *request.selection.also):
            planner.leave(path, SkipReason.MOVED)
    if target.trigger is not Trigger.IMPORTED:
        unsaved = Unsaved(store.workspace, saved, target.time, differences, left_out)
        planner.spare(
            unsaved.lost(recovered=later & planner.changes.keys()),
            find_moves(workspace, target, now, differences, unsaved),
            unsaved.in_doubt(),
        )
    for path, reason in target.missed:
        if path not in later:
            planner.leave(path, reason)
    if history is not None:
        planner.attribute(history, Merger(workspace))
    planner.keep_out(saved)
    notices = _notices(target, target.head if knows_git(workspace, target) else workspace.head())
    notices += outgrown + guarded.wiped_out(wanted, present, saved, history)
    if any(change.outside for change in planner.changes.values()) and (jobs := jobs_behind(store.catalog, target, now)):
        notices.append(
            notice("A background job may have made some of the outside changes: {jobs}", jobs="; ".join(jobs[:3]))
        )
    wish = wishes.of_recall(workspace, request, target)
    files = Files(now, pinned, partial(_finish, workspace, planner, pinned, changing, notices, wish))
    return with_git_since(workspace, request, target, files, wish, busy if _has_turns(target) else None)


def plan_undo(
    workspace: Workspace, request: RestoreRequest, progress: Progress, changing: Collection[str]
) -> ExecutablePlan:
    """An undo covers only the operation's own paths. Whatever has happened to them since is an outside change."""
    journal = workspace.store.catalog.changes_of(request.target)
    made = [change for change in journal if not is_elsewhere(change.path)]
    pinned = [change.path for change in made]
    now_root = workspace.current_tree(RefreshOptions(pinned), progress)
    if databases := find_databases(workspace, [Change(c.path, c.after, c.before) for c in made], workspace.left_out()):
        made = [*made, *_untouched_files_of(databases, workspace, request.target, set(pinned))]
        pinned = [change.path for change in made]
        now_root = workspace.current_tree(RefreshOptions(pinned), progress)
    present = workspace.lookup(now_root, pinned)
    differences, history = [], Attribution({}, set(), {}, {})
    for change in made:
        if (now := shallow(present.get(change.path))) != change.before:
            differences.append(Change(change.path, now, change.before, guarded=change.guarded))
            if change.guarded:
                history.trails[change.path] = [Edit(change.before, change.after)]
            if now != change.after:
                history.outside[change.path] = [Edit(change.after, now)]
    planner = Planner(request, present, differences, databases)
    before = _before_operation(workspace, request.target) or present
    planner.guard(before, history, is_undo=True)
    planner.attribute(history, Merger(workspace))
    planner.keep_out(before)
    wish = wishes.of_undo(workspace, request.target, journal)
    finish = partial(_finish, workspace, planner, pinned, changing, (), wish)
    return with_git_undone(workspace, request, Files(now_root, pinned, finish))


def _finish(
    workspace: Workspace,
    planner: Planner,
    pinned: Collection[str],
    changing: Collection[str],
    notices: Sequence[Notice],
    wish: wishes.Wish | None,
    leaving: Collection[str],
) -> ExecutablePlan:
    planned = planner.finish(workspace, pinned, changing, notices, leaving)
    return elsewhere.extended(workspace, planned, wish, changing, leaving)


def target_snapshot(store: Store, name: str) -> Snapshot:
    snapshot = store.catalog.snapshot(name)
    if snapshot is None or snapshot.root is None:
        raise NotFound("The snapshot {name} has been deleted.", "Pick another one.", name=name)
    if snapshot.thinned:
        raise thinned()
    return snapshot


def _guarded(changes: Sequence[Change]) -> set[Change]:
    return {change for change in changes if change.guarded}


def _has_turns(target: Snapshot) -> bool:
    """A snapshot that belongs to no conversation has no outside changes, and so restores exactly."""
    if target.trigger is Trigger.RECOVERED:
        return bool(target.message)
    return target.trigger not in (Trigger.MANUAL, *OPERATION_TRIGGERS)


def _saved_but_now_ignored(objects: Objects, target: Entry, differences: list[Change]) -> list[str]:
    """The target decides what goes back, so these paths have to be read although git ignores them now."""
    tree, paths = Tree(objects, target), []
    for path, now, then, *_ in differences:
        if now and now.reason is SkipReason.STORE_FULL and not (then and then.reason):
            paths.append(path)  # A safety copy is exempt from the cap.
        elif (
            now is not None
            and now.reason in (SkipReason.IGNORED, SkipReason.OVER_LIMITS)
            and then
            and then.kind != "skipped"
        ):
            below = compare(objects, None, tree.get(path), path)
            paths += [path, *(change.path for change in below if change.after and not change.after.reason)]
    return paths


def _untouched_files_of(databases: list[str], workspace: Workspace, undone: str, touched: set[str]) -> list[Change]:
    """A database goes back whole, so an undo also covers those of its files that the operation did not change."""
    unknown = Tree(workspace.objects, Entry("skipped", reason=SkipReason.INCOMPLETE_DATABASE))
    before = _before_operation(workspace, undone) or unknown
    paths = [path for database in databases for path in files_of(database) if path not in touched]
    return [
        Change(path, entry := shallow(before.get(path)), entry, guarded=before.is_guarded(owner_of(path) or path))
        for path in paths
    ]


def _before_operation(workspace: Workspace, operation: str) -> Tree | None:
    """Returns what the operation's safety snapshot holds, unless that has been deleted."""
    catalog = workspace.store.catalog
    safety = catalog.snapshot(found.before) if (found := catalog.operation(operation)) else None
    return Tree(workspace.objects, safety.root) if safety and safety.root else None


def _notices(target: Snapshot, head: str) -> list[Notice]:
    notices = []
    if target.trigger is Trigger.IMPORTED:
        notices.append(notice("The web plugin took this snapshot. It may hold the agent's first edit."))
    elif target.status is SnapshotStatus.LATE:
        notices.append(notice("This snapshot is late. It may hold the agent's first edits."))
    has_repository = head or os.path.lexists(os.path.join(target.workspace, ".git"))  # A deleted one is listed as lost.
    if target.head != head and has_repository and target.trigger is not Trigger.IMPORTED:
        notices.append(
            notice(
                "HEAD has moved from {then} to {now}. This snapshot lacks git's state, so unlisted moves stay.",
                then=target.head[:8] or "-",
                now=head[:8] or "-",
            )
        )
    return notices
