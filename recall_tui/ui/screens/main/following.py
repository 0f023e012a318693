"""Follows the conversation when a recall, an undo or a switch from elsewhere archives the session on screen."""

from collections.abc import Callable
from functools import partial

from recall_tui.dsh.model import Session
from recall_tui.language import tr
from recall_tui.recall import targets
from recall_tui.snapshots.model import Operation
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.panes.draft import DraftPane
from recall_tui.ui.screens.view import Page


class ConversationFollower:
    def __init__(self, screen: Page[None], draft: DraftPane, open_session: Callable[[Session], None]) -> None:
        self._screen, self._draft, self._open_session = screen, draft, open_session
        self._worker = LatestOnlyWorker(screen)
        self._seen_live = False  # A session that was archived when the user opened it is there to be looked at.

    def start_over(self, session: Session) -> None:
        self._worker.cancel()
        self._seen_live = not session.archived

    def update(self, session: Session, listed: list[Session]) -> None:
        """It waits while a dialog is open, since the screen's own operations open their session as that closes."""
        if not session.archived:
            self._seen_live = True
        elif self._seen_live and self._screen.is_active:
            latest = partial(targets.latest_operation, self._screen.app.context, session.cwd)
            self._worker.run(latest, partial(self._follow, session, listed), ignore)

    def _follow(self, session: Session, listed: list[Session], operation: Operation) -> None:
        successor = next((row for row in listed if row.id == operation.new_session and not row.archived), None)
        if successor is None or session.id not in operation.archived or not self._screen.is_active:
            return
        self._seen_live = False
        if self._draft.editor.has_focus and self._draft.editor.text:
            self._screen.app.warn(tr("This session has been archived. The conversation goes on in another."))
        else:
            self._open_session(successor)
