"""One turn in full: the user's message, and all that the agent did and said."""

from collections.abc import Sequence
from functools import lru_cache

from recall_tui.dsh.model import ImageRef, Message, Output, Step, named_arguments
from recall_tui.language import tr
from recall_tui.recall import units
from recall_tui.ui import wording
from recall_tui.ui.prose.document import Piece
from recall_tui.ui.prose.pieces import BLANK, Code, Heading, Markdown, code, plain
from recall_tui.ui.prose.splitting import Splitter
from recall_tui.ui.text import Span

_OWN = ("▌ ", "info")


def turn_pieces(message: Message, running: bool, streaming: Sequence[Markdown]) -> list[Piece]:
    pieces: list[Piece] = [Heading((_OWN, (tr("You"), "title"), (f"  {wording.timestamp(message.time)}", "muted")))]
    for block in message.blocks:
        if isinstance(block, str):
            pieces += plain(block, lead=_OWN)
        elif isinstance(block, ImageRef):
            pieces += plain(f"▣ {block.name}  {block.width}×{block.height}  {units.size(block.size)}", "accent", _OWN)
        else:
            pieces += plain(f"▤ {block.name}", "accent", _OWN)
    if not message.blocks:
        pieces += plain(tr("The text is in DSH, which is not connected."), "muted", _OWN)
    previous, calls = "", (step for step in message.steps if not step.outer)
    for output in message.outputs:
        pieces += [BLANK] * (output.kind != "tool" or previous != "tool")
        pieces += _call(output, next(calls, None)) if output.kind == "tool" else _said(output)
        previous = output.kind
    if streaming[0].text:
        pieces += [BLANK, *streaming]
    return [*pieces, BLANK, *plain(tr("Working…"), "accent")] if running else pieces


@lru_cache(1000)  # The turn is put together again with every word of a streaming answer.
def command_pieces(tool: str, arguments: str, lead: Span) -> tuple[Code, ...]:
    """Return the call's command or program whole, if it has one."""
    languages = {"command": "powershell" if tool == "pwsh" else "bash", "code": "typescript"}
    found = ((value, languages[name]) for name, value in named_arguments(arguments) if name in languages)
    return tuple(piece for value, language in found for piece in code(value.strip("\n"), language, lead))


def _call(output: Output, step: Step | None) -> Sequence[Piece]:
    lead = (f"› {output.tool[:24]} ", "key")
    return (step and command_pieces(step.tool, step.arguments, lead)) or plain(output.text, "muted", lead)


def _said(output: Output) -> Sequence[Piece]:
    match output.kind:
        case "error":
            return plain(output.text, "bad", ("✗ ", "bad"))
        case "stopped":
            return plain(tr("Stopped."), "warn", ("■ ", "warn"))
    return _answer(output.text)


@lru_cache(1000)
def _answer(text: str) -> tuple[Markdown, ...]:
    return tuple(Splitter().split(text))
