"""Background work. The thread sleeps for as long as nothing is due."""

import threading
import time
from collections.abc import Callable, Hashable


class Scheduler:
    def __init__(self, on_error: Callable[[Exception], None]) -> None:
        self._on_error = on_error
        self._due: dict[Hashable, tuple[float, Callable[[], object]]] = {}
        self._changed = threading.Condition()
        self._wakes_at = float("inf")
        self._thread: threading.Thread | None = None
        self._closed = False

    def later(self, key: Hashable, seconds: float, job: Callable[[], object], *, put_off: bool = True) -> None:
        """A waiting job with the same key is replaced or, without `put_off`, keeps its turn."""
        with self._changed:
            if not put_off and key in self._due:
                return
            self._due[key] = due = time.monotonic() + seconds, job
            if self._thread is None:
                self._thread = threading.Thread(target=self._work, name="chores", daemon=True)
                self._thread.start()
            if due[0] < self._wakes_at:
                self._changed.notify()

    def close(self) -> None:
        """Drops the waiting jobs, and waits for the running one."""
        with self._changed:
            self._closed = True
            self._changed.notify()
        if self._thread is not None:
            self._thread.join()

    def _work(self) -> None:
        while job := self._next():
            try:
                job()
            except Exception as error:
                self._on_error(error)

    def _next(self) -> Callable[[], object] | None:
        with self._changed:
            while not self._closed:
                key = min(self._due, key=lambda key: self._due[key][0], default=None)
                self._wakes_at = float("inf") if key is None else self._due[key][0]
                if self._wakes_at <= time.monotonic():
                    return self._due.pop(key)[1]
                self._changed.wait(None if key is None else self._wakes_at - time.monotonic())
        return None
