"""The bridge's requests: one JSON object per line in, one per line out. `docs/architecture.md` lists them."""

import json
import os
import threading
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from typing import Any

from recall_tui.engine_client.local import open_engine
from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.service.gc_scheduler import GcScheduler
from recall_tui.service.queues import FolderQueues
from recall_tui.service.server import Server
from recall_tui.snapshots import git
from recall_tui.snapshots.capture.policy import Unsuitable
from recall_tui.snapshots.model import Snapshot, SnapshotRequest, Trigger

Request = dict[str, Any]

_CAPTURES = (Trigger.MESSAGE, Trigger.TURN_START, Trigger.TURN_END)
_REMEMBERED = 1000  # answered captures that the bridge may yet call late


class Recorder:
    def __init__(self, home: Home, write: Callable[[bytes], object]) -> None:
        self._write = write
        self._writing = threading.Lock()
        self._engine = open_engine(home, long_lived=True)
        self._queues = FolderQueues()
        self._server = Server(home, self._engine, self._queues)
        self._gc_scheduler = GcScheduler(home, self._engine.stores)
        self._late: set[str] = set()
        self._answered: dict[str, Snapshot] = {}
        with suppress(RecallError):  # now, and not while a tool waits; each capture reports a missing git
            git.version()

    def serve(self, lines: Iterable[bytes]) -> None:
        """Until the lines end, and all that they asked for is done."""
        try:
            for line in lines:
                if line.strip():
                    self._receive(line)
        finally:
            self._server.close()
            self._gc_scheduler.close()
            self._queues.close()
            self._engine.close()

    def _receive(self, line: bytes) -> None:
        request: Any = None
        try:
            request = json.loads(line)
            event, folder = request["event"], request["cwd"]
            if not os.path.isabs(folder):
                raise ValueError("`cwd` is not an absolute path")
            if event in _CAPTURES:
                job = partial(self._capture, request, _parse_capture(request))
            elif event == "late":
                self._late.update(keys := [repr(name) for name in request["requests"]])
                job = partial(self._mark_late, keys)
            elif event == "tool":
                if self._engine.restoring(folder):
                    self._reply(request, {"status": "restoring"})
                job = partial(self._admit_tool, request)
            elif event == "open":
                job = partial(self._warm, folder)
            else:
                raise ValueError(f"unknown event {event!r}")
            self._queues.submit(folder, partial(self._answer, request, job))
        except (ValueError, KeyError, TypeError, OSError) as error:
            self._reply(request if isinstance(request, dict) else {}, _failed(f"Bad request: {error!r}"))

    def _answer(self, request: Request, job: Callable[[], Request]) -> None:
        try:
            reply = job()
        except Exception as error:
            reply = _failed(str(RecallError.of(error)))
        self._reply(request, reply)

    def _capture(self, request: Request, capture: SnapshotRequest) -> Request:
        key = repr(request.get("id"))
        snapshot = self._engine.capture(capture._replace(late=capture.late or key in self._late))
        self._answered[key] = snapshot
        if len(self._answered) > 2 * _REMEMBERED:
            self._answered = dict(list(self._answered.items())[-_REMEMBERED:])
        self._gc_scheduler.snapshot_taken(snapshot.workspace)
        if key in self._late:
            self._engine.mark_late(snapshot)
        return {"status": "late" if key in self._late else snapshot.status, "snapshot": snapshot.id}

    def _mark_late(self, keys: list[str]) -> Request:
        self._late.difference_update(keys)
        for snapshot in filter(None, map(self._answered.get, keys)):
            self._engine.mark_late(snapshot)
        return {"status": "ok"}

    def _admit_tool(self, request: Request) -> Request:
        while self._engine.restoring(request["cwd"]):
            self._reply(request, {"status": "restoring"})
            self._engine.recover(request["cwd"])
        return {"status": "ready"}

    def _warm(self, folder: str) -> Request:
        with suppress(Unsuitable):
            self._engine.warm(folder)
        return {"status": "ok"}

    def _reply(self, request: Request, reply: Request) -> None:
        with self._writing, suppress(OSError):  # DSH has gone; a restore under way must still finish
            self._write(json.dumps({"id": request.get("id"), **reply}).encode() + b"\n")


def _parse_capture(request: Request) -> SnapshotRequest:
    trigger = Trigger(request["event"])
    message = request["message"] if trigger is Trigger.MESSAGE else ""
    session, turn = request["session"], str(request.get("turn", ""))
    if not isinstance(session, str) or not isinstance(message, str):
        raise TypeError("`session` and `message` must be strings")
    return SnapshotRequest(request["cwd"], trigger, session, message, turn, request.get("late") is True)


def _failed(error: str) -> Request:
    return {"status": "failed", "snapshot": None, "error": error}
