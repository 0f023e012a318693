"""The message under the cursor in full, and what the agent did and said about it. On a step, that step."""

from typing import NamedTuple

from recall_tui.dsh.model import ImageRef, Message, Output, Step
from recall_tui.language import tr
from recall_tui.recall import units
from recall_tui.recall.context import Context
from recall_tui.ui import wording
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.text import Line, paragraph, wrapped
from recall_tui.ui.widgets.lines import Prose

_OWN = ("▌ ", "info")


class _Turn(NamedTuple):
    message: Message | None = None
    running: bool = False
    streaming: str = ""

    @property
    def id(self) -> str:
        return self.message.id if self.message else ""

    def paragraphs(self, context: Context) -> list[Line]:
        return _paragraphs(*self)


class _OneStep(NamedTuple):
    folder: str
    step: Step
    name: str

    @property
    def id(self) -> str:
        return self.step.id

    def paragraphs(self, context: Context) -> list[Line]:
        from recall_tui.ui.panes.step_details import step_paragraphs

        return step_paragraphs(context, *self)


class ConversationPane(Prose):
    def __init__(self) -> None:
        super().__init__("conversation")
        self._shown: _Turn | _OneStep = _Turn()
        self._drawn = ""
        self._worker = LatestOnlyWorker(self)

    def show_turn(self, message: Message | None, running: bool = False, streaming: str = "") -> None:
        self._show(_Turn(message, running, streaming))

    def show_step(self, folder: str, step: Step, name: str) -> None:
        self._show(_OneStep(folder, step, name))

    def snapshots_changed(self) -> None:
        """The snapshot after a step comes a moment later than its result, and a subagent's later still."""
        if isinstance(self._shown, _OneStep):
            self.rewrap()

    def _show(self, shown: _Turn | _OneStep) -> None:
        if shown != self._shown:
            self._shown = shown
            if not (self._worker.busy and shown.id and shown.id == self._drawn):
                self.rewrap()

    def rewrap(self) -> None:
        shown, width, context = self._shown, self.size.width - 1, self.app.context

        def ready(lines: list[Line]) -> None:
            same = bool(shown.id) and shown.id == self._drawn
            at_bottom = self.scroll_offset.y >= self.line_count - self.page
            following = isinstance(shown, _Turn) and (at_bottom if same else shown.running)
            self._drawn = shown.id
            self.show_wrapped(lines)
            if following:
                self.call_after_refresh(self.action_last)
            elif not same:
                self.scroll_to_line(0)
            if shown != self._shown:  # More of the answer has come meanwhile.
                self.rewrap()

        if width > 0:
            self._worker.run(lambda: wrapped(shown.paragraphs(context), width), ready, ignore, delay=0.015)


def _paragraphs(message: Message | None, running: bool, streaming: str) -> list[Line]:
    if message is None:
        return []
    lines = [[_OWN, (tr("You"), "title"), (f"  {wording.timestamp(message.time)}", "muted")]]
    for block in message.blocks:
        if isinstance(block, str):
            lines.append(paragraph(block, lead=_OWN))
        elif isinstance(block, ImageRef):
            about = f"▣ {block.name}  {block.width}×{block.height}  {units.size(block.size)}"
            lines.append(paragraph(about, "accent", _OWN))
        else:
            lines.append(paragraph(tr("{name} (DSH cannot hand it back)", name=block.name), "warn", _OWN))
    if not message.blocks:
        lines.append(paragraph(tr("The text is in DSH, which is not connected."), "muted", _OWN))
    previous = ""
    for output in (*message.outputs, *([Output("text", streaming)] if streaming else [])):
        lines += [[]] * (output.kind != "tool" or previous != "tool") + [_output(output)]
        previous = output.kind
    return [*lines, [], paragraph(tr("Working…"), "accent")] if running else lines


def _output(output: Output) -> Line:
    match output.kind:
        case "tool":
            return paragraph(output.text, "muted", (f"› {output.tool[:24]} ", "accent"))
        case "error":
            return paragraph(output.text, "bad", ("✗ ", "bad"))
        case "stopped":
            return paragraph(tr("Stopped."), "warn", ("■ ", "warn"))
    return paragraph(output.text.strip("\n"))
