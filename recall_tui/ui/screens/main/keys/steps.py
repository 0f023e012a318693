"""Unfolding a message into its steps, jumping between the steps that matter, and unmasking one."""

from functools import cached_property, partial

from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.recall.steps import FoundStep, next_notable
from recall_tui.ui.background import LatestOnlyWorker
from recall_tui.ui.screens.main.keys.base import Keys


class StepKeys(Keys):
    _jumps_waiting = 0  # Each jump starts where the last one ended, so keys typed ahead must wait for it.

    @cached_property
    def _jumping(self) -> LatestOnlyWorker:
        return LatestOnlyWorker(self.screen)

    def action_reveal(self) -> None:
        changes, conversation = self.panes.changes, self.panes.conversation
        on_step = conversation.shows_step and not changes.has_focus_within
        (conversation if on_step else changes.diff).toggle_mask()

    def action_next_step(self) -> None:
        if self._jumping.busy:
            self._jumps_waiting += 1
            return
        if (selected := self.sync.selected) is None:
            self.app.warn(tr("There is no message under the cursor."))
            return

        def found(place: FoundStep | None) -> None:
            waiting, self._jumps_waiting = self._jumps_waiting, 0
            if (now := self.sync.selected) is None or now.identity != selected.identity:
                return  # The user has moved on.
            if place is None:
                self.panes.messages.subtitle.flash(tr("No later step failed or changed files."))
                return
            self.panes.messages.go_to(selected.messages[place.message_index].id, place)
            if waiting:
                self._jumps_waiting = waiting - 1
                self.action_next_step()

        def failed(error: RecallError) -> None:
            self._jumps_waiting = 0
            self.app.report(error)

        start = selected.message_index, selected.step.id if selected.step else ""
        self._jumping.run(
            partial(next_notable, self.app.context, selected.session, selected.messages, *start), found, failed
        )
