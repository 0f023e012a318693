"""The main screen's widgets. Every part of the screen shares them."""

from collections.abc import Callable

from recall_tui.language import tr
from recall_tui.ui.panes.asks import AskBar
from recall_tui.ui.panes.comparing import ComparingPane
from recall_tui.ui.panes.conversation import ConversationPane
from recall_tui.ui.panes.draft import DraftPane
from recall_tui.ui.panes.messages import MessagesPane
from recall_tui.ui.panes.sessions import SessionsPane
from recall_tui.ui.widgets.bars import Banner, Bar
from recall_tui.ui.widgets.fields import FilterField
from recall_tui.ui.widgets.lines import set_border_title


class Panes:
    def __init__(self, message_moved: Callable[[], None], filter_entered: Callable[[], None]) -> None:
        self.sessions = SessionsPane()
        self.messages = MessagesPane(message_moved)
        self.conversation = ConversationPane()
        self.draft = DraftPane()
        self.changes = ComparingPane()
        self.banner = Banner()
        self.asks = AskBar()
        self.progress = Bar()
        self.filter = FilterField(self.messages, "", filter_entered)
        self.progress.display = False

    def retitle(self) -> None:
        for pane in (self.sessions, self.messages, self.draft, self.changes):
            pane.retitle()
        set_border_title(self.conversation, tr("Conversation"))
        self.filter.placeholder = tr("Type to filter")
