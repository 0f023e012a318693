"""Reverting one turn or step."""

from functools import partial

from recall_tui.language import tr
from recall_tui.recall.steps import FoundStep, numbered
from recall_tui.ui.screens.main.keys.operation import OperationKeys


class RevertKeys(OperationKeys):
    async def action_revert(self) -> None:
        from recall_tui.recall.revert import revert_goal

        if self.screen.focused is self.panes.sessions:
            self.sync.open_highlighted()  # This key can overtake the cursor's move just before it.
        if (selected := self.sync.selected) is None or selected.named:
            self.app.warn(tr("Only a turn or a step can be reverted."))
            return
        context, values = self.app.context, {"number": selected.name}
        dialog = self.confirmation(
            tr("Revert step {number}", **values) if selected.step else tr("Revert turn {number}", **values),
            selected.subject,
            revert_goal(context, partial(selected.target, context)),
            only_files=True,
        )
        steps = list(selected.in_turn.steps if selected.in_turn else selected.message.steps)
        found = (FoundStep(selected.message_index, steps, step, number) for number, step in numbered(steps))
        dialog.list.step_names = {each.step.id: each.name for each in found}
        await self.app.push_screen(dialog, self.conclude)
