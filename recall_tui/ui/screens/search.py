"""One search over all sessions. Hits appear as they are found."""

import re

from textual import on
from textual.app import ComposeResult

from recall_tui.dsh.model import Session
from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.recall.search import MOST_HITS, Found, Hit, Search
from recall_tui.ui import wording
from recall_tui.ui.background import CoalescedCallback, LatestOnlyWorker
from recall_tui.ui.screens.view import Page
from recall_tui.ui.text import Line, padded, spread, width_of
from recall_tui.ui.widgets.bars import Bar
from recall_tui.ui.widgets.fields import Field, ListField
from recall_tui.ui.widgets.lines import LineList, set_border_title

ROOMY = 100  # With fewer columns, a row goes without its time.


class SearchScreen(Page[Hit]):
    def __init__(self, sessions: list[Session], workspace: str) -> None:
        super().__init__()
        self._search = Search(self.app.context, sessions, workspace)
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
        set_border_title(self.list, tr("Messages, answers, commands and changed paths"))

    def on_unmount(self) -> None:
        self._query = ""

    def on_input_changed(self, event: Field.Changed) -> None:
        if (query := event.value.strip()) == self._query:
            return
        self._query = query

        def show(found: Found) -> None:
            if query == self._query and self._worker.busy:
                self.list.set_rows(found.hits)
                self._status.show_progress(tr("Searching…"), found.searched, len(self._search.sessions))

        def work() -> Found:
            found = Found([], 0, 0)
            for found in self._search.run(query):
                if query != self._query:
                    break
                report(found)
            return found

        def finished(found: Found) -> None:
            self.list.set_placeholder(tr("Nothing matches.") if query else "")
            self.list.set_rows(found.hits)
            self._status.show(_summary(found) if query else [])

        def failed(error: RecallError) -> None:
            self._status.show([(" " + tr("The search did not finish."), "warn")])
            self.app.report(error)

        report: CoalescedCallback[Found] = CoalescedCallback(self, show)
        self.list.set_placeholder("")
        self.list.set_rows((), 0)
        self._status.show_progress(tr("Searching…"))
        self._worker.run(work, finished, failed)

    @on(Field.Submitted)
    @on(LineList.Chosen)
    def _open(self) -> None:
        if self.list.current:
            self.close(self.list.current)

    def _draw(self, hit: Hit, width: int) -> Line:
        kind = {"message": tr("message"), "answer": tr("answer"), "command": tr("command"), "path": tr("path")}
        title = [(wording.session_title(hit.session), "muted" if hit.session.archived else "info")]
        archived = [(f" {tr('archived')}", "muted")] if hit.session.archived else []
        left = [(f" {wording.clock(hit.message.time)} " if width >= ROOMY else " ", "muted")]
        left += spread(title, [*archived, (" ", "")], width // 4)
        place = hit.step.name if hit.step else f"#{hit.message_index + 1}"
        left += [(padded(f"{place} ", 6), "muted"), (padded(kind[hit.kind], 8), "accent")]
        text, _, others = hit.text.partition("\n") if hit.kind == "path" else (hit.text, "", "")
        more = " " + tr("and {count:,} more", count=others.count("\n") + 1) if others else ""
        excerpt = _excerpt(text, self._query.split(), width - width_of([*left, (more, "")]))
        return spread([*left, *excerpt], [(more, "muted")], width)


def _summary(found: Found) -> Line:
    count = tr("{count:,} found", count=len(found.hits))
    if found.is_cut_short:
        count = tr("These are the first {count:,}. Add a word to narrow the search.", count=MOST_HITS)
    missed = tr("Sessions that could not be read: {count:,}", count=found.unreadable) if found.unreadable else ""
    return [(f" {count}  ", "muted"), (missed, "warn")]


def _excerpt(text: str, words: list[str], width: int) -> Line:
    """It begins a little before the first match, and marks every word."""
    pattern = re.compile("({})".format("|".join(map(re.escape, sorted(words, key=len, reverse=True)))), re.IGNORECASE)
    first = pattern.search(text) if words else None
    if first is None:  # Case folding found it, as with "ss" and "ß".
        return [(" ".join(text[: 4 * width].split()), "")]
    start = first.start() - width // 5 if width_of([(text[: first.end()][: 2 * width], "")]) > width * 3 // 4 else 0
    start = max(start, 0)
    parts = pattern.split("…" * bool(start) + " ".join(text[start : first.end() + 4 * width].split()))
    return [(part, "key" if number % 2 else "") for number, part in enumerate(parts)]
