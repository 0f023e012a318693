"""The agent's questions, one after the other."""

from textual import on
from textual.app import ComposeResult

from recall_tui.dsh.model import Answer, Question
from recall_tui.language import tr
from recall_tui.ui.actions import bindings
from recall_tui.ui.keymap import key_for
from recall_tui.ui.screens.view import Dialog
from recall_tui.ui.text import Line, paragraph, spread
from recall_tui.ui.widgets.fields import Field
from recall_tui.ui.widgets.lines import LineList, Prose, set_border_title


class QuestionsScreen(Dialog[list[Answer]]):
    BINDINGS = bindings("choices")
    AUTO_FOCUS = ""

    def __init__(self, questions: tuple[Question, ...]) -> None:
        super().__init__(tr("The agent asks"))
        self._questions = questions
        self._answers: list[Answer] = []
        self._ticked: set[str] = set()
        self._text = Prose(classes="fitted above", can_focus=False)
        self._options: LineList[str] = LineList(classes="fitted above", draw=self._draw)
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
        in_order = tuple(option for option in self._question.options if option in selected)
        self._answers.append(Answer(self._question.id, in_order, self._field.value.strip()))
        self._ask()

    def _ask(self) -> None:
        if len(self._answers) >= len(self._questions):
            self.close(self._answers)
            return
        question, self._ticked, self._field.value = self._question, set(), ""
        if len(self._questions) > 1:
            set_border_title(self.box, tr("The agent asks"), f"{len(self._answers) + 1}/{len(self._questions)}")
        self._text.show([paragraph(question.text)])
        self._options.display = bool(question.options)
        self._options.set_rows(question.options, 0)
        self._options.refresh(layout=True)
        self.set_focus(self._options if question.options else self._field)

    def _draw(self, option: str, width: int) -> Line:
        box = (" [✓] " if option in self._ticked else " [ ] ") if self._question.multiple else " "
        return spread([(box, "good"), (option, "")], [], width)
