"""Manifests on the command line: choosing, printing, confirming and carrying out."""

import argparse
import os
import signal
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from recall_tui.cli import output
from recall_tui.errors import UsageError
from recall_tui.recall import activity
from recall_tui.recall.context import Context
from recall_tui.recall.perform import Outcome, perform
from recall_tui.recall.preview import Proposal
from recall_tui.snapshots.model import Plan, PlanChanged, Selection
from recall_tui.snapshots.paths import canonical, contains
from recall_tui.snapshots.reasons import REASON_TEXT


def selection(arguments: argparse.Namespace, workspace: str) -> Selection:
    """A relative path counts from the current folder if that is in the workspace, else from the workspace."""
    root = canonical(workspace)
    base = os.getcwd() if arguments.paths and contains(root, ".") else root
    only = []
    for path in arguments.paths:
        folder, name = os.path.split(os.path.normpath(os.path.join(base, path)))
        # Links on the way into the workspace are followed; a link inside it is a path like any other.
        ways = [
            os.path.join(folder, name),
            os.path.join(canonical(folder), name),
            canonical(os.path.join(folder, name)),
        ]
        inside = next((way for way in ways if os.path.join(way, "").startswith(os.path.join(root, ""))), None)
        if inside is None:
            raise UsageError("{path} is not in {folder}.", "Name a path in the workspace.", path=path, folder=root)
        only.append(os.path.relpath(inside, root).replace(os.sep, "/"))
    return Selection(arguments.outside, () if "." in only else tuple(only))


def as_data(plan: Plan | None) -> dict[str, Any]:
    changes, skipped = (plan.changes, plan.skipped) if plan else ((), ())
    return {
        "changes": [{"path": change.path, "action": change.action, "outside": change.outside} for change in changes],
        "skipped": [item._asdict() for item in skipped],
        "notices": [str(notice) for notice in plan.notices] if plan else [],
    }


def as_lines(plan: Plan) -> Iterator[str]:
    for change in plan.changes:
        yield f"{change.action:8}{change.path}{'/' * change.is_folder}{'  (outside)' * change.outside}"
    for path, reason in plan.skipped:
        yield f"{'leave':8}{path}  ({REASON_TEXT[reason]})"
    if not plan.changes:
        yield "No files to change."
    yield from map(str, plan.notices)


def carry_out(
    context: Context, arguments: argparse.Namespace, workspace: str, propose: Callable[[Selection], Proposal]
) -> output.Result:
    chosen, stop = selection(arguments, workspace), arguments.stop
    proposal = propose(chosen)
    while True:
        if not arguments.yes:
            output.tell(*_describe(proposal))
            if proposal.plan is not None and proposal.plan.outside and chosen.outside is None:
                answer = output.ask("Some changes were made outside this session.", ["revert", "keep"])
                proposal = propose(chosen := chosen._replace(outside="keep" if answer == "keep" else "revert"))
                continue
            if proposal.running:
                output.tell(f"This stops: {activity.describe(context, proposal.running)}")
            output.ask("Go ahead?", ["yes"])
            stop = stop or bool(proposal.running)
        try:
            with _undisturbed(), output.progress("Restoring") as progress:
                return _result(proposal, perform(context, proposal, stop=stop, progress=progress), arguments.yes)
        except PlanChanged as error:
            # With `--yes`, only the work that we stopped ourselves is excused.
            if arguments.yes and not proposal.running:
                raise
            output.tell(error.problem)
            proposal = propose(chosen)


def _describe(proposal: Proposal) -> Iterator[object]:
    yield from as_lines(proposal.plan) if proposal.plan else ["Files stay as they are."]
    if proposal.cut is not None:
        yield f"The chat goes on in a new session, with this in its draft: {proposal.operation.label}"
    elif proposal.return_to:
        yield f"The chat returns to {proposal.return_to}"
    if proposal.cut is not None or proposal.return_to:
        yield f"{proposal.operation.session} is archived."
    yield from proposal.notices


def _result(proposal: Proposal, outcome: Outcome, unseen: bool) -> output.Result:
    operation, draft = outcome.operation, outcome.draft
    data: dict[str, Any] = as_data(outcome.plan) | {
        "operation": operation.id,
        "session": operation.new_session or None,
        "draft": draft and {"text": draft.text, "images": [image.path for image in draft.images]},
    }
    data["notices"] += map(str, [*proposal.notices, *outcome.notices])
    output.tell(*(proposal.notices if unseen else ()), *outcome.notices)
    lines = list(as_lines(outcome.plan)) if outcome.plan and unseen else []
    if operation.new_session:
        lines.append(f"The chat goes on in {operation.new_session}")
    if draft is not None:
        lines.append(f"To send its draft: recall-tui send {operation.new_session}")
    return output.Result(data, [*lines, f"Done. To take this back: recall-tui undo {operation.id}"])


@contextmanager
def _undisturbed() -> Iterator[None]:
    """Neither a hang-up nor Ctrl+C stops a recall halfway."""
    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32":
        numbers.append(signal.SIGHUP)
    handlers = [signal.signal(number, lambda *_: None) for number in numbers]
    try:
        yield
    finally:
        for number, handler in zip(numbers, handlers, strict=True):
            signal.signal(number, handler)
