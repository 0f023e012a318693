"""Finds where to cut a conversation, and makes a fork that ends there and is otherwise like its original."""

import uuid

from recall_tui.dsh import decoding
from recall_tui.dsh.api.dialect import Dialect
from recall_tui.dsh.conversation import Conversation
from recall_tui.dsh.errors import CallRejected, Json, unknown_behaviour
from recall_tui.dsh.model import CannotCutInTurn, Cut, DshError, Message
from recall_tui.dsh.session_log import SessionLog
from recall_tui.dsh.steps import StepPosition
from recall_tui.errors import Notice, notice

STRICTEST_MODE = "read-only"


def find_cut(dialect: Dialect, session: str, conversation: Conversation, message_id: str) -> Cut:
    queued = conversation.queued
    position = conversation.positions.get(message_id)
    if position is None and any(message.id == message_id for message in queued):
        raise DshError("That message is still waiting in the queue.", "Recall it again to get it into the draft.")
    if position is None:
        raise DshError("That message is not in this session.", "Run `recall-tui log {session}`.", session=session)
    if position.before is None:
        raise unknown_behaviour("a message outside any turn")
    message, later = conversation.messages[position.number], len(conversation.messages) - position.number - 1
    if dialect.forks_exactly:
        return Cut(session, message, message, position.before if position.before >= 0 else None, queued, later=later)
    opener = None if position.turn_opener is None else conversation.messages[position.turn_opener]
    return Cut(session, message, opener, position.previous_turn_end, queued, later=later)


def find_step_cut(dialect: Dialect, session: str, conversation: Conversation, step_id: str) -> Cut:
    """The step is one of the session's own calls, and not a nested one."""
    held = ((m, step) for m in reversed(conversation.messages) for step in m.steps if step.id == step_id)
    if (found := next(held, None)) is None or step_id not in conversation.step_log.positions:
        raise DshError("That step is not in this session.", "Run `recall-tui log {session} --steps`.", session=session)
    (message, step), position = found, conversation.step_log.positions[step_id]
    if not (dialect.forks_exactly or dialect.bridge_forks()):
        raise CannotCutInTurn(
            "This DSH cannot cut a chat inside a turn.",
            "Take back only the files, or recall the message {message} to go to the start of the turn.",
            message=message.id,
        )
    later = len(conversation.messages) - conversation.positions[message.id].number - 1
    return Cut(session, message, None, position.before, conversation.queued, step, bool(position.unanswered), later)


def closing_events(position: StepPosition) -> list[Json]:
    """Return what DSH before 0.2 would log if it had been interrupted there."""
    place = {"turn": position.turn, "step": position.request}
    events: list[Json] = []
    for call in position.unanswered:
        text = [{"type": "text", "text": "The tool call was not run."}]
        result = {"type": "tool-result", "toolCallId": call, "isError": True, "content": text}
        message = {"id": str(uuid.uuid4()), "role": "user", "source": {"kind": "tool", "callId": call}}
        error = {"name": "ToolNotStartedError", "code": "TOOL_NOT_STARTED"}
        data = {**place, "message": {**message, "content": [result]}, "error": error}
        events.append({"type": "tool/result", "data": data, "surfaceOp": "append"})
    if position.request is not None:
        events.append({"type": "step/end", "data": place})
    return [*events, {"type": "turn/end", "data": {"turn": position.turn, "reason": {"kind": "interrupted"}}}]


def kept_messages(conversation: Conversation, at: int | None) -> list[str]:
    """Return the message ids that a fork at this event has to hold, no more and no fewer."""
    return [message for message, position in conversation.positions.items() if at is not None and position.seq <= at]


def check_and_empty(dialect: Dialect, fork: SessionLog, expected: list[str], without_step: str = "") -> None:
    """Releases differ in where they cut and in what they leave queued, so trust only what the fork holds."""
    with fork.reading(dialect) as conversation:
        if goal := conversation.goals.waiting:
            dialect.run_command(fork.session, goal.opposite)
        for item in conversation.inbox:
            dialect.remove_queued(fork.session, item)
    with fork.reading(dialect) as conversation:
        too_long = without_step in conversation.step_log.positions
        if too_long or list(conversation.positions) != expected or conversation.transcript(fork.session).running:
            raise unknown_behaviour("the fork does not end where it was cut")
    if any((dialect.projections(fork.session).get("inbox") or {}).values()):
        raise unknown_behaviour("the fork's queue cannot be emptied")


def carry_over(dialect: Dialect, original: str, fork: str, has_permission_mode: bool) -> list[Notice]:
    """A fork has the settings of the moment it was cut at. Give it those that the original has now."""
    wanted, present = dialect.projections(original), dialect.projections(fork)
    notices = _carry_permission_mode(dialect, fork, wanted, present) if has_permission_mode else []
    if _plans(wanted) and not _plans(present):
        dialect.run_command(fork, "/plan")
    if wanted.get("title") and wanted["title"] != present.get("title"):
        try:
            dialect.request("session/rename", sessionId=fork, title=wanted["title"])
        except CallRejected as refusal:
            notices.append(notice("The new session lacks the title: {reason}", reason=refusal.reason))
    try:
        notices += _carry_model(dialect, original, fork)
    except CallRejected as refusal:
        notices.append(notice("The new session may use another model: {reason}", reason=refusal.reason))
    return notices


def _plans(projections: Json) -> bool:
    plan = projections.get("plan") or {}
    return bool(plan.get("active")) != bool(plan.get("pending"))  # A pending mode is about to switch.


def _carry_permission_mode(dialect: Dialect, fork: str, wanted: Json, present: Json) -> list[Notice]:
    mode, notices = wanted["permissions"]["currentValue"], []
    if mode == "custom":  # It matches no preset, and only presets can be set.
        mode = STRICTEST_MODE
        notices.append(notice("Custom permissions cannot be carried over, so the new session is read-only."))
    if present["permissions"]["currentValue"] != mode:
        dialect.run_command(fork, f"/permission {mode}")
        if dialect.projections(fork)["permissions"]["currentValue"] != mode:
            raise unknown_behaviour("the fork's permission mode cannot be set")
    return notices


def _carry_model(dialect: Dialect, original: str, fork: str) -> list[Notice]:
    wanted, present = dialect.model(original), dialect.model(fork)
    choice = {key: wanted[key] for key in ("provider", "model", "reasoningEffort") if key in wanted}
    # Choosing also changes DSH's default, so leave an effort alone that the fork merely does not state.
    if all(present.get(key, value) == value for key, value in choice.items()):
        return []
    dialect.request("session/selectModel", sessionId=fork, **choice)
    return [notice("The new session uses {model}, which is now also DSH's default.", model=choice["model"])]


def left_behind(queued: tuple[Message, ...]) -> list[Notice]:
    return [
        notice("A queued message was not carried over: {text}", text=decoding.one_line(message.text))
        for message in queued
    ]
