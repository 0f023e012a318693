"""Where the user types."""

import asyncio
from collections.abc import Callable, Iterable
from typing import Any, ClassVar, cast

from rich.text import Text
from textual import events
from textual.binding import Binding, BindingType
from textual.widget import Widget
from textual.widgets import Input, TextArea

from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.ui.actions import bindings
from recall_tui.ui.base_app import BaseApp
from recall_tui.ui.keymap import character_of
from recall_tui.ui.terminal import edit_outside
from recall_tui.ui.widgets.lines import LineList
from recall_tui.unsafe_text import UNSAFE, masked

_CATCH_UP_SECONDS = 5  # A field whose screen is closing never answers.


def _editing_keys(stock: Iterable[BindingType]) -> dict[str, str]:
    found = Binding.make_bindings(stock)
    return {binding.key: binding.action for binding in found if binding.action.startswith(("cursor_", "delete_"))}


class _TakesText:
    EDITING_KEYS: ClassVar[dict[str, str]]

    async def on_key(self, event: events.Key) -> None:
        """Textual runs a binding only after its key has bubbled up, and by then the text behind it has been typed."""
        if action := self.EDITING_KEYS.get(event.key):
            event.stop().prevent_default()
            await cast(Widget, self).run_action(action)

    def check_consume_key(self, key: str, character: str | None = None) -> bool:
        """Textual's own check does not know that a binding such as "slash" is a character."""
        return key == "space" or bool(character_of(key))


class Field(_TakesText, Input):
    """It holds one line, and takes no control characters, not even pasted ones."""

    EDITING_KEYS = _editing_keys(Input.BINDINGS)

    def __init__(self, value: str = "", placeholder: str = "", id: str | None = None) -> None:
        super().__init__(
            masked(value), placeholder, restrict=f"[^{UNSAFE}]*", select_on_focus=False, compact=True, id=id
        )
        self.cursor_blink = False  # Every blink would be traffic over SSH.


class ListField(Field):
    """It narrows a list. The arrow keys move the list's cursor while the user types."""

    BINDINGS = [  # noqa: RUF012
        Binding("up", "move_by(-1)", priority=True),
        Binding("down", "move_by(1)", priority=True),
        *bindings("list"),
    ]

    def __init__(self, target: LineList[Any], placeholder: str) -> None:
        super().__init__(placeholder=placeholder)
        self.target = target

    def action_move_by(self, lines: int) -> None:
        self.target.move_by(lines)

    async def action_choose(self) -> None:
        self.call_later(self.action_submit)


class FilterField(ListField):
    """Enter leaves it for its list at once, so that a key in the same burst acts on the narrowed list."""

    def __init__(self, target: LineList[Any], placeholder: str, entered: Callable[[], None]) -> None:
        super().__init__(target, placeholder)
        self.display = False
        self._entered = entered

    async def catch_up(self) -> None:
        """The app reads no further key until the field has taken those that were typed before."""
        reached = asyncio.get_running_loop().create_future()
        self.call_later(reached.set_result, None)
        await asyncio.wait([reached], timeout=_CATCH_UP_SECONDS)

    async def action_choose(self) -> None:
        await self.catch_up()
        self._entered()


class Editor(_TakesText, TextArea):
    """It holds many lines. Control characters stay in the text, but are drawn as visible ones."""

    BINDINGS = bindings("editor")
    EDITING_KEYS = _editing_keys(TextArea.BINDINGS)
    FILE_NAME = "message.md"
    app: BaseApp

    def __init__(self, placeholder: str = "", *, soft_wrap: bool = True) -> None:
        super().__init__(soft_wrap=soft_wrap, compact=True, highlight_cursor_line=False, placeholder=placeholder)
        self.cursor_blink = False

    def get_line(self, line_index: int) -> Text:
        return Text(masked(self.document.get_line(line_index)), end="", no_wrap=True)

    def action_external_editor(self) -> None:
        if self.read_only:  # The text is about to be replaced, and the edit would go with it.
            self.app.warn(tr("This cannot be edited now."))
            return
        try:
            edited = edit_outside(self.app, self.text, self.FILE_NAME)
        except RecallError as error:
            self.app.report(error)
        else:
            self.replace(edited, (0, 0), self.document.end, maintain_selection_offset=False)
