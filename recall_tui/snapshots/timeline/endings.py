"""Finds the last state of an attempt: the files as they were when the conversation left it.

That is the end of its last turn, with what the user did to the files before going elsewhere: edits by hand, reverts,
and files taken from other attempts. Once the files have left that state, it stands until the attempt has another turn.
So moving only the chat, or only the files, can never make another attempt's work pass for this one's.
"""

import json
from typing import NamedTuple

from recall_tui.snapshots.catalog.catalog import Catalog, as_turn_end
from recall_tui.snapshots.model import Operation, Snapshot, Trigger
from recall_tui.snapshots.timeline.conversation import Conversation
from recall_tui.snapshots.timeline.steps import Steps
from recall_tui.snapshots.timeline.turns import Turns

_IN_TURNS = (
    "session IN (SELECT value FROM json_each(?)) AND operation = ''"
    " AND trigger NOT IN ('manual', 'neighbour', 'imported', 'recovered')"
)


class _Start(NamedTuple):
    state: Snapshot | None
    time: float
    present: bool  # The workspace was in this attempt's hands at that time.


def end_of(catalog: Catalog, conversation: Conversation, session: str, *, first_left: bool = False) -> Snapshot | None:
    """It is None if that state was never recorded, or has been deleted. With `first_left`, no return to it counts."""
    own = conversation.identities(session)
    others = json.dumps(list(conversation.sessions - own))
    end, since, present = _last_turn(catalog, conversation, session, own)
    for operation in (operation for operation in conversation.operations if operation.time >= since):
        worked = f"SELECT 1 FROM snapshots WHERE {_IN_TURNS} AND time BETWEEN ? AND ? LIMIT 1"
        present = (
            present and operation.session in own and not catalog.database.run(worked, others, since, operation.time)
        )
        before, after, since = catalog.snapshot(operation.before), _after(catalog, operation), operation.time
        if present and _refines(catalog, operation):
            end = after
            continue
        if present and before and before.root:
            end = before
        if first_left:
            break
        arrives = (operation.new_session or operation.session) in own
        present = arrives and bool(after and after.root and end and end.root and after.root.oid == end.root.oid)
    return end if end and end.root else None


def git_end_of(catalog: Catalog, target: Snapshot) -> Snapshot:
    """Returns the snapshot whose repositories go with the target's files. It differs only for an attempt's end.

    A return to an attempt may have kept git as another one left it. So git ends as the attempt was first left.
    """
    if not (target.operation and target.trigger is Trigger.TURN_END):
        return target
    end = end_of(catalog, Conversation(catalog, target.session), target.session, first_left=True)
    return as_turn_end(end) if end and end.position < target.position else target


def _last_turn(catalog: Catalog, conversation: Conversation, session: str, own: set[str]) -> _Start:
    newest = f"position = (SELECT max(position) FROM snapshots WHERE {_IN_TURNS})"
    recorded = next(iter(catalog.select(newest, json.dumps(list(own)))), None)
    recall = conversation.recall_that_made(session)
    last = next(reversed(conversation.messages(session)), None)
    starts = catalog.of_messages([last.id]) if last else []
    if last and not starts and last.time > max(recorded.time if recorded else 0, recall.time if recall else 0):
        return _Start(None, last.time, present=True)  # Its last turn ran without the bridge.
    if recorded:
        return _Start(recorded, recorded.time, present=True)
    if recall:
        points = [*catalog.of_messages([recall.target]), *Steps(catalog).starting_with(recall.target)]
        return _Start(next(iter(points), None), recall.time, present=False)
    end = Turns(catalog).end_of(starts[0]) if starts else None
    return _Start(end, end.time if end else 0, present=False)


def _after(catalog: Catalog, operation: Operation) -> Snapshot | None:
    where = "session = ? AND operation = ? AND trigger = 'after'"
    return next(iter(catalog.select(where, operation.session, operation.id)), None)


def _refines(catalog: Catalog, operation: Operation) -> bool:
    """Tells a change to the attempt from a move away. Taking single files names a snapshot, and not a session."""
    if operation.new_session:
        return False
    if operation.kind == "undo":
        undone = catalog.operation(operation.target)
        return undone is not None and _refines(catalog, undone)
    return operation.kind == "revert" or (operation.kind == "switch" and catalog.snapshot(operation.target) is not None)
