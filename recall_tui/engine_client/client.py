"""The engine as the TUI and the command line see it: a recorder's warm one if any runs, else one of their own."""

import threading
from pathlib import Path
from typing import TYPE_CHECKING, Any

from recall_tui.engine_client import wire
from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.snapshots.model import (
    Operation,
    Plan,
    Progress,
    RestoreRequest,
    Skipped,
    Snapshot,
    SnapshotRequest,
    no_progress,
)

if TYPE_CHECKING:
    from recall_tui.snapshots.engine import Engine


class _Absent(Exception):
    """No recorder listens there."""


class _Lost(Exception):
    """The recorder died while it had our request."""


class EngineClient:
    """See `Engine` for each call."""

    def __init__(self, home: Home, *, watch: bool) -> None:
        self._home, self._watch = home, watch
        self._local: Engine | None = None
        self._mutex = threading.Lock()

    def capture(self, request: SnapshotRequest, progress: Progress = no_progress) -> Snapshot:
        snapshot: Snapshot = self._call("capture", request.folder, (request,), progress)
        return snapshot

    def warm(self, folder: str, progress: Progress = no_progress) -> None:
        self._call("warm", folder, (folder,), progress)

    def left_out(self, snapshot: Snapshot) -> list[Skipped]:
        skipped: list[Skipped] = self._call("left_out", snapshot.workspace, (snapshot,), no_progress)
        return skipped

    def plan(self, request: RestoreRequest, progress: Progress = no_progress) -> Plan:
        plan: Plan = self._call("plan", request.workspace, (request,), progress)
        return plan

    def restore(
        self, request: RestoreRequest, fingerprint: str, operation: Operation, progress: Progress = no_progress
    ) -> Operation:
        try:
            done: Operation = self._call("restore", request.workspace, (request, fingerprint, operation), progress)
        except _Lost:
            return self._outcome(operation)
        return done

    def recover(self) -> None:
        self._call("recover", "", (None,), no_progress)

    def is_shared(self) -> bool:
        """Whether a recorder answers."""
        return any(_catch_up(path, "") for path in wire.socket_paths(self._home))

    def local(self) -> "Engine":
        with self._mutex:
            if self._local is None:
                from recall_tui.engine_client.local import open_engine

                self._local = open_engine(self._home, long_lived=self._watch)
            return self._local

    def close(self) -> None:
        if self._local is not None:
            self._local.close()

    def _call(self, method: str, folder: str, arguments: tuple[object, ...], progress: Progress) -> Any:
        paths = wire.socket_paths(self._home)
        # With several DSH processes, any recorder may still owe this folder the snapshot of a turn's end.
        for path in paths[1:]:
            _catch_up(path, folder)
        for path in paths:
            try:
                return _ask(path, (method, folder, arguments), progress)
            except _Absent:
                continue
            except _Lost:
                if method == "restore":
                    raise
        return getattr(self.local(), method)(*arguments, progress)

    def _outcome(self, operation: Operation) -> Operation:
        engine = self.local()
        engine.recover()
        store = engine.stores.existing(operation.workspace)
        for logged in store.catalog.operations() if store else ():
            if logged.id == operation.id and logged.state == "done":
                return logged
        raise RecallError("The recorder died during the restore. The files are as they were.", "Try again.")


def _catch_up(path: Path, folder: str) -> bool:
    """Wait for the recorder's earlier work on the folder. Returns whether it answered."""
    try:
        _ask(path, ("catch up", folder, ()), no_progress)
    except (_Absent, _Lost):
        return False
    return True


def _ask(path: Path, request: object, progress: Progress) -> Any:
    try:
        connection = wire.new_socket()
    except OSError as error:
        raise _Absent from error
    with connection:
        try:
            with wire.address(path) as address:
                connection.connect(address)
        except OSError as error:
            raise _Absent from error
        with connection.makefile("rb") as stream:
            try:
                wire.send(connection, request)
                while (frame := wire.receive(stream))[0] == "progress":
                    progress(*frame[1])
            except (OSError, EOFError) as error:
                raise _Lost from error
    if frame[0] == "error":
        raise frame[1]
    return frame[1]
