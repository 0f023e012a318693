"""One search over the messages of all sessions."""

from typing import NamedTuple

from textual import on
from textual.app import ComposeResult

from recall_tui.dsh.model import Message, Session
from recall_tui.language import tr
from recall_tui.recall import browse
from recall_tui.ui import wording
from recall_tui.ui.background import CoalescedCallback, LatestOnlyWorker
from recall_tui.ui.screens.view import Page
from recall_tui.ui.text import Line, spread
from recall_tui.ui.widgets.bars import Bar
from recall_tui.ui.widgets.fields import Field, ListField
from recall_tui.ui.widgets.lines import LineList, set_border_title


class Hit(NamedTuple):
    session: Session
    message: Message


class SearchScreen(Page[Hit]):
    def __init__(self, sessions: list[Session]) -> None:
        super().__init__()
        # Forks share messages; each is found once, in a living session if one has it.
        self._sessions = sorted((row for row in sessions if not row.subagent), key=lambda row: row.archived)
        self.list: LineList[Hit] = LineList(draw=self._draw)
        self.list.can_focus = False
        self._status = Bar()
        self._query = ""
        self._worker = LatestOnlyWorker(self)

    def content(self) -> ComposeResult:
        yield ListField(self.list, tr("Words to look for"))
        yield from (self.list, self._status)

    def on_mount(self) -> None:
        self.show_title(tr("Search"), tr("all sessions"))
        set_border_title(self.list, tr("Messages"))

    def on_unmount(self) -> None:
        self._query = ""

    def on_input_changed(self, event: Field.Changed) -> None:
        self._query = query = event.value.strip()
        context, sessions = self.app.context, self._sessions
        hits: dict[str, Hit] = {}

        def show(progress: tuple[int, list[Hit]]) -> None:
            if query == self._query and self._worker.busy:
                self.list.set_rows(progress[1])
                self._status.show_progress(tr("Searching…"), progress[0], len(sessions))

        def work() -> list[Hit]:
            found: list[Hit] = []
            for done, (session, messages) in enumerate(browse.search(context, sessions if query else [], query), 1):
                if query != self._query:
                    break
                if new := {
                    message.id: Hit(session, message) for message in reversed(messages) if message.id not in hits
                }:
                    hits.update(new)
                    found = [*hits.values()]
                report((done, found))
            return found

        def finished(found: list[Hit]) -> None:
            self.list.set_placeholder(tr("Nothing matches.") if query else "")
            self.list.set_rows(found)
            self._status.show([(" " + tr("{count:,} found", count=len(found)), "muted")] if query else [])

        report: CoalescedCallback[tuple[int, list[Hit]]] = CoalescedCallback(self, show)
        self.list.set_placeholder("")
        self.list.set_rows((), 0)
        self._worker.run(work, finished, self.app.report)

    @on(Field.Submitted)
    @on(LineList.Chosen)
    def _open(self) -> None:
        if self.list.current:
            self.close(self.list.current)

    def _draw(self, hit: Hit, width: int) -> Line:
        text, word = hit.message.text, next(iter(self._query.split()), "")
        at = max(text.lower().find(word.lower()), 0)
        start = max(at - 16, 0)
        before, after = (" ".join(part.splitlines()) for part in (text[start:at], text[at + len(word) : at + 300]))
        title = [(wording.session_title(hit.session), "muted" if hit.session.archived else "info")]
        left = [(f" {wording.clock(hit.message.time)} ", "muted"), *spread(title, [(" ", "")], width // 4)]
        return spread(
            [*left, ("…" * bool(start) + before, ""), (text[at : at + len(word)], "key"), (after, "")], [], width
        )
