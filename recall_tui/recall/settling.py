"""Finishes an operation's steps in DSH or takes them back, going by its journal alone.

The operation's own process and the run after a crash use the same two functions, and both are idempotent. The
catalog decides between them: an operation is finished if it is logged as done, and taken back otherwise. A session
that somebody has used since is never archived.
"""

import hashlib
import time
from collections.abc import Collection
from contextlib import suppress

from recall_tui import log
from recall_tui.dsh.model import Cut, DshError, DshUnavailable, Session
from recall_tui.errors import Notice, RecallError, explained, notice
from recall_tui.recall import conversations, drafts, telling, unsend
from recall_tui.recall.context import Context
from recall_tui.recall.journal import Entry, Journal, open_entries

_FORK_SECONDS = 30  # DSH can still make a fork this long after the process that asked for it has died.
_GIVE_UP_SECONDS = 7 * 24 * 3600  # Until then, a session that DSH does not list may be in another DSH.


def digest(text: str) -> str:
    return hashlib.sha256(text.encode(errors="surrogatepass")).hexdigest()


def before_new_session(context: Context, entry: Entry, cut: Cut | None, return_to: str) -> Entry:
    """Adds what it takes to recognise the new session without DSH's reply, and to tell later work from earlier."""
    client = context.client()
    listed = {session.id: session for session in client.sessions()}
    source = cut.session if cut else return_to
    if cut is None and source in listed and not listed[source].archived:
        source = ""  # It is there already, so there is nothing to bring back.
    involved = dict.fromkeys(filter(None, [*(id for id in entry.archived if id in listed), entry.session, source]))
    transcripts = [client.transcript(session) for session in involved]
    folder = listed[source].cwd if source in listed else None
    first = transcripts[-1].messages[0].id if transcripts[-1].messages else None
    return entry._replace(
        time=time.time(),
        source=source,
        recalled=cut.name if cut else "",
        starts_empty=cut is not None and not cut.step and (cut.first_dropped or cut.message).id == first,
        sessions=tuple(session.id for session in listed.values() if session.cwd == folder),
        messages=tuple({message.id for each in transcripts for message in (*each.messages, *each.queued)}),
    )


def finish(context: Context, entry: Entry, spared: Collection[str] = ()) -> None:
    """If DSH refuses to archive one session, the others are still archived."""
    client, refusal = context.client(), None
    if entry.stopping and entry.session not in entry.archived:
        client.unarchive(entry.session)
    conversations.revive(context, entry.workspace, entry.also_revived)
    for session in entry.archived:
        if session not in spared and not (entry.stopping and session == entry.session):
            try:
                client.archive(session)
            except DshUnavailable:
                raise
            except DshError as error:
                refusal = error
    if refusal is not None:
        raise refusal


def take_back(context: Context, entry: Entry, notices: list[Notice]) -> bool:
    """Returns false if the session that DSH was asked for is nowhere to be seen. DSH cannot delete one."""
    client = context.client()
    if entry.stopping:
        client.unarchive(entry.session)
    if not entry.source:
        return True
    spare = _new_session(context, entry, client.sessions())
    if spare is None or (spare.archived and spare.id == entry.source):
        return spare is not None
    if _used_since(context, entry, spare) or _draft_was_edited(context, entry, spare.id):
        notices.append(_left_listed(spare.id))
        return True
    if entry.recalled:
        drafts.discard(context, spare.id)
    if not spare.archived:
        client.archive(spare.id)
    return True


def recover(context: Context) -> list[Notice]:
    """Settles each operation whose owner has died, and stores what it did. Returns why any must still wait."""
    waiting = []
    for operation in context.home.open_operations():
        try:
            with explained(), Journal.adopt(context.home, operation) as journal:
                if journal is not None:
                    _settle(context, journal)
        except RecallError as error:
            if not isinstance(error, DshUnavailable):
                log.failure(context.home, "recovering an operation", error)
            waiting.append(
                notice(
                    "The operation {operation} was cut short, and its sessions are not yet in order. {cause}",
                    operation=operation,
                    cause=error,
                )
            )
    return waiting


def _settle(context: Context, journal: Journal) -> None:
    entry, notices, over = journal.entry, list[Notice](), True
    if entry.unsent:
        _settle_unsending(context, journal)
        return
    context.engine.settle(entry.workspace)
    done = any(o.id == entry.operation and o.state == "done" for o in context.queries.operations(entry.workspace))
    if entry.told:  # The notes must not wait for DSH, which could deliver them as soon as it is back.
        (telling.finish if done else telling.take_back)(context, entry)
        journal.note(entry := entry._replace(told=()))
    if not (entry.moves_chat or entry.stopping):
        journal.remove()
        return
    original = next((session for session in context.client().sessions() if session.id == entry.session), None)
    if original is None:
        if time.time() - entry.time > _GIVE_UP_SECONDS:
            journal.remove()
        return
    try:
        if done:
            _finish_late(context, entry, notices)
        else:
            over = take_back(context, entry, notices) or time.time() - entry.time > _FORK_SECONDS
    except DshUnavailable:
        raise
    except DshError as error:  # DSH would refuse again at every later run.
        notices.append(notice("DSH could not update its archive: {cause}", cause=str(error)))
    if not entry.reported:
        notices.insert(0, _outcome(entry, done=done))
    if notices:
        context.inbox.store(entry.workspace, notices)
    if over:
        journal.remove()
    elif not entry.reported:
        journal.note(entry._replace(reported=True, stopping=False))


def _settle_unsending(context: Context, journal: Journal) -> None:
    entry = journal.entry
    if any(session.id == entry.session for session in context.client().sessions()):
        for item in unsend.finish(context, entry):
            context.inbox.add(entry.workspace, item)
        journal.remove()
    elif time.time() - entry.time > _GIVE_UP_SECONDS:
        journal.remove()


def _finish_late(context: Context, entry: Entry, notices: list[Notice]) -> None:
    if entry.recalled:
        with suppress(RecallError):  # A damaged draft is reported when it is opened.
            if (draft := drafts.load(context, entry.new_session)).revision and not draft.offered:
                drafts.offer_to_browser(context, draft, notices)
    live = [row for row in context.client().sessions() if row.id in entry.archived and not row.archived]
    used = [row.id for row in live if _used_since(context, entry, row)]
    notices += map(_left_listed, used)
    finish(context, entry, {*used, *set(entry.archived).difference(row.id for row in live)})


def _new_session(context: Context, entry: Entry, listed: list[Session]) -> Session | None:
    """If DSH's reply was never seen, this is the oldest newcomer in the folder that looks like what we asked for."""
    by_id = {session.id: session for session in listed}
    if entry.new_session:
        return by_id.get(entry.new_session)
    if (source := by_id.get(entry.source)) is None:
        return None
    if not (entry.recalled or source.archived):
        return None if entry.reported else source  # Once we have reported, somebody else has brought it back.
    taken = {operation.new_session for operation in context.queries.operations(entry.workspace)}
    taken |= {other.new_session for other in open_entries(context.home)} | set(entry.sessions)
    for session in reversed(listed):
        if session.id in taken or session.subagent or session.cwd != source.cwd:
            continue
        if session.parent in (None, source.id) and _looks_like_our_fork(context, entry, session):
            return session
    return None


def _looks_like_our_fork(context: Context, entry: Entry, session: Session) -> bool:
    messages = context.client().transcript(session.id).messages
    if held := {message.id for message in messages}:
        steps = {step.id for message in messages for step in message.steps}
        return held.issubset(entry.messages) and entry.recalled not in held | steps
    # All empty sessions look alike, so this one must be as old as our request.
    return entry.starts_empty and abs(session.updated - entry.time) < _FORK_SECONDS


def _used_since(context: Context, entry: Entry, session: Session) -> bool:
    messages = context.client().transcript(session.id).messages
    return session.running or not {message.id for message in messages}.issubset(entry.messages)


def _draft_was_edited(context: Context, entry: Entry, session: str) -> bool:
    try:
        return bool(entry.recalled and (text := drafts.load(context, session).text) and digest(text) != entry.draft)
    except RecallError:
        return True


def _left_listed(session: str) -> Notice:
    return notice("The session {session} has been used since, so it is not archived.", session=session)


def _outcome(entry: Entry, *, done: bool) -> Notice:
    values = {"operation": entry.operation, "session": (done and entry.new_session) or entry.session}
    if done:
        return notice(
            "The operation {operation} was cut short, and has been finished. The chat is {session}.", **values
        )
    return notice("The operation {operation} was cut short, and has been taken back. The chat is {session}.", **values)
