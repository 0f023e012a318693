"""DSH's commands, offered under a draft that begins with a slash."""

import re
from collections.abc import Callable

from recall_tui.dsh.session_settings import Command, SettingsClient
from recall_tui.language import tr
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.keymap import key_for
from recall_tui.ui.text import Line, padded, spread
from recall_tui.ui.widgets.fields import Editor
from recall_tui.ui.widgets.lines import LineList

_BEGUN = re.compile(r"/([\w-]*)( ?)")


class Completions(LineList[Command], can_focus=False):
    def __init__(self, editor: Callable[[], Editor]) -> None:
        super().__init__(classes="fitted")
        self._editor = editor
        self._session = ""
        self._commands: list[Command] | None = None
        self._worker = LatestOnlyWorker(self)
        self.display = False

    def follow(self, session: str) -> None:
        """An empty `session` hides the list."""
        if session != self._session:
            self._session, self._commands = session, None
            self._worker.cancel()
            self.update()

    def update(self) -> None:
        """After a whole name and a space, that command stays as a reminder of its arguments."""
        session, context = self._session, self.app.context
        begun = _BEGUN.fullmatch(self._editor().text) if session else None

        def listed(commands: list[Command]) -> None:
            self._commands = commands
            self.update()

        if begun and self._commands is None and not self._worker.busy:
            self._worker.run(lambda: SettingsClient(context.client(), session).commands(), listed, ignore)
        typed = "".join(begun.groups()).lower() if begun else ""
        rows = [row for row in self._commands or () if begun and f"{row.name} ".startswith(typed)]
        if rows != list(self.rows):
            self.set_rows(rows, 0)
            self.display = bool(rows)
        self.refresh(layout=self.display)

    def complete(self) -> bool:
        """Returns whether there was a name to finish."""
        self.update()
        if (command := self._unfinished) is not None:
            editor = self._editor()
            editor.replace(f"/{command.name} ", (0, 0), editor.document.end, maintain_selection_offset=False)
        return command is not None

    def action_choose(self) -> None:
        self.complete()

    @property
    def _unfinished(self) -> Command | None:
        return None if self._editor().text.endswith(" ") else self.current

    def draw(self, row: Command, width: int) -> Line:
        name = padded(f"/{row.name} ", max(len(other.name) for other in self.rows) + 2)
        if self._unfinished is None:
            return spread([(name, "accent"), (row.hint or row.description, "muted")], [], width)
        key = [(" " + tr("{key} completes", key=key_for("next_pane")), "key")] if row is self.current else []
        return spread([(name, "accent"), (row.description, "muted")], key, width)


class DraftEditor(Editor):
    """While commands are offered, the arrow keys choose among them."""

    def __init__(self) -> None:
        super().__init__()
        self.completions = Completions(lambda: self)

    def action_cursor_up(self, select: bool = False) -> None:
        if self.completions.rows:
            self.completions.move_by(-1)
        else:
            super().action_cursor_up(select)

    def action_cursor_down(self, select: bool = False) -> None:
        if self.completions.rows:
            self.completions.move_by(1)
        else:
            super().action_cursor_down(select)
