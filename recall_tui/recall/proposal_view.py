"""An offer as the TUI and DSH's page put it to the user."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from recall_tui.errors import Notice
from recall_tui.language import tr
from recall_tui.recall import consequences, git_moves, moves, wording
from recall_tui.recall.context import Context
from recall_tui.recall.flow import Offer
from recall_tui.recall.manifest import Manifest
from recall_tui.recall.perform import Outcome
from recall_tui.snapshots.model import GitMove
from recall_tui.snapshots.paths import is_elsewhere, name_some


class ProposalView(NamedTuple):
    """Laying out its rows can take a while, so the TUI does that off the event loop."""

    offer: Offer
    manifest: Manifest  # It includes the paths that the user took out.
    totals: Counter[str]
    outside: int

    @staticmethod
    def of(context: Context, offer: Offer) -> "ProposalView":
        if (plan := offer.proposal.plan) is None:
            return ProposalView(offer, Manifest(), Counter(), 0)
        workspace, changes = plan.request.workspace, list(plan.changes)
        if offer.unticked:
            changes = sorted([*changes, *offer.unticked], key=lambda change: (is_elsewhere(change.path), change.path))
        items = moves.find(context, workspace, changes)
        manifest = Manifest.of(workspace, changes, plan.skipped, plan.fingerprint, plan.lost, plan.git, items)
        return ProposalView(offer, manifest, consequences.totals(plan, items), len(plan.outside))

    def counted(self, outcome: Outcome) -> Outcome:
        """The word of success counts a move as one file, as the confirmation did."""
        moved = consequences.totals(outcome.plan, self.manifest.outline.items)["move"] if outcome.plan else 0
        return outcome._replace(operation=outcome.operation._replace(changed=outcome.operation.changed - moved))

    @property
    def git(self) -> Sequence[GitMove]:
        return plan.git if (plan := self.offer.proposal.plan) else ()

    @property
    def title(self) -> str:
        if self.offer.proposal.plan is None:
            return tr("Files")
        title = tr("Changes {files}", files=wording.files(self.totals.total()))
        return title + (" · " + tr("{count:,} outside", count=self.outside)) * bool(self.outside)

    @property
    def warnings(self) -> list[str]:
        offer, plan = self.offer, self.offer.proposal.plan
        notices = [*(consequences.losses(plan) if plan else ()), *offer.remarks, *offer.proposal.notices]
        warnings = [wording.translate_notice(each) for each in (*notices, *(plan.notices if plan else ()))]
        return warnings + [tr("This session is still working: {work}.", work=offer.work)] * bool(offer.work)

    @property
    def left_alone(self) -> str:
        plan = self.offer.proposal.plan
        return tr("{count:,} left alone", count=len(plan.skipped)) if plan and plan.skipped else ""

    @property
    def if_empty(self) -> str:
        """This stands in place of a manifest that has no rows."""
        plan = self.offer.proposal.plan
        return tr("No captured file changes. See above.") if plan and plan.notices else tr("No file changes.")

    @property
    def of_files(self) -> str:
        """Like the next two, it says what will happen, and is empty if there is nothing to say."""
        phrases = [wording.translate_notice(phrase) for phrase in consequences.to_do(self.totals)]
        phrases += [tr("{count:,} taken out", count=out)] if (out := self._taken_out) else []
        return wording.listed(phrases) if self.totals else ""

    @property
    def of_chat(self) -> list[Notice]:
        return consequences.chat(self.offer.proposal)

    @property
    def of_git(self) -> str:
        return "" if "git" in self.offer.questions else wording.sentences(consequences.git(self.git))

    @property
    def moved_in_git(self) -> str:
        """It names what the choice about git is about, since those rows may be scrolled out of sight."""
        return name_some([wording.translate_notice(git_moves.sentence(m)) for m in self.git if m.fate != "leave"], 2)

    @property
    def _taken_out(self) -> int:
        paths, moved = (change.path for change in self.offer.unticked), self.manifest.moves
        return len({moved[path].path if path in moved else path for path in paths})
