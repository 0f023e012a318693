"""One step in full: its call, what it printed, and what it did to the files."""

from collections.abc import Iterator

from recall_tui.dsh.model import Step
from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.recall import changes
from recall_tui.recall.context import Context
from recall_tui.recall.secrets import COMMANDS, may_show_secret
from recall_tui.snapshots.model import Change, thinned
from recall_tui.ui import wording
from recall_tui.ui.keymap import key_for
from recall_tui.ui.panes.steps import ending, marker
from recall_tui.ui.panes.turn_details import command_pieces
from recall_tui.ui.patch import Patch
from recall_tui.ui.prose.document import Piece
from recall_tui.ui.prose.pieces import Heading, plain

MOST_FILES = 12  # The manifest shows any number of files, and diffs of any length.
MOST_LINES = 200
SHOWN_BY_THE_DIFF = ("content", "old_string", "new_string")
NEVER_MASKED = ("file_path", "path", "workdir", "description", "pattern", "offset", "limit")


def step_pieces(context: Context, folder: str, step: Step, name: str, revealed: bool) -> list[Piece]:
    """This reads the store, so call it off the event loop."""
    sign, tone = marker(step)
    title = (f"{sign} ", tone), (tr("Step {name}", name=name), "title"), (f"  {step.tool}", "accent")
    pieces: list[Piece] = [Heading((*title, (f"  {ending(step)}", tone)))]
    try:
        work = changes.work_of_steps(context, folder, [step.id]).get(step.id)
        files = work.files if work else ()
        masked = not revealed and may_show_secret(context, folder, step, files)
        diff = list(_thinned(files) if work and work.thinned else _diff(context, folder, files, revealed))
        for remark in changes.remarks_on(work) if work and step.state != "running" else []:
            diff += plain(wording.translate_notice(remark), "warn", ("! ", "warn"))
    except RecallError as error:  # Without the store, nothing says that the output is harmless.
        files, masked, diff = (), not revealed, [*plain(wording.explain(error), "bad")]
    pieces += command_pieces(step.tool, step.arguments, ("$ ", "muted"))
    for argument, value in step.named_arguments:
        # Each tool has its own name for a file's content, so only the known harmless arguments escape the mask.
        shown = argument in NEVER_MASKED if masked else not (files and argument in SHOWN_BY_THE_DIFF)
        if shown and argument not in COMMANDS:
            pieces += plain(value, "muted", (f"{argument[:24]}: " if argument else "", "muted"))
    if output := step.output.strip("\n"):
        pieces += plain(_mask(), "muted", ("▌ ", tone)) if masked else plain(output, lead=("▌ ", tone))
    return pieces + diff


def _mask() -> str:
    return tr("It may hold secrets. {key} shows its content.", key=key_for("reveal"))


def _thinned(files: tuple[Change, ...]) -> Iterator[Piece]:
    for change in files[:MOST_FILES]:
        yield from plain(change.path, "strong")
    yield from plain(wording.explain(thinned()), "warn", ("! ", "warn"))


def _diff(context: Context, folder: str, files: tuple[Change, ...], revealed: bool) -> Iterator[Piece]:
    words = {"modify": tr("modify"), "restore": tr("add"), "delete": tr("delete")}
    room, whole = MOST_LINES, len(files) <= MOST_FILES
    hidden = set() if revealed else changes.masked(context, folder, files[:MOST_FILES])
    for change in files[:MOST_FILES]:
        yield from plain(change.path, "strong", (f"{words[change.action]} ", "accent"))
        if change.path in hidden:
            yield from plain(_mask(), "muted")
            continue
        text = changes.patch(context, folder, [change], named=[change.path]) if room else b""
        patch = Patch(text.decode(errors="replace"))
        whole = whole and 0 < room >= len(patch)
        for line in map(patch.line, range(min(room, len(patch)))):
            yield from plain(line.text, {"added": "good", "removed": "bad"}.get(line.tone, line.tone))
        room = max(room - len(patch), 0)
    if not whole:
        yield from plain(tr("… {key} lists all that the step did.", key=key_for("toggle_view")), "muted")
