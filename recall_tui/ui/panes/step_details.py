"""One step in full: its call, what it printed, and what it did to the files."""

from collections.abc import Iterator

from recall_tui.dsh.model import Step
from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.recall import changes
from recall_tui.recall.context import Context
from recall_tui.snapshots.model import Change
from recall_tui.ui import wording
from recall_tui.ui.keymap import key_for
from recall_tui.ui.panes.steps import ending, marker
from recall_tui.ui.patch import Patch
from recall_tui.ui.text import Line, paragraph

MOST_FILES = 12  # The manifest shows any number of files, and diffs of any length.
MOST_LINES = 200
COMMANDS = ("command", "code")
SHOWN_BY_THE_DIFF = ("content", "old_string", "new_string")


def step_paragraphs(context: Context, folder: str, step: Step, name: str) -> list[Line]:
    """This reads the store, so call it off the event loop."""
    sign, tone = marker(step)
    title = [(f"{sign} ", tone), (tr("Step {name}", name=name), "title"), (f"  {step.tool}", "accent")]
    lines = [[*title, (f"  {ending(step)}", tone)]]
    try:
        work = changes.work_of_steps(context, folder, [step.id]).get(step.id)
        files = work.files if work else ()
        diff = list(_diff(context, folder, files))
        remarks = changes.remarks_on(work) if work and step.state != "running" else []
        diff += [paragraph(wording.translate_notice(remark), "warn", ("! ", "warn")) for remark in remarks]
    except RecallError as error:
        files, diff = (), [paragraph(wording.explain(error), "bad")]
    for argument, value in step.named_arguments:
        if argument in COMMANDS:
            lines.append(paragraph(value, "strong", ("$ ", "muted")))
        elif not (files and argument in SHOWN_BY_THE_DIFF):
            lines.append(paragraph(value, "muted", (f"{argument[:24]}: " if argument else "", "muted")))
    if output := step.output.strip("\n"):
        lines.append(paragraph(output, lead=("▌ ", tone)))
    return lines + diff


def _diff(context: Context, folder: str, files: tuple[Change, ...]) -> Iterator[Line]:
    words = {"modify": tr("modify"), "restore": tr("add"), "delete": tr("delete")}
    room, whole = MOST_LINES, len(files) <= MOST_FILES
    for change in files[:MOST_FILES]:
        yield paragraph(change.path, "strong", (f"{words[change.action]} ", "accent"))
        if changes.is_masked(change):
            yield paragraph(tr("It may hold secrets, so its content is not shown here."), "muted")
            continue
        patch = Patch(changes.patch(context, folder, [change]).decode(errors="replace")) if room else Patch()
        whole = whole and 0 < room >= len(patch)
        for index in range(min(room, len(patch))):
            text, tone, _ = patch.line(index)
            yield paragraph(text, {"added": "good", "removed": "bad"}.get(tone, tone))
        room = max(room - len(patch), 0)
    if not whole:
        yield paragraph(tr("… {key} lists all that the step did.", key=key_for("toggle_view")), "muted")
