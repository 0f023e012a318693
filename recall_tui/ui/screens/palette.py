"""Every action within reach, by name."""

from typing import Any

from recall_tui.language import tr
from recall_tui.ui.actions import ACTIONS, GROUPS
from recall_tui.ui.keymap import key_for
from recall_tui.ui.screens.dialogs import Choice, Picker
from recall_tui.ui.screens.view import View

_LEFT_OUT = {"palette"} | {action.id for name in ("move", "list", "screen") for action in GROUPS[name].actions}


class Palette(Picker[str]):
    def __init__(self, below: View[Any]) -> None:
        # The actions come from the nodes, since the live keys lack the letters while a text field has the focus.
        nodes = (below.focused or below).ancestors_with_self
        self._owners = {
            name: node
            for name in ACTIONS
            for node in nodes
            if name not in _LEFT_OUT and name in _bound_on(type(node)) and hasattr(node, f"action_{name}")
            if node.check_action(name, ())
        }
        choices = [
            Choice(name, tr(description), key_for(name), keywords=description)
            for name in self._owners
            for description in [ACTIONS[name].description]
        ]
        super().__init__(tr("Commands"), choices)

    def close(self, result: str | None) -> None:
        super().close(result)
        if result:
            self.app.call_later(self.app.run_action, result, self._owners[result])


def _bound_on(kind: type) -> set[str | None]:
    return {getattr(binding, "id", None) for base in kind.__mro__ for binding in vars(base).get("BINDINGS", ())}
