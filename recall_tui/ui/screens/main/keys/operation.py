"""How an operation is put to the user, and what the screen does once it is over."""

import time
from collections.abc import Sequence
from typing import TYPE_CHECKING

from recall_tui.dsh.model import Session
from recall_tui.language import tr
from recall_tui.recall.operation_wording import OPERATIONS
from recall_tui.snapshots.model import Change
from recall_tui.ui import setup, wording
from recall_tui.ui.keymap import key_for
from recall_tui.ui.screens.main.keys.base import Keys

if TYPE_CHECKING:
    from recall_tui.recall.flow import Goal
    from recall_tui.recall.perform import Outcome
    from recall_tui.ui.screens.confirm import ConfirmScreen


class OperationKeys(Keys):
    def confirmation(
        self, title: str, subject: str, goal: "Goal", *, seen: Sequence[Change] | None = None, only_files: bool = False
    ) -> "ConfirmScreen":
        """The dialog is imported on first use, to keep the start quick."""
        from recall_tui.recall.flow import Flow
        from recall_tui.ui.screens.confirm import ConfirmScreen

        return ConfirmScreen(title, subject, Flow(self.app.context, goal), seen=seen, only_files=only_files)

    def conclude(self, outcome: "Outcome | None") -> None:
        typed = self.app.type_ahead.stop()
        if outcome is None:
            return
        operation = outcome.operation
        self.app.clear_notifications()
        if operation.new_session:
            known = {session.id: session for session in self.sync.connection.sessions}
            like = known.get(operation.session) or Session("", "", operation.workspace, time.time())
            self.sync.open_session(
                known.get(operation.new_session) or like._replace(id=operation.new_session), "", outcome.draft
            )
            self.sync.connection.list_again()
        if outcome.draft or self.screen.focused is not self.panes.messages:
            self.layout.go_to(self.panes.draft.editor if outcome.draft else self.panes.messages)
        self.panes.changes.start_over()
        values = {"files": wording.files(operation.changed), "key": key_for("undo")}
        if outcome.draft:
            self.panes.draft.editor.insert(typed)
            self.panes.draft.subtitle.flash(tr("Recalled, {files} changed", **values))
        else:
            self.panes.messages.subtitle.flash(tr(OPERATIONS[operation.kind].done.template, **values))
        setup.show_notices(self.app, tr("Done, except for this"), outcome.notices)
