"""Works out which of a conversation's sessions an operation leaves live."""

from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from recall_tui.dsh.model import Session
from recall_tui.errors import Refused
from recall_tui.recall import activity
from recall_tui.recall.context import Context
from recall_tui.snapshots.model import NotFound, Operation

if TYPE_CHECKING:
    from recall_tui.snapshots.api.conversations import Conversation, Conversations


class Return(NamedTuple):
    """The way back to a session that exists."""

    session: str  # The operation is done in this one.
    destination: str
    archived: tuple[str, ...] = ()
    revived: tuple[str, ...] = ()


def archived_by_recall(context: Context, recall: Operation) -> tuple[str, ...]:
    """A recall in an archived attempt takes the place of the session that the conversation has gone on in."""
    listed = {row.id: row for row in context.client().sessions()}
    if recall.session in listed and listed[recall.session].archived:
        with suppress(NotFound):
            conversation = _recorded(context, recall.workspace).of(recall.session)
            replaced = live_among(conversation, listed, conversation.successors(recall.session))[:1]
            refuse_if_working(context, replaced)
            return tuple(replaced)
    return (recall.session,)


def after_undo(context: Context, undone: Operation) -> Return:
    """What the operation archived comes back. What it brought goes, with all that later operations made of either."""
    listed = {row.id: row for row in context.client().sessions()}
    conversation = _recorded(context, undone.workspace).of(undone.session)
    wanted = [conversation.latest_identity(session) for session in undone.archived or [undone.session]]
    wanted = [session for session in wanted if session in listed] or [undone.session]
    going = {
        identity
        for session in (undone.session, undone.new_session, *undone.revived)
        for successor in conversation.successors(session, undone.time)
        for identity in conversation.identities(successor)
    }
    if undone.kind != "recall" and not undone.revived:  # Its destination was live before.
        going -= conversation.identities(undone.new_session)
    if undone.archived and undone.session not in undone.archived:
        going -= {undone.session}
    wanted.sort(key=lambda session: not (session in listed and listed[session].archived))
    return hand_over(
        context, live_among(conversation, listed, going.difference(wanted)), wanted, undone.new_session, listed
    )


def hand_over(
    context: Context, leaving: Sequence[str], wanted: Sequence[str], fallback: str, listed: dict[str, Session]
) -> Return:
    """The chat goes on in the first of `wanted`. If no session is `leaving`, the operation is done in `fallback`."""
    leaving = sorted(leaving, key=lambda session: not listed[session].running)  # Only the first one's work is stopped.
    refuse_if_working(context, leaving[1:])
    revived = tuple(session for session in wanted if session in listed and listed[session].archived)
    return Return(leaving[0] if leaving else fallback, wanted[0], tuple(leaving), revived)


def live_among(conversation: "Conversation", listed: dict[str, Session], sessions: Iterable[str]) -> list[str]:
    return conversation.newest_first([id for id in sessions if id in listed and not listed[id].archived])


def refuse_if_working(context: Context, sessions: Iterable[str]) -> None:
    for session in sessions:
        if running := activity.own_activity(context, "", session, files=False, chat=True):
            raise Refused(
                "Another attempt is still working: {work}.",
                "Wait for it to end, or stop it in DSH.",
                work=activity.describe(context, running),
            )


def _recorded(context: Context, workspace: str) -> "Conversations":
    from recall_tui.snapshots.api.conversations import Conversations  # A preview does not need it.

    return Conversations(context.queries, workspace)
