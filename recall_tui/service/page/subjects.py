"""Finds what a dialog is about: one of a session's messages, or an operation to undo."""

from collections.abc import Callable
from typing import NamedTuple

from recall_tui.dsh.model import Message, Session
from recall_tui.errors import Notice, Refused, UsageError, notice
from recall_tui.recall import targets
from recall_tui.recall.context import Context
from recall_tui.recall.flow import Goal, recall_goal, undo_goal
from recall_tui.recall.operation_wording import OPERATIONS
from recall_tui.recall.preview import label_of
from recall_tui.snapshots.model import NotFound, Snapshot


class Subject(NamedTuple):
    title: Notice
    text: str
    workspace: str
    goal: Goal
    snapshot: Callable[[], Snapshot | None] | None = None  # Only a message has this.
    only_files: bool = False


def message_subject(context: Context, session: str, message: str, number: str) -> Subject:
    """`number` is what the user typed after `/recall`. With neither that nor a message's id, it is the last one."""
    row = _session(context, session)
    messages = context.client().transcript(row.id).messages
    ids = [item.id for item in messages]
    index = _index(ids, message, number)

    def target() -> targets.Target:
        return targets.find_target(context, ids[index], row.id)

    return Subject(
        notice("Recall message {number}", number=index + 1),
        _label(messages[index]),
        row.cwd,
        recall_goal(context, lambda _: target()),
        lambda: targets.snapshots_of(context, row, [ids[index]]).get(ids[index]),
    )


def undo_subject(context: Context, session: str, operation: str) -> Subject:
    """Without an operation's id, it is the last one in the session's workspace, as in the TUI."""
    if operation:
        undone = targets.find_operation(context, operation)
    else:
        undone = targets.latest_operation(context, _session(context, session).cwd)
    title, goal = OPERATIONS[undone.kind].undo_title, undo_goal(context, undone)
    return Subject(title, undone.label, undone.workspace, goal, only_files=not undone.new_session)


def _session(context: Context, name: str) -> Session:
    session = targets.find_session(context, name)
    if session.subagent:
        raise Refused("This session is a subagent's.", "Go to the session that started it.")
    return session


def _index(ids: list[str], message: str, number: str) -> int:
    if message and message not in ids:
        raise NotFound("This message is not in the session's history.", "If it is still queued, wait for its turn.")
    if message:
        return ids.index(message)
    if not ids:
        raise NotFound("There is no message to recall.", "Open a session that has one.")
    numbers = [str(position + 1) for position in range(len(ids))]
    if number and number not in numbers:
        raise UsageError(
            "This session has no message “{number}”.",
            "Give a number from 1 to {count}, or none for the last message.",
            number=label_of(number),
            count=len(ids),
        )
    return numbers.index(number) if number else len(ids) - 1


def _label(message: Message) -> str:
    attached = (block.name for block in message.blocks if not isinstance(block, str))
    return label_of(message.text.strip()) or label_of(", ".join(attached))
