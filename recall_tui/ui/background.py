"""Runs blocking calls off the event loop. Their results come back on it."""

import asyncio
import contextvars
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from typing import Generic, NoReturn, TypeVar

from textual.message_pump import MessagePump

from recall_tui.errors import RecallError, explained

T = TypeVar("T")
Failed = Callable[[RecallError], object]
IDLE_SECONDS = 30
POLL_FACTOR = 20  # Polling takes at most one part in this many of the time.
FRAME_SECONDS = 0.03


class LoopCallback(Generic[T]):
    """Make it on the event loop and call it from any thread. It passes each value to `receiver` while `owner` lives."""

    def __init__(self, owner: MessagePump, receiver: Callable[[T], object]) -> None:
        self._owner, self._receiver = owner, receiver
        self._loop, self._context = asyncio.get_running_loop(), contextvars.copy_context()
        self._open = True

    def __call__(self, value: T) -> None:
        with suppress(RuntimeError):  # The app has ended, and its loop is closed.
            self._loop.call_soon_threadsafe(self._owner.call_later, self._receive, value, context=self._context)

    def close(self) -> None:
        """Hand on nothing more, not even what is on its way."""
        self._open = False

    def _receive(self, value: T) -> None:
        if self._open:
            self._receiver(value)


class CoalescedCallback(LoopCallback[T]):
    """It passes on only the newest of values that come faster than they can be drawn."""

    _newest: T
    _on_its_way = False

    def __call__(self, value: T) -> None:
        self._newest = value
        if not self._on_its_way:
            self._on_its_way = True
            with suppress(RuntimeError):
                self._loop.call_soon_threadsafe(self._loop.call_later, FRAME_SECONDS, super().__call__, value)

    def _receive(self, value: T) -> None:
        self._on_its_way = False
        super()._receive(self._newest)


class LatestOnlyWorker:
    """It runs reads. A new call makes the earlier ones stale: one that waits never starts, and no result is shown.

    Unlike Textual's workers, a held key cannot pile up threads here, and quitting does not wait for a slow read.
    """

    def __init__(self, owner: MessagePump) -> None:
        self._owner = owner
        self._wanted: object = None
        self._waiting: Callable[[], None] | None = None
        self._changed = threading.Condition()
        self._has_thread = False
        self._next_poll = 0.0

    @property
    def may_poll(self) -> bool:
        """Say whether enough time has passed since the last call, in proportion to how long that call took."""
        return not self.busy and time.monotonic() >= self._next_poll

    @property
    def busy(self) -> bool:
        return self._wanted is not None

    def run(self, work: Callable[[], T], done: Callable[[T], object], failed: Failed, *, delay: float = 0) -> None:
        """`delay` lets something more urgent go first."""
        self._wanted = ticket = object()

        def finish(show: Callable[[], object]) -> None:
            if self._wanted is ticket:
                self._wanted = None
                show()

        def start() -> None:
            if self._wanted is ticket:
                self._queue(lambda: relay(_attempt(work, done, failed)))

        relay = LoopCallback(self._owner, finish)
        if delay:
            asyncio.get_running_loop().call_later(delay, start)
        else:
            start()

    def if_slow(self, seconds: float, then: Callable[[], object]) -> None:
        """Call `then` if the worker has still not delivered by that time."""
        relay: LoopCallback[None] = LoopCallback(self._owner, lambda _: then() if self.busy else None)
        asyncio.get_running_loop().call_later(seconds, relay, None)

    def cancel(self) -> None:
        self._wanted = self._waiting = None

    def _queue(self, job: Callable[[], None]) -> None:
        with self._changed:
            self._waiting = job
            self._changed.notify()
            if not self._has_thread:
                self._has_thread = True
                threading.Thread(target=self._serve, daemon=True).start()

    def _serve(self) -> None:
        while True:
            with self._changed:
                job = self._changed.wait_for(lambda: self._waiting, IDLE_SECONDS)
                self._waiting = None
                if job is None:
                    self._has_thread = False
                    return
            began = time.monotonic()
            job()
            self._next_poll = began + POLL_FACTOR * (time.monotonic() - began)


class SerialWorker:
    """It runs changes. Every call runs, in order and to its end, even if the app quits meanwhile."""

    def __init__(self) -> None:
        self._thread = ThreadPoolExecutor(1)
        self._last: Future[None] | None = None
        self._unseen: list[Exception] = []

    @property
    def busy(self) -> bool:
        return self._last is not None and not self._last.done()

    def run(self, owner: MessagePump, work: Callable[[], T], done: Callable[[T], object], failed: Failed) -> None:
        def seen(error: RecallError) -> None:
            self._unseen.remove(error)
            failed(error)

        relay: LoopCallback[Callable[[], object]] = LoopCallback(owner, lambda show: show())
        self._last = self._thread.submit(lambda: relay(_attempt(partial(self._noting, work), done, seen)))

    def finish(self) -> list[Exception]:
        """Once the app has ended, wait for the remaining calls, and return the failures that nobody saw."""
        self._thread.shutdown()
        return self._unseen

    def _noting(self, work: Callable[[], T]) -> T:
        try:
            with explained():
                return work()
        except Exception as error:
            self._unseen.append(error)
            raise


def give_way() -> None:
    """A worker that computes calls this often, or the event loop would wait 5 ms for Python's lock every time."""
    time.sleep(0)


def ignore(_: object) -> None:
    """Drop a result that nothing shows."""


def _attempt(work: Callable[[], T], done: Callable[[T], object], failed: Failed) -> Callable[[], object]:
    """Do the work, and return what the event loop has to do next."""
    try:
        with explained():
            return partial(done, work())
    except RecallError as error:
        return partial(failed, error)
    except Exception as bug:
        return partial(_raise, bug)


def _raise(bug: Exception) -> NoReturn:
    raise bug
