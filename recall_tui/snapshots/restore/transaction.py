"""A restore as one journalled operation, and recovery from one that was cut short. The caller holds the lock."""

import os
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from recall_tui.errors import Notice, RecallError, Refused, notice
from recall_tui.snapshots.capture.live import RefreshOptions
from recall_tui.snapshots.model import (
    Change,
    Entry,
    Operation,
    Progress,
    RestoreRequest,
    Snapshot,
    SnapshotRequest,
    Trigger,
    busy_elsewhere,
)
from recall_tui.snapshots.paths import is_elsewhere, places_of
from recall_tui.snapshots.repositories.actions import write_journal
from recall_tui.snapshots.restore import goals, reach
from recall_tui.snapshots.restore.confirmation import confirmed_plan, late_refusal
from recall_tui.snapshots.restore.fingerprint import Fingerprint
from recall_tui.snapshots.restore.git.swap import SwapWithGit
from recall_tui.snapshots.restore.planning import ExecutablePlan
from recall_tui.snapshots.restore.staging import is_reachable
from recall_tui.snapshots.restore.swap import NotAsPlanned, Swap, is_bulk
from recall_tui.snapshots.storage import checked_copies
from recall_tui.snapshots.storage.annexes import Annex, folder_of, roots_of
from recall_tui.snapshots.storage.notices import add_notices
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.trees import Tree, shallow
from recall_tui.snapshots.workspace import Workspace
from recall_tui.system.flushing import sync_folder
from recall_tui.system.permissions import UNFINISHED_FOLDER


def restore(
    workspace: Workspace,
    request: RestoreRequest,
    agreed: Fingerprint,
    operation: Operation,
    at_work: Callable[[str], Collection[str]],
    progress: Progress,
) -> Operation:
    """`at_work` lists the sessions that are working in a folder, or in one above or below it."""
    store = workspace.store
    # We set the marker and then look for activity. A tool announces itself and then looks for the marker. So at least
    # one of the two sees the other.
    try:
        store.marker.write_text(operation.id)
        if sessions := at_work(store.workspace):
            raise Refused(
                "Other work is going on in this folder: {work}.",
                "Wait for it to end, or stop it in DSH.",
                work=", ".join(sorted(sessions)),
            )
        planned = confirmed_plan(workspace, request, agreed, agreed.changing)
        written = [*(change.path for change in planned.changes), *planned.git_folders]
        reach.announce(store, places := places_of(written, planned.plan.folders))
        for place in places:
            if sessions := at_work(place):
                raise busy_elsewhere(place, ", ".join(sorted(sessions)))
        operation = operation._replace(workspace=store.workspace)
        if not os.path.lexists(store.workspace):
            os.makedirs(store.workspace, UNFINISHED_FOLDER)
            os.chmod(store.workspace, _mode_of_target(workspace, request) | 0o700)
        options = RefreshOptions(planned.pinned, reread=_paths_to_save(store, planned.changes))
        saved = workspace.capture(_snapshot_request(operation, Trigger.BEFORE), (), options)
        if saved.root != planned.start:
            planned = confirmed_plan(workspace, request, agreed, planned.fingerprint.changing)
            _check_saved(workspace, saved, planned.changes)
            if (
                any(planned.git)
                and len({folder_of(workspace.objects, s, Annex.GIT) for s in (saved.root, planned.git_start)}) > 1
            ):
                raise late_refusal(store, list(planned.git.digests(workspace.objects)))
        operation = operation._replace(time=time.time(), before=saved.id, changed=len(planned.plan.changes))
        write_journal(store, operation.id, planned.git)
        sync_folder(store.folder)
        store.catalog.add_operation(operation, planned.changes)
    except BaseException:
        reach.withdraw(store)
        raise

    swap = SwapWithGit(workspace, operation.id, planned.changes)
    try:
        swap.stage(progress)
        store.catalog.set_state(operation.id, "moving")
        operation = operation._replace(state="moving")
        swap.commit()
        store.catalog.set_state(operation.id, "done")
    except BaseException as error:
        _abandon(workspace, operation, swap)
        if isinstance(error, NotAsPlanned):
            with suppress(OSError, RecallError):  # A change that moved no timestamp must be in the next manifest.
                if _is_in_place(store):
                    workspace.current_tree(RefreshOptions(planned.pinned, reread=_paths_to_read(planned.changes)))
            raise late_refusal(store, error.paths) from error
        raise
    operation = operation._replace(state="done")
    # The restore stands. Should this fail, the next command clears up, and treats the gap as an outside change.
    with suppress(OSError, RecallError):
        _conclude(workspace, operation, swap, planned)
    return operation


def recover(workspace: Workspace) -> None:
    """The marker is there and the lock was free, so the process that made it has died."""
    store = workspace.store
    marked = store.marker.read_text(errors="replace")  # A power cut can leave it empty, so the journal decides.
    operation = next((operation for operation in reversed(store.catalog.operations()) if operation.before), None)
    if operation is None or (operation.id != marked and store.catalog.meta("concluded") == operation.id):
        if marked:  # The restore died before it had a journal, and so before it wrote anything.
            add_notices(store, [_outcome(marked, store.workspace, done=False)])
        reach.withdraw(store)
        return
    changes, done = store.catalog.changes_of(operation.id), operation.state == "done"
    swap = SwapWithGit(workspace, operation.id, changes)
    if operation.state == "moving":
        if _is_in_place(store):
            paths = [change.path for change in changes if not is_elsewhere(change.path)]
            workspace.capture(
                SnapshotRequest(store.workspace, Trigger.MANUAL, operation=operation.id),
                (),
                RefreshOptions(paths, paths, scan=True),
            )
        swap.roll_back()
    _finish(workspace, operation, swap)
    news = [_outcome(operation.id, store.workspace, done=done)]
    if left := swap.changed_since(done=done):
        news += [
            notice("These files were changed since, and are left as they are: {paths}", paths=", ".join(left)),
            notice("The snapshot {name} has them as they were before the restore.", name=operation.before),
        ]
    add_notices(store, news)
    _release(workspace, operation)


def _is_in_place(store: Store) -> bool:
    """A link that has taken the workspace's place would lead a capture to other files."""
    return is_reachable(os.fsencode(os.path.join(store.workspace, "")))


def _paths_to_save(store: Store, changes: Sequence[Change]) -> list[str]:
    """The safety snapshot stores these again, since the store's copies may have rotted.

    In bulk, it spares each file whose copy is proved intact. The swap still compares every file with that copy.
    """
    if not is_bulk(changes):
        return [change.path for change in changes]
    copies = {c.path: c.before.oid for c in changes if c.before and c.before.kind == "file" and not c.guarded}
    intact = checked_copies.intact(store, set(copies.values()))
    return [change.path for change in changes if copies.get(change.path) not in intact]


def _check_saved(workspace: Workspace, saved: Snapshot, changes: Sequence[Change]) -> None:
    """A file may have changed just for the safety snapshot, and then have changed back."""
    assert saved.root is not None
    tree, roots = Tree(workspace.objects, saved.root), roots_of(workspace.objects, saved.root)

    def held(path: str) -> Entry | None:
        return shallow(roots.get(path) if is_elsewhere(path) else tree.get(path))

    if paths := [change.path for change in changes if held(change.path) != change.before]:
        raise late_refusal(workspace.store, paths)


def _paths_to_read(changes: Sequence[Change]) -> list[str]:
    """A folder elsewhere is read as part of its root, or lies on the way to one."""
    return [change.path for change in changes if not (change.is_folder and is_elsewhere(change.path))]


def _mode_of_target(workspace: Workspace, request: RestoreRequest) -> int:
    root = goals.target_snapshot(workspace.store, request.target).root if request.kind == "recall" else None
    return root.mode if root else 0o700


def _conclude(workspace: Workspace, operation: Operation, swap: Swap, planned: ExecutablePlan) -> None:
    _finish(workspace, operation, swap)
    changes = planned.changes
    written = {change.path: change.after.oid for change in changes if change.after is not None and change.after.oid}
    try:
        pinned = [*_paths_to_read(changes), *filter(is_elsewhere, planned.pinned)]
        options = RefreshOptions(pinned, stored=written, written=swap.stamps)
        workspace.capture(_snapshot_request(operation, Trigger.AFTER), (), options)
    finally:
        _release(workspace, operation)


def _abandon(workspace: Workspace, operation: Operation, swap: Swap) -> None:
    """If this fails too, the marker stays and the next command tries again."""
    displaced = swap.roll_back() if operation.state == "moving" else []
    _finish(workspace, operation, swap)
    _release(workspace, operation)
    if displaced:
        raise RecallError(
            "The restore was rolled back, but another program has meanwhile replaced these files: {paths}.",
            "The snapshot {name} has them as they were before the restore.",
            paths=", ".join(displaced),
            name=operation.before,
        )


def _finish(workspace: Workspace, operation: Operation, swap: Swap) -> None:
    """A roll-back reads the staging folders, so the journal says that it is over before they go. If nothing has moved
    yet they go first, since they may be what fills the disk."""
    store = workspace.store
    if operation.state == "moving":
        store.catalog.set_state(operation.id, "rolled back")
    if rescued := swap.finish(done=operation.state == "done"):
        news = notice(
            "Another program wrote to files in {folder} while they were being replaced. Its versions are now: {paths}",
            folder=store.workspace,
            paths=", ".join(rescued),
        )
        add_notices(store, [news])
    if operation.state == "pending":
        store.catalog.set_state(operation.id, "rolled back")


def _release(workspace: Workspace, operation: Operation) -> None:
    workspace.store.catalog.set_meta("concluded", operation.id)
    reach.withdraw(workspace.store)


def _outcome(operation: str, folder: str, *, done: bool) -> Notice:
    values = {"operation": operation, "folder": folder}
    if done:
        return notice("The restore {operation} in {folder} was cut short, and has been finished.", **values)
    return notice("The restore {operation} in {folder} was cut short, and has been rolled back.", **values)


def _snapshot_request(operation: Operation, trigger: Trigger) -> SnapshotRequest:
    return SnapshotRequest(operation.workspace, trigger, operation.session, operation=operation.id)
