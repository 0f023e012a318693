"""A passing remark on a pane's border. Unlike a toast, it covers nothing and is drawn with the pane."""

from collections.abc import Callable

from textual.message_pump import MessagePump
from textual.timer import Timer

SECONDS = 10


class Subtitle:
    def __init__(self, owner: MessagePump, changed: Callable[[], None]) -> None:
        self._owner, self._changed = owner, changed
        self._timer: Timer | None = None
        self.text = ""

    def flash(self, text: str) -> None:
        if self._timer:
            self._timer.stop()
        self._timer = self._owner.set_timer(SECONDS, self.clear) if text else None
        self.text = text
        self._changed()

    def clear(self) -> None:
        self.flash("")
