"""Work out what a recall or an undo would do. Nothing here changes a file or a session."""

from typing import Literal, NamedTuple

from recall_tui.dsh import attachments, remote_sessions
from recall_tui.dsh.model import Activity, Cut, DshUnavailable, FileRef
from recall_tui.errors import Notice, Refused, notice
from recall_tui.recall import hazards, other_folders, whereabouts
from recall_tui.recall.activity import own_activity
from recall_tui.recall.context import Context
from recall_tui.recall.targets import Target
from recall_tui.snapshots.model import Operation, Plan, RestoreRequest, Selection, Snapshot, thinned

Scope = Literal["both", "files", "chat"]


class NoSnapshot(Refused):
    """The message's files were not recorded."""


class NothingInScope(Refused):
    """The chosen scope leaves nothing to take back."""


class NoChat(NothingInScope):
    """The snapshot belongs to no message."""


class Proposal(NamedTuple):
    """What the user is asked to confirm."""

    operation: Operation  # It is not logged yet.
    plan: Plan | None  # It is None if no files are to move.
    cut: Cut | None = None  # A recall forks the chat here.
    return_to: str = ""  # An undo or a switch brings this session back.
    running: tuple[Activity, ...] = ()  # This is the session's own work, which must stop first.
    notices: tuple[Notice, ...] = ()  # The plan has more of its own.
    files_at_cut: Snapshot | None = None  # The fork's model believes in this state, and is told what differs from it.


def manifest(context: Context, target: Target, selection: Selection = Selection()) -> Plan:
    """What going back to the target changes in the files. It needs no DSH, and is cheap enough for each key."""
    refuse_if_remote(context, target)
    if target.step and not (target.snapshot and target.snapshot.root):
        raise NoSnapshot("This step has no snapshot.", "You can still recall its chat.")
    snapshot = usable(target.snapshot)
    plan = plan_of(
        context, RestoreRequest(snapshot.workspace, "recall", snapshot.id, target.session, target.inherited, selection)
    )
    return plan._replace(notices=(*other_folders.not_restored(context, target, plan), *plan.notices))


def refuse_if_remote(context: Context, target: Target) -> None:
    """A folder here may have the same path, but it is not the one that the agent changed."""
    if remote_sessions.is_remote(context.home, target.session):
        raise NoSnapshot(
            "This session's files are on another machine, so {folder} is neither captured nor restored here.",
            "You can still recall its chat.",
            folder=target.workspace,
        )


def usable(snapshot: Snapshot | None) -> Snapshot:
    if snapshot is None or snapshot.root is None:
        raise NoSnapshot(
            "This message has no snapshot. {cause}",
            "You can still recall its chat.",
            cause=(snapshot and snapshot.error) or "",
        )
    if snapshot.thinned:
        raise NoSnapshot("{cause}", "You can still recall its chat.", cause=thinned())
    return snapshot


def propose_recall(
    context: Context, target: Target, scope: Scope = "both", selection: Selection = Selection()
) -> Proposal:
    """Everything that can refuse comes here, before the user is asked."""
    if scope == "chat" and not (target.message or target.step):
        raise NoChat("This snapshot belongs to no message, so it has only files.", "You can still restore its files.")
    files, chat = scope != "chat", scope != "files" and bool(target.message or target.step)
    running = own_activity(context, target.workspace, target.session, files=files, chat=chat)
    name = (target.in_chat.recorded if target.in_chat else target.step) or target.message or usable(target.snapshot).id
    operation = Operation("", target.workspace, "recall", name, label_for(context, target), target.session)
    if files:
        notices = hazards.writers(context, target.workspace, target.session, running)
    else:
        notices = other_folders.not_restored(context, target)
    if not chat:
        return Proposal(operation, manifest(context, target, selection), running=running, notices=tuple(notices))

    if target.step:
        return _with_cut_before_step(
            context,
            target,
            Proposal(operation, None, running=running, notices=tuple(notices)),
            selection if files else None,
        )

    cut = context.client().cut_before(target.session, target.message)
    notices += _chat_notices(context, target, cut) + _queue_warning(cut)
    if cut.first_dropped is None or cut.first_dropped.id != target.message:
        earlier = context.queries.turn_opening(
            target.workspace, target.message, cut.first_dropped and cut.first_dropped.id
        )
        target = target._replace(snapshot=earlier)
    return Proposal(
        operation._replace(label=label_of(cut.message.text)),
        manifest(context, target, selection) if files else None,
        cut,
        running=running,
        notices=tuple(notices),
        files_at_cut=target.snapshot,
    )


def _with_cut_before_step(
    context: Context, target: Target, proposal: Proposal, selection: Selection | None
) -> Proposal:
    """Without a selection, no files move."""
    found = target.in_chat
    call, at_cut = (found.outermost, found.snapshot) if found else (target.step, target.snapshot)
    cut = context.client().cut_before_step(target.session, call)
    notices = [*proposal.notices, *_queue_warning(cut)]
    if cut.step and cut.step.id != target.step:
        outer = label_of(f"{cut.step.tool} {cut.step.summary[:60]}")
        notices.append(
            notice("This step ran inside another, so the chat is cut before that one: “{call}”.", call=outer)
        )
    plan = None if selection is None else manifest(context, target, selection)
    return proposal._replace(plan=plan, cut=cut, notices=tuple(notices), files_at_cut=at_cut)


def propose_undo(
    context: Context, undone: Operation, scope: Scope = "both", selection: Selection = Selection()
) -> Proposal:
    if undone.state != "done":
        raise Refused("That operation was rolled back, so there is nothing to undo.", "Pick another one.")
    files, chat = scope != "chat" and bool(undone.before), scope != "files" and bool(undone.new_session)
    notices = _why_the_chat_stays(context, undone, files=files) if chat else []
    chat = chat and not notices
    if not files and not chat:
        raise NothingInScope("That operation changed nothing in this scope.", "Choose another scope.")
    session = undone.new_session or undone.session
    request = RestoreRequest(undone.workspace, "undo", undone.id, session, selection=selection)
    running = own_activity(context, undone.workspace, session, files=files, chat=chat)
    notices += hazards.writers(context, undone.workspace, session, running) if files else []
    return Proposal(
        Operation("", undone.workspace, "undo", undone.id, undone.label, session),
        running=running,
        plan=plan_of(context, request) if files else None,
        return_to=undone.session if chat else "",
        notices=tuple(notices),
    )


def _why_the_chat_stays(context: Context, undone: Operation, *, files: bool) -> list[Notice]:
    """Returns nothing if the session can come back. If it cannot and no files are to move, that is an error."""
    try:
        # DSH reports success for unarchiving a session that it does not have.
        if any(session.id == undone.session for session in context.client().sessions()):
            return []
    except DshUnavailable:
        if not files:
            raise
        return [
            notice(
                "DSH is not running, so only files go back. For the chat, undo {operation} again later.",
                operation=undone.id,
            )
        ]
    if not files:
        raise Refused("DSH no longer has the session {session}.", "Pick another one.", session=undone.session)
    return [notice("DSH no longer has the session {session}, so only files go back.", session=undone.session)]


def plan_of(context: Context, request: RestoreRequest) -> Plan:
    request = request._replace(workspace=context.queries.present_path(request.workspace))
    return context.queries.with_damage_warning(whereabouts.checked(context.engine.plan(request)))


def label_for(context: Context, target: Target) -> str:
    """A message that was found without asking DSH has no text, but the store may know how it begins."""
    if not target.text and target.message and target.snapshot:
        return context.queries.label(target.snapshot)
    return label_of(target.text)


def label_of(text: str) -> str:
    return " ".join(text[:200].split())


def _queue_warning(cut: Cut) -> list[Notice]:
    warning = notice("Queued messages that will not be carried over: {count}.", count=len(cut.queued))
    return [warning] if cut.queued else []


def _chat_notices(context: Context, target: Target, cut: Cut) -> list[Notice]:
    notices = []
    if cut.first_dropped is None:
        notices.append(notice("This DSH cannot cut inside a turn: chat and files go back to the start of that turn."))
    elif cut.first_dropped.id != target.message:
        notices.append(
            notice(
                "This DSH cannot cut inside a turn: chat and files go back to before “{text}”.",
                text=" ".join(cut.first_dropped.text[:60].split()),
            )
        )
    notices += [
        notice("DSH cannot hand back the attachment {name}. Attach it again in the browser.", name=block.name)
        for block in cut.message.blocks
        if isinstance(block, FileRef) and not attachments.is_kept(context.home, block)
    ]
    return notices
