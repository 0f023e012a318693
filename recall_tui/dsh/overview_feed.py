"""A subscription to what happens in all the DSH processes of a home: the list, approvals and questions."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress
from queue import Empty, SimpleQueue

from recall_tui.dsh.api.dialect import ApprovalAsked, Dialect, Feed, Signal
from recall_tui.dsh.errors import as_dsh_error
from recall_tui.dsh.model import Approval, Disconnected, DshError, Event, Questions, SessionsChanged, Settled
from recall_tui.dsh.processes import Processes

QUIET_SECONDS = 0.2  # Reports that the list has changed are throttled to one in this time.
DISCOVERY_SECONDS = 1.0


class OverviewFeed:
    def __init__(
        self,
        processes: Processes,
        describe: Callable[[ApprovalAsked | Questions], Approval | Questions],
        listener: Callable[[Event], None],
    ) -> None:
        self._processes = processes
        self._describe = describe
        self._listener = listener
        self._closed = threading.Event()
        self._signals: SimpleQueue[tuple[Dialect, Signal | DshError]] = SimpleQueue()
        self._feeds: dict[Dialect, list[Feed]] = {}
        self._pending: dict[str, Dialect] = {}
        self._list_changed = True  # The list may have changed since the caller last fetched it.
        try:
            self._attach(processes.main)
        except DshError:
            self._detach(processes.main)
            raise
        threading.Thread(target=self._run, name="watch DSH", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        self._signals.put((self._processes.main, SessionsChanged()))  # This wakes the thread, which cleans up.

    def _attach(self, dialect: Dialect) -> None:
        feeds = self._feeds[dialect] = []
        for feed in dialect.overview_feeds():
            feeds.append(feed)
            threading.Thread(target=self._read, args=(dialect, feed), name="read DSH's events", daemon=True).start()

    def _detach(self, dialect: Dialect) -> None:
        for feed in self._feeds.pop(dialect, ()):
            feed.socket.abort()

    def _read(self, dialect: Dialect, feed: Feed) -> None:
        try:
            with feed.socket, as_dsh_error(self._processes.home):
                while True:
                    for signal in feed.translate(feed.socket.poll(None)):
                        self._signals.put((dialect, signal))
        except DshError as error:
            self._signals.put((dialect, error))

    def _run(self) -> None:
        next_report = next_discovery = 0.0
        try:
            while not self._closed.is_set():
                if time.monotonic() >= next_discovery:
                    self._discover()
                    next_discovery = time.monotonic() + DISCOVERY_SECONDS
                if self._list_changed and time.monotonic() >= next_report:
                    self._list_changed = False
                    self._report(SessionsChanged())
                    next_report = time.monotonic() + QUIET_SECONDS
                wake = min(next_report, next_discovery) if self._list_changed else next_discovery
                with suppress(Empty):
                    self._handle(*self._signals.get(timeout=max(wake - time.monotonic(), 0)))
        finally:
            for dialect in list(self._feeds):
                self._detach(dialect)

    def _discover(self) -> None:
        with suppress(DshError), as_dsh_error(self._processes.home):
            for dialect in self._processes.all():
                if dialect not in self._feeds:
                    self._list_changed = True
                    try:
                        self._attach(dialect)
                    except DshError:
                        self._detach(dialect)

    def _handle(self, dialect: Dialect, signal: Signal | DshError) -> None:
        if isinstance(signal, SessionsChanged):
            self._list_changed = True
        elif isinstance(signal, ApprovalAsked | Questions):
            asked = self._describe(signal)
            if asked.id not in self._pending:
                self._pending[asked.id] = dialect
                self._report(asked)
        elif isinstance(signal, Settled) and signal.id in self._pending:
            del self._pending[signal.id]
            self._report(signal)
        elif isinstance(signal, DshError) and dialect is self._processes.main:
            self._report(Disconnected(signal))
            self._closed.set()
        elif isinstance(signal, DshError):
            self._detach(dialect)
            self._list_changed = True
            for lost in [asked for asked, asker in self._pending.items() if asker is dialect]:
                self._handle(dialect, Settled(lost))

    def _report(self, event: Event) -> None:
        if not self._closed.is_set():
            self._listener(event)
