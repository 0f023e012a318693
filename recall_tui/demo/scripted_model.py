"""A model server on loopback that plays scripts. A message only selects a script: its text is never run."""

import json
import re
import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from typing import NamedTuple

from recall_tui.demo.formats import ChatMessage, completion_events, messages_events, parse_message
from recall_tui.demo.script import Call, Fail, Hold, Say, ScriptStep, Together, reply


class ModelRequest(NamedTuple):
    """What the agent showed the model for one step."""

    session: str
    messages: list[ChatMessage]

    @property
    def images(self) -> list[bytes]:
        return [image for message in self.messages for image in message.images]


class ScriptedModel:
    def __init__(self) -> None:
        self.requests: list[ModelRequest] = []
        self.default: Sequence[ScriptStep] = ()  # This is played for a message with no script.
        self.title = "Scripted session"  # This answers the requests that offer no tools: titles and summaries.
        self._scripts: dict[str, Sequence[ScriptStep]] = {}
        self._holds: list[Hold] = []
        self._server = _Server(self)
        self.url = f"http://127.0.0.1:{self._server.server_port}"
        Thread(target=self._server.serve_forever, args=(0.05,), name="scripted model", daemon=True).start()

    def on(self, text: str, *script: ScriptStep) -> None:
        """Play `script` for a message that has `text` as whole lines.

        After a turn that was cut short, a message with no script of its own carries that turn's script on.
        """
        self._scripts = {**self._scripts, text: script}
        self._holds += [step for step in script if isinstance(step, Hold)]

    def reset(self) -> None:
        """Forget the scripts and the requests, and let every held answer go."""
        self._scripts, self.default, self.requests = {}, (), []
        while self._holds:
            self._holds.pop().release.set()

    def close(self) -> None:
        self.reset()
        self._server.shutdown()
        self._server.server_close()

    def answer(self, request: ModelRequest) -> list[ScriptStep]:
        self.requests.append(request)
        scripts, calls_made, calls_since_text = self._scripts, 0, None
        for message in reversed(request.messages):
            if message.role == "assistant":
                if not message.calls_tool:  # This is the previous turn's answer.
                    break
                calls_made += 1
            elif message.role == "user":
                if message.text and calls_since_text is None:
                    calls_since_text = calls_made
                # DSH joins neighbouring messages into one, so the newest is the one that ends last.
                lines = f"\n{message.text}\n"
                ends = {at + len(text): text for text in scripts if (at := lines.rfind(f"\n{text}\n")) >= 0}
                if ends:
                    return reply(scripts[ends[max(ends)]], calls_made)
        return reply(self.default, calls_since_text or 0)


class _Server(ThreadingHTTPServer):
    def __init__(self, model: ScriptedModel) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model = model


class _Handler(BaseHTTPRequestHandler):
    server: _Server
    disable_nagle_algorithm = True

    def do_POST(self) -> None:
        with suppress(ConnectionError):  # A cancelled turn hangs up.
            body = self.rfile.read(int(self.headers.get("content-length", 0)))
            if self.path.endswith(("/messages", "/chat/completions")):
                self._play(self._steps_for(body))
            else:
                self.send_error(404)  # This is the Files API. Without it, DSH sends images inline.

    def _steps_for(self, body: bytes) -> list[ScriptStep]:
        request = json.loads(body)
        if not request.get("tools"):
            return [Say(self.server.model.title)]
        session = self.headers.get("x-deepseek-harness-session-id", "")
        return self.server.model.answer(ModelRequest(session, [parse_message(item) for item in request["messages"]]))

    def _play(self, steps: list[ScriptStep]) -> None:
        if isinstance(steps[-1], Fail):
            list(_parts(steps))
            self._respond(steps[-1].status, "application/json")
            self.wfile.write(b'{"error": {"type": "invalid_request_error", "message": "The script fails here."}}')
            return
        self._respond(200, "text/event-stream")
        render = messages_events if self.path.endswith("/messages") else completion_events
        for event in render(_parts(steps)):
            self.wfile.write(event.encode())

    def _respond(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.end_headers()

    def log_message(self, format: str, *args: object) -> None:
        """Log nothing, because the terminal belongs to the TUI."""


def _parts(steps: list[ScriptStep]) -> Iterator[str | Call]:
    for step in steps:
        if isinstance(step, Hold):
            step.reached.set()
            step.release.wait()
        elif isinstance(step, Say):
            for word in re.findall(rf"(?:\S+\s*){{1,{step.words}}}|\s+", step.text):
                time.sleep(step.pace)
                yield word
        elif isinstance(step, Call):
            yield step
        elif isinstance(step, Together):
            yield from step.calls
