"""A restore as one journalled operation, and recovery from one that was cut short. The caller holds the lock."""

import os
import time
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress

from recall_tui.errors import RecallError, Refused, notice
from recall_tui.files import sync_folder
from recall_tui.snapshots.library import add_news
from recall_tui.snapshots.live import Attention
from recall_tui.snapshots.model import Capture, Change, Occasion, Operation, Progress, Restore
from recall_tui.snapshots.planning import Course
from recall_tui.snapshots.swap import Swap, changed_meanwhile
from recall_tui.snapshots.workspace import Workspace


def restore(
    workspace: Workspace,
    request: Restore,
    fingerprint: str,
    operation: Operation,
    busy: Callable[[], Collection[str]],
    progress: Progress,
) -> Operation:
    store = workspace.store
    # The marker comes before the look at DSH's activity, and a tool does the reverse: one always sees the other.
    store.marker.write_bytes(b"")
    try:
        if sessions := busy():
            raise Refused(
                "Other work is going on in this folder: {work}.",
                "Wait for it to end, or stop it in DSH.",
                work=", ".join(sorted(sessions)),
            )
        course = _confirmed(workspace.course(request, ()), fingerprint)
        operation = operation._replace(workspace=store.workspace, changed=len(course.plan.changes))
        os.makedirs(store.workspace, workspace.mode_then(request), exist_ok=True)
        attention = Attention(workspace.pinned, reread=[step.path for step in course.steps])
        saved = workspace.capture(_occasion(operation, Occasion.BEFORE), (), attention)
        if saved.root != course.start:
            course = _confirmed(workspace.course(request, ()), fingerprint)
        operation = operation._replace(time=time.time(), before=saved.id)
        sync_folder(store.folder)
        store.catalog.add_operation(operation, course.steps)
    except BaseException:
        store.marker.unlink()
        raise

    swap = Swap(store.workspace, operation.id, course.steps, workspace.objects)
    try:
        swap.stage(progress)
        store.catalog.set_state(operation.id, "moving")
        operation = operation._replace(state="moving")
        swap.commit()
        store.catalog.set_state(operation.id, "done")
    except BaseException:
        _roll_back(workspace, operation, swap)
        raise
    operation = operation._replace(state="done")
    # The restore stands. Should this fail, the next command clears up, and treats the gap as an outside change.
    with suppress(OSError, RecallError):
        _conclude(workspace, operation, swap, course.steps)
    return operation


def recover(workspace: Workspace) -> None:
    """The marker is there and the lock was free, so the process that made it has died."""
    store = workspace.store
    operation = next((operation for operation in reversed(store.catalog.operations()) if operation.before), None)
    if operation is None:
        store.marker.unlink()
        return
    steps = store.catalog.steps(operation.id)
    swap = Swap(store.workspace, operation.id, steps, workspace.objects)
    values = {"operation": operation.id, "folder": store.workspace}
    if operation.state in ("pending", "moving"):
        if os.path.isdir(store.workspace):
            paths = [step.path for step in steps]
            workspace.capture(Capture(store.workspace, Occasion.MANUAL), (), Attention(paths, paths, scan=True))
        news = [notice("The restore {operation} in {folder} was cut short, and has been rolled back.", **values)]
        if left := _roll_back(workspace, operation, swap):
            news.append(
                notice("These files were changed since, and are left as they are: {paths}", paths=", ".join(left))
            )
        add_news(store, news)
    elif store.catalog.fact("concluded") == operation.id:  # it died before it had a journal, and so before it wrote
        store.marker.unlink()
    else:
        swap.finish(done=operation.state == "done")
        _release(workspace, operation)
        if operation.state == "done":
            add_news(
                store, [notice("The restore {operation} in {folder} was cut short, and has been finished.", **values)]
            )


def _confirmed(course: Course, fingerprint: str) -> Course:
    if course.plan.fingerprint != fingerprint:
        raise changed_meanwhile()
    return course


def _conclude(workspace: Workspace, operation: Operation, swap: Swap, steps: Sequence[Change]) -> None:
    swap.finish(done=True)
    written = {step.path: step.after.oid for step in steps if step.after is not None and step.after.oid}
    try:
        workspace.capture(_occasion(operation, Occasion.AFTER), (), Attention([s.path for s in steps], stored=written))
    finally:
        _release(workspace, operation)


def _roll_back(workspace: Workspace, operation: Operation, swap: Swap) -> list[str]:
    """If this fails too, the marker stays and the next command tries again."""
    left = swap.roll_back() if operation.state == "moving" else []
    if operation.state == "pending":
        swap.finish(done=False)  # first, since the staged files may be what fills the disk
    workspace.store.catalog.set_state(operation.id, "rolled back")
    swap.finish(done=False)
    _release(workspace, operation)
    return left


def _release(workspace: Workspace, operation: Operation) -> None:
    workspace.store.catalog.set_fact("concluded", operation.id)
    workspace.store.marker.unlink()


def _occasion(operation: Operation, occasion: Occasion) -> Capture:
    return Capture(operation.workspace, occasion, operation.session, turn=operation.id)
