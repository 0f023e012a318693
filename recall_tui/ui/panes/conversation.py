"""The message under the cursor in full, and what the agent did and said about it."""

from recall_tui.dsh.model import ImageRef, Message, Output
from recall_tui.language import tr
from recall_tui.recall import units
from recall_tui.ui import wording
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.text import Line, paragraph, wrapped
from recall_tui.ui.widgets.lines import Prose

_OWN = ("▌ ", "info")


class ConversationPane(Prose):
    def __init__(self) -> None:
        super().__init__("conversation")
        self._shown: tuple[Message | None, bool, str] = (None, False, "")
        self._drawn = ""
        self._worker = LatestOnlyWorker(self)

    def show_turn(self, message: Message | None, running: bool = False, streaming: str = "") -> None:
        if (message, running, streaming) != self._shown:
            self._shown = message, running, streaming
            if not (self._worker.busy and message and message.id == self._drawn):
                self.rewrap()

    def rewrap(self) -> None:
        shown, width = self._shown, self.size.width - 1
        message, running, _ = shown

        def ready(lines: list[Line]) -> None:
            same = message is not None and message.id == self._drawn
            following = self.scroll_offset.y >= self.line_count - self.page if same else running
            self._drawn = message.id if message else ""
            self.show_wrapped(lines)
            if following:
                self.call_after_refresh(self.action_last)
            elif not same:
                self.scroll_to_line(0)
            if shown != self._shown:  # More of the answer has come meanwhile.
                self.rewrap()

        if width > 0:
            self._worker.run(lambda: wrapped(_paragraphs(*shown), width), ready, ignore, delay=0.015)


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
