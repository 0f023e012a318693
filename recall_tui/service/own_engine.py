"""The engine client of the service's own use cases, which needs no socket to reach the engine."""

from pathlib import Path

from recall_tui.engine_client import wire
from recall_tui.engine_client.client import EngineClient, Result
from recall_tui.locations import Home
from recall_tui.service.queues import FolderQueues
from recall_tui.snapshots.model import Progress, no_progress


class OwnEngine(EngineClient):
    """Each call waits its turn in the folder's queue, so a job in that queue must never make one."""

    def __init__(self, home: Home, queues: FolderQueues) -> None:
        super().__init__(home, watch=True)
        self._queues = queues

    def _recorders(self) -> list[Path]:
        return [path for path in super()._recorders() if path != wire.socket_path(self._home)]

    def _call(
        self,
        method: str,
        returns: type[Result],
        folder: str,
        arguments: tuple[object, ...],
        progress: Progress = no_progress,
    ) -> Result:
        for path in self._recorders():
            self._catch_up(path, folder)
        call = getattr(self.local(), method)
        result: Result = self._queues.submit(folder, lambda: call(*arguments, progress)).result()
        return result
