"""Tells the timeline what DSH says of its sessions."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress

from recall_tui.dsh.model import DshError, DshUnavailable, Session
from recall_tui.errors import RecallError
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.conversations import Conversations, ListedMessage, ListedSession


def learn_list(context: Context, listed: Iterable[Session]) -> None:
    """This reads no messages, so it is cheap enough for each change of DSH's list."""
    by_folder: dict[str, list[ListedSession]] = defaultdict(list)
    for session in listed:
        if session.cwd and not session.subagent:
            by_folder[session.cwd].append(_as_listed(session))
    for folder, sessions in by_folder.items():
        with suppress(RecallError):  # The folder has no store, or one that others will report as broken.
            Conversations(context.queries, folder).learn(sessions)


def learn(
    context: Context, recorded: Conversations, listed: Sequence[Session], read: Collection[str], *, search: bool = True
) -> None:
    """It reads the messages of the sessions in `read`. To `search` for forks that DSH made, it also reads those of the
    workspace's other sessions, if they have changed since the last time."""
    listed = [session for session in listed if not session.subagent]
    folders = {cwd for cwd in {session.cwd for session in listed} if context.queries.is_same(cwd, recorded.workspace)}
    read_at, facts = recorded.read_at(), []
    for session in (session for session in listed if session.cwd in folders):
        stale = search and read_at.get(session.id) != session.updated
        facts.append(_as_listed(session, _messages(context, session.id) if stale or session.id in read else None))
    recorded.learn(facts)


def learn_outcome(context: Context, workspace: str, *sessions: str) -> None:
    """The operation stands whether or not this works."""
    with suppress(RecallError):
        learn(context, Conversations(context.queries, workspace), context.client().sessions(), sessions, search=False)


def revive(context: Context, workspace: str, sessions: Iterable[str]) -> None:
    """Doing this twice makes no second stand-in."""
    for session in sessions:
        recorded = Conversations(context.queries, workspace)
        latest = recorded.of(session).latest_identity(session)
        recorded.note_return(latest, context.client().unarchive(latest))


def _as_listed(session: Session, messages: tuple[ListedMessage, ...] | None = None) -> ListedSession:
    return ListedSession(
        session.id, session.title, session.updated, session.archived, session.parent, session.running, messages
    )


def _messages(context: Context, session: str) -> tuple[ListedMessage, ...] | None:
    try:
        messages = context.client().transcript(session).messages
    except DshUnavailable:
        raise
    except DshError:  # One unreadable log must not hide the others.
        return None
    return tuple(ListedMessage(message.id, message.time, message.text) for message in messages)
