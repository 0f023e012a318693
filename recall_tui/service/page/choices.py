"""The choices that apply to an offer. The page draws whatever is listed here, and answers with an option's id."""

from typing import NamedTuple

from recall_tui.language import tr
from recall_tui.recall import git_moves, wording
from recall_tui.recall.flow import Choices, Offer
from recall_tui.snapshots.model import GitChoice, Outside
from recall_tui.snapshots.paths import name_some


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


def groups(picks: Picks, offer: Offer | None) -> list[Group]:
    """After a refusal there is no offer, and the scope is still there to change."""
    more = [group(picks, offer) for group in (_outside, _git, _original, _stop)] if offer else []
    return [_scope(picks), *filter(None, more)]


def is_answered(picks: Picks, offer: Offer) -> bool:
    return not set(offer.questions) - ({"stop"} if picks.stop else set())


def _scope(picks: Picks) -> Group:
    choices = picks.choices
    options = [
        Option(f"scope-{scope}", label, scope == choices.scope, picks._replace(choices=choices._replace(scope=scope)))
        for scope, label in wording.scopes().items()
    ]
    return Group(tr("Scope"), options)


def _outside(picks: Picks, offer: Offer) -> Group | None:
    plan, selection = offer.proposal.plan, picks.choices.selection
    if plan is None or not (selection.outside or plan.outside):
        return None
    labels: dict[Outside, str] = {"revert": tr("Revert them too"), "keep": tr("Keep them")}
    options = [
        Option(
            f"outside-{choice}",
            label,
            choice == selection.outside,
            picks._replace(choices=picks.choices._replace(selection=selection._replace(outside=choice))),
        )
        for choice, label in labels.items()
    ]
    return Group(tr("Outside"), options, wording.outside_meaning(selection.outside), "outside" in offer.questions)


def _git(picks: Picks, offer: Offer) -> Group | None:
    plan, selection, unanswered = offer.proposal.plan, picks.choices.selection, "git" in offer.questions
    if plan is None or not git_moves.has_choice(plan.git):
        return None
    in_effect = selection.git or ("restore" if any(m.optional and m.fate == "restore" for m in plan.git) else "keep")
    labels: dict[GitChoice, str] = {"keep": tr("Keep it as it is"), "restore": tr("Put it back too")}
    options = [
        Option(
            f"git-{choice}",
            label,
            choice == in_effect and not unanswered,
            picks._replace(choices=picks.choices._replace(selection=selection._replace(git=choice))),
        )
        for choice, label in labels.items()
    ]
    moves = [git_moves.sentence(move) for move in plan.git if move.fate != "leave"]
    return Group("Git", options, name_some([tr(move.template, **move.values) for move in moves], 2), unanswered)


def _original(picks: Picks, offer: Offer) -> Group | None:
    keep = picks.choices.keep_original
    other = picks._replace(choices=picks.choices._replace(keep_original=not keep))
    option = Option("keep-original", tr("Keep it in the list"), keep, other)
    return Group(tr("Original session"), [option]) if offer.proposal.cut else None


def _stop(picks: Picks, offer: Offer) -> Group | None:
    option = Option("stop", tr("Stop it and go on"), picks.stop, picks._replace(stop=not picks.stop))
    hint = "" if picks.stop else tr("Wait for it, or agree to stop it.")
    return Group(tr("Running work"), [option], hint, not picks.stop) if "stop" in offer.questions else None
