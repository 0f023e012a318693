"""Text that the user must have seen to its end before agreeing to it."""

from textual.message import Message

from recall_tui.language import tr
from recall_tui.ui.keymap import key_for
from recall_tui.ui.text import Line
from recall_tui.ui.widgets.lines import Prose


class RequiredReading(Prose):
    class Scrolled(Message):
        """The number of lines below the view has changed."""

    def __init__(self, classes: str) -> None:
        super().__init__(classes=classes)
        self._end_was_drawn = False
        self._lines_below = 0

    @property
    def reminder(self) -> str:
        """This is for the dialog's frame. It is empty while the end is in sight."""
        if not self._lines_below:
            return ""
        return tr("↓ {count} more lines ({key})", count=self._lines_below, key=key_for("page_down"))

    def start(self, paragraphs: list[Line]) -> None:
        self._end_was_drawn = False
        self.show(paragraphs)
        self.scroll_to_line(0)
        self.refresh()

    def check_read(self) -> bool:
        """Say whether the end has been on screen, and tell the user if it has not."""
        if not self._end_was_drawn:
            self.app.warn(tr("Read to the end first. {key} scrolls down.", key=key_for("page_down")))
        return self._end_was_drawn

    def fetch_visible(self) -> None:
        below = self.line_count - self.visible_lines.stop
        self._end_was_drawn |= self.line_count > 0 and not below
        if below != self._lines_below:
            self._lines_below = below
            self.post_message(self.Scrolled())
