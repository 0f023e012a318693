"""A manifest as lines of text."""

from collections.abc import Iterator, Sequence

from recall_tui.cli.output import column
from recall_tui.language import spoken, tr
from recall_tui.recall import git_moves
from recall_tui.snapshots.model import GitMove, Plan
from recall_tui.snapshots.paths import is_elsewhere
from recall_tui.snapshots.reasons import ELSEWHERE_HEADING, REASON_TEXT, loss_text


def as_lines(plan: Plan) -> Iterator[str]:
    for lost in plan.lost:
        yield f"{column('LOST', 8)}{lost.path}  {spoken(loss_text(lost))}"
    outside = "  " + tr("(outside)")
    first_elsewhere = next((change for change in plan.changes if is_elsewhere(change.path)), None)
    steps = {by: "  " + tr("(step {step})", step=by) if by else "" for by in {change.by for change in plan.changes}}
    actions = {action: column(action, 8) for action in ("modify", "restore", "delete")}
    for change in plan.changes:
        if change is first_elsewhere:
            yield spoken(ELSEWHERE_HEADING)
        marks = f"{'/' * change.is_folder}{outside * change.outside}{steps[change.by]}"
        yield f"{actions[change.action]}{change.path}{marks}"
    for path, reason in plan.skipped:
        yield f"{column('leave', 8)}{path}  ({spoken(REASON_TEXT[reason])})"
    for move in plan.git:
        yield f"{'git':8}{spoken(git_moves.sentence(move))}  ({spoken(git_moves.fate(move))})"
        yield from (f"{'':10}{commit}" for commit in git_moves.commits(move))
    if any(move.fate == "keep" for move in plan.git):
        yield tr("With `--git restore`, git goes back too.")
    if not plan.changes:
        yield tr("No captured files to change, but note:") if plan.notices else tr("No files to change.")
    yield from map(spoken, plan.notices)


def git_lines(moves: Sequence[GitMove]) -> Iterator[str]:
    """These only describe what has moved, where no operation would act on it."""
    for move in moves:
        yield f"{'git':8}{spoken(git_moves.sentence(move))}"
        yield from (f"{'':10}{commit}" for commit in git_moves.commits(move))
