"""DSH 0.1.2 and later: calls named `session/fork`, a login cookie, and streams that the client opens."""

import re
from collections.abc import Iterator
from functools import cached_property

from recall_tui.dsh.api import current_streams as streams
from recall_tui.dsh.api.dialect import Dialect, Feed, Job, Page, live_jobs
from recall_tui.dsh.errors import UNKNOWN_METHOD, CallRejected, Json, array, string
from recall_tui.dsh.model import Approval, File, Questions, Session
from recall_tui.dsh.transport import Transport, value_of

PAST_ANY_END = 2**52


def offers(transport: Transport, method: str, payload: Json) -> bool:
    """Say whether a call exists. The probe lacks its arguments, so it is turned down before it does anything."""
    try:
        transport.call(method, payload)
    except CallRejected as refusal:
        return refusal.code != UNKNOWN_METHOD
    return True


class CurrentApi(Dialect):
    _command_attachments = "submittedAttachments"

    def __init__(self, transport: Transport) -> None:
        super().__init__(transport)
        self._subagents: dict[str, Json] = {}
        stated = re.search(r'"release":\{"version":"((\d+)\.(\d+)\.(\d+)[^"]*)"', transport.home_page())
        release = tuple(int(number) for number in stated.groups()[1:]) if stated else ()
        self._has_projections = offers(transport, "session/projections", {"args": {}})
        self.version = stated[1] if stated else "0.1.x"
        # A wrong guess here is caught when the fork is checked.
        self.forks_exactly = self._has_projections or release >= (0, 2)
        self.can_unarchive = offers(transport, "workspace/unarchiveSession", {"args": {}})
        self.can_stop_activity = self.can_unarchive and self.forks_exactly

    def request(self, method: str, **fields: Json) -> Json:
        return self.transport.call(method, {"args": {"_request" if method == "session/list" else "request": fields}})

    def upload(self, session: str, file: File) -> str:
        query = {"sessionId": session, "name": file.name}
        return string(self.transport.upload("session/uploadFileBinary", file.path, query)["receiptId"])

    def call_bridge(self, endpoint: str, **fields: Json) -> Json:
        return value_of(endpoint, self.transport.post("recall-tui", {"endpoint": endpoint, "payload": fields}))

    def rows(self) -> list[Json]:
        """A subagent's log can be read only by an address that its row gives."""
        rows = super().rows()
        self._subagents |= {row["sessionId"]: row for row in rows if row.get("origin") == "subagent"}
        return rows

    def _address(self, session: str) -> Json:
        if (row := self._subagents.get(session)) is None:
            return streams.address(session)
        about = ((row.get("projections") or {}).get("values") or {}).get("subagent") or {}
        mode = about.get("mode", "continuable")
        return {"kind": "subagent", "parentSessionId": row["parentSessionId"], "childSessionId": session, "mode": mode}

    def page(self, session: str, size: int, before: int | None = None) -> Page:
        window: Json = {"address": self._address(session), "maxMessages": size}
        if before is not None:
            window["throughSeq"] = before - 1
        elif not self._has_events:
            window["throughSeq"] = self._last_event(session)
        page = self.request("session/events" if self._has_events else "session/page", **window)
        return Page([record["event"] for record in array(page["records"])], page["hasMore"])

    @cached_property
    def _has_events(self) -> bool:
        """From 0.2.2 on, `session/events` succeeds `session/page`, and finds the end of the log by itself."""
        return offers(self.transport, "session/events", {"args": {}})

    def _last_event(self, session: str) -> int:
        """Ask for a page past the end, and read the last number from the error. On 0.1.5 all else loads the agent."""
        try:
            self.request("session/page", address=self._address(session), throughSeq=PAST_ANY_END, maxMessages=1)
        except CallRejected as refusal:
            if end := re.search(r"past cursor (-?\d+)", refusal.reason):
                return int(end[1])
            if refusal.code != "gateway-bad-request":
                raise
        return int(self._projection_block(session)["asOfSeq"])

    def projections(self, session: str) -> Json:
        return self._projection_block(session)["values"]

    def _projection_block(self, session: str) -> Json:
        block = self.request("session/projections", sessionId=session) if self._has_projections else None
        if block and "asOfSeq" in block:  # A log in an older format has no projections until it is loaded.
            return block
        window = {"address": streams.address(session), "maxMessages": 1}
        return streams.first_frame(self.transport, "session/follow", window)["projections"]

    def worktrees(self, session: str) -> set[str]:
        """The plugin that removes them also provides this projection. Another plugin may use its name."""
        block = self.request("session/projections", sessionId=session) if self._has_projections else None
        made = block["values"].get("worktree") if block else None
        rows = [row for row in made if isinstance(row, dict) and "owned" in row] if isinstance(made, list) else []
        return {string(row["worktree"]["path"]) for row in rows}

    def model(self, session: str) -> Json:
        chosen = self.projections(session)["modelSelection"]["next"]
        return chosen or self.transport.call("session/modelCatalog", {"args": {}})["default"]

    def jobs(self, rows: list[Json]) -> list[Job]:
        if rows and "agentAvailable" in rows[0]:
            loaded = [row["sessionId"] for row in rows if row["agentAvailable"]]
            frames = streams.first_frames(self.transport, "job/list", [{"sessionId": session} for session in loaded])
            listed = {session: frame["jobs"] for session, frame in zip(loaded, frames, strict=True)}
        else:
            listed = streams.first_frame(self.transport, "session/control")["value"]["jobs"] if rows else {}
        return [job for session, jobs in listed.items() for job in live_jobs(session, jobs)]

    def prompt(self, session: str, content: list[Json], mode: str, request: str) -> None:
        self.request("session/prompt", sessionId=session, mode=mode, content=content, requestId=request)

    def interrupt_subagent(self, subagent: Session) -> None:
        if offers(self.transport, "subagents/interruptByUser", {"args": {}}):  # This is the call from 0.2.2 on.
            self.transport.call("subagents/interruptByUser", {"args": {"childSessionId": subagent.id}})
            return
        arguments = {"parentSessionId": subagent.parent, "childSessionId": subagent.id, "mode": "continuable"}
        self.transport.call("subagents/interruptByParent", {"args": arguments})

    def respond(self, asked: Approval | Questions, response: Json) -> None:
        # Only a connected listener may respond, and a new one is handed all that is pending.
        with self.transport.open_socket(streams.SOCKET) as socket:
            streams.open_stream(socket, "$events")
            listener = streams.item(socket.receive())["clientId"]
            outcome = {"kind": "result", "value": response}
            arguments = {"clientId": listener, "eventId": asked.id, "outcome": outcome}
            self.transport.call("$events/result", {"args": arguments})

    def overview_feeds(self) -> Iterator[Feed]:
        yield streams.overview_feed(self.transport)

    def session_feed(self, session: str) -> Feed:
        return streams.SessionStream(self.transport, session).feed

    def _workspace_list(self) -> Json:
        return streams.first_frame(self.transport, "workspace/follow")["value"]
