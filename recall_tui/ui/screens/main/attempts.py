"""Knows which of the session's messages have been tried several ways, and keeps that up to date."""

from collections.abc import Callable

from recall_tui.dsh.model import Session, Transcript
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.conversations import Tries
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.panes.messages import MessagesPane
from recall_tui.ui.screens.view import Page

_DELAY_SECONDS = 0.05  # The messages and the manifest go first.


class AttemptsMonitor:
    def __init__(self, screen: Page[None], context: Context, pane: MessagesPane, changed: Callable[[], None]) -> None:
        self._screen, self._context, self._pane, self._changed = screen, context, pane, changed
        self._worker = LatestOnlyWorker(screen)
        self._asked: object = None
        self._arriving: Tries | None = None
        self._advertised: Tries | None = None

    @property
    def at_cursor(self) -> Tries | None:
        """While an attempt is loading this is already its own, so that keys typed ahead count."""
        message = self._pane.message
        return self._pane.tries.get(message.id) if message else self._arriving

    def follow_cursor(self) -> None:
        """The footer has the keys for attempts only where there are some."""
        if self._advertised != self.at_cursor:
            self._advertised = self.at_cursor
            self._screen.refresh_bindings()

    def start_over(self, arriving: Tries | None) -> None:
        self._worker.cancel()
        self._asked, self._arriving = None, arriving
        self._pane.show_tries({arriving.attempt.message: arriving} if arriving else {})

    def update(self, session: Session, transcript: Transcript, listed: list[Session] | None) -> None:
        """`listed` is DSH's list, or None while it is away."""
        here = [(row.id, row.archived, row.updated) for row in listed or () if row.cwd == session.cwd]
        asked = len(transcript.messages), transcript.running, here
        if transcript.session != session.id or not session.cwd or asked == self._asked:
            return
        self._asked = asked

        def work() -> dict[str, Tries]:
            from recall_tui.recall.attempts import tried_again

            return tried_again(self._context, session, listed)

        def found(tries: dict[str, Tries]) -> None:
            if tries != self._pane.tries:
                self._pane.show_tries(tries)
                self._changed()

        self._worker.run(work, found, ignore, delay=_DELAY_SECONDS)
