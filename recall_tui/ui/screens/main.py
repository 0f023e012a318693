"""The main screen's keys."""

import time
from functools import partial

from recall_tui.dsh.model import Session
from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.recall import targets
from recall_tui.recall.drafts import Draft
from recall_tui.recall.flow import Flow, recall_goal, undo_goal
from recall_tui.recall.perform import Outcome
from recall_tui.snapshots.model import NotFound, Operation
from recall_tui.ui import setup, wording
from recall_tui.ui.actions import bindings
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.keymap import key_for
from recall_tui.ui.screens.confirm import ConfirmScreen
from recall_tui.ui.screens.dialogs import Choice, Picker
from recall_tui.ui.screens.live import LiveScreen


class MainScreen(LiveScreen):
    BINDINGS = bindings("main")

    def on_mount(self) -> None:
        self._lookup = LatestOnlyWorker(self)
        self.call_after_refresh(setup.check, self.app)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        copying = self.focused is self.draft.editor and bool(self.draft.editor.selected_text)
        return action != "quit" or not copying

    def advertises(self, action: str) -> bool:
        running = self.messages.transcript.running
        at_rest = self.focused is self.messages and not self.messages.query_text
        return {
            "answer": self.asks.ask is not None,
            "stop_turn": running,
            "steer": running,
            "attach": not running,  # these two make room at 80 columns
            "external_editor": not running,
            "choose": False,
            "quit": at_rest,
            "back": not at_rest,
        }.get(action, True)

    async def action_recall(self) -> None:
        if self.focused is self.sessions:
            self.open_highlighted()  # this key can overtake a move just before it
        if (selected := self.selected) is None:
            queued = tr("This message is still queued. It can be recalled once the agent takes it up.")
            self.app.warn(queued if self.messages.on_queued else tr("There is no message to recall."))
            return

        dialog = ConfirmScreen(
            tr("Recall message {number}", number=selected.message_index + 1),
            wording.first_words(selected.message, 140),
            Flow(self.context, recall_goal(self.context, lambda _: selected.target(self.context))),
            without=self.changes.list.without,
            seen=self.changes.seen,
        )
        await self.app.push_screen(dialog, self._conclude)

    def action_undo(self) -> None:
        def failed(error: RecallError) -> None:
            nothing = tr("Nothing has been recalled in this workspace.")
            self.app.warn(nothing if isinstance(error, NotFound) else wording.explain(error))

        self._lookup.run(partial(targets.latest_operation, self.context, self.workspace), self._undo, failed)

    def _undo(self, operation: Operation | None) -> None:
        if operation is not None:
            title = tr("Undo this recall") if operation.kind == "recall" else tr("Take this undo back")
            subject = f"{wording.timestamp(operation.time)}  {wording.operation_label(operation)[:120]}"
            dialog = ConfirmScreen(title, subject, Flow(self.context, undo_goal(self.context, operation)))
            self.app.push_screen(dialog, self._conclude)

    def _conclude(self, outcome: Outcome | None) -> None:
        if outcome is None:
            return
        operation = outcome.operation
        self.app.clear_notifications()
        self.changes.list.without = set()
        if operation.new_session:
            known = {session.id: session for session in self.connection.sessions}
            like = known.get(operation.session) or Session("", "", operation.workspace, time.time())
            self.open_session(
                known.get(operation.new_session) or like._replace(id=operation.new_session), "", outcome.draft
            )
            self.connection.list_again()
        if outcome.draft or self.focused is not self.messages:
            self.go_to(self.draft.editor if outcome.draft else self.messages)
        self.changes.reload()
        values = {"files": wording.files(operation.changed), "key": key_for("undo")}
        if outcome.draft:
            self.draft.flash_subtitle(tr("Recalled, {files} changed", **values))
        elif operation.kind == "recall":
            self.messages.flash_subtitle(tr("Recalled: {files} changed. {key} takes it back.", **values))
        else:
            self.messages.flash_subtitle(tr("Undone: {files} changed. {key} takes it back.", **values))
        setup.show_notices(self.app, tr("Done, except for this"), outcome.notices)

    async def action_answer(self) -> None:
        elsewhere = {ask.session for ask in self.connection.asks.values()}
        if self.asks.ask is None and (waiting := [row for row in self.connection.sessions if row.id in elsewhere]):
            self.open_session(waiting[0])
        await self.asks.answer()

    def action_stop_turn(self) -> None:
        if (session := self.session) and (session.running or self.messages.transcript.running):
            self.app.requests.run(self, lambda: self.context.client().cancel(session.id), ignore, self.app.report)
        else:
            self.app.warn(tr("This session has nothing running."))

    async def action_new_session(self) -> None:
        if self.workspace == self.start_folder:
            self._new_session(self.workspace)
        else:
            choices = [Choice(folder, wording.folder(folder)) for folder in (self.workspace, self.start_folder)]
            await self.app.push_screen(Picker(tr("New session"), choices), self._new_session)

    def _new_session(self, folder: str | None) -> None:
        if folder is None:
            return

        def created(session: str) -> None:
            self.open_session(Session(session, "", folder, time.time(), blank=True), draft=Draft(session))
            self.connection.list_again()
            self.go_to(self.draft.editor)

        self.app.requests.run(self, lambda: self.context.client().create(folder), created, self.app.report)

    def action_copy_message(self) -> None:
        if message := self.messages.message:
            self.app.copy(message.text)
        else:
            self.app.warn(tr("There is no message to copy."))

    def action_toggle_view(self) -> None:
        self.changes.toggle_view()

    async def action_full_diff(self) -> None:
        await self.changes.open_diff()

    def action_install(self) -> None:
        setup.offer_bridge(self.app)

    def action_quit(self) -> None:
        self.app.exit()

    async def action_search(self) -> None:
        from recall_tui.ui.screens.search import Hit, SearchScreen

        def found(hit: Hit | None) -> None:
            if hit:
                self.open_session(hit.session, hit.message.id)
                self.go_to(self.messages)

        if self.connection.online:
            await self.app.push_screen(SearchScreen(self.connection.sessions), found)
        else:
            self.app.warn(tr("The text is in DSH, which is not connected."))

    async def action_history(self) -> None:
        from recall_tui.ui.screens.history import HistoryScreen

        await self.app.push_screen(HistoryScreen(self.workspace), self._undo)

    async def action_exclusions(self) -> None:
        from recall_tui.ui.screens.exclusions import ExclusionsScreen

        await self.app.push_screen(ExclusionsScreen(self.workspace))

    async def action_storage(self) -> None:
        from recall_tui.ui.screens.storage import StorageScreen

        await self.app.push_screen(StorageScreen(self.connection.sessions))

    async def action_settings(self) -> None:
        from recall_tui.ui.screens.settings import SettingsScreen

        await self.app.push_screen(SettingsScreen())

    async def action_theme(self) -> None:
        from recall_tui.ui.screens.settings import pick_theme

        await pick_theme(self.app)
