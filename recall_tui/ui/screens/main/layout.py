"""Decides where the panes sit, which of them are shown, and which has the focus."""

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.widget import Widget

from recall_tui.ui.screens.main.panes import Panes
from recall_tui.ui.screens.view import Page

WIDE = 110  # With fewer columns, only the current pane and its companion are shown.


class PaneLayout:
    def __init__(self, screen: Page[None], panes: Panes) -> None:
        self._screen, self._panes = screen, panes
        self._chat = Vertical(panes.messages, panes.conversation, panes.draft, id="chat")
        self._body = Container(panes.sessions, self._chat, panes.changes, id="body")
        self.current: Widget = panes.messages  # It stays the same while the filter line has the focus.

    def compose(self) -> ComposeResult:
        panes = self._panes
        yield from (panes.banner, self._body, panes.asks, panes.progress, panes.filter)

    def follow_focus(self) -> None:
        focused = self._screen.focused
        if focused is not None and focused is not self._panes.filter:
            self.current, self._panes.filter.display = focused, False

    def go_to(self, pane: Widget) -> None:
        self.current, self._panes.filter.display = pane, False
        self.arrange()
        self._screen.set_focus(pane, scroll_visible=False)

    def cycle(self, offset: int) -> None:
        panes = self._panes
        if offset > 0 and self.current is panes.draft.editor and panes.draft.editor.completions.complete():
            return
        order: list[Widget] = [panes.sessions, panes.messages, panes.changes.list, panes.changes.diff]
        order += [panes.conversation, panes.draft.editor]
        if panes.draft.attachments.items:
            order.append(panes.draft.attachments)
        index = order.index(self.current) if self.current in order else 0
        self.go_to(order[(index + offset) % len(order)])

    def arrange(self) -> None:
        panes = self._panes
        manifest, diff = panes.changes.list, panes.changes.diff
        every: set[Widget] = {panes.sessions, panes.messages, panes.conversation, panes.draft, manifest, diff}
        narrow = self._screen.app.size.width < WIDE
        companions: dict[Widget, set[Widget]] = {
            panes.sessions: {panes.sessions, panes.messages},
            panes.messages: {panes.messages, manifest, *([panes.conversation] if panes.messages.steps.rows else [])},
            manifest: {manifest, diff},
            diff: {manifest, diff},
        }
        shown = companions.get(self.current, {panes.conversation, panes.draft}) if narrow else every
        self._body.set_class(narrow, "narrow")
        self._body.set_class(narrow and len(shown) == 3, "with-steps")
        for pane in every:
            pane.display = pane in shown
        for column in (self._chat, panes.changes):
            column.display = not shown.isdisjoint(column.children)
