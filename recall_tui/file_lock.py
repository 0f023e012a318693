"""A lock that excludes other threads and other processes. The system frees it if its holder dies."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_POLL_SECONDS = 0.005


class ReentrantFileLock:
    """It contends with `filelock.FileLock`, whose own checks took a third of a snapshot that finds no change."""

    def __init__(self, path: Path) -> None:
        self.path = str(path)
        self._threads = threading.RLock()
        self._descriptor = -1
        self._depth = 0

    def acquire(self, timeout: float) -> bool:
        deadline = time.monotonic() + timeout
        if not self._threads.acquire(timeout=timeout):
            return False
        taken = False
        try:
            taken = self._depth > 0 or self._lock_file(deadline)
        finally:
            if not taken:
                self._threads.release()
        self._depth += taken
        return taken

    def release(self) -> None:
        from filelock import unlock_descriptor

        self._depth -= 1
        try:
            if not self._depth:
                unlock_descriptor(self._descriptor)
                os.close(self._descriptor)
        finally:
            self._threads.release()

    @contextmanager
    def if_free(self) -> Iterator[None]:
        """Raises `TimeoutError` if someone else holds it."""
        if not self.acquire(0):
            raise TimeoutError(self.path)
        try:
            yield
        finally:
            self.release()

    def _lock_file(self, deadline: float) -> bool:
        from filelock import lock_descriptor

        descriptor, locked = os.open(self.path, os.O_RDWR | os.O_CREAT, 0o600), False
        try:
            while not (locked := lock_descriptor(descriptor, blocking=False)) and time.monotonic() < deadline:
                time.sleep(_POLL_SECONDS)
        finally:
            if not locked:
                os.close(descriptor)
        self._descriptor = descriptor
        return locked
