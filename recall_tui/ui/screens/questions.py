"""The agent's questions, one after the other."""

from collections.abc import Callable
from itertools import zip_longest

from textual import on
from textual.app import ComposeResult
from textual.events import Key
from textual.geometry import Size

from recall_tui.dsh.model import Answer, Question
from recall_tui.language import tr
from recall_tui.ui.actions import bindings
from recall_tui.ui.keymap import key_for, keys_for
from recall_tui.ui.screens.view import Dialog
from recall_tui.ui.text import Line, padded, paragraph, spread, text_of, width_of
from recall_tui.ui.widgets.fields import Field
from recall_tui.ui.widgets.lines import LineList, set_border_title
from recall_tui.ui.widgets.reading import RequiredReading

_ROWS_IN_SIGHT = 4  # This many options fit into 24 rows, together with the question and the field.
_ROW_CELLS = 60  # An option with its description fits into its row if it is no wider than this.


class _Options(LineList[str]):
    """The page keys scroll the question, so that it can be read without leaving the options."""

    def __init__(self, question: RequiredReading, draw: Callable[[str, int], Line]) -> None:
        super().__init__(classes="fitted above", draw=draw)
        self._question = question

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        """With a `max-height` instead, the box would keep empty rows for the options that are out of sight."""
        return min(len(self.rows), max(viewport.height // 5, _ROWS_IN_SIGHT))

    def action_page_up(self) -> None:
        self._question.action_page_up()

    def action_page_down(self) -> None:
        self._question.action_page_down()


class QuestionsScreen(Dialog[list[Answer]]):
    BINDINGS = bindings("choices")
    AUTO_FOCUS = ""

    def __init__(self, questions: tuple[Question, ...]) -> None:
        super().__init__(tr("The agent asks"))
        self._questions = questions
        self._answers: list[Answer] = []
        self._ticked: set[str] = set()
        self._text = RequiredReading("fitted above")
        self._options = _Options(self._text, self._draw)
        self._text.styles.max_height = "50vh"
        self._field = Field(placeholder=tr("{key}, then type an answer of your own", key=key_for("next_pane")))

    @property
    def _question(self) -> Question:
        return self._questions[min(len(self._answers), len(self._questions) - 1)]

    def content(self) -> ComposeResult:
        yield from (self._text, self._options, self._field)

    def on_mount(self) -> None:
        self._ask()

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "tick" or (self._question.multiple and self.focused is self._options)

    def action_tick(self) -> None:
        if self._options.current is not None:
            self._ticked ^= {self._options.current}
            self._options.refresh()

    @on(LineList.Chosen)
    def _choose(self) -> None:
        self._answer(self._ticked or {self._options.current or ""})

    @on(Field.Submitted)
    def _submit(self) -> None:
        if self._ticked or self._field.value.strip():
            self._answer(self._ticked)
        else:
            self.app.warn(tr("Type an answer first."))

    def _answer(self, selected: set[str]) -> None:
        if not self._text.check_read():
            return
        in_order = tuple(option for option in self._question.options if option in selected)
        self._answers.append(Answer(self._question.id, in_order, self._field.value.strip()))
        self._ask()

    def _ask(self) -> None:
        if len(self._answers) >= len(self._questions):
            self.close(self._answers)
            return
        question, self._ticked, self._field.value = self._question, set(), ""
        self._text.start(_paragraphs(question))
        self._show_progress()
        self._options.display = bool(question.options)
        self._options.set_rows(question.options, 0)
        self._options.refresh(layout=True)
        self.set_focus(self._options if question.options else self._field)

    @on(RequiredReading.Scrolled)
    def _show_progress(self) -> None:
        number = f"{len(self._answers) + 1}/{len(self._questions)}" if len(self._questions) > 1 else ""
        set_border_title(self.box, tr("The agent asks"), " · ".join(filter(None, (self._text.reminder, number))))

    def on_key(self, event: Key) -> None:
        """The field has no use for the page keys, so they scroll the question from there too."""
        for action, scroll in (("page_up", self._text.action_page_up), ("page_down", self._text.action_page_down)):
            if self.focused is self._field and event.key in keys_for(action) and event.character is None:
                scroll()

    def _draw(self, option: str, width: int) -> Line:
        box = (" [✓] " if option in self._ticked else " [ ] ") if self._question.multiple else " "
        return spread([(box, "good"), *_rows(self._question).get(option, [(option, "")])], [], width)


def _rows(question: Question) -> dict[str, Line]:
    """Return each option with its description. There are none if a description could go unread there."""
    if question.descriptions and len(question.options) > _ROWS_IN_SIGHT:
        return {}
    column = max((width_of([(label, "")]) for label in question.options), default=0) + 2
    rows = {
        label: [(padded(label, column), ""), (description, "muted")]
        for label, description in zip_longest(question.options, question.descriptions, fillvalue="")
    }
    return rows if all(width_of(row) <= _ROW_CELLS and "\n" not in text_of(row) for row in rows.values()) else {}


def _paragraphs(question: Question) -> list[Line]:
    lines = [paragraph(question.header, "strong")] if question.header else []
    lines.append(paragraph(question.text))
    if question.detail:
        lines += [[], paragraph(question.detail, "accent")]
    if question.options and not _rows(question):
        lines.append([])
        for label, description in zip_longest(question.options, question.descriptions):
            lines.append(paragraph(label, "strong", ("• ", "muted")))
            if description:
                lines.append(paragraph(description, "muted", ("  ", "")))
    return lines
