"""Decides where the panes sit, which of them are shown, how large they are, and which has the focus."""

from typing import Any

from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.timer import Timer
from textual.widget import Widget

from recall_tui.ui.screens.main.panes import Panes
from recall_tui.ui.screens.view import Page
from recall_tui.ui.widgets.lines import LineList

WIDE = 110  # With fewer columns, only the current pane and its companion are shown.
BORDER_LINES = 2
SHRINK_SECONDS = 0.3  # A list shrinks only once the cursor rests, since a new height lays out the whole screen.


class PaneLayout:
    def __init__(self, screen: Page[None], panes: Panes) -> None:
        self._screen, self._panes = screen, panes
        self._chat = Vertical(panes.sessions, panes.messages, panes.conversation, panes.draft, id="chat")
        self._body = Container(self._chat, panes.changes, id="body")
        self.current: Widget = panes.messages  # It stays the same while the filter line has the focus.
        self.is_zoomed = False
        self._lists: tuple[LineList[Any], ...] = (panes.sessions, panes.messages, panes.changes.list)
        self._heights: dict[Widget, int] = {}
        self._last: Widget | None = None  # This pane takes the rest of the height, even if it is a short list.
        self._shrinking: Timer | None = None
        for pane in self._lists:
            pane.length_changed = self._follow_lengths

    def compose(self) -> ComposeResult:
        panes = self._panes
        yield from (panes.banner, self._body, panes.asks, panes.progress, panes.filter)

    def follow_focus(self) -> None:
        focused = self._screen.focused
        if focused is not None and focused is not self._panes.filter:
            self.current, self._panes.filter.display = focused, False
            self.arrange()

    def toggle_zoom(self) -> None:
        self.is_zoomed = not self.is_zoomed
        self.arrange()
        self._screen.refresh_bindings()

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
        panes, narrow = self._panes, self._screen.app.size.width < WIDE
        manifest, diff = panes.changes.list, panes.changes.diff
        every: list[Widget] = [panes.sessions, panes.messages, panes.conversation, panes.draft, manifest, diff]
        companions: dict[Widget, list[Widget]] = {
            panes.sessions: [panes.sessions, panes.messages],
            panes.messages: [panes.messages, *([panes.conversation] if panes.messages.steps.rows else []), manifest],
            manifest: [manifest, diff],
            diff: [manifest, diff],
        }
        is_zoomed = self.is_zoomed and self.current in every  # The draft needs the conversation above it.
        if is_zoomed:
            shown = [self.current]
        elif narrow or self.is_zoomed:
            shown = companions.get(self.current, [panes.conversation, panes.draft])
        else:
            shown = every
        self._body.set_class(narrow, "narrow")
        self._body.set_class(narrow and len(shown) == 3, "with-steps")
        self._chat.set_class(narrow and shown[-1] is manifest and len(shown) == 2, "only-messages")
        self._chat.set_class(self.current is panes.conversation, "read")
        panes.changes.set_class(self.current in (manifest, diff), "read")
        self._last = shown[-1]
        for pane in every:
            pane.display = pane in shown
            pane.set_class(pane is self.current, "current")
            pane.set_class(pane is self._last, "last")
            pane.set_class(pane is self.current and is_zoomed, "zoomed")
        self._chat.display = any(pane not in (manifest, diff) for pane in shown)
        panes.changes.display = manifest in shown or diff in shown
        self._fit_lists()

    def _follow_lengths(self) -> None:
        self._fit_lists()
        if self._shrinking:
            self._shrinking.stop()
        self._shrinking = self._screen.set_timer(SHRINK_SECONDS, lambda: self._fit_lists(may_shrink=True))

    def _fit_lists(self, *, may_shrink: bool = False) -> None:
        """Each list asks for as many lines as it has, and the style sheet sets the most that it gets."""
        most = self._screen.app.size.height
        for pane in self._lists:
            # An empty manifest has no diff to make room for, so it stays ready for the next one's rows.
            is_waiting = pane is self._panes.changes.list and not pane.rows
            wanted = most if is_waiting else min(max(pane.wanted_lines, 2) + BORDER_LINES, most)
            self._heights[pane] = wanted if may_shrink else max(wanted, self._heights.get(pane, 0))
            pane.styles.height = "1fr" if pane is self._last else self._heights[pane]
