"""Archives a session or brings it back, at the user's own request."""

from recall_tui.dsh.model import Session
from recall_tui.errors import Refused
from recall_tui.recall import conversations
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.conversations import Conversations


def archive(context: Context, session: Session) -> None:
    """DSH 0.1 would hide a session that goes on changing files."""
    client = context.client()
    if any(work.session == session.id for work in client.activity()):
        raise Refused("That session is still at work.", "Stop it or wait for it, then archive it.")
    client.archive(session.id)


def can_unarchive(context: Context, session: Session) -> bool:
    return context.client().dialect_for(session.id).can_unarchive


def bring_back(context: Context, session: Session) -> str:
    """Returns its id, which is a copy's where DSH cannot unarchive. The timeline knows such a copy as the same."""
    if not (session.cwd and context.queries.workspace_around(session.cwd) == session.cwd):
        return context.client().unarchive(session.id)
    conversations.revive(context, session.cwd, [session.id])
    return Conversations(context.queries, session.cwd).of(session.id).latest_identity(session.id)
