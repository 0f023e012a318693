"""Keeps the panes on one session, and up to date."""

from functools import partial

from recall_tui.dsh.model import Session, Transcript
from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.recall import browse
from recall_tui.recall.context import Context
from recall_tui.recall.drafts import Draft
from recall_tui.snapshots.api.conversations import Tries
from recall_tui.ui import wording
from recall_tui.ui.background import CoalescedCallback, LatestOnlyWorker
from recall_tui.ui.connection import DshConnection
from recall_tui.ui.keymap import key_for
from recall_tui.ui.panes.message_rows import NamedRow
from recall_tui.ui.panes.selected import SelectedMessage
from recall_tui.ui.screens.main import points
from recall_tui.ui.screens.main.attempts import AttemptsMonitor
from recall_tui.ui.screens.main.following import ConversationFollower
from recall_tui.ui.screens.main.panes import Panes
from recall_tui.ui.screens.main.points import Point
from recall_tui.ui.screens.main.status import StatusMonitor
from recall_tui.ui.screens.view import Page

MANY_FILES = 500
RETURN_SECONDS = 0.5
REPLAN_SECONDS = 2  # No event tells of an edit by hand, so the manifest is made again this often.


class SessionSync:
    def __init__(self, screen: Page[None], panes: Panes, context: Context, folder: str) -> None:
        self._screen, self._panes, self._context = screen, panes, context
        self.start_folder = folder
        self.session: Session | None = None
        self.connection = DshConnection(screen, context, self._connection_changed)
        self.status = StatusMonitor(screen, panes.banner, self.connection, folder, self._snapshots_changed)
        self.attempts = AttemptsMonitor(screen, context, panes.messages, self.follow_cursor)
        self._follower = ConversationFollower(screen, panes.draft, self.open_session)
        self.mark: Point | None = None
        self._was_online = False
        self._warming = LatestOnlyWorker(screen)

    @property
    def workspace(self) -> str:
        return self.session.cwd if self.session and self.session.cwd else self.start_folder

    @property
    def selected(self) -> SelectedMessage | None:
        messages = self._panes.messages
        if self.session is None or (row := messages.current) is None or messages.on_queued:
            return None
        if isinstance(row, NamedRow):
            return SelectedMessage(
                self.session, messages.transcript.messages, max(row.message_index, 0), named=row.snapshot
            )
        return SelectedMessage(self.session, messages.transcript.messages, row.message_index, messages.steps.found(row))

    @property
    def point(self) -> Point | None:
        return points.at(selected, self.attempts.at_cursor) if (selected := self.selected) else None

    def set_mark(self, mark: Point | None) -> None:
        self.mark = mark
        self.follow_cursor()
        self._screen.refresh_bindings()

    def start(self) -> None:
        self.connection.connect()
        self.status.start()
        self._screen.set_interval(REPLAN_SECONDS, lambda: self.replan(if_cheap=True))
        self._screen.set_interval(60, self._panes.sessions.refresh)  # Each row shows its age in minutes.

    def open_session(
        self, session: Session, message: str = "", draft: Draft | None = None, tries: Tries | None = None
    ) -> None:
        """`tries` are the attempts at that message, if they are known already."""
        if self.session and self.session.cwd != session.cwd:
            self.mark = None
        self.session = session
        self.attempts.start_over(tries)
        self._follower.start_over(session)
        self._panes.messages.start_over(session, message)
        self._panes.messages.set_placeholder(tr("Loading…"))
        self.follow_cursor()
        self._panes.draft.open(session.id, draft)
        self._follow(session)
        if session.cwd:
            self._warm(session.cwd)
        self._show_session()

    def open_highlighted(self) -> None:
        session = self._panes.sessions.session
        if session and (self.session is None or session.id != self.session.id):
            self.open_session(session)

    def follow_cursor(self) -> None:
        """Bring the other panes to the message or step under the cursor."""
        messages = self._panes.messages
        transcript = messages.transcript
        self._panes.changes.select(selected := self.selected)
        point = self.point if self.mark else None
        self._panes.changes.compare(points.comparison(self.mark, point) if self.mark and point else None)
        self.attempts.follow_cursor()
        if selected and selected.step:
            self._panes.conversation.show_step(selected.session.cwd, selected.step, selected.name)
            return
        live = transcript.running and bool(messages.message) and messages.message_index == len(transcript.messages) - 1
        self._panes.conversation.show_turn(messages.message, live, transcript.streaming if live else "")

    def replan(self, *, if_cheap: bool = False) -> None:
        self._follow_conversation()
        if self._screen.is_active and (self._panes.changes.may_poll or not if_cheap):
            self._panes.changes.catch_up()

    def _follow_conversation(self) -> None:
        if self.session:
            self._follower.update(self.session, self.connection.sessions)

    def _snapshots_changed(self) -> None:
        self._panes.messages.snapshots_changed()
        self._panes.conversation.snapshots_changed()
        self.replan()

    def _warm(self, folder: str) -> None:
        progress = self._panes.progress

        def show(counts: tuple[int, int]) -> None:
            progress.display = self._warming.busy and counts[1] >= MANY_FILES
            progress.show_progress(tr("Reading the workspace…"), *counts)

        def ended(error: RecallError | None) -> None:
            progress.display = False
            if error:
                self._screen.app.warn(wording.explain(error))

        report = CoalescedCallback(self._screen, show)
        work = partial(self._context.engine.warm, folder, lambda done, total: report((done, total)))
        self._warming.run(work, ended, ended, delay=0.1)

    def _follow(self, session: Session) -> None:
        def failed(error: RecallError) -> None:
            self._panes.messages.set_placeholder(wording.explain(error), "bad")

        self.connection.follow(session, self._show_transcript, failed)

    def _connection_changed(self) -> None:
        connection, session, messages = self.connection, self.session, self._panes.messages
        reconnected, self._was_online = connection.online and not self._was_online, connection.online
        if session is None:
            if newest := browse.newest_here(connection.sessions, self.start_folder):
                self.open_session(newest)
                return
            none_yet = tr("There is no session yet. {key} starts one.", key=key_for("new_session"))
            messages.set_placeholder(wording.explain(connection.problem) if connection.problem else none_yet, "")
        else:
            self.session = next((row for row in connection.sessions if row.id == session.id), session)
            if reconnected:
                self._follow(self.session)
            elif not connection.online and messages.transcript.session:
                connection.stop_following()
                self._show_transcript(messages.transcript._replace(running=False))
        self._show_session()
        self._follow_conversation()

    def _show_session(self) -> None:
        panes, session_id = self._panes, self.session.id if self.session else ""
        panes.sessions.show(self.connection.sessions, session_id)
        panes.sessions.mark_asking({ask.session for ask in self.connection.asks.values()})
        title = wording.session_title(self.session) if self.session else ""
        is_archived = self.session is not None and self.session.archived
        panes.messages.retitle(f"{title} ({tr('archived')})" if is_archived else title)
        panes.asks.show_asks(self.connection.asks, session_id)
        self._update_attempts()
        self.status.watch(self.workspace, has_session=self.session is not None)
        self._screen.refresh_bindings()

    def _update_attempts(self) -> None:
        if self.session:
            listed = self.connection.sessions if self.connection.online else None
            self.attempts.update(self.session, self._panes.messages.transcript, listed)

    def _show_transcript(self, transcript: Transcript) -> None:
        messages = self._panes.messages
        before = messages.transcript
        messages.show(transcript)
        self._update_attempts()
        if not messages.query_text:
            messages.set_placeholder(tr("No messages yet. {key} writes the first.", key=key_for("write")))
        self.follow_cursor()
        if before.session and len(before.messages) != len(transcript.messages):
            self._panes.draft.reload()
        elif len(transcript.queued) < len(before.queued):  # A command may be about to put that message in the draft.
            self._screen.set_timer(RETURN_SECONDS, self._panes.draft.reload)
        if before.running != transcript.running:
            self._screen.refresh_bindings()
