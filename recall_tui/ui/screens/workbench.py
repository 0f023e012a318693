"""The main screen's panes: where they sit, which has the focus, and the filter line."""

from textual import events
from textual.app import ComposeResult
from textual.containers import Container, Vertical
from textual.widget import Widget

from recall_tui.language import tr
from recall_tui.ui.panes.asks import AskBar
from recall_tui.ui.panes.changes import ChangesPane
from recall_tui.ui.panes.conversation import ConversationPane
from recall_tui.ui.panes.draft import DraftPane
from recall_tui.ui.panes.messages import MessagesPane
from recall_tui.ui.panes.sessions import SessionsPane
from recall_tui.ui.screens.view import Page
from recall_tui.ui.status import Banner
from recall_tui.ui.widgets.bars import Bar
from recall_tui.ui.widgets.fields import Field, ListField
from recall_tui.ui.widgets.lines import set_border_title

WIDE = 110  # columns; below it, only the focused pane and its companion are shown


class Workbench(Page[None]):
    AUTO_FOCUS = "#messages"

    def __init__(self) -> None:
        super().__init__()
        self.sessions, self.messages, self.conversation = (
            SessionsPane(),
            MessagesPane(self.follow_cursor),
            ConversationPane(),
        )
        self.draft, self.changes, self.asks = DraftPane(), ChangesPane(), AskBar()
        self._chat = Vertical(self.messages, self.conversation, self.draft, id="chat")
        self._body = Container(self.sessions, self._chat, self.changes, id="body")
        self._filter = ListField(self.messages, "")
        self._filter.display = False
        self.banner, self.progress = Banner(), Bar()
        self.progress.display = False
        self._pane: Widget = self.messages

    def content(self) -> ComposeResult:
        yield from (self.banner, self._body, self.asks, self.progress, self._filter)

    def on_mount(self) -> None:
        self.retitle()
        self._arrange()

    def follow_cursor(self) -> None:
        """Bring the other panes to the message under the cursor."""
        raise NotImplementedError

    def retitle(self) -> None:
        for pane in (self.sessions, self.messages, self.draft, self.changes):
            pane.retitle()
        set_border_title(self.conversation, tr("Conversation"))
        self._filter.placeholder = tr("Type to filter")

    def settings_changed(self) -> None:
        self.retitle()

    def on_resize(self) -> None:
        self._arrange()

    def on_descendant_focus(self, event: events.DescendantFocus) -> None:
        if self.focused is not None and self.focused is not self._filter:
            self._pane, self._filter.display = self.focused, False

    def go_to(self, pane: Widget) -> None:
        self._pane, self._filter.display = pane, False
        self._arrange()
        self.set_focus(pane, scroll_visible=False)

    def _arrange(self) -> None:
        manifest, diff = self.changes.list, self.changes.diff
        panes: set[Widget] = {self.sessions, self.messages, self.conversation, self.draft, manifest, diff}
        narrow = self.app.size.width < WIDE
        companions: dict[Widget, set[Widget]] = {
            self.sessions: {self.sessions, self.messages},
            self.messages: {self.messages, manifest},
            manifest: {manifest, diff},
            diff: {manifest, diff},
        }
        shown = companions.get(self._pane, {self.conversation, self.draft}) if narrow else panes
        self._body.set_class(narrow, "narrow")
        for pane in panes:
            pane.display = pane in shown
        for column in (self._chat, self.changes):
            column.display = not shown.isdisjoint(column.children)

    def _cycle(self, offset: int) -> None:
        order: list[Widget] = [self.sessions, self.messages, self.changes.list, self.changes.diff, self.conversation]
        order += [self.draft.editor, *[self.draft.attachments] * bool(self.draft.attachments.images)]
        index = order.index(self._pane) if self._pane in order else 0
        self.go_to(order[(index + offset) % len(order)])

    def action_next_pane(self) -> None:
        self._cycle(1)

    def action_previous_pane(self) -> None:
        self._cycle(-1)

    def action_show_sessions(self) -> None:
        self.go_to(self.sessions)

    def action_show_messages(self) -> None:
        self.go_to(self.messages)

    def action_show_manifest(self) -> None:
        self.go_to(self.changes.list)

    def action_write(self) -> None:
        self.go_to(self.draft.editor)

    @property
    def _filtered(self) -> SessionsPane | MessagesPane:
        return self.sessions if self._pane is self.sessions else self.messages

    def action_filter(self) -> None:
        self.go_to(self._filtered)
        self._filter.target, self._filter.display = self._filtered, True
        self._filter.value = self._filtered.query_text
        self.set_focus(self._filter, scroll_visible=False)

    def on_input_changed(self, event: Field.Changed) -> None:
        if self.focused is self._filter and event.value != self._filtered.query_text:
            self._filtered.filter(event.value)

    def on_input_submitted(self) -> None:
        self.go_to(self._pane)

    def action_back(self) -> None:
        if self._pane is self._filtered and (self._filtered.query_text or self.focused is self._filter):
            self._filtered.filter("")
            self.go_to(self._pane)
        else:
            self.go_to(self.messages)
