"""Paging through the attempts at a message."""

from recall_tui.language import tr
from recall_tui.ui.screens.main.keys.base import Keys


class AttemptKeys(Keys):
    def action_previous_attempt(self) -> None:
        self._page(-1)

    def action_next_attempt(self) -> None:
        self._page(1)

    def _page(self, offset: int) -> None:
        if (tries := self.sync.attempts.at_cursor) is None:
            self.app.warn(tr("This message has no other attempt. Recalling it and sending again makes one."))
            return
        tries = tries._replace(own=(tries.own + offset) % len(tries.attempts))
        session = next((row for row in self.sync.connection.sessions if row.id == tries.attempt.session), None)
        if session is None:
            self.app.warn(tr("DSH no longer has the session {session}.", session=tries.attempt.session))
            return
        self.panes.changes.turn_view = True  # What a recall would change is the same for every attempt.
        self.sync.open_session(session, tries.attempt.message, tries=tries)
