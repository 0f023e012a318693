"""An operation on the command line: choosing, confirming and carrying out."""

import argparse
import sys
import threading
from collections.abc import Iterator
from importlib import import_module

from recall_tui import signals
from recall_tui.cli import output
from recall_tui.cli.manifest import as_lines
from recall_tui.cli.notices import show_notices
from recall_tui.cli.typed_paths import paths_in, selection, tell_unknown
from recall_tui.language import tr
from recall_tui.recall.as_json import outcome_data
from recall_tui.recall.context import Context
from recall_tui.recall.flow import Choices, Flow, Goal, Offer
from recall_tui.recall.perform import Outcome
from recall_tui.recall.preview import Proposal, Scope
from recall_tui.system.streams import is_terminal


def carry_out(context: Context, arguments: argparse.Namespace, workspace: str, goal: Goal) -> output.Result:
    threading.Thread(target=import_module, args=["filelock"]).start()  # It loads while the recorder plans.
    # A narrower scope is offered only to somebody who is there to read about it.
    scope: Scope | None = arguments.scope or (None if is_terminal(sys.stdin) and not arguments.yes else "both")
    flow = Flow(context, goal)
    chosen = selection(arguments, workspace, lambda whole: paths_in(flow.propose(Choices(scope, whole)).proposal.plan))
    offer = flow.propose(Choices(scope, chosen, keep_original=getattr(arguments, "keep_original", False)))
    tell_unknown(offer.proposal.plan)
    if arguments.yes:
        with signals.shielded(), output.progress(tr("Restoring")) as progress:
            return _result(context, *flow.confirm_unseen(offer, stop=arguments.stop, progress=progress), unseen=True)
    if offer.whole_turn_offered:
        output.tell(*offer.remarks)
        if (
            output.ask(tr("Take back the files alone, or files and chat to the start of the turn?"), ["files", "turn"])
            == "turn"
        ):
            offer = flow.propose(offer.choices._replace(scope="both", whole_turn=True))
    while True:
        output.tell(*offer.remarks, *_describe(offer.proposal))
        if "outside" in offer.questions:
            question = tr("Some changes were made outside this session.")
            if offer.proposal.operation.kind == "undo":
                question = tr("Some files have changed since that operation.")
            answer = output.ask(question, ["revert", "keep"])
            chosen = offer.choices.selection._replace(outside="keep" if answer == "keep" else "revert")
            offer = flow.propose(offer.choices._replace(selection=chosen))
            continue
        if "git" in offer.questions:
            answer = output.ask(tr("The session left an operation open in git. Put git back too?"), ["restore", "keep"])
            chosen = offer.choices.selection._replace(git="keep" if answer == "keep" else "restore")
            offer = flow.propose(offer.choices._replace(selection=chosen))
            continue
        if offer.work:
            output.tell(tr("This stops: {work}", work=offer.work))
        output.ask(tr("Go ahead?"), ["yes"])
        with signals.shielded(), output.progress(tr("Restoring")) as progress:
            result = flow.confirm(offer, stop=arguments.stop or "stop" in offer.questions, progress=progress)
        if isinstance(result, Outcome):
            return _result(context, offer, result, unseen=False)
        offer = result


def _describe(proposal: Proposal) -> Iterator[object]:
    yield from as_lines(proposal.plan) if proposal.plan else [tr("Files stay as they are.")]
    if proposal.cut is not None and (step := proposal.cut.step):
        yield tr(
            "The chat goes on in a new session, from just before: {tool} {summary}",
            tool=step.tool,
            summary=step.summary,
        )
    elif proposal.cut is not None:
        yield tr("The chat goes on in a new session, with this in its draft: {text}", text=proposal.operation.label)
    elif proposal.return_to:
        yield tr("The chat returns to {session}", session=proposal.return_to)
    yield from (tr("{session} is archived.", session=session) for session in proposal.operation.archived)
    yield from (tr("{session} comes back too.", session=session) for session in proposal.operation.revived[1:])
    yield from proposal.notices


def _result(context: Context, offer: Offer, outcome: Outcome, *, unseen: bool) -> output.Result:
    operation, draft, data = outcome.operation, outcome.draft, outcome_data(offer.proposal, outcome)
    show_notices(context, [*(offer.proposal.notices if unseen else ()), *outcome.notices])
    lines = list(as_lines(outcome.plan)) if outcome.plan and unseen else []
    if operation.new_session:
        lines.append(tr("The chat goes on in {session}", session=operation.new_session))
    if draft is not None and not draft.blocks:
        lines.append(tr("To go on: recall-tui send {session} --text TEXT", session=operation.new_session))
    elif draft is not None:
        lines.append(tr("To send its draft: recall-tui send {session}", session=operation.new_session))
    return output.Result(
        data, [*lines, tr("Done. To take this back: recall-tui undo {operation}", operation=operation.id)]
    )
