"""Joins the plan for the user's repositories to the plan for the files."""

import os
from collections.abc import Callable, Collection, Mapping
from typing import NamedTuple

from recall_tui.errors import notice
from recall_tui.snapshots.catalog.spans import OPEN
from recall_tui.snapshots.model import Entry, RestoreRequest, Snapshot
from recall_tui.snapshots.paths import contains, name_some
from recall_tui.snapshots.repositories import history
from recall_tui.snapshots.repositories.actions import read_journal
from recall_tui.snapshots.repositories.history import Moment
from recall_tui.snapshots.repositories.inquiry import Inquiry
from recall_tui.snapshots.repositories.planning import Beyond, GitPlanner
from recall_tui.snapshots.repositories.stored import GitState
from recall_tui.snapshots.restore import elsewhere, other_repositories, wishes
from recall_tui.snapshots.restore.planning import ExecutablePlan, is_folder
from recall_tui.snapshots.restore.selection import chooser
from recall_tui.snapshots.storage.annexes import Annex, folder_of, roots_of
from recall_tui.snapshots.timeline.attribution import annex_intervals
from recall_tui.snapshots.timeline.elsewhere import Sighting
from recall_tui.snapshots.timeline.endings import git_end_of
from recall_tui.snapshots.workspace import Workspace

Folders = Mapping[str, Sighting]


class Files(NamedTuple):
    """This is the plan for the files, as far as it gets without the one for git."""

    now: Entry
    pinned: Collection[str]
    finish: Callable[[Collection[str]], ExecutablePlan]  # It takes the repositories that go.


def knows_git(workspace: Workspace, target: Snapshot) -> bool:
    return folder_of(workspace.objects, target.root, Annex.GIT) is not None


def with_git_since(
    workspace: Workspace,
    request: RestoreRequest,
    target: Snapshot,
    files: Files,
    wish: wishes.Wish | None,
    busy: Collection[str] | None,
    steps: Collection[str] | None = None,
) -> ExecutablePlan:
    """`busy` is None for a snapshot of no conversation, since which every move counts as one to take back.

    A revert names its `steps`. Whatever else has moved is later work, which stays.
    """
    store, objects = workspace.store, workspace.objects
    roots = wish.roots if wish else {}
    if (end := git_end_of(store.catalog, target)) is not target:
        target, wish = end, wishes.of_recall(workspace, request, end)
    assert target.root is not None
    folders = other_repositories.sighted(workspace, request, target, wish.roots) if wish and busy is not None else {}
    now = _read(workspace, files, read := other_repositories.folders_among(roots.items()) | folders)
    if folder_of(objects, target.root, Annex.GIT) == folder_of(objects, now, Annex.GIT):
        return files.finish(())
    intervals = [(OPEN, True)]
    if busy is not None:
        intervals = annex_intervals(store.catalog, objects, request, target, now, busy, Annex.GIT, steps)
    if folders:
        claimed = other_repositories.claimed_by_others(workspace, folders, target)
        intervals = [(position, is_own and position not in claimed) for position, is_own in intervals]
    last = Moment(OPEN, GitState(objects, now))
    moments = list(history.load(store.catalog, objects, intervals, each=bool(folders), last=last))
    sightings = {root: Moment(s.position, GitState(objects, s.root)) for root, (s, _) in folders.items() if s.root}
    then, later = history.with_folders(GitState(objects, target.root), moments, sightings)
    with store.scratch_folder() as scratch:
        inquiry, beyond = Inquiry(store, objects, later[-1][0], scratch), _beyond(workspace, request, folders)
        planner = GitPlanner(
            inquiry, store.workspace, request.selection, beyond, restoring=request.selection.git == "restore"
        )
        planner.since_snapshot(target.root, then, later, only_own=steps is not None)
    planned = _joined(workspace, planner, files.finish(planner.leaving), may_ask=busy is not None)
    return _reaching(planned, now, [*(seen.state for seen in sightings.values()), last.state], read)


def with_git_undone(workspace: Workspace, request: RestoreRequest, files: Files) -> ExecutablePlan:
    store, objects = workspace.store, workspace.objects
    operation = store.catalog.operation(request.target) if any(done := read_journal(store, request.target)) else None
    if not (operation and (safety := store.catalog.snapshot(operation.before)) and safety.root):
        return files.finish(())
    folders = other_repositories.held_by(workspace, safety)
    before, now = GitState(objects, safety.root), _read(workspace, files, folders)
    with store.scratch_folder() as scratch:
        inquiry = Inquiry(store, objects, GitState(objects, now).with_parts(), scratch)
        beyond = _beyond(workspace, request, folders)
        planner = GitPlanner(
            inquiry, store.workspace, request.selection, beyond, restoring=request.selection.git != "keep"
        )
        planner.since_operation(before.with_parts(), done)
    planned = _joined(workspace, planner, files.finish(planner.leaving), may_ask=False)
    return _reaching(planned, now, [before, inquiry.now], folders)


def _read(workspace: Workspace, files: Files, folders: Folders) -> Entry:
    return elsewhere.read_state(workspace, folders, [*files.pinned, *folders]) if folders else files.now


def _beyond(workspace: Workspace, request: RestoreRequest, folders: Folders) -> Beyond:
    if not folders:
        return Beyond()
    is_chosen = chooser(elsewhere.absolute(request.selection, request.workspace))

    def is_among_chosen(place: str) -> bool:
        """A repository around a folder goes with that folder."""
        place, top = place.replace(os.sep, "/"), os.path.dirname(place)
        inside = [root[:-1] for root in folders if contains(top, root)]
        return is_chosen(place) if place.startswith(tuple(folders)) else any(map(is_chosen, inside))

    def was_absent(place: str) -> bool:
        place = place.replace(os.sep, "/")
        holders = [seen.snapshot.root for root, seen in folders.items() if place.startswith(root)]
        return bool(holders) and all(roots_of(workspace.objects, state).get(place) is None for state in holders)

    return Beyond(is_among_chosen, was_absent)


def _reaching(planned: ExecutablePlan, now: Entry, states: list[GitState], folders: Folders) -> ExecutablePlan:
    """The safety snapshot needs the other folders too, and those whose repositories are written have to be idle."""
    written = {key for exchange in planned.git.exchanges for key in (*exchange.before, *exchange.after)}
    written |= {edit.keys.own for edit in planned.git.edits}
    reached = {
        root[:-1]
        for state in states
        for root in folders.keys() & state.folders.keys()
        if any(keys.own in written for keys in state.folders[root])
    }
    # The engine locks the stores of the paths that a fingerprint names.
    digests = {f"{folder}/.git": "" for folder in reached} | planned.fingerprint.changes
    fingerprint = planned.fingerprint._replace(changes=digests)
    return planned._replace(
        plan=planned.plan._replace(fingerprint=fingerprint.dump()) if reached else planned.plan,
        fingerprint=fingerprint,
        pinned=list(dict.fromkeys([*planned.pinned, *folders])),
        git_start=now,
        git_folders=reached,
    )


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
