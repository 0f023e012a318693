"""Carries out a confirmed operation. It ends whole, or files and sessions stay as they were."""

import time
from contextlib import closing, suppress
from importlib import import_module
from typing import TYPE_CHECKING, NamedTuple

from recall_tui.dsh.model import DshError, DshUnavailable
from recall_tui.engine_client.client import RestoreUnsettled
from recall_tui.errors import Notice, RecallError, Refused, notice
from recall_tui.recall import activity, handover, telling
from recall_tui.recall.context import Context
from recall_tui.recall.journal import Entry, Journal
from recall_tui.recall.preview import Proposal
from recall_tui.snapshots.model import Change, Operation, Plan, Progress, new_id, no_progress

if TYPE_CHECKING:
    from recall_tui.recall.drafts import Draft


class OutsideChanges(Refused):
    """The user has yet to choose between reverting and keeping them."""


class OpenInGit(Refused):
    """The user has yet to choose whether a merge or rebase that the session left open goes back too."""


class Outcome(NamedTuple):
    operation: Operation  # The conversation goes on in its `new_session`.
    plan: Plan | None
    draft: "Draft | None"
    notices: tuple[Notice, ...]  # These say what failed without failing the whole.
    not_made: tuple[str, ...] = ()  # The plan's changes to these paths were left out, since the files kept changing.


def prepare() -> None:
    """Imports what `perform` puts off, which a front end can do while the user reads the offer."""
    for module in ("filelock", "recall_tui.recall.settling", "recall_tui.recall.conversations"):
        import_module(module)


def perform(context: Context, proposal: Proposal, *, stop: bool = False, progress: Progress = no_progress) -> Outcome:
    """`stop` is the user's consent to end the session's running work.

    Raises `PlanChanged` if the files are no longer what the user saw, also when the stopped work wrote to them:
    propose again, and ask again.
    """
    operation, plan = proposal.operation._replace(id=new_id()), proposal.plan
    if plan is not None and plan.outside and plan.request.selection.outside is None:
        raise _undecided(plan)
    if plan is not None and plan.open_in_git:
        raise OpenInGit(
            "The session left a git {command} open in {repository}.",
            "Choose whether git goes back too.",
            command=plan.open_in_git[0].name,
            repository=plan.open_in_git[0].repository,
        )
    chat = bool(proposal.cut or proposal.return_to)
    if chat:
        from recall_tui.recall import settling

        settling.recover(context)  # If an abandoned operation were settled later, it could archive our session.
        handover.refuse_if_working(context, set(operation.archived) - {operation.session})
    entry = Entry(operation.id, operation.workspace, operation.session, chat, time.time())
    journal = Journal(context.home, entry._replace(archived=operation.archived, also_revived=operation.revived[1:]))
    notices: list[Notice] = []
    with closing(journal):
        try:
            _stop_own_work(context, proposal, stop, journal)
            draft = _move_chat(context, proposal, journal, notices) if chat else None
            operation = operation._replace(new_session=journal.entry.new_session)
            telling.tell(context, proposal, journal, notices)
            if plan is None:
                operation = context.queries.log_chat_move(operation)
            else:
                operation = context.engine.restore(plan.request, plan.fingerprint, operation, progress)
        except RestoreUnsettled:
            raise
        except BaseException as error:
            _take_back(context, journal, error)
            raise
        not_made = _not_made(context, operation, plan)
        if journal.entry.told:
            telling.finish(context, journal.entry, not_made)
        notices += context.inbox.new()  # These name, for example, the files that the restore had to rescue.
        draft = _finish(context, journal, draft, notices)
        return Outcome(operation, plan, draft, tuple(notices), tuple(change.path for change in not_made))


def _not_made(context: Context, operation: Operation, plan: Plan | None) -> list[Change]:
    """The engine leaves the files that turn out to keep changing."""
    if plan is None or operation.changed == len(plan.changes):
        return []
    made = context.queries.changed_paths(operation)
    return [change for change in plan.changes if change.path not in made]


def _stop_own_work(context: Context, proposal: Proposal, allowed: bool, journal: Journal) -> None:
    """Looks for work again, since the user may have taken a while."""
    operation = proposal.operation
    running = activity.own_activity(
        context, operation.workspace, operation.session, files=proposal.plan is not None, chat=journal.entry.moves_chat
    )
    if not running:
        return
    if not allowed:
        raise activity.StillWorking(
            "This session is still working: {work}.",
            "Wait for it, or agree to stop it.",
            work=activity.describe(context, running),
        )
    if context.client().can_stop_activity:
        journal.note(journal.entry._replace(stopping=True))
    if not activity.stop(context, operation.session, running) and journal.entry.stopping:
        journal.note(journal.entry._replace(stopping=False))
    activity.wait_until_stopped(context, operation.session)


def _move_chat(context: Context, proposal: Proposal, journal: Journal, notices: list[Notice]) -> "Draft | None":
    """Makes or brings back the session in which the conversation goes on, and notes it in the journal."""
    from recall_tui.recall import drafts, settling

    client, cut = context.client(), proposal.cut
    blocks = drafts.fetch_blocks(context, cut.session, cut.message, notices) if cut and not cut.step else []
    entry = settling.before_new_session(context, journal.entry, cut, proposal.return_to)
    journal.note(entry._replace(draft=settling.digest(cut.message.text)) if cut and not cut.step else entry)
    if cut is None:
        new_session = client.unarchive(entry.source) if entry.source else proposal.return_to
    else:
        new_session, fork_notices = client.fork(cut)
        notices += fork_notices
    journal.note(journal.entry._replace(new_session=new_session))
    # The draft is stored before the files move, so that no crash can leave a recall without it.
    return drafts.refill(context, new_session, blocks, notices) if cut else None


def _take_back(context: Context, journal: Journal, cause: BaseException) -> None:
    """The first failure is the one to report. If this fails too, the journal stays for the next run."""
    with suppress(RecallError):
        if journal.entry.told:
            telling.take_back(context, journal.entry)
        if journal.entry.stopping or journal.entry.source:
            from recall_tui.recall import settling

            if not settling.take_back(context, journal.entry, []) and isinstance(cause, DshUnavailable):
                return  # DSH may yet make the session that we asked for.
        journal.remove()


def _finish(context: Context, journal: Journal, draft: "Draft | None", notices: list[Notice]) -> "Draft | None":
    if not (journal.entry.moves_chat or journal.entry.stopping):
        journal.remove()
        return None
    from recall_tui.recall import conversations, drafts, settling

    over = True
    try:
        settling.finish(context, journal.entry)
    except DshError as error:
        notices.append(notice("DSH could not update its archive: {cause}", cause=error))
        over = not isinstance(error, DshUnavailable)
    if draft is not None:
        draft = drafts.offer_to_browser(context, draft, notices)
    if over:
        journal.remove()
        conversations.learn_outcome(context, journal.entry.workspace, journal.entry.session, journal.entry.new_session)
    return draft


def _undecided(plan: Plan) -> OutsideChanges:
    paths = ", ".join(plan.outside)
    if plan.request.kind == "undo":
        return OutsideChanges(
            "These files have changed since that operation: {paths}.",
            "Choose whether to revert or keep them.",
            paths=paths,
        )
    return OutsideChanges(
        "These files were changed outside this session: {paths}.", "Choose whether to revert or keep them.", paths=paths
    )
