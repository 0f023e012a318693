"""The bridge's requests: one JSON object per line in, one per line out. `docs/architecture.md` lists them."""

import json
import os
import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial
from importlib import import_module
from typing import Any

from recall_tui import log
from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.recall.context import Context
from recall_tui.service import lateness
from recall_tui.service.gc_scheduler import GcScheduler
from recall_tui.service.own_engine import OwnEngine
from recall_tui.service.page import settings_tab
from recall_tui.service.page.dialogs import Dialogs
from recall_tui.service.queues import FolderQueues
from recall_tui.service.recalls import Recalls
from recall_tui.service.requests import Request, parse_capture, parse_folders
from recall_tui.service.server import Server
from recall_tui.snapshots.api.environment import Unsuitable, git_version
from recall_tui.snapshots.model import STEP_TRIGGERS, Snapshot, SnapshotRequest, Trigger
from recall_tui.waiting import Stalled

PROTOCOL = 1
_CAPTURES = (Trigger.MESSAGE, Trigger.TURN_START, Trigger.TURN_END, *STEP_TRIGGERS)
_REMEMBERED = 1000  # The bridge may yet call this many answered captures late.


class Recorder:
    def __init__(self, home: Home, write: Callable[[bytes], object]) -> None:
        self._home, self._write = home, write
        self._writing = threading.Lock()
        self._queues = FolderQueues()
        self._context = Context(home, engine=OwnEngine(home, self._queues))
        self._engine = self._context.engine.local()
        self._server = Server(home, self._engine, self._queues)
        self._recalls = Recalls(self._context)
        self._dialogs = Dialogs(self._context)
        self._gc_scheduler = GcScheduler(home, self._context.queries)
        self._late: set[str] = set()
        self._answered: dict[str, Snapshot] = {}
        self._read_until: dict[str, float] = {}  # This is when each folder's last punctual reading ended.
        with suppress(RecallError):  # No tool should wait for this check. Each capture reports a missing git.
            git_version()
        import_module("filelock")  # Nor should one wait for this import.

    def serve(self, lines: Iterable[bytes]) -> None:
        """Returns once the lines have ended, and all that they asked for is done."""
        try:
            for line in lines:
                if line.strip():
                    self._receive(line)
        finally:
            self._server.close()
            self._gc_scheduler.close()
            self._recalls.close()
            self._queues.close()
            self._context.close()

    def _receive(self, line: bytes) -> None:
        """This must never wait for other work: the bridge replaces a recorder that leaves `ping` unanswered."""
        request: Any = None
        try:
            request = json.loads(line)
            if request["event"] == "ping":
                self._reply(request, {"status": "ok", "protocol": PROTOCOL})
            elif request["event"] in Recalls.EVENTS:
                self._recalls.submit(partial(self._answer, request, self._recalls.parse(request)))
            elif request["event"] == "page-settings":
                job = settings_tab.parse(self._context, request["request"])
                self._recalls.submit(partial(self._answer, request, job))
            elif request["event"] == "page":
                self._recalls.submit(partial(self._answer, request, self._dialogs.parse(request["request"])))
            else:
                self._queues.submit(request["cwd"], partial(self._answer, request, self._folder_job(request)))
        except Exception as error:
            log.failure(self._home, "reading the bridge's request", error)
            failure = _failed(f"Bad request: {error!r}", "bad-request")
            self._reply(request if isinstance(request, dict) else {}, failure)

    def _folder_job(self, request: Request) -> Callable[[], Request]:
        event, folder = request["event"], request["cwd"]
        if not os.path.isabs(folder):
            raise ValueError("`cwd` is not an absolute path")
        if event in _CAPTURES:
            return partial(self._capture, request, parse_capture(request), float(request.get("time", time.time())))
        if event == "late":
            self._late.update(keys := [repr(name) for name in request["requests"]])
            return partial(self._mark_late, keys)
        if event == "tool":
            if self._engine.restoring(folder):
                self._reply(request, {"status": "restoring"})
            return partial(self._admit_tool, request)
        if event == "open":
            return partial(self._warm, folder)
        raise ValueError(f"unknown event {event!r}")

    def _answer(self, request: Request, job: Callable[[], Request]) -> None:
        try:
            reply = job()
        except Exception as cause:
            log.failure(self._home, f"the bridge's `{request['event']}`", cause)
            error = RecallError.of(cause)
            reply = _failed(str(error), error.code)
        self._reply(request, reply)

    def _capture(self, request: Request, capture: SnapshotRequest, asked: float) -> Request:
        key = repr(request.get("id"))
        deadline = lateness.deadline(capture.trigger, asked, self._read_until.get(capture.folder, 0))
        late = capture.late or key in self._late or time.time() > deadline
        snapshot = self._engine.capture(capture._replace(late=late))
        self._answered[key] = snapshot
        if len(self._answered) > 2 * _REMEMBERED:
            self._answered = dict(list(self._answered.items())[-_REMEMBERED:])
        self._gc_scheduler.snapshot_taken(snapshot.workspace)
        # A snapshot's time is when it got the store's lock, which may have taken a while too.
        if key in self._late or snapshot.time > deadline:
            self._engine.mark_late(snapshot)
            return {"status": "late", "snapshot": snapshot.id}
        self._read_until[capture.folder] = time.time()
        return {"status": snapshot.status, "snapshot": snapshot.id}

    def _mark_late(self, keys: list[str]) -> Request:
        self._late.difference_update(keys)
        for snapshot in filter(None, map(self._answered.get, keys)):
            self._engine.mark_late(snapshot)
        return {"status": "ok"}

    def _admit_tool(self, request: Request) -> Request:
        while self._engine.restoring(request["cwd"]):
            self._reply(request, {"status": "restoring"})
            try:
                self._engine.recover(request["cwd"])
            except Stalled as error:  # The files are half restored, so the tool must go on waiting.
                self._reply(request, {"status": "restoring", "error": str(error), "code": error.code})
        if folders := parse_folders(request):
            self._engine.add_folders(request["cwd"], request["session"], folders)
        return {"status": "ready"}

    def _warm(self, folder: str) -> Request:
        reports: list[int] = []
        with suppress(Unsuitable):
            self._engine.warm(folder, lambda done, _: reports.append(done))
        if reports:
            self._read_until[folder] = time.time()
        return {"status": "ok"}

    def _reply(self, request: Request, reply: Request) -> None:
        with self._writing, suppress(OSError):  # If DSH has gone, a restore under way must still finish.
            self._write(json.dumps({"id": request.get("id"), **reply}).encode() + b"\n")


def _failed(error: str, code: str) -> Request:
    return {"status": "failed", "snapshot": None, "error": error, "code": code}
