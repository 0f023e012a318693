"""Recall, undo, and the history from which any operation can be undone."""

from functools import cached_property, partial

from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.recall import targets
from recall_tui.recall.operation_wording import OPERATIONS
from recall_tui.recall.steps import StepNames
from recall_tui.snapshots.model import NotFound, Operation
from recall_tui.ui import wording
from recall_tui.ui.background import LatestOnlyWorker
from recall_tui.ui.panes.selected import SelectedMessage
from recall_tui.ui.screens.main.keys.operation import OperationKeys


class RecallKeys(OperationKeys):
    @cached_property
    def _lookup(self) -> LatestOnlyWorker:
        return LatestOnlyWorker(self.screen)

    async def action_recall(self) -> None:
        from recall_tui.recall.flow import recall_goal

        if self.screen.focused is self.panes.sessions:
            self.sync.open_highlighted()  # This key can overtake the cursor's move just before it.
        if self.sync.session and self.panes.messages.on_queued and (queued := self.panes.messages.message):
            self.panes.draft.take_back(self.sync.session, queued, lambda: self.layout.go_to(self.panes.draft.editor))
            return
        if (selected := self.sync.selected) is None:
            self.app.warn(tr("There is no message to recall."))
            return

        dialog = self.confirmation(
            _title(selected),
            selected.subject,
            recall_goal(self.app.context, lambda _: selected.target(self.app.context)),
            seen=self.panes.changes.seen,
            only_files=selected.named is not None,
        )
        dialog.list.ticks = self.panes.changes.list.ticks
        dialog.list.step_names = self.panes.changes.list.step_names
        names, messages = StepNames(selected.session.id, selected.session.cwd), self.panes.messages
        dialog.name_steps = lambda ids: names.of(self.app.context, messages.transcript.messages, ids)
        await self.app.push_screen(dialog, self.conclude)

    def action_undo(self) -> None:
        def failed(error: RecallError) -> None:
            nothing = tr("Nothing has been recalled in this workspace.")
            self.app.warn(nothing if isinstance(error, NotFound) else wording.explain(error))

        self._lookup.run(partial(targets.latest_operation, self.app.context, self.sync.workspace), self._undo, failed)

    async def action_history(self) -> None:
        from recall_tui.ui.screens.history import HistoryScreen

        await self.app.push_screen(HistoryScreen(self.sync.workspace), self._undo)

    def _undo(self, operation: Operation | None) -> None:
        from recall_tui.recall.flow import undo_goal

        if operation is not None:
            title = wording.translate_notice(OPERATIONS[operation.kind].undo_title)
            subject = f"{wording.timestamp(operation.time)}  {wording.operation_label(operation)[:120]}"
            goal = undo_goal(self.app.context, operation)
            dialog = self.confirmation(title, subject, goal, only_files=not operation.new_session)
            self.app.push_screen(dialog, self.conclude)


def _title(selected: SelectedMessage) -> str:
    if selected.named:
        return tr("Recall this snapshot")
    values = {"number": selected.name}
    return tr("Recall step {number}", **values) if selected.step else tr("Recall message {number}", **values)
