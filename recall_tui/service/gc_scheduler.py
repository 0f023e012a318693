"""Starts gc when it is due, as a process of its own, so that it runs at a low priority and can be killed."""

import os
import subprocess
import sys
from functools import partial

from recall_tui import settings
from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.scheduler import Scheduler
from recall_tui.snapshots.api import error_log
from recall_tui.snapshots.api.maintenance import Maintenance
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.system.processes import detached, kill_with_children

_QUIET = 2  # gc waits this many seconds after a snapshot.
_FIRST_ROUND = 60


class GcScheduler:
    def __init__(self, home: Home, queries: SnapshotQueries) -> None:
        self._home, self._queries = home, queries
        self._scheduler = Scheduler(partial(error_log.note, home, ""))
        self._process: subprocess.Popen[bytes] | None = None
        self._closed = False
        self._scheduler.later("round", _FIRST_ROUND, self._round)

    def snapshot_taken(self, workspace: str) -> None:
        self._scheduler.later(workspace, _QUIET, partial(self._collect_if_due, workspace), put_off=False)

    def close(self) -> None:
        """gc may be killed at any point."""
        self._closed = True
        if (process := self._process) is not None and process.poll() is None:
            kill_with_children(process.pid)
        self._scheduler.close()

    def _round(self) -> None:
        self._scheduler.later("round", 3600, self._round)
        for place in self._queries.places():
            self._collect_if_due(place.workspace)

    def _collect_if_due(self, workspace: str) -> None:
        chosen = settings.with_environment(settings.load(self._home))
        if self._closed or not Maintenance(self._queries).is_gc_due(workspace, chosen):
            return
        self._process = process = subprocess.Popen(
            [sys.executable, "-P", "-X", "utf8", "-m", "recall_tui.service.gc_process", workspace],
            env={**os.environ, "DSH_HOME": str(self._home.dsh)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            **detached(),
        )
        complaint = process.communicate()[1].decode(errors="replace").strip()
        if process.returncode > 0:  # It notes its own failures, so this one kept it from starting.
            error_log.note(self._home, workspace, RecallError("gc failed: {cause}", cause=complaint))
