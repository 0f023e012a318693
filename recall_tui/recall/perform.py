"""Carry out a confirmed recall or undo. It ends whole, or files and sessions stay as they were."""

from contextlib import ExitStack, suppress
from typing import TYPE_CHECKING, NamedTuple

from recall_tui.dsh.model import DshError
from recall_tui.errors import Notice, RecallError, Refused, notice
from recall_tui.recall import activity
from recall_tui.recall.context import Context
from recall_tui.recall.preview import Proposal
from recall_tui.snapshots.model import Operation, Plan, Progress, new_id, no_progress

if TYPE_CHECKING:
    from recall_tui.recall.drafts import Draft


class OutsideChanges(Refused):
    """The user has yet to choose between reverting and keeping them."""


class Outcome(NamedTuple):
    operation: Operation  # its `new_session` is where the conversation goes on
    plan: Plan | None
    draft: "Draft | None"
    notices: tuple[Notice, ...]  # what failed without failing the whole


def perform(context: Context, proposal: Proposal, *, stop: bool = False, progress: Progress = no_progress) -> Outcome:
    """`stop` is the user's consent to end the session's running work.

    Raises `PlanChanged` if the files are no longer what the user saw, also when the stopped work wrote to them:
    propose again, and ask again.
    """
    operation, plan = proposal.operation._replace(id=new_id()), proposal.plan
    if plan is not None and plan.outside and plan.request.selection.outside is None:
        raise OutsideChanges(
            "These files were changed outside this session: {paths}.",
            "Choose whether to revert or keep them.",
            paths=", ".join(plan.outside),
        )
    chat = bool(proposal.cut or proposal.return_to)
    notices: list[Notice] = []
    draft = None
    with ExitStack() as on_failure:
        archived = _stop_own_work(context, proposal, stop, on_failure)
        if proposal.cut is not None:
            from recall_tui.recall import drafts

            blocks = drafts.fetch_blocks(context, proposal.cut, notices)
            new_session, fork_notices = context.client().fork(proposal.cut)
            on_failure.callback(_put_away, context, new_session)
            notices += fork_notices
            operation = operation._replace(new_session=new_session)
            # Before the files move, so that no crash can leave a recall without its draft.
            draft = drafts.refill(context, new_session, blocks, notices)
            on_failure.callback(drafts.discard, context, new_session)
        elif proposal.return_to:
            operation = operation._replace(new_session=_bring_back(context, proposal.return_to, on_failure))

        if plan is None:
            operation = context.queries.log_chat_move(operation)
        else:
            operation = context.engine.restore(plan.request, plan.fingerprint, operation, progress)
        on_failure.pop_all()
    notices += context.inbox.new()  # such as files that the restore had to rescue

    try:
        if chat and not archived:
            context.client().archive(operation.session)
        elif archived and not chat:
            context.client().unarchive(operation.session)
    except DshError as error:
        notices.append(notice("DSH could not update its archive: {cause}", cause=error))
    if draft is not None:
        draft = drafts.offer_to_browser(context, draft, notices)
    return Outcome(operation, plan, draft, tuple(notices))


def _stop_own_work(context: Context, proposal: Proposal, allowed: bool, on_failure: ExitStack) -> bool:
    """Looks again, since the user may have taken a while. Returns whether the session is now archived."""
    operation = proposal.operation
    running = activity.own_activity(
        context,
        operation.workspace,
        operation.session,
        files=proposal.plan is not None,
        chat=bool(proposal.cut or proposal.return_to),
    )
    if not running:
        return False
    if not allowed:
        raise activity.StillWorking(
            "This session is still working: {work}.",
            "Wait for it, or agree to stop it.",
            work=activity.describe(context, running),
        )
    archived = activity.stop(context, operation.session, running)
    if archived:
        on_failure.callback(_unarchive, context, operation.session)
    activity.wait_until_stopped(context, operation.session)
    return archived


def _bring_back(context: Context, session: str, on_failure: ExitStack) -> str:
    client = context.client()
    if any(known.id == session and not known.archived for known in client.sessions()):
        return session
    returned = client.unarchive(session)
    on_failure.callback(_put_away, context, returned)
    return returned


def _put_away(context: Context, session: str) -> None:
    """DSH cannot delete a session. The first failure is the one to report, not this one."""
    with suppress(RecallError):
        context.client().archive(session)


def _unarchive(context: Context, session: str) -> None:
    with suppress(RecallError):
        context.client().unarchive(session)
