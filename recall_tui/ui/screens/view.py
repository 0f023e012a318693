"""What all screens share."""

from typing import TypeVar

from textual import events
from textual.app import ComposeResult
from textual.binding import ActiveBinding
from textual.containers import Vertical
from textual.geometry import Size
from textual.reactive import var
from textual.screen import Screen

from recall_tui.ui.actions import bindings
from recall_tui.ui.base_app import BaseApp
from recall_tui.ui.widgets.bars import Bar, KeyBar
from recall_tui.ui.widgets.lines import set_border_title

Result = TypeVar("Result")


class View(Screen[Result | None], inherit_bindings=False):
    """Its result is None if the user backs out."""

    BINDINGS = bindings("screen")
    app: BaseApp
    virtual_size = var(Size(0, 0))  # As a reactive, it would have each new screen drawn once more.
    _closing_when_uncovered = False

    def live_bindings(self) -> dict[str, ActiveBinding]:
        """Return the actions that a key reaches from the present focus, each with its first key."""
        live: dict[str, ActiveBinding] = {}
        for active in self.active_bindings.values():
            if active.binding.id and hasattr(active.node, f"action_{active.binding.id}"):
                live.setdefault(active.binding.id, active)
        return live

    def live_keys(self) -> dict[str, str]:
        return {name: active.binding.key for name, active in self.live_bindings().items()}

    def advertises(self, action: str) -> bool:
        """Say whether the footer shows the action. A hidden one still answers its key, if only with a reason."""
        return True

    def settings_changed(self) -> None:
        """A screen that can lie under the settings screen redraws its text here."""

    @property
    def unsaved(self) -> bool:
        """Say whether quitting would lose what the user has typed here."""
        return False

    def close(self, result: Result | None) -> None:
        if self.is_active:
            self.dismiss(result)
        else:
            self._closing_when_uncovered, self._result = True, result

    def on_screen_resume(self, event: events.ScreenResume) -> None:
        if not self.stack_updates:  # Its widgets got their styles a moment ago, as they were mounted.
            event.refresh_styles = False
        if self._closing_when_uncovered:
            self.close(self._result)

    def action_back(self) -> None:
        self.close(None)

    def action_next_pane(self) -> None:
        self.focus_next()

    def action_previous_pane(self) -> None:
        self.focus_previous()


class Page(View[Result]):
    """A page fills the terminal."""

    def __init__(self) -> None:
        super().__init__()
        self.title_bar = Bar(id="title")

    def content(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        yield self.title_bar
        yield from self.content()
        yield KeyBar(self.live_keys, self.advertises)

    def show_title(self, title: str, detail: str = "") -> None:
        self.title_bar.show([(" recall-tui ", "chosen"), (f" {title} ", "strong"), (f" {detail}", "muted")])


class Dialog(View[Result]):
    """A dialog is a box over the screen below."""

    def __init__(self, title: str, *, large: bool = False) -> None:
        super().__init__()
        self.box = Vertical(classes="dialog large" if large else "dialog")
        set_border_title(self.box, title)

    def content(self) -> ComposeResult:
        raise NotImplementedError

    def compose(self) -> ComposeResult:
        with self.box:
            yield from self.content()
        yield KeyBar(self.live_keys, self.advertises)
