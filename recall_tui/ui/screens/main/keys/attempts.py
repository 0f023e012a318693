"""Paging through the attempts at a message, and switching to one."""

from typing import TYPE_CHECKING

from recall_tui.language import tr
from recall_tui.ui import wording
from recall_tui.ui.keymap import key_for
from recall_tui.ui.screens.main.keys.operation import OperationKeys

if TYPE_CHECKING:
    from recall_tui.recall.perform import Outcome


class AttemptKeys(OperationKeys):
    _turn_view_before = False  # The current attempt had this view when the user paged away from it.

    def action_previous_attempt(self) -> None:
        self._page(-1)

    def action_next_attempt(self) -> None:
        self._page(1)

    def _page(self, offset: int) -> None:
        if (tries := self.sync.attempts.at_cursor) is None:
            self.app.warn(tr("This message has no other attempt. Recalling it and sending again makes one."))
            return
        if tries.attempt.current:
            self._turn_view_before = self.panes.changes.turn_view
        tries = tries._replace(own=(tries.own + offset) % len(tries.attempts))
        session = next((row for row in self.sync.connection.sessions if row.id == tries.attempt.session), None)
        if session is None:
            self.app.warn(tr("DSH no longer has the session {session}.", session=tries.attempt.session))
            return
        # What a recall would change is the same for every attempt, so the others show what their turn did.
        self.panes.changes.turn_view = self._turn_view_before or not tries.attempt.current
        self.sync.open_session(session, tries.attempt.message, tries=tries)
        current = tr("This is the current attempt.")
        other = tr("Only looking. {key} switches to this attempt.", key=key_for("switch"))
        self.panes.messages.subtitle.flash(current if tries.attempt.current else other)

    async def action_switch(self) -> None:
        from recall_tui.recall.switch import switch_goal

        if self.screen.focused is self.panes.sessions:
            self.sync.open_highlighted()  # This key can overtake the cursor's move just before it.
        if (session := self.sync.session) is None or not session.cwd:
            self.app.warn(tr("There is no attempt to switch to."))
            return
        tries, message, context = self.sync.attempts.at_cursor, self.panes.messages.message, self.app.context
        title = tr("Switch to this session")
        if tries:
            title = tr("Switch to attempt {number} of {count}", number=tries.own + 1, count=len(tries.attempts))
        subject = wording.first_words(message, 140) if tries and message else wording.session_title(session)

        def concluded(outcome: "Outcome | None") -> None:
            if outcome and outcome.operation.new_session:
                self.panes.changes.turn_view = False
            self.conclude(outcome)

        dialog = self.confirmation(title, subject, switch_goal(context, session.cwd, session.id))
        dialog.list.is_of_other_attempts = True
        await self.app.push_screen(dialog, concluded)
