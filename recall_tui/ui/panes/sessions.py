"""The sessions, by workspace."""

import os

from recall_tui.dsh.model import Session
from recall_tui.language import tr
from recall_tui.recall import browse
from recall_tui.recall.browse import SessionRow
from recall_tui.ui import wording
from recall_tui.ui.actions import bindings
from recall_tui.ui.background import LatestOnlyWorker
from recall_tui.ui.text import Line, spread
from recall_tui.ui.widgets.lines import LineList, set_border_title


class SessionsPane(LineList[SessionRow | str]):
    """A row that is a string heads a workspace."""

    BINDINGS = bindings("sessions")

    def __init__(self) -> None:
        super().__init__("sessions")
        self.query_text = ""
        self._asking: set[str] = set()
        self._sessions: list[Session] = []
        self._wanted = ""
        self._archived = False
        self._worker = LatestOnlyWorker(self)

    @property
    def session(self) -> Session | None:
        return self.current.session if isinstance(self.current, SessionRow) else None

    def show(self, sessions: list[Session], selected: str) -> None:
        if sessions is not self._sessions or selected != self._wanted:
            self._sessions, self._wanted = sessions, selected
            self._arrange()

    def mark_asking(self, sessions: set[str]) -> None:
        if sessions != self._asking:
            self._asking = sessions
            self.refresh()

    def filter(self, query: str) -> None:
        self.query_text = query
        self._arrange()

    def action_toggle_archived(self) -> None:
        self._archived = not self._archived
        self._arrange()

    def move_to(self, index: int, direction: int = 1) -> None:
        super().move_to(index, direction)
        self._wanted = self.session.id if self.session else self._wanted

    def retitle(self) -> None:
        title = tr("Sessions") + (f" /{self.query_text}" if self.query_text else "")
        set_border_title(self, title, tr("with archived") if self._archived else "")
        self.set_placeholder(tr("Nothing matches.") if self.query_text else "")

    def _arrange(self) -> None:
        context, sessions, archived, query = self.app.context, self._sessions, self._archived, self.query_text
        keep = self._wanted

        def work() -> tuple[list[SessionRow | str], dict[str, int]]:
            rows: list[SessionRow | str] = []
            for workspace in browse.by_workspace(context, sessions, archived=archived, query=query, keep=keep):
                rows += [workspace.folder, *workspace.rows]
            listed = [(at, row) for at, row in enumerate(rows) if isinstance(row, SessionRow)]
            return rows, {session: at for at, row in listed for session in (row.session.id, *row.hidden)}

        def arranged(found: tuple[list[SessionRow | str], dict[str, int]]) -> None:
            rows, row_indexes = found
            self.set_rows(rows, row_indexes.get(self._wanted, 0))
            self.retitle()
            if query and self.session and self._wanted not in row_indexes:
                self._wanted = self.session.id
                self.post_message(self.Moved(self))

        self._worker.run(work, arranged, self.app.report)

    def selectable(self, row: SessionRow | str) -> bool:
        return isinstance(row, SessionRow)

    def line(self, index: int, width: int) -> Line:
        row = self.rows[index]
        if isinstance(row, SessionRow):
            return super().line(index, width)
        above, name = os.path.split(wording.folder(row))
        return spread([(f" {name or row or tr('No workspace')}", "title"), (f" {above}", "muted")], [], width - 1)

    def draw(self, row: SessionRow | str, width: int) -> Line:
        assert isinstance(row, SessionRow)
        session = row.session
        if session.id in self._asking:
            state = (" " + tr("asks"), "warn")
        elif session.running:
            state = (" " + tr("busy"), "accent")
        else:
            state = (" " + (tr("archived") if session.archived else wording.age(session.updated)), "muted")
        branch = " " * min(row.depth, 4) + "└ " if row.depth else " "
        return spread([(branch, "muted"), (wording.session_title(session), "muted" * session.archived)], [state], width)
