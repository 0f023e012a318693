"""What the confirmation says above its manifest, and the choices below it."""

from collections import Counter
from collections.abc import Iterable, Sequence
from functools import reduce
from typing import NamedTuple

from recall_tui.errors import Notice
from recall_tui.language import joined, tr
from recall_tui.recall import consequences, git_moves, moves
from recall_tui.recall.context import Context
from recall_tui.recall.flow import Choices, Offer
from recall_tui.recall.perform import Outcome
from recall_tui.snapshots.model import GitMove, Outside
from recall_tui.snapshots.paths import is_elsewhere, name_some
from recall_tui.ui import wording
from recall_tui.ui.keymap import key_for
from recall_tui.ui.panes.manifest_model import Manifest
from recall_tui.ui.text import Line, Span, padded, paragraph


class ProposalView(NamedTuple):
    """An offer with its rows, which are laid out off the event loop."""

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
    def outcome(self) -> list[Line]:
        lines = []
        if self.totals:
            phrases = [wording.translate_notice(phrase) for phrase in consequences.to_do(self.totals)]
            phrases += [tr("{count:,} taken out", count=out)] if (out := self._taken_out) else []
            lines.append(paragraph(wording.listed(phrases), lead=label(tr("Files"))))
        first, *rest = consequences.chat(self.offer.proposal)
        lines.append(paragraph(wording.translate_notice(first), lead=label(tr("Chat"))))
        lines += [paragraph(_sentences(rest), lead=label(""))] if rest else []
        if self.git and "git" not in self.offer.questions:
            lines.append(paragraph(_sentences(consequences.git(self.git)), lead=label("Git")))
        return lines

    @property
    def _taken_out(self) -> int:
        paths, moved = (change.path for change in self.offer.unticked), self.manifest.moves
        return len({moved[path].path if path in moved else path for path in paths})


def label(text: str) -> Span:
    return padded(text, 9), "muted"


def scope_choice(choices: Choices, *, whole_turn_offered: bool) -> list[Line]:
    scopes = {"scope_both": tr("Files and chat"), "scope_files": tr("Files only"), "scope_chat": tr("Chat only")}
    chosen = "whole_turn" if choices.whole_turn else f"scope_{choices.scope or 'both'}"
    whole_turn = _options("", {"whole_turn": tr("Files and chat, to the start of the turn")}, chosen)
    return [_options(tr("Scope"), scopes, chosen), *[whole_turn] * whole_turn_offered]


def original_choice(*, is_kept: bool) -> list[Line]:
    return [_options(tr("Original"), {"keep_original": tr("Keep it listed")}, "keep_original" * is_kept)]


def outside_choice(chosen: Outside | None) -> list[Line]:
    options = {"revert_outside": tr("Revert them too"), "keep_outside": tr("Keep them")}
    meaning = {
        None: tr("You or another session changed the “outside” files. Choose."),
        "revert": tr("The whole workspace goes back, those changes included."),
        "keep": tr("Only this session's work is taken out. A file that conflicts is left."),
    }[chosen]
    return [
        _options(tr("Outside"), options, f"{chosen}_outside"),
        paragraph(meaning, "muted" if chosen else "warn", label("")),
    ]


def git_choice(view: ProposalView, *, goes_back: bool) -> list[Line]:
    """The line under it names what moved, since those rows may be scrolled out of sight."""
    is_open = "git" in view.offer.questions
    line = [label("Git"), (key_for("toggle_git"), "key")]
    for value, text in ((False, tr("Keep it as it is")), (True, tr("Put it back too"))):
        line.append(_option(text, is_chosen=value == goes_back and not is_open))
    moved = [wording.translate_notice(git_moves.sentence(move)) for move in view.git if move.fate != "leave"]
    return [line, paragraph(name_some(moved, 2), "warn" if is_open else "muted", label(""))]


def _sentences(notices: Iterable[Notice]) -> str:
    return reduce(joined, map(wording.translate_notice, notices))


def _option(text: str, *, is_chosen: bool) -> Span:
    return (f" ● {text} ", "chosen") if is_chosen else (f" ○ {text} ", "")


def _options(name: str, options: dict[str, str], chosen: str) -> Line:
    line = [label(name)]
    for action, text in options.items():
        option = _option(text, is_chosen=action == chosen)
        line += [(key_for(action), option[1] or "key"), option, ("  ", "")]
    return line
