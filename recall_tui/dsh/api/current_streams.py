"""The streams of DSH 0.1.2 and later. Any number share one socket, and each begins with the present state."""

from collections.abc import Iterator, Sequence

from recall_tui.dsh import decoding
from recall_tui.dsh.api.dialect import LISTED_PROJECTIONS, Feed, Logged, Signal, Streaming, approval_asked
from recall_tui.dsh.conversation import streamed
from recall_tui.dsh.errors import UNKNOWN_METHOD, CallRejected, Json, string
from recall_tui.dsh.model import Questions, SessionsChanged, Settled
from recall_tui.dsh.transport import Socket, Transport

SOCKET = "remote.mux"


def address(session: str) -> Json:
    return {"kind": "session", "sessionId": session}


def open_stream(socket: Socket, endpoint: str, request: Json = None, name: str = "") -> None:
    payload = {"args": {} if request is None else {"request": request}}
    socket.send({"type": "open", "streamId": name or endpoint, "endpoint": endpoint, "payload": payload})


def item(frame: Json) -> Json:
    """Return what a frame carries. None of the streams that we open ends by itself."""
    if frame["type"] == "error":
        raise CallRejected(frame["streamId"].partition(" ")[0], frame["error"])
    if frame["type"] == "end":
        raise CallRejected(frame["streamId"].partition(" ")[0], {"code": "stream-ended"})
    return frame["value"] if frame["type"] == "item" else {"type": ""}


def first_frames(transport: Transport, endpoint: str, requests: Sequence[Json]) -> list[Json]:
    names = [f"{endpoint} {index}" for index in range(len(requests))]
    first: dict[str, Json] = {}
    with transport.open_socket(SOCKET) as socket:
        for name, request in zip(names, requests, strict=True):
            open_stream(socket, endpoint, request, name)
        while len(first) < len(names):
            frame = socket.receive()
            if (value := item(frame))["type"]:
                first.setdefault(frame["streamId"], value)
    return [first[name] for name in names]


def first_frame(transport: Transport, endpoint: str, request: Json = None) -> Json:
    return first_frames(transport, endpoint, [request])[0]


def _changes(control: Json) -> list[Json]:
    """0.2.2 sends several changes in one control frame, where earlier releases send one each."""
    return [{**control, **change} for change in control.get("changes", [{}])]


def overview_feed(transport: Transport) -> Feed:
    socket = transport.open_socket(SOCKET)
    for endpoint in ("$events", "workspace/follow", "session/control"):
        open_stream(socket, endpoint)
    return Feed(socket, overview_signals)


def overview_signals(frame: Json) -> Iterator[Signal]:
    stream = frame.get("streamId")
    try:
        value = item(frame)
    except CallRejected as refusal:
        if refusal.code != UNKNOWN_METHOD or stream == "$events":
            raise
        return  # Without this stream, the list is only updated a little later.
    if stream == "$events":
        yield from _event_signals(value)
    elif value.get("type") in ("baseline", "archived") or any(
        change.get("key") in LISTED_PROJECTIONS for change in _changes(value)
    ):
        yield SessionsChanged()


def _event_signals(value: Json) -> Iterator[Signal]:
    match value["type"], value.get("event", ""):
        case "waterfall", "approval/request":
            yield approval_asked(value["eventId"], value["agentId"], value["request"])
        case "waterfall", "user-questions/request":
            asked = decoding.questions(value["request"]["questions"])
            yield Questions(string(value["eventId"]), string(value["agentId"]), asked)
        case "cancel", _:
            yield Settled(string(value["eventId"]))
        case "emit", name if name.startswith("api-session/"):
            yield SessionsChanged()


class SessionStream:
    """Following a session loads its agent and locks other processes out of it, so wait until it is loaded anyway."""

    def __init__(self, transport: Transport, session: str) -> None:
        self._session = session
        self._following = False
        self._text = ""
        self.feed = Feed(transport.open_socket(SOCKET), self._translate)
        open_stream(self.feed.socket, "session/control")

    def _translate(self, frame: Json) -> Iterator[Signal]:
        if frame.get("streamId") == "session/follow":
            before = self._text
            yield from self._followed(item(frame))
            if self._text != before:
                yield Streaming(self._text)
        elif not self._following and self._shows_loaded(item(frame)):
            self._following = True
            self.feed.socket.send({"type": "cancel", "streamId": "session/control"})
            request = {"address": address(self._session), "maxMessages": 1, "assistantStream": True}
            open_stream(self.feed.socket, "session/follow", request)

    def _shows_loaded(self, control: Json) -> bool:
        if control.get("type") == "baseline":
            return self._session in control["value"]["projections"]
        return any(change.get("sessionId") == self._session for change in _changes(control))

    def _followed(self, value: Json) -> Iterator[Signal]:
        if value["type"] == "snapshot":
            attempt = (value.get("assistantStream") or {}).get("activeAttempt") or {}
            runs = [run for run in attempt.get("stream", ()) if run["type"] == "text-chunks"]
            self._text = "".join(text for run in runs for text in run["texts"])
            yield Logged(None)
        elif value["type"] == "event":
            if value["event"]["type"] in ("assistant/message", "turn/end"):
                self._text = ""
            yield Logged(value["event"])
        elif value["type"] == "assistant-stream":
            part = value["frame"]
            self._text = streamed(self._text, part["chunk"]) if part["type"] == "chunk" else ""
