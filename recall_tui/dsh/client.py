"""The one client for every DSH version. It sends each call to the DSH process that has the session.

Calls block, are safe from any thread and raise only `DshError`.
"""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Concatenate, ParamSpec, Protocol, TypeVar
from weakref import WeakSet

from recall_tui.dsh import activity, decoding, forking, subagents, worktrees
from recall_tui.dsh.api.dialect import ApprovalAsked, Dialect
from recall_tui.dsh.errors import as_dsh_error, unknown_behaviour
from recall_tui.dsh.model import (
    Activity,
    Answer,
    Approval,
    Cut,
    DshError,
    DshUnavailable,
    Event,
    File,
    Image,
    ImageLimits,
    ImageRef,
    Message,
    Questions,
    Session,
    Step,
    Transcript,
)
from recall_tui.dsh.overview_feed import OverviewFeed
from recall_tui.dsh.processes import Processes
from recall_tui.dsh.session_log import SessionLog
from recall_tui.dsh.transcript_feed import TranscriptFeed
from recall_tui.errors import Notice

P = ParamSpec("P")
R = TypeVar("R")


def _raises_dsh_error(method: Callable[Concatenate["Client", P], R]) -> Callable[Concatenate["Client", P], R]:
    @wraps(method)
    def converted(client: "Client", /, *args: P.args, **kwargs: P.kwargs) -> R:
        with as_dsh_error(client.home):
            return method(client, *args, **kwargs)

    return converted


class Subscription(Protocol):
    def close(self) -> None:
        """Stop the callbacks, without waiting."""


class Client:
    def __init__(self, processes: Processes) -> None:
        self.version = processes.main.version  # This is for display only, and may be a range such as "0.1.x".
        self.address = processes.main.transport.address.origin  # It holds no token.
        # This says whether `archive(stop=True)` ends a session's jobs and subagents, and `unarchive` takes it back.
        self.can_stop_activity = processes.main.can_stop_activity
        self.home = processes.home
        self._processes = processes
        self._logs: dict[str, SessionLog] = {}
        self._subscriptions: WeakSet[Subscription] = WeakSet()

    def dialect_for(self, session: str) -> Dialect:
        return self._processes.owner(session)

    def _log(self, session: str) -> SessionLog:
        return self._logs.setdefault(session, SessionLog(session))

    @_raises_dsh_error
    def sessions(self) -> list[Session]:
        """Return all sessions, newest first. Archived ones and subagents are included."""
        main, *others = self._processes.all()
        archived, rows = main.archived(), {row["sessionId"]: row for row in main.rows()}
        for other in others:
            with suppress(DshUnavailable):
                archived |= other.archived()  # A process knows only what it read at start-up or did itself.
                loaded = self._processes.loaded_in(other)
                rows |= {row["sessionId"]: row for row in other.rows() if row["running"] or row["sessionId"] in loaded}
        sessions = [decoding.session(row, archived) for row in rows.values()]
        return sorted(sessions, key=lambda session: session.updated, reverse=True)

    @_raises_dsh_error
    def transcript(self, session: str) -> Transcript:
        """Return the whole conversation. Asking again fetches only what is new."""
        return self._log(session).transcript(self.dialect_for(session))

    @_raises_dsh_error
    def steps(self, session: str, messages: Sequence[Message]) -> dict[str, list[Step]]:
        """Return the steps of these messages, by message. Each nested or subagent's step follows its outer call."""
        found: subagents.StepsByOuter = {}
        if any(subagents.delegates(message.steps) for message in messages):
            dialect = self.dialect_for(session)
            found = subagents.find_steps(
                session, activity.listed(dialect), lambda name: self._log(name).reading(dialect)
            )
        return {message.id: subagents.in_order(message.steps, found) for message in messages}

    @_raises_dsh_error
    def image(self, session: str, ref: ImageRef) -> Image:
        return self.dialect_for(session).image(session, ref)

    @_raises_dsh_error
    def image_limits(self, session: str) -> ImageLimits | None:
        limits = self.dialect_for(session).projections(session).get("imageLimits")
        return decoding.image_limits(limits) if limits else None

    @_raises_dsh_error
    def activity(self) -> list[Activity]:
        """Return the running turns, subagents and background jobs of every session."""
        return [item for dialect in self._processes.all(strict=True) for item in activity.activity(dialect)]

    @_raises_dsh_error
    def schedules(self) -> list[Activity]:
        found = (schedule for dialect in self._processes.all(strict=True) for schedule in dialect.schedules())
        return [Activity("schedule", schedule.session, "", schedule.title) for schedule in found]

    @_raises_dsh_error
    def delete_schedules(self, session: str) -> None:
        """Every process has its own copy of the schedules, and would deliver it."""
        for dialect in self._processes.all(strict=True):
            dialect.delete_schedules(session)

    @_raises_dsh_error
    def pause_goal(self, session: str) -> None:
        self.dialect_for(session).run_command(session, "/goal pause")

    @_raises_dsh_error
    def cut_before(self, session: str, message: str) -> Cut:
        """Find the cut without changing anything."""
        dialect = self.dialect_for(session)
        with self._log(session).reading(dialect) as conversation:
            return forking.find_cut(dialect, session, conversation, message)

    @_raises_dsh_error
    def cut_before_step(self, session: str, step: str) -> Cut:
        dialect = self.dialect_for(session)
        with self._log(session).reading(dialect) as conversation:
            return forking.find_step_cut(dialect, session, conversation, step)

    @_raises_dsh_error
    def fork(self, cut: Cut) -> tuple[str, list[Notice]]:
        """Make a session that ends at the cut, and check that it lacks the message and has an empty inbox.

        It gets the original's present title, model and permission mode. On failure the unused fork is archived.
        """
        find_again = self.cut_before_step if cut.step else self.cut_before
        present = find_again(cut.session, cut.name)  # A migration since then would have renumbered the events.
        fork, notices = self._fork(cut.session, present.at, cut.step.id if cut.step else "")
        queued = {message.id: message for message in (*cut.queued, *present.queued)}
        return fork, notices + forking.left_behind(tuple(queued.values()))

    def _fork(self, session: str, at: int | None, step: str = "") -> tuple[str, list[Notice]]:
        dialect = self.dialect_for(session)
        with self._log(session).reading(dialect) as original:
            expected, has_permission_mode = forking.kept_messages(original, at), original.has_permission_mode
            in_turn = original.step_log.positions.get(step)
        if in_turn and not dialect.forks_exactly:
            fork = dialect.fork_with_bridge(session, in_turn.before, forking.closing_events(in_turn))
        else:
            fork = dialect.create_like(session) if at is None else dialect.fork(session, at)
        if fork == session:
            raise unknown_behaviour("the fork has the id of its original")
        self._processes.note_created(fork, dialect)
        try:
            forking.check_and_empty(dialect, self._log(fork), expected, step)
            return fork, forking.carry_over(dialect, session, fork, has_permission_mode)
        except BaseException:
            with suppress(DshError), as_dsh_error(self.home):
                self._set_archived(fork, "workspace/archiveSession")  # DSH cannot delete a session.
            raise

    @_raises_dsh_error
    def stops_by_archiving(self, session: str) -> bool:
        return self.can_stop_activity and not worktrees.depend_on(self.dialect_for(session), session)

    @_raises_dsh_error
    def archive(self, session: str, *, stop: bool = False) -> None:
        """Raise if DSH has no archive, or would remove a worktree along with the session.

        `stop` needs `stops_by_archiving`. The call then returns once the session's activity has ended, or it raises
        and leaves the session unarchived.
        """
        dialect = self.dialect_for(session)
        if worktrees.depend_on(dialect, session):
            raise DshError(
                "Archiving this session would make DSH remove the worktree that it made.",
                "Archive it in DSH once you no longer need the worktree.",
            )
        if not stop:
            self._set_archived(session, "workspace/archiveSession")
            return
        try:  # DSH may have archived it even if its reply is lost.
            self._set_archived(session, "workspace/archiveSession", stopActivity=True)
            activity.await_quiet(dialect, session)
        except DshError:
            with suppress(DshError):
                self.unarchive(session)
            raise

    @_raises_dsh_error
    def unarchive(self, session: str) -> str:
        """Bring a session back and return its id. Where DSH cannot unarchive, that is the id of a whole fork."""
        dialect = self.dialect_for(session)
        if dialect.can_unarchive:
            self._set_archived(session, "workspace/unarchiveSession")
        elif any(session in process.archived() for process in self._processes.all()):
            with self._log(session).reading(dialect) as conversation:
                end = conversation.turn_end
            return self._fork(session, end)[0]
        return session

    def _set_archived(self, session: str, method: str, **options: object) -> None:
        """Each process writes its own list over the shared file, so one that is not told would take it back."""
        owner = self.dialect_for(session)
        owner.request(method, sessionId=session, **options)
        for other in self._processes.all():
            if other is not owner:
                with suppress(DshError):
                    other.request(method, sessionId=session)

    @_raises_dsh_error
    def create(self, folder: str) -> str:
        return self._processes.main.create(folder)

    @_raises_dsh_error
    def rename(self, session: str, title: str) -> None:
        self.dialect_for(session).request("session/rename", sessionId=session, title=title)

    @_raises_dsh_error
    def send(self, session: str, blocks: Sequence[str | Image | File], request: str, *, steer: bool = False) -> None:
        """Sending the same `request` id again does nothing, unless DSH has dropped that message unread."""
        dialect = self.dialect_for(session)
        with self._log(session).reading(dialect) as conversation:
            if request and conversation.has_request(request):
                return
            _refuse_if_archived(dialect, session)
            dialect.send(session, blocks, request, steer)

    @_raises_dsh_error
    def remove_queued(self, session: str, message: str) -> None:
        """Take a message out of the queue, unless the agent is faster. `dropped` tells which of the two happened."""
        dialect = self.dialect_for(session)
        with self._log(session).reading(dialect) as conversation:
            if (goal := conversation.goals.waiting) and goal.message.id == message:
                dialect.run_command(session, goal.opposite)
            if message in conversation.inbox:
                dialect.load(session)
                dialect.remove_queued(session, message)

    @_raises_dsh_error
    def dropped(self, session: str, message: str) -> Message | None:
        """Return the message if it has left the queue unread."""
        with self._log(session).reading(self.dialect_for(session)) as conversation:
            return conversation.dropped(message)

    @_raises_dsh_error
    def run_command(self, session: str, line: str, attached: Sequence[Image | File] = ()) -> str | None:
        """Run a slash command and return what it says. Return None if DSH has no such command."""
        dialect = self.dialect_for(session)
        _refuse_if_archived(dialect, session)
        return dialect.try_command(session, line, attached)

    @_raises_dsh_error
    def cancel(self, session: str) -> None:
        """Stop the running turn, and its subagents' turns where DSH allows. An idle session is no error."""
        activity.cancel(self.dialect_for(session), session)

    @_raises_dsh_error
    def approve(self, approval: Approval, allow: bool) -> None:
        if allow and not approval.calls:
            raise DshError(
                "DSH did not show this call, so it cannot be approved from here.", "Use DSH's page, or reject it."
            )
        self.dialect_for(approval.session).respond(approval, "allowed-once" if allow else "rejected")

    @_raises_dsh_error
    def answer(self, questions: Questions, answers: Sequence[Answer]) -> None:
        self.dialect_for(questions.session).respond(questions, decoding.encode_answers(questions.questions, answers))

    @_raises_dsh_error
    def watch(self, listener: Callable[[Event], None]) -> Subscription:
        """Call `listener` from a background thread. Pending approvals and questions come first."""
        subscription = OverviewFeed(self._processes, self._describe, listener)
        self._subscriptions.add(subscription)
        return subscription

    def _describe(self, signal: ApprovalAsked | Questions) -> Approval | Questions:
        """Add what the event does not say. The user must be asked even if that fails."""
        asked = signal.approval if isinstance(signal, ApprovalAsked) else signal
        asker = asked.session
        with suppress(DshError), as_dsh_error(self.home):
            dialect = self.dialect_for(asker)
            asked = asked._replace(session=activity.top_level(asker, activity.listed(dialect)))
            if isinstance(signal, ApprovalAsked) and isinstance(asked, Approval):
                with self._log(asker).reading(dialect) as conversation:
                    asked = asked._replace(calls=conversation.open_calls.behind_approval(signal.call, asked.tool))
        return asked

    @_raises_dsh_error
    def follow(self, session: str, listener: Callable[[Transcript], None]) -> Subscription:
        """Call `listener` from a background thread with the transcript, now and after each change."""
        subscription = TranscriptFeed(self._processes, self._log(session), listener)
        self._subscriptions.add(subscription)
        return subscription

    def close(self) -> None:
        for subscription in list(self._subscriptions):
            subscription.close()
        self._processes.close()


def _refuse_if_archived(dialect: Dialect, session: str) -> None:
    """DSH would accept a message for an archived session, and then drop it."""
    if dialect.can_stop_activity and session in dialect.archived():
        raise DshError("That session is archived.", "Bring it back first, or send to another one.")
