"""Adds to a workspace's plan what goes back outside it. Those changes have absolute paths, and are listed last."""

import os
from collections.abc import Collection, Mapping, Sequence

from recall_tui.errors import notice
from recall_tui.snapshots.capture.live import RefreshOptions
from recall_tui.snapshots.model import Change, Entry, Lost, RestoreRequest, Selection, Skipped, SkipReason, not_in
from recall_tui.snapshots.paths import (
    ELSEWHERE,
    ancestors,
    canonical,
    contains,
    is_elsewhere,
    name_some,
    with_ancestors,
)
from recall_tui.snapshots.restore import writers
from recall_tui.snapshots.restore.file_times import CLOCK_TICK, is_after, modified
from recall_tui.snapshots.restore.fingerprint import Fingerprint
from recall_tui.snapshots.restore.guard_rule import why_it_stays
from recall_tui.snapshots.restore.other_folder import OtherFolder, Part
from recall_tui.snapshots.restore.planning import ExecutablePlan, is_folder
from recall_tui.snapshots.restore.selection import chooser
from recall_tui.snapshots.restore.wishes import Wish
from recall_tui.snapshots.storage.annexes import roots_of
from recall_tui.snapshots.storage.roots import Roots, folder_root, is_folder_root
from recall_tui.snapshots.storage.trees import shallow
from recall_tui.snapshots.timeline.attribution import Attribution
from recall_tui.snapshots.timeline.elsewhere import Sighting
from recall_tui.snapshots.workspace import Workspace
from recall_tui.system.status import lexists

_IGNORED = (SkipReason.IGNORED, SkipReason.OVER_LIMITS)
_HIDDEN = (*_IGNORED, SkipReason.STORE_FULL)


def extended(
    workspace: Workspace,
    planned: ExecutablePlan,
    wish: Wish | None,
    changing: Collection[str],
    leaving: Collection[str],
) -> ExecutablePlan:
    """`leaving` are the keys of the repositories that the same operation removes."""
    _check_named(planned.plan.request, wish.roots if wish else ())
    if wish is None:
        return planned
    folders = [root for root, (_, found) in wish.roots.items() if is_folder_root(root) and not _reason(found)]
    files = sorted(root for root in wish.roots if not is_folder_root(root) and not root.startswith(tuple(folders)))
    covered = {*wish.covered, *(root[:-1] for root in folders)}
    plan = planned.plan._replace(folders=tuple(sorted(covered)))
    if missed := name_some(sorted(wish.missed)):
        late = notice(
            "These files elsewhere were not saved in time, and may keep the agent's edits: {paths}", paths=missed
        )
        plan = plan._replace(notices=(*plan.notices, late))
    planned = planned._replace(plan=plan)
    if not folders and not files:
        return planned
    planned, wish = _handed_over(planned, wish)
    now = read_roots(workspace, wish, pinned := [*planned.pinned, *folders, *files])

    def present(path: str) -> Entry | None:
        return shallow(now.get(path))

    # What was saved goes back although git ignores it now, or the store is at its cap.
    if hidden := [p for p, edit in wish.edits.items() if edit.before and _reason(present(p)) in _HIDDEN]:
        now = read_roots(workspace, wish, pinned := [*pinned, *hidden])
    history, request = wish.history(present), planned.plan.request
    changing = {*changing, *writers.known_to_change(workspace.store)}
    request = request._replace(selection=absolute(request.selection, request.workspace))
    # A file that neither its tool's snapshot nor its folder could save is planned alone, and so is listed as lost.
    unsaved = [root for root, (_, found) in wish.roots.items() if not is_folder_root(root) and _reason(found)]
    files = sorted({*files, *(path for path in unsaved if _reason(present(path)))})
    parts = [_plan_file(workspace, request, wish, path, present(path), history, changing) for path in files]
    going = [key if is_elsewhere(key) else folder_root(request.workspace) + key for key in leaving]
    for root in folders:
        inner = [other for other in folders if other != root and other.startswith(root)]
        folder = OtherFolder(workspace, wish, root, now.found(root), inner, going)
        parts.append(folder.plan(request, history, changing))
    return _joined(planned._replace(pinned=pinned), parts)


def _handed_over(planned: ExecutablePlan, wish: Wish) -> tuple[ExecutablePlan, Wish]:
    """A worktree in the workspace may be guarded there too. Its own plan gets the files that both plans want, since
    they are ordinary there. The workspace may have seen such a file earlier, so it says what to go back to."""
    inside = folder_root(planned.plan.request.workspace)
    both = {c.path: c.after for c in planned.changes if not c.is_folder and inside + c.path in wish.edits}
    if not both:
        return planned, wish
    earlier = {inside + path: wish.edits[inside + path]._replace(before=after) for path, after in both.items()}
    digests = {path: digest for path, digest in planned.fingerprint.changes.items() if path not in both}
    planned = planned._replace(
        plan=planned.plan._replace(changes=tuple(row for row in planned.plan.changes if row.path not in both)),
        changes=tuple(change for change in planned.changes if change.path not in both),
        fingerprint=planned.fingerprint._replace(changes=digests),
    )
    return planned, wish._replace(edits={**wish.edits, **earlier})


def read_roots(workspace: Workspace, wish: Wish, pinned: Collection[str]) -> Roots:
    return roots_of(workspace.objects, read_state(workspace, wish.roots, pinned))


def read_state(workspace: Workspace, roots: Mapping[str, Sighting], pinned: Collection[str]) -> Entry:
    """A process that has not seen these roots yet reads them whole, but need not store again what the store has."""
    stored = {root: found.oid for root, (_, found) in roots.items() if found and found.oid}
    return workspace.current_tree(RefreshOptions(pinned, stored={} if workspace.store.damaged_snapshots() else stored))


def _reason(entry: Entry | None) -> SkipReason | None:
    return entry.reason if entry else None


def absolute(selection: Selection, workspace: str) -> Selection:
    """A file can be named through a link, and one in a worktree inside the workspace by a relative path."""

    def places(paths: Collection[str]) -> tuple[str, ...]:
        spelt = [os.path.join(workspace, path) for path in paths if path != ELSEWHERE]
        return tuple(place.replace(os.sep, "/") for place in (*spelt, *map(canonical, spelt)))

    only = (workspace, *selection.also) if ELSEWHERE in selection.without else selection.only
    without = tuple(path if is_elsewhere(path) else folder_root(workspace) + path for path in selection.without)
    return selection._replace(only=places(only), without=without, also=places(selection.also))


def _check_named(request: RestoreRequest, roots: Collection[str]) -> None:
    for path in filter(is_elsewhere, request.selection.only):
        if not any(contains(root, path) or contains(path, root) for root in roots):
            raise not_in(request.workspace, path)


def _plan_file(
    workspace: Workspace,
    request: RestoreRequest,
    wish: Wish,
    path: str,
    now: Entry | None,
    history: Attribution,
    changing: Collection[str],
) -> Part:
    selection, (sighted, found) = request.selection, wish.roots[path]
    if not chooser(selection)(path) or (wish.is_undo and path not in wish.edits):
        return Part()
    # A file that a tool could not have saved at first is lost, whatever was saved of it later.
    if (unsaved := _reason(found)) and is_after(modified(path), sighted.time - CLOCK_TICK):
        return Part(lost=[Lost(path, unsaved, gone=False)])
    then = wish.edits[path].before if path in wish.edits else found
    if unsaved or then == now:
        return Part()
    change = Change(path, now, then, by=history.by.get(path, ""), guarded=True)
    reason = _reason(now) or (SkipReason.CHANGING if path in changing else _obstacle(workspace, request, change))
    if reason is None and path not in (*selection.only, *selection.also):
        is_known = path in wish.edits
        reason = why_it_stays(change, history, may_delete=wish.is_undo) if is_known else SkipReason.GUARDED_CHANGED
    return Part(skipped=[Skipped(path, reason)]) if reason else Part([change], [change])


def _obstacle(workspace: Workspace, request: RestoreRequest, change: Change) -> SkipReason | None:
    working = workspace.surroundings.working()
    if any(session != request.session and folder and contains(folder, change.path) for session, folder in working):
        return SkipReason.OTHER_AGENT
    return writers.in_use(request.workspace, [], [change]).get(change.path)


def _joined(planned: ExecutablePlan, parts: Sequence[Part]) -> ExecutablePlan:
    """What the workspace's plan still has of a worktree in it, such as a folder, is not changed twice."""
    plan, inside = planned.plan, folder_root(planned.plan.request.workspace)
    own = {inside + change.path: change for change in planned.changes}
    changes: dict[str, Change] = {}
    rows: list[Change] = []
    skipped: list[Skipped] = []
    for part in parts:
        wanted = [change for change in part.changes if change.path not in own]
        way = _way_to(min(wanted, key=lambda change: len(change.path)), own) if wanted else []
        if isinstance(way, SkipReason):
            skipped += [Skipped(row.path, way) for row in part.rows]
        else:
            changes |= {change.path: change for change in (*way, *wanted)}
            rows += [row for row in part.rows if row.path not in own]
        skipped += [item for item in part.skipped if item.path not in own]
    # An ignored or excluded folder is not left if a file in it goes back.
    entered = with_ancestors(changes.keys())
    skipped = [
        item for item in skipped if not (item.path in entered and item.reason in (*_IGNORED, SkipReason.EXCLUDED))
    ]
    losses = {item.path: item for part in parts for item in part.lost}
    lost = [item for path, item in losses.items() if losses.keys().isdisjoint(ancestors(path))]

    def by_place(change: Change) -> list[str]:
        return (change.path if is_elsewhere(change.path) else inside + change.path).split("/")

    told = {*changes, *(item.path for item in skipped), *(item.path for item in lost), *plan.folders}
    added = Fingerprint.of(changes.values(), skipped)
    fingerprint = planned.fingerprint._replace(
        changes=planned.fingerprint.changes | added.changes, changing=planned.fingerprint.changing + added.changing
    )
    plan = plan._replace(
        changes=(*plan.changes, *sorted(rows, key=by_place)),
        skipped=(*(item for item in plan.skipped if inside + item.path not in told), *sorted(skipped)),
        lost=(*(item for item in plan.lost if inside + item.path not in told), *sorted(lost)),
        notices=(*plan.notices, *(notice for part in parts for notice in part.notices)),
        fingerprint=fingerprint.dump(),
    )
    everything = sorted([*planned.changes, *changes.values()], key=by_place)
    return planned._replace(plan=plan, changes=tuple(everything), fingerprint=fingerprint)


def _way_to(change: Change, planned: Mapping[str, Change]) -> list[Change] | SkipReason:
    """Returns the folders that have to be made on the way to a change, or why it cannot be made."""
    missing: list[Change] = []
    for folder in [*ancestors(change.path), "/"]:
        if folder in planned and is_folder(planned[folder].after):
            break
        if not os.path.splitdrive(folder)[1]:  # By itself, `C:` would mean the current folder on that drive.
            return missing if os.path.isdir(f"{folder}/") else SkipReason.BLOCKED
        if not lexists(folder):
            missing.append(Change(folder, None, Entry("folder", 0o700)))
        elif not os.path.isdir(folder) or canonical(folder) != os.path.normpath(folder):
            return SkipReason.BLOCKED
        elif not os.access(folder, os.W_OK | os.X_OK):
            return SkipReason.READ_ONLY
        else:
            break
    return missing
