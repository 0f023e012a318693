"""Works out what a switch to another attempt would do: files and chat go to its end, and it alone stays live."""

from contextlib import suppress

from recall_tui.dsh.model import DshUnavailable
from recall_tui.errors import Notice, notice
from recall_tui.recall import attempts, conversations, handover, hazards, preview
from recall_tui.recall.activity import own_activity
from recall_tui.recall.context import Context
from recall_tui.recall.flow import Choices, Goal
from recall_tui.recall.handover import Return
from recall_tui.recall.preview import NothingInScope, Proposal
from recall_tui.recall.targets import Target, find_recorded_session, find_session
from recall_tui.snapshots.api.conversations import Conversation, Conversations, as_turn_end
from recall_tui.snapshots.model import NotFound, Operation, Selection, Snapshot, Trigger

_WITHIN_A_TURN = (Trigger.TURN_START, Trigger.MESSAGE, Trigger.STEP_START, Trigger.STEP_END, Trigger.WAIT_START)


def find_attempt(context: Context, name: str) -> tuple[str, str]:
    """Returns its workspace and its session. While DSH is away, our own records still know the files."""
    try:
        session = find_session(context, name)
    except DshUnavailable as away:
        with suppress(NotFound):
            return find_recorded_session(context, name)
        raise away from None
    if session.subagent or not session.cwd:
        raise NotFound("{name} is no attempt.", "`recall-tui attempts TARGET` lists them.", name=session.id)
    return session.cwd, session.id


def switch_goal(context: Context, workspace: str, session: str) -> Goal:
    return lambda choices: _propose(context, workspace, session, choices)


def _propose(context: Context, workspace: str, session: str, choices: Choices) -> Proposal:
    files, chat = choices.scope != "chat", choices.scope != "files"
    recorded = Conversations(context.queries, workspace, create=True)
    conversation, way = _way_there(context, recorded, session, chat=chat)
    running = own_activity(context, workspace, way.session, files=files, chat=chat)
    label = next((message.text for message in reversed(conversation.messages(way.destination))), "")
    operation = Operation("", workspace, "switch", way.destination, label, way.session)
    proposal = Proposal(operation, None, running=running)
    if chat and (way.archived or way.revived):
        proposal = proposal._replace(
            return_to=way.destination, operation=operation._replace(archived=way.archived, revived=way.revived)
        )
    if files:
        end = attempts.usable_end(context, workspace, way.destination)
        target = Target(
            workspace, way.session, snapshot=as_turn_end(end), inherited=tuple(sorted(conversation.sessions))
        )
        plan = preview.manifest(context, target, choices.selection)
        notices = [*hazards.writers(context, workspace, way.session, running), *_caveats(conversation, way, end)]
        proposal = proposal._replace(plan=plan, notices=tuple(notices))
        if not chat and _is_partial(choices.selection):
            proposal = proposal._replace(operation=operation._replace(target=end.id))
    differs = proposal.plan is not None and (proposal.plan.changes or proposal.plan.skipped or proposal.plan.lost)
    if chat and not (proposal.return_to or differs or _is_partial(choices.selection)):
        raise NothingInScope("This is already the only live attempt, and nothing would change.", "Pick another one.")
    return proposal


def _way_there(context: Context, recorded: Conversations, session: str, *, chat: bool) -> tuple[Conversation, Return]:
    try:
        listed = {row.id: row for row in context.client().sessions()}
    except DshUnavailable:
        if chat:
            raise
        conversation = recorded.of(session)
        return conversation, Return(next(iter(conversation.live), session), conversation.latest_identity(session))
    conversations.learn(context, recorded, list(listed.values()), [session])
    conversation = recorded.of(session)
    destination = latest if (latest := conversation.latest_identity(session)) in listed else session
    live = handover.live_among(conversation, listed, conversation.sessions)
    if not chat:
        return conversation, Return(next(iter(live), destination), destination)
    leaving = [other for other in live if other != destination]
    return conversation, handover.hand_over(context, leaving, [destination], destination, listed)


def _caveats(conversation: Conversation, way: Return, end: Snapshot) -> list[Notice]:
    if end.trigger in _WITHIN_A_TURN and end.session in conversation.identities(way.destination):
        return [notice("The end of this attempt's last turn was not recorded, so its last edits may be missing.")]
    return []


def _is_partial(selection: Selection) -> bool:
    return bool(selection.only or selection.without)
