"""Taking one turn's or step's changes out, while later work and the chat stay."""

from collections.abc import Callable, Sequence

from recall_tui.errors import UsageError
from recall_tui.recall import changes, hazards, preview
from recall_tui.recall.activity import own_activity
from recall_tui.recall.context import Context
from recall_tui.recall.flow import Choices, Goal
from recall_tui.recall.preview import NothingInScope, Proposal
from recall_tui.recall.targets import Target
from recall_tui.snapshots.model import Operation, RestoreRequest


def revert_goal(context: Context, find: Callable[[], Target], hunks: Sequence[tuple[str, int]] = ()) -> Goal:
    """Of a file that has any of the `hunks`, only those go. They are numbered as in the patch of the work."""
    return lambda choices: _propose(context, find(), choices, tuple(hunks))


def _propose(context: Context, target: Target, choices: Choices, hunks: tuple[tuple[str, int], ...]) -> Proposal:
    if choices.scope == "chat":
        raise NothingInScope("A revert changes only files.", "Choose another scope.")
    if not (target.message or target.step):
        raise UsageError("Only a turn or a step can be reverted.", "To go back to a snapshot, recall it.")
    preview.refuse_if_remote(context, target)
    if (start := target.snapshot) is None or start.root is None:
        raise NothingInScope("Its changes were not recorded, so it cannot be reverted.", "Pick another one.")
    if target.step and not start.step:
        raise NothingInScope("That step changed nothing, so there is nothing to revert.", "Pick another one.")
    running = own_activity(context, target.workspace, target.session, files=True, chat=False)
    notices = [
        *changes.remarks_on(changes.work_at(context, target)),
        *hazards.writers(context, target.workspace, target.session, running),
    ]
    label = preview.label_for(context, target) or (start.step.tool if start.step else "")
    request = RestoreRequest(
        start.workspace, "revert", start.id, target.session, target.inherited, choices.selection, hunks=hunks
    )
    return Proposal(
        Operation("", target.workspace, "revert", target.step or target.message, label, target.session),
        preview.plan_of(context, request),
        running=running,
        notices=tuple(notices),
    )
