"""Answers the session, stops it, renames or archives it, and starts or finds another."""

import time

from recall_tui.dsh.model import Session
from recall_tui.language import tr
from recall_tui.recall.drafts import Draft
from recall_tui.ui import wording
from recall_tui.ui.background import ignore
from recall_tui.ui.keymap import key_for
from recall_tui.ui.screens.dialogs import Choice, Picker, Prompt, YesOrNo
from recall_tui.ui.screens.main.keys.base import Keys
from recall_tui.ui.text import paragraph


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
        message = self.panes.messages.message
        if message and message.text:
            self.app.copy(message.text)
        elif message and not message.blocks:
            self.app.warn(tr("The text is in DSH, which is not connected."))
        else:
            self.app.warn(tr("There is no message to copy."))

    async def action_search(self) -> None:
        from recall_tui.recall.search import Hit
        from recall_tui.ui.screens.search import SearchScreen

        def found(hit: Hit | None) -> None:
            if hit:
                self.sync.open_session(hit.session, hit.message.id)
                self.panes.messages.wanted_step = hit.step
                self.layout.go_to(self.panes.conversation if hit.kind == "answer" else self.panes.messages)

        if self.sync.connection.online:
            await self.app.push_screen(SearchScreen(self.sync.connection.sessions, self.sync.workspace), found)
        else:
            self.app.warn(tr("The text is in DSH, which is not connected."))

    async def action_rename_session(self) -> None:
        if (session := self._session_in_dsh()) is None:
            return

        def rename(title: str | None) -> None:
            if title and (new := title.strip()):
                self.app.requests.run(
                    self.screen,
                    lambda: self.app.context.client().rename(session.id, new),
                    lambda _: self.sync.connection.list_again(),
                    self.app.report,
                )

        await self.app.push_screen(Prompt(tr("Rename the session"), tr("Its new title:"), session.title), rename)

    def action_archive_session(self) -> None:
        from recall_tui.recall import archiving

        if (session := self._session_in_dsh()) is None:
            return
        context, run = self.app.context, self.app.requests.run

        def ask(can_unarchive: bool) -> None:
            title = wording.session_title(session)
            lines = [
                paragraph(tr("“{title}” leaves the list, here and in DSH. Its files and snapshots stay.", title=title))
            ]
            if not can_unarchive:
                lines.append(paragraph(tr("This DSH cannot unarchive, so it can come back only as a copy."), "warn"))
            self.app.push_screen(YesOrNo(tr("Archive the session?"), lines), answered)

        def answered(yes: bool | None) -> None:
            if yes:
                run(self.screen, lambda: archiving.archive(context, session), archived, self.app.report)

        def archived(_: None) -> None:
            self.sync.connection.list_again()
            self.app.inform(tr("Archived. {key} brings it back.", key=key_for("archive_session")))

        def back(returned: str) -> None:
            if returned == session.id:
                self.app.inform(tr("The session is back."))
            else:
                self.sync.open_session(session._replace(id=returned, archived=False))
                self.app.inform(tr("This DSH cannot unarchive, so this is a copy of the session."))
            self.sync.connection.list_again()

        if session.archived:
            run(self.screen, lambda: archiving.bring_back(context, session), back, self.app.report)
        else:
            run(self.screen, lambda: archiving.can_unarchive(context, session), ask, self.app.report)

    def _session_in_dsh(self) -> Session | None:
        if not self.sync.connection.online:
            self.app.warn(tr("Only DSH can do that, and it is not connected."))
        elif self.sync.session is None:
            self.app.warn(tr("There is no session yet. {key} starts one.", key=key_for("new_session")))
        else:
            return self.sync.session
        return None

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
