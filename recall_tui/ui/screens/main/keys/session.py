"""Answers the session, stops it, and starts or finds another."""

import time

from recall_tui.dsh.model import Session
from recall_tui.language import tr
from recall_tui.recall.drafts import Draft
from recall_tui.ui import wording
from recall_tui.ui.background import ignore
from recall_tui.ui.screens.dialogs import Choice, Picker
from recall_tui.ui.screens.main.keys.base import Keys


class SessionKeys(Keys):
    async def action_answer(self) -> None:
        elsewhere = {ask.session for ask in self.sync.connection.asks.values()}
        if self.panes.asks.ask is None and (
            waiting := [row for row in self.sync.connection.sessions if row.id in elsewhere]
        ):
            self.sync.open_session(waiting[0])
        await self.panes.asks.answer()

    def action_stop_turn(self) -> None:
        if (session := self.sync.session) and (session.running or self.panes.messages.transcript.running):
            self.app.requests.run(
                self.screen, lambda: self.app.context.client().cancel(session.id), ignore, self.app.report
            )
        else:
            self.app.warn(tr("This session has nothing running."))

    def action_copy_message(self) -> None:
        if message := self.panes.messages.message:
            self.app.copy(message.text)
        else:
            self.app.warn(tr("There is no message to copy."))

    async def action_search(self) -> None:
        from recall_tui.ui.screens.search import Hit, SearchScreen

        def found(hit: Hit | None) -> None:
            if hit:
                self.sync.open_session(hit.session, hit.message.id)
                self.layout.go_to(self.panes.messages)

        if self.sync.connection.online:
            await self.app.push_screen(SearchScreen(self.sync.connection.sessions), found)
        else:
            self.app.warn(tr("The text is in DSH, which is not connected."))

    async def action_new_session(self) -> None:
        if self.sync.workspace == self.sync.start_folder:
            self._new_session(self.sync.workspace)
        else:
            choices = [
                Choice(folder, wording.folder(folder)) for folder in (self.sync.workspace, self.sync.start_folder)
            ]
            await self.app.push_screen(Picker(tr("New session"), choices), self._new_session)

    def _new_session(self, folder: str | None) -> None:
        if folder is None:
            return

        def created(session: str) -> None:
            self.sync.open_session(Session(session, "", folder, time.time(), blank=True), draft=Draft(session))
            self.sync.connection.list_again()
            self.layout.go_to(self.panes.draft.editor)

        self.app.requests.run(self.screen, lambda: self.app.context.client().create(folder), created, self.app.report)
