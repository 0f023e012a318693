"""Makes the main screen's parts, and passes Textual's events and actions to them."""

from textual import events, on
from textual.app import ComposeResult

from recall_tui.dsh.model import Session
from recall_tui.language import tr
from recall_tui.recall.context import Context
from recall_tui.ui import setup
from recall_tui.ui.actions import bindings
from recall_tui.ui.panes.changes import ChangesPane
from recall_tui.ui.panes.messages import MessagesPane
from recall_tui.ui.screens.main.keys.attempts import AttemptKeys
from recall_tui.ui.screens.main.keys.compare import CompareKeys
from recall_tui.ui.screens.main.keys.navigation import NavigationKeys
from recall_tui.ui.screens.main.keys.pages import PageKeys
from recall_tui.ui.screens.main.keys.recall import RecallKeys
from recall_tui.ui.screens.main.keys.revert import RevertKeys
from recall_tui.ui.screens.main.keys.session import SessionKeys
from recall_tui.ui.screens.main.keys.snapshots import SnapshotKeys
from recall_tui.ui.screens.main.keys.steps import StepKeys
from recall_tui.ui.screens.main.layout import PaneLayout
from recall_tui.ui.screens.main.panes import Panes
from recall_tui.ui.screens.main.sync import SessionSync
from recall_tui.ui.screens.view import Page
from recall_tui.ui.widgets.lines import LineList


class MainScreen(Page[None]):
    BINDINGS = bindings("secret", "main")
    AUTO_FOCUS = "#messages"

    def __init__(self, context: Context, folder: str) -> None:
        super().__init__()
        self.panes: Panes = Panes(
            message_moved=lambda: self.sync.follow_cursor(), filter_entered=lambda: self._navigation.leave_filter()
        )
        self.pane_layout = PaneLayout(self, self.panes)
        self.sync: SessionSync = SessionSync(self, self.panes, context, folder)
        parts = self, self.panes, self.pane_layout, self.sync
        self._navigation: NavigationKeys = NavigationKeys(*parts)
        for keys in (
            self._navigation,
            RecallKeys(*parts),
            RevertKeys(*parts),
            AttemptKeys(*parts),
            CompareKeys(*parts),
            SessionKeys(*parts),
            StepKeys(*parts),
            SnapshotKeys(*parts),
            PageKeys(*parts),
        ):
            vars(self).update(keys.actions())  # Textual looks for an action on the node that has its binding.

    @property
    def session(self) -> Session | None:
        return self.sync.session

    def content(self) -> ComposeResult:
        self.pane_layout.arrange()  # Once the panes are mounted, each new class would restyle them.
        return self.pane_layout.compose()

    def on_mount(self) -> None:
        self.call_after_refresh(setup.check, self.app)
        self.panes.messages.set_placeholder(tr("Looking for DSH…"))
        self.call_after_refresh(self.sync.start)
        self.settings_changed()

    def on_unmount(self) -> None:
        self.sync.connection.close()

    def settings_changed(self) -> None:
        self.panes.retitle()
        self.sync.status.show()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        copying = self.focused is self.panes.draft.editor and bool(self.panes.draft.editor.selected_text)
        return action != "quit" or not copying

    def advertises(self, action: str) -> bool:
        running = self.panes.messages.transcript.running
        is_narrowed = self.panes.messages.query_text or self.sync.mark or self.pane_layout.is_zoomed
        at_rest = self.focused is self.panes.messages and not is_narrowed
        tries = self.sync.attempts.at_cursor
        return {
            "next_attempt": tries is not None,
            "mark": tries is not None and not self.sync.mark,
            "switch": tries is not None and not tries.attempt.current,
            "answer": self.panes.asks.ask is not None,
            "stop_turn": running,
            "steer": running,
            "attach": not running,  # This key and the next give way to `steer` and `stop_turn` at 80 columns.
            "external_editor": not running,
            "next_step": bool(self.panes.messages.steps.rows),
            "choose": False,
            "quit": at_rest,
            "back": not at_rest,
        }.get(action, True)

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        self.sync.replan()

    def on_resize(self) -> None:
        self.pane_layout.arrange()

    def on_descendant_focus(self) -> None:
        self.pane_layout.follow_focus()

    def on_input_changed(self) -> None:
        self._navigation.follow_filter()

    def on_draft_pane_sent(self) -> None:
        self.panes.messages.go_to("")

    @on(LineList.Moved, "#sessions")
    def _session_moved(self) -> None:
        self.call_after_refresh(self.sync.open_highlighted)  # The cursor is drawn first.

    @on(LineList.Chosen, "#sessions")
    def _session_chosen(self) -> None:
        self.pane_layout.go_to(self.panes.messages)

    @on(LineList.Chosen, "#messages")
    def _message_chosen(self) -> None:
        self.pane_layout.go_to(self.panes.conversation)

    @on(MessagesPane.Folded)
    def _folded(self) -> None:
        self.pane_layout.arrange()
        self.refresh_bindings()

    @on(ChangesPane.MessagePicked)
    def _message_picked(self, event: ChangesPane.MessagePicked) -> None:
        self.panes.messages.go_to(event.message, event.in_turn)
        self.pane_layout.go_to(self.panes.messages)
