"""The tries at one message. Looking at them changes no file and no session."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from recall_tui.dsh.model import DshError, DshUnavailable, Session
from recall_tui.errors import UsageError
from recall_tui.recall import conversations
from recall_tui.recall.context import Context
from recall_tui.recall.preview import NoSnapshot
from recall_tui.recall.targets import Target
from recall_tui.snapshots.api.conversations import Attempt, Conversation, Conversations, Tries
from recall_tui.snapshots.model import NotFound, Snapshot


class Described(NamedTuple):
    attempt: Attempt
    time: float
    text: str  # While DSH is away, this is only a label.
    end: Snapshot | None


def tried_again(context: Context, session: Session, listed: Sequence[Session] | None) -> dict[str, Tries]:
    """Returns the session's messages that have several attempts. `listed` is DSH's list, or None while it is away."""
    try:
        recorded = Conversations(context.queries, session.cwd)
    except NotFound:
        return {}
    found = _tries(_read(context, recorded, session.id, listed), session.id, listed)
    return {message: tries for message, tries in found.items() if len(tries.attempts) > 1}


def attempts_at(context: Context, target: Target) -> list[Described]:
    """The target is a message, or a step in its turn."""
    listed = None
    with suppress(DshUnavailable):
        listed = context.client().sessions()
    recorded = Conversations(context.queries, target.workspace)
    context.engine.recover(recorded.workspace)  # This waits its turn behind the snapshot of a turn that has just ended.
    start = target.snapshot
    session = start.session if start and start.step else target.session
    conversation = _read(context, recorded, session, listed)
    message = conversation.message_at(session, start.time) if start and start.step else target.message
    if not message:
        raise UsageError(
            "{name} is neither a message nor a step.",
            "`recall-tui log SESSION --steps` lists them.",
            name=start.id if start else "",
        )
    holders = [session, *conversation.newest_first(conversation.sessions)]
    tries = next(
        (found[message] for holder in holders if message in (found := _tries(conversation, holder, listed))), None
    )
    if tries is None:
        raise NotFound("No session holds the message {name}.", "`recall-tui log SESSION` lists messages.", name=message)
    return [
        Described(
            attempt,
            *_time_and_text(context, conversation, attempt, online=listed is not None),
            recorded.end_of(conversation, attempt.session),
        )
        for attempt in tries.attempts
    ]


def usable_end(context: Context, workspace: str, session: str) -> Snapshot:
    recorded = Conversations(context.queries, workspace)
    context.engine.recover(recorded.workspace)  # This waits its turn behind the snapshot of a turn that has just ended.
    if (end := recorded.end_of(recorded.of(session), session)) is None:
        raise NoSnapshot("The end of this attempt has no snapshot.", "You can still switch its chat.")
    return end


def _read(context: Context, recorded: Conversations, session: str, listed: Sequence[Session] | None) -> Conversation:
    if listed is not None:
        conversations.learn(context, recorded, listed, [session])
    return recorded.of(session)


def _tries(conversation: Conversation, session: str, listed: Sequence[Session] | None) -> dict[str, Tries]:
    among = conversation.sessions if listed is None else [row.id for row in listed]
    return conversation.attempts(session, among)


def _time_and_text(
    context: Context, conversation: Conversation, attempt: Attempt, *, online: bool
) -> tuple[float, str]:
    with suppress(DshError):
        for message in context.client().transcript(attempt.session).messages if online else ():
            if message.id == attempt.message:
                return message.time, message.text
    return next((m.time, m.text) for m in conversation.messages(attempt.session) if m.id == attempt.message)
