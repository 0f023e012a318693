"""A subscription to one session's transcript."""

import time
from collections.abc import Callable, Iterator
from threading import Event, Thread

from recall_tui.dsh.api.dialect import Dialect, Feed, Logged, Streaming
from recall_tui.dsh.errors import as_dsh_error
from recall_tui.dsh.model import DshError, Transcript
from recall_tui.dsh.processes import Processes
from recall_tui.dsh.session_log import SessionLog

FRAME_SECONDS = 0.05  # Changes closer together than this reach the listener as one.
RECHECK_SECONDS = 1.0


class TranscriptFeed:
    """It outlasts a lost connection by trying again. Telling the user about one is `OverviewFeed`'s job."""

    def __init__(self, processes: Processes, log: SessionLog, listener: Callable[[Transcript], None]) -> None:
        self._processes = processes
        self._log = log
        self._listener = listener
        self._closed = Event()
        self._feed: Feed | None = None
        self._delivered: Transcript | None = None
        first = log.transcript(processes.owner(log.session))
        Thread(target=self._run, args=(first,), name="follow a session", daemon=True).start()

    def close(self) -> None:
        self._closed.set()
        if self._feed:
            self._feed.socket.abort()

    def _run(self, first: Transcript) -> None:
        self._deliver(first)
        while not self._closed.is_set():
            try:
                for transcript in self._transcripts():
                    self._deliver(transcript)
            except DshError:
                self._closed.wait(RECHECK_SECONDS)

    def _deliver(self, transcript: Transcript) -> None:
        if transcript != self._delivered and not self._closed.is_set():
            self._delivered = transcript
            self._listener(transcript)

    def _transcripts(self) -> Iterator[Transcript]:
        """Yield the transcript after each change, until another process takes the session over."""
        session = self._log.session
        with as_dsh_error(self._processes.home):
            dialect = self._processes.owner(session)
            self._feed = feed = dialect.session_feed(session)
            with feed.socket:
                yield self._log.transcript(dialect)
                streaming = ""
                while not self._closed.is_set() and self._processes.owner(session) is dialect:
                    streaming = self._take_burst(dialect, feed, streaming)
                    transcript = self._log.current()
                    yield transcript._replace(streaming=streaming) if streaming and transcript.running else transcript

    def _take_burst(self, dialect: Dialect, feed: Feed, streaming: str) -> str:
        frame = feed.socket.poll(RECHECK_SECONDS)
        deadline = time.monotonic() + FRAME_SECONDS
        while frame is not None:
            for signal in feed.translate(frame):
                if isinstance(signal, Logged):
                    self._log.offer(dialect, signal.event)
                elif isinstance(signal, Streaming):
                    streaming = signal.text
            left = deadline - time.monotonic()
            frame = feed.socket.poll(left) if left > 0 else None
        return streaming
