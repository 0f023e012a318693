"""The one flow of every operation: propose, choose, confirm, and propose again if the plan no longer holds.

A front end shows an `Offer`, changes the `Choices`, and confirms the offer that it showed. It decides nothing.
A new kind of operation is a new `Goal`, and a new choice is a field of `Choices` or of its `Selection`.
"""

from collections.abc import Callable
from contextlib import suppress
from typing import Literal, NamedTuple

from recall_tui.dsh.model import CannotCutInTurn, DshUnavailable
from recall_tui.errors import Notice, RecallError, notice
from recall_tui.recall import activity, handover, other_folders
from recall_tui.recall.context import Context
from recall_tui.recall.perform import Outcome, perform
from recall_tui.recall.preview import NoSnapshot, NothingInScope, Proposal, Scope, propose_recall, propose_undo
from recall_tui.recall.targets import Target, whole_turn
from recall_tui.snapshots.model import (
    Change,
    KeptChanging,
    Operation,
    PlanChanged,
    Progress,
    Selection,
    Skipped,
    SkipReason,
    no_progress,
)
from recall_tui.snapshots.paths import name_some, within

Question = Literal["outside", "git", "stop"]


class Choices(NamedTuple):
    scope: Scope | None = None  # None stands for the widest that is possible.
    selection: Selection = Selection()
    whole_turn: bool = False  # The user goes back to the start of a step's turn, in place of the step.
    keep_original: bool = False  # A recall leaves the session that it forks listed.


Goal = Callable[[Choices], Proposal]


def recall_goal(context: Context, find: Callable[[Choices], Target]) -> Goal:
    """The target is found anew for each proposal, since its snapshot or DSH may have appeared meanwhile."""

    def propose(choices: Choices) -> Proposal:
        target = whole_turn(context, find(choices)) if choices.whole_turn else find(choices)
        proposal = propose_recall(context, target, choices.scope or "both", choices.selection)
        if proposal.cut is None or choices.keep_original:
            return proposal
        archived = handover.archived_by_recall(context, proposal.operation)
        return proposal._replace(operation=proposal.operation._replace(archived=archived))

    return propose


def undo_goal(context: Context, undone: Operation) -> Goal:
    """Later operations may have led the conversation on, so the undo starts from where it is now."""

    def propose(choices: Choices) -> Proposal:
        way = None
        if choices.scope != "files" and undone.new_session:
            with suppress(DshUnavailable):  # The proposal says what that means.
                way = handover.after_undo(context, undone)
        updated = undone._replace(session=way.destination, new_session=way.session) if way else undone
        proposal = propose_undo(context, updated, choices.scope or "both", choices.selection)
        if not (way and proposal.return_to):
            return proposal
        return proposal._replace(operation=proposal.operation._replace(archived=way.archived, revived=way.revived))

    return propose


class Offer(NamedTuple):
    """Everything that a front end shows before the user confirms."""

    choices: Choices  # These are the choices in effect, so the scope is set.
    proposal: Proposal
    unticked: tuple[Change, ...] = ()  # The user took these rows out, and can put them back.
    work: Notice | None = None  # This names what the session has running.
    remarks: tuple[Notice, ...] = ()  # These say why the scope is narrower, or why the user is asked again.
    refusal: RecallError | None = None  # The offer before this one was confirmed, and failed with this.
    changed: tuple[str, ...] = ()  # These paths' rows differ from that offer's.
    whole_turn_offered: bool = False  # DSH cannot cut at the step, so `Choices.whole_turn` is the other way back.

    @property
    def questions(self) -> list[Question]:
        """What the user must still answer, in order. Confirming with `stop` answers the last."""
        plan = self.proposal.plan
        undecided = plan is not None and self.choices.selection.outside is None and bool(plan.outside)
        asked: dict[Question, bool] = {
            "outside": undecided,
            "git": bool(plan and plan.open_in_git),
            "stop": bool(self.proposal.running),
        }
        return [question for question, is_open in asked.items() if is_open]


class Flow:
    """One operation, from its first proposal to its outcome. Its calls block, and must not overlap."""

    def __init__(self, context: Context, goal: Goal) -> None:
        self._context, self._goal = context, goal
        self._narrowed: dict[Scope | None, Notice] = {}
        self._cannot_cut = False

    def propose(self, choices: Choices) -> Offer:
        choices, proposal = (choices, self._goal(choices)) if choices.scope else self._widest(choices)
        if proposal.plan is not None:
            writers = other_folders.check_unshared(self._context, proposal.plan, proposal.operation.session)
            proposal = proposal._replace(notices=(*proposal.notices, *writers))
        running, session = proposal.running, proposal.operation.session
        return Offer(
            choices,
            proposal,
            self._unticked(choices) if proposal.plan else (),
            activity.describe(self._context, running, session) if running else None,
            (self._narrowed[choices.scope],) if choices.scope in self._narrowed else (),
            whole_turn_offered=self._cannot_cut,
        )

    def confirm(self, offer: Offer, *, stop: bool = False, progress: Progress = no_progress) -> Outcome | Offer:
        """Carries out exactly this offer. If it no longer holds, nothing moves, and a new one has the same choices."""
        try:
            return self._as_done(perform(self._context, offer.proposal, stop=stop, progress=progress))
        except activity.StillWorking as refusal:
            return self.propose(offer.choices)._replace(refusal=refusal)
        except PlanChanged as refusal:
            again = self.propose(offer.choices)
            changed = _changed_paths(offer.proposal, again.proposal)
            return again._replace(remarks=(*again.remarks, _asked_again(changed)), refusal=refusal, changed=changed)

    def confirm_unseen(self, offer: Offer, *, stop: bool, progress: Progress = no_progress) -> tuple[Offer, Outcome]:
        """The user agreed without looking. A changed plan is excused only by the last writes of work that we stop, or
        by files that keep changing, which the new plan leaves."""
        while isinstance(result := self.confirm(offer, stop=stop, progress=progress), Offer):
            excused = isinstance(result.refusal, KeptChanging) or (stop and offer.proposal.running)
            if result.refusal and not excused:
                raise result.refusal
            offer = result
        return offer, result

    def _as_done(self, outcome: Outcome) -> Outcome:
        """The engine leaves the files that turn out to keep changing, so the outcome must not list them as changed."""
        plan, left = outcome.plan, outcome.not_made
        if plan is None or not left:
            return outcome
        plan = plan._replace(
            changes=tuple(change for change in plan.changes if change.path not in left),
            skipped=tuple(sorted([*plan.skipped, *(Skipped(path, SkipReason.CHANGING) for path in left)])),
        )
        remark = notice("These files keep changing, and were left as they are: {paths}", paths=name_some(left))
        return outcome._replace(plan=plan, notices=(*outcome.notices, remark))

    def _widest(self, choices: Choices) -> tuple[Choices, Proposal]:
        scope: Scope
        try:
            return choices._replace(scope="both"), self._goal(choices._replace(scope="both"))
        except DshUnavailable as error:
            first: RecallError = error
            scope, remark = "files", notice("DSH is away, so only the files can go back.")
        except CannotCutInTurn as error:
            first, self._cannot_cut = error, True
            scope, remark = (
                "files",
                notice("This DSH cannot cut inside a turn, so only the files can go back to this step."),
            )
        except NoSnapshot as error:
            first = error
            scope, remark = "chat", notice("This message has no snapshot, so only the chat can go back.")
        choices = choices._replace(scope=scope)
        try:
            proposal = self._goal(choices)
        except NothingInScope:
            raise first from None
        self._narrowed[scope] = remark
        return choices, proposal

    def _unticked(self, choices: Choices) -> tuple[Change, ...]:
        if not (without := set(choices.selection.without)):
            return ()
        whole = self._goal(choices._replace(selection=choices.selection._replace(without=()))).plan
        return tuple(change for change in whole.changes if within(change.path, without)) if whole else ()


def _changed_paths(seen: Proposal, now: Proposal) -> tuple[str, ...]:
    before, after = (set(proposal.plan.changes if proposal.plan else ()) for proposal in (seen, now))
    return tuple(sorted({change.path for change in before ^ after}))


def _asked_again(changed: tuple[str, ...]) -> Notice:
    if not changed:
        return notice("The files changed after you saw the manifest. This is the new one: confirm again.")
    return notice(
        "The files changed after you saw the manifest: {paths}. This is the new one: confirm again.",
        paths=name_some(changed),
    )
