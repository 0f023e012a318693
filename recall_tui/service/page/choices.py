"""The choices that apply to an offer. The page draws whatever is listed here, and answers with an option's id."""

from typing import NamedTuple

from recall_tui.language import tr
from recall_tui.recall import git_moves, wording
from recall_tui.recall.flow import Choices, Offer
from recall_tui.recall.proposal_view import ProposalView


class Picks(NamedTuple):
    """All that the user has chosen so far."""

    choices: Choices = Choices()
    stop: bool = False


class Option(NamedTuple):
    id: str
    label: str
    chosen: bool
    result: Picks  # This is what a click on it leads to.


class Group(NamedTuple):
    """One with a single option is a check box."""

    label: str
    options: list[Option]
    hint: str = ""
    unanswered: bool = False


def groups(picks: Picks, view: ProposalView | None, *, only_files: bool) -> list[Group]:
    """After a refusal there is no offer, and the scope is still there to change."""
    more = [group(picks, view) for group in (_outside, _git, _original, _stop)] if view else []
    return list(filter(None, [None if only_files else _scope(picks), *more]))


def is_answered(picks: Picks, offer: Offer) -> bool:
    return not set(offer.questions) - ({"stop"} if picks.stop else set())


def _scope(picks: Picks) -> Group:
    choices = picks.choices
    options = [
        Option(f"scope-{scope}", label, scope == choices.scope, picks._replace(choices=choices._replace(scope=scope)))
        for scope, label in wording.scopes().items()
    ]
    return Group(tr("Scope"), options)


def _outside(picks: Picks, view: ProposalView) -> Group | None:
    plan, selection = view.offer.proposal.plan, picks.choices.selection
    if plan is None or not (selection.outside or plan.outside):
        return None
    options = [
        Option(
            f"outside-{choice}",
            label,
            choice == selection.outside,
            picks._replace(choices=picks.choices._replace(selection=selection._replace(outside=choice))),
        )
        for choice, label in wording.outside_options().items()
    ]
    meaning = wording.outside_meaning(selection.outside, view.offer.proposal.operation.kind)
    return Group(tr("Outside"), options, meaning, "outside" in view.offer.questions)


def _git(picks: Picks, view: ProposalView) -> Group | None:
    if not git_moves.has_choice(view.git):
        return None
    selection, unanswered = picks.choices.selection, "git" in view.offer.questions
    options = [
        Option(
            f"git-{choice}",
            label,
            choice == git_moves.in_effect(view.git, selection.git) and not unanswered,
            picks._replace(choices=picks.choices._replace(selection=selection._replace(git=choice))),
        )
        for choice, label in wording.git_options().items()
    ]
    return Group("Git", options, view.moved_in_git, unanswered)


def _original(picks: Picks, view: ProposalView) -> Group | None:
    keep = picks.choices.keep_original
    other = picks._replace(choices=picks.choices._replace(keep_original=not keep))
    option = Option("keep-original", tr("Keep it listed"), keep, other)
    return Group(tr("Original"), [option]) if view.offer.proposal.cut else None


def _stop(picks: Picks, view: ProposalView) -> Group | None:
    option = Option("stop", tr("Stop it and go on"), picks.stop, picks._replace(stop=not picks.stop))
    hint = "" if picks.stop else tr("Wait for it, or agree to stop it.")
    return Group(tr("Running work"), [option], hint, not picks.stop) if "stop" in view.offer.questions else None
