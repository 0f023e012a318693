"""The small dialogs: read this, yes or no, type this, pick one."""

from collections.abc import Callable, Sequence
from typing import Generic, NamedTuple, TypeVar

from textual import on
from textual.app import ComposeResult
from textual.content import Content

from recall_tui.language import tr
from recall_tui.recall.browse import matches
from recall_tui.ui.actions import bindings
from recall_tui.ui.keymap import key_for
from recall_tui.ui.screens.view import Dialog
from recall_tui.ui.text import Line, paragraph, spread
from recall_tui.ui.widgets.fields import Editor, Field, ListField
from recall_tui.ui.widgets.lines import LineList, Prose

T = TypeVar("T")


class Note(Dialog[bool]):
    def __init__(self, title: str, paragraphs: list[Line], *, large: bool = False) -> None:
        super().__init__(title, large=large)
        self.text = Prose(classes="fitted")
        self.text.paragraphs = paragraphs

    def content(self) -> ComposeResult:
        yield self.text


class YesOrNo(Note):
    BINDINGS = bindings("question")

    def on_mount(self) -> None:
        self.box.border_subtitle = Content(f"{key_for('yes')} {tr('Yes')} · {key_for('no')} {tr('No')}")

    def action_yes(self) -> None:
        self.close(True)

    def action_no(self) -> None:
        self.close(False)


class Prompt(Dialog[str]):
    BINDINGS = bindings("list")

    def __init__(self, title: str, explanation: str, value: str = "") -> None:
        super().__init__(title)
        self._explanation = Prose(classes="fitted above", can_focus=False)
        self._explanation.paragraphs = [paragraph(explanation, "muted")]
        self._field = Field(value)

    def content(self) -> ComposeResult:
        yield self._explanation
        yield self._field

    def action_choose(self) -> None:
        # The field first takes the keys that were typed before this one.
        self._field.call_later(lambda: self.close(self._field.value))


class LinesPrompt(Dialog[str]):
    BINDINGS = bindings("form")

    def __init__(self, title: str, text: str) -> None:
        super().__init__(title)
        self._editor = Editor()
        self._text = text

    def content(self) -> ComposeResult:
        yield self._editor

    @property
    def unsaved(self) -> bool:
        return self._editor.text != self._text

    def on_mount(self) -> None:
        self._editor.load_text(self._text)

    def action_save(self) -> None:
        self._editor.call_later(lambda: self.close(self._editor.text))


class Choice(NamedTuple, Generic[T]):
    value: T
    text: str
    detail: str = ""
    keywords: str = ""  # Typing these finds it too, though they are not shown.


class Picker(Dialog[T]):
    """Its list narrows as the user types."""

    def __init__(
        self,
        title: str,
        choices: Sequence[Choice[T]],
        cursor: int = 0,
        preview: Callable[[T], object] = lambda _: None,
        *,
        note: str = "",
    ) -> None:
        super().__init__(title)
        self._note = note
        self._choices, self._preview = choices, preview
        self._start = cursor
        self.list: LineList[Choice[T]] = LineList(
            classes="fitted",
            draw=lambda row, width: spread([(f" {row.text}", "")], [(f" {row.detail}", "muted")], width),
        )
        self.list.can_focus = False

    def content(self) -> ComposeResult:
        if self._note:
            note = Prose(classes="fitted above", can_focus=False)
            note.paragraphs = [paragraph(self._note, "muted")]
            yield note
        yield ListField(self.list, tr("Type to filter"))
        yield self.list

    def on_mount(self) -> None:
        self.list.set_placeholder(tr("Nothing matches."))
        self.list.set_rows(self._choices, self._start)

    def on_input_changed(self, event: Field.Changed) -> None:
        words = event.value.casefold().split()
        found = [row for row in self._choices if matches(f"{row.text} {row.detail} {row.keywords}", words)]
        self.list.set_rows(found, 0)
        self.list.refresh(layout=True)
        self._show_preview()

    @on(LineList.Moved)
    def _show_preview(self) -> None:
        if choice := self.list.current:
            self._preview(choice.value)

    @on(Field.Submitted)
    @on(LineList.Chosen)
    def _pick(self) -> None:
        if choice := self.list.current:
            self.close(choice.value)
