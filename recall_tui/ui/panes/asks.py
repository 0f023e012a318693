"""The line that says the agent is waiting. Its dialog opens only on a key, never under the user's typing."""

from collections.abc import Callable
from typing import Any

from recall_tui.dsh.model import Answer, Approval, Questions
from recall_tui.language import tr
from recall_tui.ui.background import ignore
from recall_tui.ui.keymap import keys_for, shown
from recall_tui.ui.screens.view import View
from recall_tui.ui.widgets.bars import Bar


class AskBar(Bar):
    def __init__(self) -> None:
        super().__init__(id="ask")
        self.ask: Approval | Questions | None = None
        self._open: tuple[str, View[Any]] | None = None
        self.display = False

    def show_asks(self, asks: dict[str, Approval | Questions], session: str) -> None:
        self.ask = next((ask for ask in asks.values() if ask.session == session), None)
        self.display = self.ask is not None
        if self._open and self._open[0] not in asks:
            self._open[1].close(None)
            self._open = None
            self.app.inform(tr("That needs no answer any more."))
        if isinstance(self.ask, Approval):
            text = tr("The agent wants to use {tool}: {reason}", tool=self.ask.tool, reason=self.ask.reason)
        else:
            text = " ".join(question.text for question in self.ask.questions) if self.ask else ""
        keys = " / ".join(map(shown, keys_for("answer")))
        self.show([(" ? ", "chosen"), (" " + " ".join(text.split()), "warn")], [(f" {keys} {tr('Answer')} ", "key")])

    async def answer(self) -> None:
        from recall_tui.ui.screens.approval import ApprovalScreen
        from recall_tui.ui.screens.questions import QuestionsScreen

        ask, context = self.ask, self.app.context
        if isinstance(ask, Approval):

            def approve(allow: bool) -> None:
                context.client().approve(ask, allow)

            await self._put(ask.id, ApprovalScreen(ask), approve)
        elif isinstance(ask, Questions):

            def reply(answers: list[Answer]) -> None:
                context.client().answer(ask, answers)

            await self._put(ask.id, QuestionsScreen(ask.questions), reply)
        else:
            self.app.warn(tr("The agent is not waiting for an answer."))

    async def _put(self, ask: str, dialog: View[Any], reply: Callable[[Any], None]) -> None:
        def closed(result: object) -> None:
            self._open = None
            if result is not None:
                self.app.requests.run(self, lambda: reply(result), ignore, self.app.report)

        self._open = ask, dialog
        await self.app.push_screen(dialog, closed)
