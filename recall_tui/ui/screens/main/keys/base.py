"""What every group of actions works with."""

from collections.abc import Callable
from dataclasses import dataclass

from recall_tui.ui.base_app import BaseApp
from recall_tui.ui.screens.main.layout import PaneLayout
from recall_tui.ui.screens.main.panes import Panes
from recall_tui.ui.screens.main.sync import SessionSync
from recall_tui.ui.screens.view import Page


@dataclass
class Keys:
    screen: Page[None]
    panes: Panes
    layout: PaneLayout
    sync: SessionSync

    @property
    def app(self) -> BaseApp:
        return self.screen.app

    def actions(self) -> dict[str, Callable[[], object]]:
        return {name: getattr(self, name) for name in dir(type(self)) if name.startswith("action_")}
