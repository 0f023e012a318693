"""The engine as the use cases see it: a recorder's warm one if any answers, else one of their own."""

import threading
from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from recall_tui import waiting
from recall_tui.engine_client import codec, remote, wire
from recall_tui.engine_client.remote import Unanswered
from recall_tui.errors import RecallError, notice
from recall_tui.locations import Home
from recall_tui.snapshots.api.queries import SnapshotQueries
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
    from recall_tui.snapshots.api.engine import Engine

Result = TypeVar("Result")

CATCH_UP = "catch up"  # This request does nothing, but it waits its turn behind the folder's earlier work.
_SECOND_CHANCE_SECONDS = 0.1  # A recorder that was silent once gets only this long to greet us.


class RestoreUnsettled(waiting.Stalled):
    """A stalled recorder may still move files, so the operation can be neither finished nor taken back yet."""


class EngineClient:
    """A public method here that `Engine` has too is served over the socket. See `Engine` for what each does."""

    def __init__(self, home: Home, *, watch: bool) -> None:
        self._home, self._watch = home, watch
        self._local: Engine | None = None
        self._silent: set[Path] = set()
        self._mutex = threading.Lock()

    def capture(self, request: SnapshotRequest, progress: Progress = no_progress) -> Snapshot:
        return self._call("capture", Snapshot, request.folder, (request,), progress)

    def warm(self, folder: str, progress: Progress = no_progress) -> None:
        self._call("warm", object, folder, (folder,), progress)

    def left_out(self, snapshot: Snapshot) -> list[Skipped]:
        return self._call("left_out", list[Skipped], snapshot.workspace, (snapshot,))

    def plan(self, request: RestoreRequest, progress: Progress = no_progress) -> Plan:
        return self._call("plan", Plan, request.workspace, (request,), progress)

    def compare(self, request: RestoreRequest, start: str) -> Plan:
        return self._call("compare", Plan, request.workspace, (request, start))

    def restore(
        self, request: RestoreRequest, fingerprint: str, operation: Operation, progress: Progress = no_progress
    ) -> Operation:
        try:
            return self._call("restore", Operation, request.workspace, (request, fingerprint, operation), progress)
        except Unanswered as lost:
            if lost.silent:
                raise _unsettled(lost.path) from lost
            return self._outcome(operation)

    def recover(self, folder: str | None = None) -> None:
        self._call("recover", object, folder or "", (folder,))

    def settle(self, folder: str) -> None:
        """Returns once no restore of this folder is queued, under way or cut short. Raises `Stalled` if in doubt."""
        for path in self._recorders():
            if not self._catch_up(path, folder) and path in self._silent:
                raise _unsettled(path)
        self.recover(folder)

    def is_shared(self) -> bool:
        """Returns whether a recorder answers."""
        return any(self._catch_up(path, "") for path in self._recorders())

    def local(self) -> "Engine":
        with self._mutex:
            if self._local is None:
                from recall_tui.engine_client.local import open_engine

                self._local = open_engine(self._home, long_lived=self._watch)
            return self._local

    def close(self) -> None:
        if self._local is not None:
            self._local.close()

    def _recorders(self) -> list[Path]:
        return wire.socket_paths(self._home)

    def _call(
        self,
        method: str,
        returns: type[Result],
        folder: str,
        arguments: tuple[object, ...],
        progress: Progress = no_progress,
    ) -> Result:
        result: Result
        paths = self._recorders()
        # With several DSH processes, any recorder may still owe this folder the snapshot of a turn's end.
        for path in paths[1:]:
            self._catch_up(path, folder)
        for path in paths:
            try:
                result = codec.decode(returns, self._ask(path, method, folder, arguments, progress))
                return result
            except Unanswered as unanswered:
                if method == "restore" and unanswered.sent:  # Every other call is safe to repeat.
                    raise
        result = getattr(self.local(), method)(*arguments, progress)
        return result

    def _catch_up(self, path: Path, folder: str) -> bool:
        """Waits for the recorder's earlier work on the folder, and returns whether it answered."""
        with suppress(Unanswered):
            self._ask(path, CATCH_UP, folder, (), no_progress)
            return True
        return False

    def _ask(self, path: Path, method: str, folder: str, arguments: object, progress: Progress) -> Any:
        was_silent = path in self._silent
        self._silent.discard(path)
        try:
            patience = _SECOND_CHANCE_SECONDS if was_silent else wire.SILENCE_SECONDS
            return remote.ask(path, method, folder, arguments, progress, patience)
        except Unanswered as unanswered:
            if unanswered.silent:
                self._silent.add(path)
                if not was_silent and not (method == "restore" and unanswered.sent):
                    pid = wire.pid_of(path)
                    waiting.announce(
                        notice("The recorder (process {pid}) does not answer, so this goes on without it.", pid=pid)
                    )
            raise

    def _outcome(self, operation: Operation) -> Operation:
        self.local().recover()
        with closing(SnapshotQueries(self._home)) as queries:
            operations = queries.operations(operation.workspace)
        for logged in operations:
            if logged.id == operation.id and logged.state == "done":
                return logged
        raise RecallError("The recorder died during the restore. The files are as they were.", "Try again.")


def _unsettled(path: Path) -> RestoreUnsettled:
    return RestoreUnsettled(
        "The recorder (process {pid}) does not answer, and may be in the middle of a restore.",
        "Let it go on (`kill -CONT {pid}`) or end it. The next run finishes the restore or takes it back.",
        pid=wire.pid_of(path),
    )
