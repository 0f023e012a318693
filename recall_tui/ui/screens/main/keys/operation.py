"""What the screen does once an operation is over."""

import time

from recall_tui.dsh.model import Session
from recall_tui.language import tr
from recall_tui.recall.operation_wording import OPERATIONS
from recall_tui.recall.perform import Outcome
from recall_tui.ui import setup, wording
from recall_tui.ui.keymap import key_for
from recall_tui.ui.screens.main.keys.base import Keys


class OperationKeys(Keys):
    def conclude(self, outcome: Outcome | None) -> None:
        typed = self.app.type_ahead.stop()
        if outcome is None:
            return
        operation = outcome.operation
        self.app.clear_notifications()
        self.panes.changes.list.reset_choices()
        if operation.new_session:
            known = {session.id: session for session in self.sync.connection.sessions}
            like = known.get(operation.session) or Session("", "", operation.workspace, time.time())
            self.sync.open_session(
                known.get(operation.new_session) or like._replace(id=operation.new_session), "", outcome.draft
            )
            self.sync.connection.list_again()
        if outcome.draft or self.screen.focused is not self.panes.messages:
            self.layout.go_to(self.panes.draft.editor if outcome.draft else self.panes.messages)
        self.panes.changes.reload()
        values = {"files": wording.files(operation.changed), "key": key_for("undo")}
        if outcome.draft:
            self.panes.draft.editor.insert(typed)
            self.panes.draft.subtitle.flash(tr("Recalled, {files} changed", **values))
        else:
            self.panes.messages.subtitle.flash(tr(OPERATIONS[operation.kind].done.template, **values))
        setup.show_notices(self.app, tr("Done, except for this"), outcome.notices)
