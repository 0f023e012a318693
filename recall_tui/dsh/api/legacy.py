"""DSH 0.1.0 and 0.1.1: calls named `session.fork`, no login, and two sockets that carry every session."""

from collections.abc import Iterator

from recall_tui.dsh import decoding
from recall_tui.dsh.api.dialect import (
    LISTED_PROJECTIONS,
    Dialect,
    Feed,
    Job,
    Logged,
    Page,
    Signal,
    approval_asked,
    live_jobs,
)
from recall_tui.dsh.errors import CallRejected, Json, array, string
from recall_tui.dsh.model import Approval, Questions, Session, SessionsChanged, Settled

STATE_FRAMES = ("session/subscribed", "session/queue", "session/jobs", "approval/requested", "question/requested")


class LegacyApi(Dialect):
    version = "0.1.0/0.1.1"
    forks_keep_inbox = False
    _command_attachments = "images"

    def request(self, method: str, **fields: Json) -> Json:
        return self.transport.call(method.replace("/", "."), fields)

    def call_bridge(self, endpoint: str, **fields: Json) -> Json:
        return self.transport.call(endpoint, fields, route="recall-tui")

    def page(self, session: str, size: int, before: int | None = None) -> Page:
        window = {} if before is None else {"beforeSeq": before}
        page = self.request("session/history", sessionId=session, maxMessages=size, **window)
        return Page([entry["event"] for entry in array(page["events"])], page["hasMore"])

    def projections(self, session: str) -> Json:
        return self.request("session/history", sessionId=session, maxMessages=1)["projections"]["values"]

    def model(self, session: str) -> Json:
        return self.request("session/models", sessionId=session)["current"]

    def jobs(self, rows: list[Json]) -> list[Job]:
        payloads = (frame["payload"] for frame in self._state())
        latest = {item["sessionId"]: item["jobs"] for item in payloads if item["type"] == "session/jobs"}
        return [job for session, jobs in latest.items() for job in live_jobs(session, jobs)]

    def prompt(self, session: str, content: list[Json], mode: str, request: str) -> None:
        # The envelope's id is the one that the message keeps.
        self.transport.call("session.prompt", {"sessionId": session, "mode": mode, "content": content}, request)

    def interrupt_subagent(self, subagent: Session) -> None:
        self.request(
            "subagent/interrupt", parentSessionId=subagent.parent, childSessionId=subagent.id, mode="continuable"
        )

    def respond(self, asked: Approval | Questions, response: Json) -> None:
        for frame in self._state():
            payload = frame["payload"]
            if payload.get("approvalId", frame["rpcId"]) != asked.id:
                continue
            is_approval = isinstance(asked, Approval)
            fields = {"approvalId": asked.id, "outcome": response} if is_approval else {"answer": response}
            result = {"ok": True, "value": {"sessionId": payload["sessionId"], **fields}}
            body = {"type": "client-response", "rpcId": frame["rpcId"], "result": result}
            receipt = self.transport.post("respond", body)
            if not receipt["accepted"] and receipt["reason"] != "not-pending":
                raise CallRejected("respond", {"code": receipt["reason"]})

    def overview_feeds(self) -> Iterator[Feed]:
        for name in ("events.host", "events.mux"):
            yield Feed(self.transport.open_socket(name), _overview_signals)

    def session_feed(self, session: str) -> Feed:
        def translate(frame: Json) -> Iterator[Signal]:
            payload = frame["payload"]
            if payload.get("sessionId") == session and payload["type"] in ("session/event", "session/subscribed"):
                yield Logged(payload.get("event"))

        return Feed(self.transport.open_socket("events.mux"), translate)

    def _workspace_list(self) -> Json:
        return self.request("workspace/list")

    def _state(self) -> list[Json]:
        """Return the state that DSH replays to a new socket. Nothing marks its end, so we read until it is quiet."""
        frames: list[Json] = []
        with self.transport.open_socket("events.mux") as socket:
            frames += socket.drain()
            while more := [frame for frame in socket.drain() if frame["payload"]["type"] in STATE_FRAMES]:
                frames += more
        return frames


def _overview_signals(frame: Json) -> Iterator[Signal]:
    payload = frame["payload"]
    match string(payload["type"]):
        case "approval/requested":
            yield approval_asked(payload["approvalId"], payload["sessionId"], payload)
        case "approval/resolved":
            yield Settled(string(payload["approvalId"]))
        case "question/requested":
            yield Questions(frame["rpcId"], string(payload["sessionId"]), decoding.questions(payload["questions"]))
        case "question/resolved":
            yield Settled(string(payload["questionRpcId"]))
        case "session/projection" if payload["key"] in LISTED_PROJECTIONS:
            yield SessionsChanged()
        case kind if kind.startswith(("host/session-", "host/archived-")):
            yield SessionsChanged()
