"""Keeps the timelines of overlapping workspaces aware of each other.

A session in `project/docs` changes files that belong to `project` too. Without a mark in the outer timeline, a command
that ran there at the same time would take those changes for its own. The marks are rows without files.
"""

import os
import time

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.model import Snapshot, SnapshotStatus, ToolCall, Trigger, new_id
from recall_tui.snapshots.timeline.steps import Steps

MIRRORED = (Trigger.TURN_START, Trigger.STEP_START, Trigger.STEP_END, Trigger.WAIT_START, Trigger.WAIT_END)


def mirror(snapshot: Snapshot, own: Catalog, neighbour: Catalog, session: str) -> None:
    """`session` is at work in the neighbour's workspace."""
    if snapshot.step is not None:
        _mark(neighbour, snapshot.trigger, snapshot.session, _as_seen_from(neighbour, own, snapshot.step))
        return
    _mark(neighbour, Trigger.NEIGHBOUR, snapshot.session)
    # While nobody worked here, we were not told of the neighbour's steps, so this catches up with them.
    running = Steps(neighbour).running(session)
    if running or Steps(own).running(session):
        _mark(own, Trigger.NEIGHBOUR, session)
    for step in running:
        assert step.call is not None
        _mark(own, Trigger.STEP_START, session, _as_seen_from(own, neighbour, step.call))


def _as_seen_from(catalog: Catalog, origin: Catalog, call: ToolCall) -> ToolCall:
    if not call.path:
        return call
    place, inside = os.path.join(origin.workspace, call.path), os.path.join(catalog.workspace, "")
    return call._replace(path=place.removeprefix(inside).replace(os.sep, "/"))


def _mark(catalog: Catalog, trigger: Trigger, session: str, step: ToolCall | None = None) -> None:
    busy = () if trigger is Trigger.NEIGHBOUR else (session,)
    mark = Snapshot(new_id(), catalog.workspace, 0, time.time(), trigger, SnapshotStatus.EXACT, None, session)
    catalog.add(mark._replace(step=step, busy=busy), None, tagged=step is None)
