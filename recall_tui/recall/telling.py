"""Tells the model when the files are not what its chat leads it to believe.

`perform` does this for every operation, so a new kind of operation calls nothing here. Its `Proposal` says it all:

- `operation.session` is told of each change in `plan`. That is enough for an operation that moves only files.
- A session that comes back (`return_to`) is told of whatever differs from the files as they were when it was left.
- A fork (`cut`) is told of whatever differs from `files_at_cut`, which the proposal must set.

The notes are left before the files move, so that no request can slip in between, and the journal takes them back if the
operation fails. What waits for a session is merged path by path, which is also how an undo withdraws a note.
"""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from recall_tui import log
from recall_tui.dsh import notes
from recall_tui.errors import Notice, RecallError, notice
from recall_tui.recall import drift
from recall_tui.recall.context import Context
from recall_tui.recall.drift import Drift, Rows
from recall_tui.recall.journal import Entry, Journal
from recall_tui.recall.preview import Proposal
from recall_tui.snapshots.model import Change, Operation, Plan, RestoreRequest, Selection, Snapshot


def tell(context: Context, proposal: Proposal, journal: Journal, notices: list[Notice]) -> None:
    """The chat has moved already, if it moves at all. A session that it has left is told too, in case it goes on."""
    entry = journal.entry
    made = Drift(entry.operation, drift.rows_of(proposal.plan.changes if proposal.plan else ()), moved=True)
    news = {session: [made] for session in _sessions_of(context, proposal.operation)} if made.rows else {}
    if entry.new_session:
        arrive = _on_fork if proposal.cut else _on_return
        news[entry.new_session] = [*arrive(context, proposal, entry), made]
    if not news:
        return
    journal.note(entry._replace(told=tuple(news)))
    with _writing(context, notices):
        for session, drifts in news.items():
            _leave(context, session, [*_waiting(context, session), *drifts])


def finish(context: Context, entry: Entry, not_made: Iterable[Change] = ()) -> None:
    """The operation is done, except for the changes to files that kept changing."""
    correction = Drift(entry.operation, drift.inverted(drift.rows_of(not_made)))
    with _writing(context, []):
        for session in entry.told:
            _settle(context, session, [*_waiting(context, session), *([correction] if correction.rows else [])])


def take_back(context: Context, entry: Entry) -> None:
    """The operation did not happen. A model that has been told of it already is told that too."""
    with _writing(context, []):
        for session in entry.told:
            sent = [each for each in _load(notes.sent_to(context.home, session)) if each.operation == entry.operation]
            wrong = [Drift(entry.operation, drift.inverted(each.rows)) for each in sent if each.moved]
            kept = [each for each in _waiting(context, session) if each.operation != entry.operation]
            _settle(context, session, [*wrong, *kept])


def _sessions_of(context: Context, operation: Operation) -> list[str]:
    """Returns the operation's session, and the one in which its conversation has gone on since.

    A snapshot taken by hand has no session, so the last that worked in the folder stands in.
    """
    first = live = operation.session or context.queries.last_session(operation.workspace)
    for earlier in reversed(context.queries.operations(operation.workspace)):
        if earlier.state == "done" and earlier.session == live and earlier.new_session:
            live = earlier.new_session
    return list(filter(None, dict.fromkeys([first, live])))


def _on_fork(context: Context, proposal: Proposal, entry: Entry) -> list[Drift]:
    assert proposal.cut is not None
    # The note that came with a message is cut off with it, yet the chat before that message still needs it.
    dropped = proposal.cut.first_dropped
    cut_off = _load(notes.sent_with(context.home, dropped.id)) if dropped else []
    rows = _differences(context, proposal, proposal.files_at_cut)
    return [*cut_off, Drift(entry.operation, rows or {}, uncertain=rows is None, open_calls=proposal.cut.open_calls)]


def _on_return(context: Context, proposal: Proposal, entry: Entry) -> list[Drift]:
    session = proposal.return_to
    # A DSH that cannot unarchive has made a copy of the session.
    inherited = _waiting(context, session) if session != entry.new_session else []
    believed, since = context.queries.last_seen_by(entry.workspace, session)
    if (rows := _differences(context, proposal, believed)) is None:
        return inherited
    return [*inherited, Drift(entry.operation, rows, replaces=[operation.id for operation in since])]


def _differences(context: Context, proposal: Proposal, believed: Snapshot | None) -> Rows | None:
    """Returns how the files differ from the snapshot before any of them move, or None if nobody can tell."""
    if believed is None or believed.root is None:
        return None
    plan = proposal.plan
    try:
        whole = plan if plan and _goes_all_the_way(plan, believed) else _plan_back_to(context, proposal, believed)
    except RecallError:
        return None
    # A file that the snapshot missed is listed as left even if it is the same. If it has changed, it is lost.
    known = {item.path for item in believed.missed} | {change.path for change in (plan.changes if plan else ())}
    rows = {item.path: (drift.UNKNOWN, drift.OTHER) for item in whole.skipped if item.path not in known}
    rows |= {item.path: (drift.UNSAVED, drift.ABSENT if item.gone else drift.OTHER) for item in whole.lost}
    # When only a chat comes back, edits by hand are no more our doing than if it had never been away.
    only_chat = plan is None and bool(proposal.return_to)
    ours = (change for change in whole.changes if change.by or not (only_chat and change.outside))
    return rows | drift.inverted(drift.rows_of(ours))


def _goes_all_the_way(plan: Plan, snapshot: Snapshot) -> bool:
    request = plan.request
    plain = request.selection._replace(git=None) in (Selection(), Selection(outside="revert"))
    return plain and (request.kind, request.target) == ("recall", snapshot.id)


def _plan_back_to(context: Context, proposal: Proposal, snapshot: Snapshot) -> Plan:
    workspace = proposal.plan.request.workspace if proposal.plan else snapshot.workspace
    return context.engine.plan(RestoreRequest(workspace, "recall", snapshot.id, proposal.operation.session))


@contextmanager
def _writing(context: Context, notices: list[Notice]) -> Iterator[None]:
    """A note that cannot be written must not keep the user from getting their files back."""
    try:
        with notes.locked(context.home):
            yield
    except OSError as error:
        log.failure(context.home, "leaving a note for the model", error)
        notices.append(
            notice("The model may not learn which files changed, so tell it yourself: {cause}", cause=str(error))
        )


def _waiting(context: Context, session: str) -> list[Drift]:
    return _load(notes.waiting(context.home, session))


def _load(facts: notes.Facts) -> list[Drift]:
    with suppress(TypeError, ValueError, AttributeError):
        stored = [Drift(**fact) for fact in facts]
        return [each._replace(rows={path: (old, new) for path, (old, new) in each.rows.items()}) for each in stored]
    return []


def _leave(context: Context, session: str, drifts: list[Drift]) -> None:
    if all(each.is_empty and not each.replaces for each in drifts):
        notes.withdraw(context.home, session)
    else:
        whole, facts = drift.merged(drifts), [each._asdict() for each in drifts]
        notes.leave(context.home, session, facts, drift.note_text(whole), drift.note_summary(whole))


def _settle(context: Context, session: str, drifts: list[Drift]) -> None:
    """Facts that cancel out are kept only while the operation can fail, since the next turn would outdate them."""
    if drift.merged(drifts).is_empty:
        notes.withdraw(context.home, session)
    elif drifts != _waiting(context, session):
        _leave(context, session, drifts)
