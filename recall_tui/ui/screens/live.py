"""Keeps the main screen's panes on one session, and up to date."""

from functools import partial

from textual import on

from recall_tui.dsh.model import Session, Transcript
from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.recall import browse
from recall_tui.recall.context import Context
from recall_tui.recall.drafts import Draft
from recall_tui.ui import wording
from recall_tui.ui.background import CoalescedCallback, LatestOnlyWorker
from recall_tui.ui.connection import DshConnection
from recall_tui.ui.keymap import key_for
from recall_tui.ui.panes.changes import ChangesPane, SelectedMessage
from recall_tui.ui.screens.workbench import Workbench
from recall_tui.ui.status import Health, check_health, status_line
from recall_tui.ui.widgets.lines import LineList

MANY_FILES = 500
POLL_SECONDS = 0.5
REPLAN_SECONDS = 2  # edits by hand announce themselves to nobody


class LiveScreen(Workbench):
    def __init__(self, context: Context, folder: str) -> None:
        super().__init__()
        self.context, self.start_folder = context, folder
        self.session: Session | None = None
        self.connection = DshConnection(self, context, self._connection_changed)
        self._health = Health()
        self._was_online = False
        self._polling, self._warming = LatestOnlyWorker(self), LatestOnlyWorker(self)

    @property
    def workspace(self) -> str:
        return self.session.cwd if self.session and self.session.cwd else self.start_folder

    def on_mount(self) -> None:
        self.messages.set_placeholder(tr("Looking for DSH…"))
        self.call_after_refresh(self._start)

    def _start(self) -> None:
        self.connection.connect()
        self.set_interval(POLL_SECONDS, self._poll)
        self.set_interval(REPLAN_SECONDS, lambda: self._replan(if_cheap=True))
        self.set_interval(60, self.sessions.refresh)  # their ages

    def on_unmount(self) -> None:
        self.connection.close()

    def on_screen_resume(self) -> None:
        self._replan()

    def retitle(self) -> None:
        super().retitle()
        self._show_status()

    def open_session(self, session: Session, message: str = "", draft: Draft | None = None) -> None:
        self.session = session
        self.messages.start_over(session, message)
        self.messages.set_placeholder(tr("Loading…"))
        self.follow_cursor()
        self.draft.open(session.id, draft)
        self._follow(session)
        if session.cwd:
            self._warm(session.cwd)
        self._show_session()

    def _warm(self, folder: str) -> None:
        def show(counts: tuple[int, int]) -> None:
            self.progress.display = self._warming.busy and counts[1] >= MANY_FILES
            self.progress.show_progress(tr("Reading the workspace…"), *counts)

        def ended(error: RecallError | None) -> None:
            self.progress.display = False
            if error:
                self.app.warn(wording.explain(error))

        report = CoalescedCallback(self, show)
        work = partial(self.context.engine.warm, folder, lambda done, total: report((done, total)))
        self._warming.run(work, ended, ended, delay=0.1)

    def _follow(self, session: Session) -> None:
        self.connection.follow(
            session, self._show_transcript, lambda error: self.messages.set_placeholder(wording.explain(error), "bad")
        )

    def _connection_changed(self) -> None:
        connection, session = self.connection, self.session
        reconnected, self._was_online = connection.online and not self._was_online, connection.online
        if session is None:
            if newest := browse.newest_here(connection.sessions, self.start_folder):
                self.open_session(newest)
                return
            none_yet = tr("There is no session yet. {key} starts one.", key=key_for("new_session"))
            self.messages.set_placeholder(wording.explain(connection.problem) if connection.problem else none_yet, "")
        else:
            self.session = next((row for row in connection.sessions if row.id == session.id), session)
            if reconnected:
                self._follow(self.session)
            elif not connection.online and self.messages.transcript.session:
                connection.stop_following()
                self._show_transcript(self.messages.transcript._replace(running=False))
        self._show_session()

    def _show_session(self) -> None:
        session_id = self.session.id if self.session else ""
        self.sessions.show(self.connection.sessions, session_id)
        self.sessions.mark_asking({ask.session for ask in self.connection.asks.values()})
        self.messages.retitle(wording.session_title(self.session) if self.session else "")
        self.asks.show_asks(self.connection.asks, session_id)
        self._show_status()
        self._poll()
        self.refresh_bindings()

    def _show_status(self) -> None:
        left = [(" recall-tui ", "chosen"), (f" {wording.folder(self.workspace)}", "")]
        self.title_bar.show(left, status_line(self.connection, self._health))
        problems = []
        if self.connection.problem and self.session:
            problems.append(wording.explain(self.connection.problem))
        elif cause := self._health.problem:
            problems.append(tr("The recorder stopped: {cause} Run `recall-tui doctor`.", cause=cause))
        self.banner.show_problems([*problems, *self._health.warnings])

    def _show_transcript(self, transcript: Transcript) -> None:
        before = self.messages.transcript
        self.messages.show(transcript)
        if not self.messages.query_text:
            self.messages.set_placeholder(tr("No messages yet. {key} writes the first.", key=key_for("write")))
        self.follow_cursor()
        if before.session and len(before.messages) != len(transcript.messages):
            self.draft.reload()
        if before.running != transcript.running:
            self.refresh_bindings()

    @property
    def selected(self) -> SelectedMessage | None:
        index = self.messages.current
        if self.session is None or index is None or self.messages.on_queued:
            return None
        return SelectedMessage(self.session, self.messages.transcript.messages, index)

    def follow_cursor(self) -> None:
        transcript = self.messages.transcript
        self.changes.select(self.selected)
        live = transcript.running and self.messages.current == len(transcript.messages) - 1
        self.conversation.show_turn(self.messages.message, live, transcript.streaming if live else "")

    @on(LineList.Moved, "#sessions")
    def _session_moved(self) -> None:
        self.call_after_refresh(self.open_highlighted)  # the cursor is drawn first

    def open_highlighted(self) -> None:
        session = self.sessions.session
        if session and (self.session is None or session.id != self.session.id):
            self.open_session(session)

    @on(LineList.Chosen, "#sessions")
    def _session_chosen(self) -> None:
        self.go_to(self.messages)

    @on(LineList.Chosen, "#messages")
    def _message_chosen(self) -> None:
        self.go_to(self.conversation)

    @on(ChangesPane.MessagePicked)
    def _message_picked(self, event: ChangesPane.MessagePicked) -> None:
        self.messages.go_to(event.message)
        self.go_to(self.messages)

    def on_draft_pane_sent(self) -> None:
        self.messages.go_to("")

    def _poll(self) -> None:
        workspace = self.workspace
        if not self._polling.busy:
            self._polling.run(lambda: check_health(self.context, workspace), self._polled, self._poll_failed)

    def _poll_failed(self, error: RecallError) -> None:
        failure = tr("Cannot tell whether snapshots are being taken. {cause}", cause=wording.explain(error))
        self._polled(Health(self._health.revision, warnings=(failure,)))

    def _polled(self, health: Health) -> None:
        before, self._health = self._health, health
        if health.revision != before.revision:
            self.messages.snapshots_changed()
            self._replan()
        if health != before:
            self._show_status()

    def _replan(self, *, if_cheap: bool = False) -> None:
        if self.is_active and (self.changes.rested or not if_cheap):
            self.changes.catch_up()
