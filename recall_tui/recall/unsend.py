"""Returns a message that the agent has not read to the draft. The running turn and the files are left alone.

DSH decides the race with the agent: the message leaves the queue either for the turn or for us, and its log says which.
The log also keeps the message, so after a kill the journal needs only its id.
"""

import time
from contextlib import closing
from typing import NamedTuple

from recall_tui.dsh.model import Message, Session
from recall_tui.errors import Notice, RecallError, Refused, notice
from recall_tui.recall import drafts
from recall_tui.recall.context import Context
from recall_tui.recall.drafts import Draft
from recall_tui.recall.journal import Entry, Journal
from recall_tui.snapshots.model import new_id


class AlreadyRead(Refused):
    """The agent took the message up first."""


class Unsent(NamedTuple):
    draft: Draft
    notices: tuple[Notice, ...]


def unsend(context: Context, session: Session, message: Message) -> Unsent:
    client, notices = context.client(), list[Notice]()
    drafts.load(context, session.id)  # A damaged draft must refuse while the message is still queued.
    blocks = drafts.fetch_blocks(context, session.id, message, notices)
    if notices:
        raise Refused(
            "DSH cannot hand back all that is attached to this message, so it stays in the queue.",
            "Remove it in the browser, or recall it once the agent has read it.",
        )
    journal = Journal(context.home, Entry(new_id(), session.cwd, session.id, False, time.time(), unsent=message.id))
    with closing(journal):
        if not journal.note(journal.entry):
            raise RecallError(
                "Cannot write to {path}, so the message stays in the queue.",
                "Check its permissions and the free space.",
                path=str(context.home.root),
            )
        client.remove_queued(session.id, message.id)
        if (dropped := client.dropped(session.id, message.id)) is None:
            journal.remove()
            raise _too_late(context, session.id, message)
        if dropped.blocks != message.blocks:  # The user has edited it in the browser meanwhile.
            blocks = drafts.fetch_blocks(context, session.id, dropped, notices)
        draft = drafts.offer_to_browser(context, drafts.append(context, session.id, message.id, blocks), notices)
        journal.remove()
    return Unsent(draft, tuple(notices))


def finish(context: Context, entry: Entry) -> list[Notice]:
    """Completes the work of a process that died or failed. A message that is still queued stays there."""
    notices: list[Notice] = []
    if message := context.client().dropped(entry.session, entry.unsent):
        blocks = drafts.fetch_blocks(context, entry.session, message, notices)
        drafts.offer_to_browser(context, drafts.append(context, entry.session, message.id, blocks), notices)
        notices.append(notice("A queued message of {session} is back in its draft.", session=entry.session))
    return notices


def _too_late(context: Context, session: str, message: Message) -> Refused:
    if any(queued.id == message.id for queued in context.client().transcript(session).queued):
        return Refused(
            "DSH did not take the message out of its queue.", "Open the session in DSH, and remove it there."
        )
    return AlreadyRead(
        "The agent has just read this message.", "Recall it again to take back the message and what came of it."
    )
