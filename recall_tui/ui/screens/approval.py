"""The dialog that allows or rejects one tool call. It shows every argument, or else it cannot allow the call."""

from textual import on
from textual.app import ComposeResult
from textual.content import Content

from recall_tui.dsh.model import Approval
from recall_tui.language import tr
from recall_tui.ui.actions import bindings
from recall_tui.ui.keymap import key_for
from recall_tui.ui.screens.view import Dialog
from recall_tui.ui.text import Line, paragraph
from recall_tui.ui.widgets.reading import RequiredReading

_VALUE_LEAD = ("▌ ", "muted")  # It starts every line of a value, so that none can pass for an argument's name.


class ApprovalScreen(Dialog[bool]):
    BINDINGS = bindings("question")

    def __init__(self, approval: Approval) -> None:
        super().__init__(tr("Allow {tool} once?", tool=approval.tool))
        self._can_allow = bool(approval.calls)
        self._text = RequiredReading("fitted")
        self._text.paragraphs = _paragraphs(approval)

    def content(self) -> ComposeResult:
        yield self._text

    def on_mount(self) -> None:
        self._show_keys()

    @on(RequiredReading.Scrolled)
    def _show_keys(self) -> None:
        allow = f"{key_for('yes')} {tr('Yes')}" if self._can_allow else ""
        parts = (self._text.reminder, allow, f"{key_for('no')} {tr('No')}")
        self.box.border_subtitle = Content(" · ".join(filter(None, parts)))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action != "yes" or self._can_allow

    def action_yes(self) -> None:
        if self._text.check_read():
            self.close(True)

    def action_no(self) -> None:
        self.close(False)


def _paragraphs(approval: Approval) -> list[Line]:
    lines = [paragraph(approval.reason)]
    if not approval.calls:
        problem = tr("DSH did not show this call, so it cannot be approved from here.")
        return [*lines, [], paragraph(problem, "warn"), paragraph(tr("Use DSH's page, or reject it."))]
    for call in approval.calls:
        heading = tr("It is part of this call to {tool}:", tool=call.tool) if call.outer else call.tool
        lines += [[], paragraph(heading, "strong")]
        for name, value in call.arguments:
            lines += [paragraph(name, "muted"), paragraph(value, "accent", _VALUE_LEAD)]
    return lines
