"""Joins the plan for the user's repositories to the plan for the files."""

import os
from collections.abc import Callable, Collection

from recall_tui.errors import notice
from recall_tui.snapshots.model import Entry, RestoreRequest, Snapshot
from recall_tui.snapshots.paths import name_some
from recall_tui.snapshots.repositories.actions import read_journal
from recall_tui.snapshots.repositories.inquiry import Inquiry
from recall_tui.snapshots.repositories.planning import GitPlanner
from recall_tui.snapshots.repositories.stored import GitState
from recall_tui.snapshots.restore.planning import ExecutablePlan, is_folder
from recall_tui.snapshots.storage.annexes import Annex, folder_of
from recall_tui.snapshots.timeline.attribution import annex_history
from recall_tui.snapshots.workspace import Workspace

Finish = Callable[[Collection[str]], ExecutablePlan]  # It plans the files, given the repositories that go.


def knows_git(workspace: Workspace, target: Snapshot) -> bool:
    return folder_of(workspace.objects, target.root, Annex.GIT) is not None


def with_git_since(
    workspace: Workspace,
    request: RestoreRequest,
    target: Snapshot,
    now: Entry,
    busy: Collection[str] | None,
    finish: Finish,
    steps: Collection[str] | None = None,
) -> ExecutablePlan:
    """`busy` is None for a snapshot of no conversation, since which every move counts as one to take back.

    A revert names its `steps`. Whatever else has moved is later work, which stays.
    """
    store, objects = workspace.store, workspace.objects
    assert target.root is not None
    if folder_of(objects, target.root, Annex.GIT) == folder_of(objects, now, Annex.GIT):
        return finish(())
    history = [(now, True)]
    if busy is not None:
        history = annex_history(store.catalog, objects, request, target, now, busy, Annex.GIT, steps)
    with store.scratch_folder() as scratch:
        inquiry = Inquiry(store, objects, now, scratch)
        planner = GitPlanner(inquiry, store.workspace, request.selection, restoring=request.selection.git == "restore")
        states = [*((GitState(objects, s), own) for s, own in history[:-1]), (inquiry.now, history[-1][1])]
        planner.since_snapshot(target.root, states, only_own=steps is not None)
    return _joined(workspace, planner, finish(planner.leaving), may_ask=busy is not None)


def with_git_undone(
    workspace: Workspace, request: RestoreRequest, safety: Entry | None, now: Entry, finish: Finish
) -> ExecutablePlan:
    store = workspace.store
    if safety is None or not any(done := read_journal(store, request.target)):
        return finish(())
    with store.scratch_folder() as scratch:
        inquiry = Inquiry(store, workspace.objects, now, scratch)
        planner = GitPlanner(inquiry, store.workspace, request.selection, restoring=request.selection.git != "keep")
        planner.since_operation(safety, done)
    return _joined(workspace, planner, finish(planner.leaving), may_ask=False)


def _joined(workspace: Workspace, planner: GitPlanner, files: ExecutablePlan, *, may_ask: bool) -> ExecutablePlan:
    folder = workspace.store.workspace
    arriving = {os.path.normpath(os.path.join(folder, c.path)): is_folder(c.after) for c in files.changes} | {
        folder: True
    }
    moves, actions, unsaved = planner.finish(lambda place: arriving.get(place, os.path.isdir(place)))
    # What can go back is not lost.
    whole = {move.repository for move in moves if move.kind == "repository" and (move.fate != "leave" or move.outside)}
    known = whole | {move.repository for move in moves if move.kind != "repository"}
    exchanged = {key for exchange in actions.exchanges for key in (*exchange.before, *exchange.after)}
    notices = [item for item in files.plan.notices if item.values.get("path") not in known]
    if unsaved:
        notices.append(
            notice(
                "These were not saved, and do not come back with their repository: {paths}", paths=name_some(unsaved)
            )
        )
    notices += [
        notice(
            "A remote already has {count} of the commits on {name}, and keeps them.", count=move.pushed, name=move.name
        )
        for move in moves
        if move.pushed and move.fate != "leave"
    ]
    fingerprint = files.fingerprint._replace(changes=files.fingerprint.changes | actions.digests(workspace.objects))
    plan = files.plan._replace(
        git=moves if may_ask else tuple(move._replace(must_choose=False) for move in moves),
        lost=tuple(item for item in files.plan.lost if item.path not in known),
        skipped=tuple(item for item in files.plan.skipped if item.path not in exchanged),
        notices=tuple(notices),
        fingerprint=fingerprint.dump(),
    )
    return files._replace(plan=plan, fingerprint=fingerprint, git=actions)
