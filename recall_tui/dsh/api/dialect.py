"""One DSH process, through whichever API it speaks. What the two dialects have in common is written here."""

import json
from abc import ABC, abstractmethod
from base64 import b64decode
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from recall_tui.dsh import decoding
from recall_tui.dsh.errors import NO_SUCH_SESSION, UNKNOWN_METHOD, CallRejected, Json, array, string
from recall_tui.dsh.logs import woken_session
from recall_tui.dsh.model import Approval, DshError, File, Image, ImageRef, Questions, Session, SessionsChanged, Settled
from recall_tui.dsh.transport import Socket, Transport

LIVE_JOB_STATES = ("running", "stopping")
# The session list shows these projections. The others change at every step.
LISTED_PROJECTIONS = ("title", "sessionListMetadata", "workingDirectory")


class Page(NamedTuple):
    events: list[Json]  # They are in ascending order.
    has_more: bool  # There are older events.


class Job(NamedTuple):
    session: str
    label: str


class Schedule(NamedTuple):
    id: str
    session: str
    title: str


class ApprovalAsked(NamedTuple):
    approval: Approval  # Its session may be a subagent's.
    call: str


class Logged(NamedTuple):
    """This carries a session's next event, or None if events may have been missed."""

    event: Json


class Streaming(NamedTuple):
    text: str


Signal = SessionsChanged | ApprovalAsked | Questions | Settled | Logged | Streaming


class Feed(NamedTuple):
    socket: Socket
    translate: Callable[[Json], Iterable[Signal]]


class Dialect(ABC):
    version: str
    forks_exactly = False  # An exact fork can end at any event. The others end only between turns.
    forks_keep_inbox = True
    can_unarchive = False
    can_stop_activity = False
    _command_attachments: str  # This names the argument of `commands/execute` that takes images.

    def __init__(self, transport: Transport) -> None:
        self.transport = transport

    @abstractmethod
    def request(self, method: str, **fields: Json) -> Json:
        """Make a call, named as in the current API."""

    @abstractmethod
    def call_bridge(self, endpoint: str, **fields: Json) -> Json: ...

    @abstractmethod
    def page(self, session: str, size: int, before: int | None = None) -> Page:
        """Return about `size` messages' worth of events, from the end or before an event, without loading the agent."""

    @abstractmethod
    def projections(self, session: str) -> Json:
        """Return what DSH derives from the log: title, permission mode, image limits."""

    @abstractmethod
    def model(self, session: str) -> Json:
        """Return the model that the next message would go to."""

    @abstractmethod
    def jobs(self, rows: list[Json]) -> list[Job]: ...

    @abstractmethod
    def prompt(self, session: str, content: list[Json], mode: str, request: str) -> None: ...

    @abstractmethod
    def interrupt_subagent(self, subagent: Session) -> None: ...

    @abstractmethod
    def respond(self, asked: Approval | Questions, response: Json) -> None:
        """This does nothing if someone else has responded first."""

    @abstractmethod
    def overview_feeds(self) -> Iterable[Feed]:
        """Open the feeds of changes to the session list, approvals and questions."""

    @abstractmethod
    def session_feed(self, session: str) -> Feed:
        """Open a feed of one session's events. This does not load the agent."""

    @abstractmethod
    def _workspace_list(self) -> Json: ...

    def schedules(self) -> list[Schedule]:
        """Return the active ones of every session. They wake a session even when it is not loaded."""
        try:
            rows = array(self.transport.call("schedule/catalog", {"args": {}}))
        except CallRejected as refusal:
            if refusal.code != UNKNOWN_METHOD:
                raise
            return []
        active = [row for row in rows if row["status"] == "active"]
        waking = [(row, session) for row in active if (session := woken_session(row))]
        return [Schedule(string(row["id"]), string(session), string(row["title"])) for row, session in waking]

    def delete_schedules(self, session: str) -> None:
        for schedule in self.schedules():
            if schedule.session == session:
                self._delete_schedule(schedule)

    def _delete_schedule(self, schedule: Schedule) -> None:
        try:
            self.request("schedule/delete", sessionId=schedule.session, id=schedule.id)
        except CallRejected as refusal:
            if refusal.code != UNKNOWN_METHOD:
                raise
            self.request("schedule/edit", id=schedule.id, action="delete")  # This replaces it from 0.2.2 on.

    def worktrees(self, session: str) -> set[str]:
        """Return the worktrees that the session made or inherited, if this DSH would ever remove one."""
        return set()

    def rows(self) -> list[Json]:
        return array(self.request("session/list")["items"])

    def workspace_list(self) -> Json:
        try:
            return self._workspace_list()
        except CallRejected as refusal:
            if refusal.code != UNKNOWN_METHOD:
                raise
            return {"items": [], "archivedSessionIds": []}  # This build's workspace plugin does not load.

    def archived(self) -> set[str]:
        return set(array(self.workspace_list()["archivedSessionIds"]))

    def create(self, folder: str) -> str:
        try:
            place = {"workspaceId": self.request("workspace/create", path=folder)["workspace"]["workspaceId"]}
        except CallRejected as refusal:
            if refusal.code != UNKNOWN_METHOD:
                raise
            place = {"cwd": folder}
        return self._new_session("session/create", **place)

    def create_like(self, session: str) -> str:
        """Create an empty session with the same folder, workspace and agent preset."""
        row = {row["sessionId"]: row for row in self.rows()}[session]
        homes = [item["workspaceId"] for item in self.workspace_list()["items"] if session in item["sessionIds"]]
        fields = {"workspaceId": homes[0]} if homes else {"cwd": row["cwd"]}
        if preset := row.get("agentPreset") or self.projections(session).get("agentPreset"):
            fields["agentPreset"] = preset
        return self._new_session("session/create", **fields)

    def fork(self, session: str, at: int) -> str:
        return self._new_session("session/fork", sessionId=session, atSeq=at)

    def bridge_forks(self) -> bool:
        """Say whether this process runs a bridge that can end a fork inside a turn."""
        try:
            return bool(self.call_bridge("canFork"))
        except CallRejected:
            return False

    def fork_with_bridge(self, session: str, at: int, closing: list[Json]) -> str:
        self.model(session)  # On 0.1.0, this is the call that loads a session.
        return string(self.call_bridge("fork", session=session, at=at, closing=closing))

    def _new_session(self, method: str, **fields: Json) -> str:
        try:
            return string(self.request(method, **fields)["sessionId"])
        except CallRejected as refusal:
            if not refusal.code.endswith("workspace-attach-failed"):
                raise
            return string(refusal.details["sessionId"])  # The session exists, but its folder is gone.

    def image(self, session: str, ref: ImageRef) -> Image:
        attachment = json.loads(ref.handle)
        # 0.2.2 wants the whole reference; earlier releases read the id and ignore the rest.
        stored = self.request(
            "session/attachment", sessionId=session, attachmentId=attachment["attachmentId"], attachment=attachment
        )
        return Image(ref.name, ref.media_type, b64decode(stored["data"], validate=True))

    def send(self, session: str, blocks: Sequence[str | Image | File], request: str, steer: bool) -> None:
        self.prompt(session, self._encode(session, blocks), "steer" if steer else "queue", request)

    def _encode(self, session: str, blocks: Sequence[str | Image | File]) -> list[Json]:
        """A file's receipt serves one message and does not survive a restart, so each send uploads it anew."""
        return [
            {"type": "file", "receiptId": self.upload(session, block)}
            if isinstance(block, File)
            else decoding.encode_block(block)
            for block in blocks
        ]

    def upload(self, session: str, file: File) -> str:
        """Return the receipt with which a message can attach the file."""
        raise DshError("This DSH cannot take the file {name}.", "Remove it from the draft.", name=file.name)

    def load(self, session: str) -> None:
        """Make DSH load the agent, which starts no turn. Until then, 0.1.x cannot find what is in its queue."""
        self.transport.call("commands/list", {"args": {"agentId": session}})

    def remove_queued(self, session: str, item: str) -> None:
        """An item that has left the queue is no error. Only the log can tell where it went."""
        try:
            self.request("session/updateQueue", sessionId=session, itemId=item, action={"kind": "remove"})
        except CallRejected as refusal:
            if not refusal.code.endswith("queue-item-not-found"):
                raise

    def cancel(self, session: str) -> None:
        try:
            self.request("session/cancel", sessionId=session)
        except CallRejected as refusal:
            if refusal.code != NO_SUCH_SESSION:  # DSH also answers so for a session that is not loaded.
                raise

    def try_command(self, session: str, line: str, attached: Sequence[Image | File] = ()) -> str | None:
        """Run a slash command and return what it says. Return None if DSH has no such command."""
        attachments = self._encode(session, attached)
        arguments = {"agentId": session, "line": line, self._command_attachments: attachments}
        if (execution := self.transport.call("commands/execute", {"args": arguments}, slow=True)) is None:
            return None
        result = execution["result"]
        if result["kind"] != "success":
            raise CallRejected(
                line.split()[0], {"code": "command-failed", "message": result.get("text", result["kind"])}
            )
        return string(result.get("text", ""))

    def run_command(self, session: str, line: str) -> None:
        if self.try_command(session, line) is None:
            raise CallRejected(line.split()[0], {"code": UNKNOWN_METHOD})


def live_jobs(session: str, jobs: Json) -> list[Job]:
    return [
        Job(session, string(job.get("label", "")))
        for job in array(jobs)
        if job["status"] in LIVE_JOB_STATES and job.get("owner", session) == session
    ]


def approval_asked(identifier: str, session: str, request: Json) -> ApprovalAsked:
    tool, reason = string(request["toolName"]), string(request.get("reason") or "")
    return ApprovalAsked(Approval(string(identifier), string(session), tool, reason), request.get("callId", ""))
