"""Finds what the user points at: a message or a step in a session, or a snapshot."""

import re
from collections.abc import Mapping, Sequence
from typing import NamedTuple, TypeVar

from recall_tui.dsh.model import DshUnavailable, Message, Session, Step
from recall_tui.dsh.tools import READ_ONLY
from recall_tui.errors import UsageError
from recall_tui.recall import named
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.steps import StepStates
from recall_tui.snapshots.model import NotFound, Operation, Snapshot

Found = TypeVar("Found")
_STEP_PREFIX = re.compile("[0-9a-f]{1,12}")
_NUMBER_ON_SCREEN = re.compile(r"#?\d{1,2}(\.\d+)?")


class MessageNotInDsh(NotFound):
    """We have the message's snapshot, but no session holds the message."""


class StepInChat(NamedTuple):
    message: str  # The step is in this message's turn.
    outermost: str  # The chat can be cut only before this call, which is the step itself unless that is nested.
    snapshot: Snapshot | None  # This is the state before that call.
    recorded: str  # The timeline knows the place by this step: the step itself, or the next one that may write.


class Target(NamedTuple):
    workspace: str
    session: str = ""
    message: str = ""  # It is empty for a snapshot taken by hand.
    snapshot: Snapshot | None = None
    inherited: tuple[str, ...] = ()  # See `RestoreRequest`.
    text: str = ""  # This is the message's text, if it is known.
    step: str = ""  # With this, the target is just before that step, and `message` is empty.
    in_chat: StepInChat | None = None  # It is set for a step that was found in DSH.


def target_in(context: Context, session: Session, messages: list[str], message: str) -> Target:
    """Returns the target for one of `messages`, the ids of the session's messages in order."""
    snapshot = context.queries.message_snapshots(session.cwd, [message], session.id).get(message)
    inherited = context.queries.inherited(snapshot, session.id, messages) if snapshot else ()
    return Target(session.cwd, session.id, message, snapshot, inherited)


def step_in(context: Context, turn: Target, steps: Sequence[Step], step: Step) -> Target:
    """Returns the target for one of `steps`, which are those of the message `turn`, in order."""
    outermost = next(other for other in reversed(steps[: steps.index(step) + 1]) if not other.outer)
    snapshot, recorded = _state_before(context, turn, steps, step)
    at_cut = _state_before(context, turn, steps, outermost)[0] if step.outer else snapshot
    text, in_chat = f"{step.tool} {step.summary}", StepInChat(turn.message, outermost.id, at_cut, recorded)
    return Target(turn.workspace, turn.session, "", snapshot, turn.inherited, text, step.id, in_chat)


def whole_turn(context: Context, target: Target) -> Target:
    """Returns the target for the message that a step belongs to. Any other target stays as it is."""
    return find_target(context, target.in_chat.message, target.session) if target.in_chat else target


def _state_before(context: Context, turn: Target, steps: Sequence[Step], step: Step) -> tuple[Snapshot | None, str]:
    """Also returns the step that begins there. One that cannot have written borrows the next recorded state."""
    if turn.snapshot is None:
        return None, step.id
    states = StepStates(context.queries, turn.workspace, [other.id for other in steps])
    if step.id in states:
        return states.before(step.id), step.id
    by_time = sorted(steps, key=lambda other: other.time)
    for later in by_time[by_time.index(step) :]:
        if later.id in states:
            return _borrowed(states.before(later.id)), later.id
        # A call that is running and not yet recorded is still waiting for its snapshot.
        if later.tool not in READ_ONLY and later.state not in ("skipped", "running"):
            return None, step.id
    return _borrowed(states.after_all(turn.snapshot)), step.id


def _borrowed(snapshot: Snapshot | None) -> Snapshot | None:
    """It must not pass for the start of its own step or message, whose work would then be shown or reverted."""
    return snapshot and snapshot._replace(step=None, message="")


def find_target(context: Context, name: str, session: str | None = None, *, ask_dsh: bool = True) -> Target:
    """Resolve a message id, a snapshot id or a unique prefix. Without `ask_dsh`, our own records pick the session."""
    try:
        snapshot = _find_snapshot(context, name)
    except NotFound as missing:
        try:
            return _find_in_dsh(context, name, _likeliest_first(context, session, None), missing)
        except DshUnavailable:
            raise missing from None
    step = snapshot.step.id if snapshot.step else ""
    if not (snapshot.message or step):
        return Target(snapshot.workspace, snapshot.session, snapshot=snapshot, text=snapshot.name)
    holder = context.queries.current_session_of(snapshot)
    if not ask_dsh and session is None:
        return Target(snapshot.workspace, holder, snapshot.message, snapshot, step=step)
    if step:
        nowhere = MessageNotInDsh(
            "DSH has no session with the step {name}.", "You can still restore its files.", name=name
        )
    else:
        nowhere = MessageNotInDsh(
            "DSH has no session with the message {name}.", "You can still restore its files.", name=name
        )
    sessions = _likeliest_first(context, session, snapshot, holder)
    return _find_in_dsh(context, step or snapshot.message, sessions, nowhere)


def find_queued(context: Context, name: str, session: str | None = None) -> tuple[Session, Message] | None:
    """Returns the message with that id, or with that unique prefix, if it waits in a session's queue."""
    found: dict[str, tuple[Session, Message]] = {}
    for row in _likeliest_first(context, session, None) if name else ():
        for message in context.client().transcript(row.id).queued:
            if message.id == name:
                return row, message
            if message.id.startswith(name):
                found.setdefault(message.id, (row, message))
    if len(found) > 1:
        raise UsageError("{name} is the start of several ids.", "Type more of it.", name=name)
    return next(iter(found.values()), None)


def snapshots_of(context: Context, session: Session, messages: list[str]) -> dict[str, Snapshot]:
    """Returns the snapshots by message. Those that we lack are imported from the web plugin, if it has them."""
    found = context.queries.message_snapshots(session.cwd, messages, session.id)
    if len(found) < len(messages) and session.cwd and _import_plugin(context, session.cwd):
        return context.queries.message_snapshots(session.cwd, messages, session.id)
    return found


def find_session(context: Context, name: str) -> Session:
    missing = NotFound("DSH has no session {name}.", "`recall-tui sessions` lists them.", name=name)
    return _pick({session.id: session for session in context.client().sessions()}, name, missing)


def find_recorded_session(context: Context, name: str) -> tuple[str, str]:
    """Returns the session's folder and id, from our own records."""
    missing = NotFound("There is no such snapshot.", "`recall-tui store usage` shows what is stored.")
    return _pick({session: (folder, session) for folder, session, _ in context.queries.sessions()}, name, missing)


def find_operation(context: Context, name: str) -> Operation:
    if found := context.queries.operation_here(name):
        return found
    missing = NotFound("There is no operation {name}.", "`recall-tui history --all` lists them.", name=name)
    return _pick({operation.id: operation for operation in context.queries.operations()}, name, missing)


def latest_operation(context: Context, folder: str) -> Operation:
    """Returns the newest finished operation of the workspace that the folder is in."""
    for operation in context.queries.operations(context.queries.workspace_around(folder) or folder):
        if operation.state == "done":
            return operation
    raise NotFound("There is nothing to undo in {folder}.", "`recall-tui history --all` lists them.", folder=folder)


def _pick(candidates: Mapping[str, Found], name: str, missing: NotFound) -> Found:
    """Finds a session by its id or a unique prefix, with or without DSH's `session-` in front."""
    if name in candidates:
        return candidates[name]
    found = [value for key, value in candidates.items() if name and key.startswith((name, f"session-{name}"))]
    if not found:
        raise missing
    if len(found) > 1:
        raise UsageError("{name} is the start of several ids.", "Type more of it.", name=name)
    return found[0]


def find_stored(context: Context, name: str) -> Snapshot:
    """Finds a snapshot by a whole id, then by its name, and then by the start of an id."""
    if found := context.queries.find_here(name) or named.find(context, name):
        return found
    # By chance, a message's number can be the start of just one id, in any workspace.
    if _NUMBER_ON_SCREEN.fullmatch(name) and not named.is_whole_id(context, name):
        raise UsageError(
            "{name} is a number, not an id.",
            "`recall-tui log SESSION --steps` lists the ids. Type at least three characters of one.",
            name=name,
        )
    return context.queries.find(name)


def _find_snapshot(context: Context, name: str) -> Snapshot:
    try:
        return find_stored(context, name)
    except NotFound:
        _import_plugin(context)
        return context.queries.find(name)


def _import_plugin(context: Context, folder: str | None = None) -> int:
    from recall_tui.recall.importing import import_what_can_be  # It brings in git, which is slow to import.

    return import_what_can_be(context, folder)[0]


def _likeliest_first(context: Context, name: str | None, snapshot: Snapshot | None, holder: str = "") -> list[Session]:
    """Forks share message ids; the user means the one that the conversation lives on in."""
    if name is not None:
        return [find_session(context, name)]
    sessions = [session for session in context.client().sessions() if not session.subagent and not session.blank]
    if snapshot is not None:
        folders = {cwd for cwd in {s.cwd for s in sessions} if context.queries.is_same(cwd, snapshot.workspace)}
        sessions = [session for session in sessions if session.cwd in folders]
    return sorted(sessions, key=lambda session: (session.archived, session.id != holder))


def _find_in_dsh(context: Context, name: str, sessions: list[Session], missing: NotFound) -> Target:
    found: dict[str, Target] = {}
    for session in sessions if name else ():
        transcript = context.client().transcript(session.id)
        messages = [message.id for message in transcript.messages]
        for message, text in ((message.id, message.text) for message in transcript.messages):
            if message.startswith(name) and message not in found:
                snapshots_of(context, session, [message])  # The web plugin's store may lie in that workspace.
                found[message] = target_in(context, session, messages, message)._replace(text=text)
        by_message = context.client().steps(session.id, transcript.messages) if _STEP_PREFIX.fullmatch(name) else {}
        for message, steps in by_message.items():
            for step in steps:
                if step.id.startswith(name) and step.id not in found:
                    found[step.id] = step_in(context, target_in(context, session, messages, message), steps, step)
        if name in found:
            return found[name]
    return _pick(found, name, missing)
