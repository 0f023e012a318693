"""Runs each folder's jobs in the order they came, and different folders' side by side."""

import threading
from collections import deque
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any

from recall_tui.snapshots.paths import canonical

_Job = tuple[Callable[[], Any], Future[Any]]


class FolderQueues:
    def __init__(self) -> None:
        self._pool = ThreadPoolExecutor(64, "folder")  # It makes a thread only when all others are busy.
        self._waiting: dict[str, deque[_Job]] = {}
        self._mutex = threading.Lock()

    def submit(self, folder: str, job: Callable[[], Any]) -> Future[Any]:
        key, future = canonical(folder) if folder else "", Future[Any]()
        with self._mutex:
            if key not in self._waiting:
                self._pool.submit(self._work, key)
                self._waiting[key] = deque()
            self._waiting[key].append((job, future))
        return future

    def close(self) -> None:
        """Waits for all jobs."""
        self._pool.shutdown()

    def _work(self, key: str) -> None:
        while True:
            with self._mutex:
                if not self._waiting[key]:
                    del self._waiting[key]
                    return
                job, future = self._waiting[key].popleft()
            try:
                future.set_result(job())
            except Exception as error:
                future.set_exception(error)
