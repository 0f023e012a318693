"""Text that is typed while a recall is under way. It is meant for the draft, which does not exist yet."""

from textual import events


class TypeAhead:
    def __init__(self) -> None:
        self._text: str | None = None

    def start(self) -> None:
        self._text = self._text or ""

    def stop(self) -> str:
        """Return what was typed since the start."""
        text, self._text = self._text, None
        return text or ""

    def take(self, event: events.Event) -> bool:
        """Keep the event if it is typing. Other keys, such as Esc and Ctrl+Q, act as usual."""
        if self._text is None:
            return False
        match event:
            case events.Paste():
                self._text += event.text
            case events.Key(key="enter"):
                self._text += "\n"
            case events.Key(key="backspace"):
                self._text = self._text[:-1]
            case events.Key(is_printable=True, character=str(character)):
                self._text += character
            case _:
                return False
        return True
