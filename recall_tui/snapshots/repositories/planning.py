"""What a recall or an undo does to the user's repositories, and the list of what has moved in them."""

import os
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from recall_tui.errors import notice
from recall_tui.snapshots.model import Entry, GitMove, Selection
from recall_tui.snapshots.paths import within
from recall_tui.snapshots.repositories import exchanges
from recall_tui.snapshots.repositories.actions import Actions, Edit, Exchange
from recall_tui.snapshots.repositories.edits import MOVED_SINCE, EditPlanner
from recall_tui.snapshots.repositories.exchanges import Finding, History
from recall_tui.snapshots.repositories.inquiry import Inquiry
from recall_tui.snapshots.repositories.keeper import WorkTreeKeys
from recall_tui.snapshots.repositories.ledger import Ledger
from recall_tui.snapshots.repositories.report import Report
from recall_tui.snapshots.repositories.stored import GitState, directories_of
from recall_tui.snapshots.storage.trees import Tree

_NOT_CHOSEN = notice("it is not among the chosen paths")
_NO_FOLDER = notice("its folder does not come back")


class GitPlan(NamedTuple):
    moves: tuple[GitMove, ...] = ()
    actions: Actions = Actions()
    unsaved: tuple[str, ...] = ()  # These paths are missing from the repositories that come back.


class GitPlanner:
    """It works in two parts: the files' plan needs to know what goes, and what comes needs that plan's folders."""

    def __init__(self, inquiry: Inquiry, workspace: str, selection: Selection, *, restoring: bool) -> None:
        self._inquiry, self._workspace, self._selection, self._restoring = inquiry, workspace, selection, restoring
        self._findings: list[Finding] = []
        self._moves: list[GitMove] = []
        self._edits: list[Edit] = []

    def since_snapshot(self, target: Entry, history: History, *, only_own: bool = False) -> None:
        """With `only_own`, what only others have moved is neither changed nor listed."""
        inquiry, then = self._inquiry, GitState(self._inquiry.objects, target)
        states = [then, *(state for state, _ in history)]
        findings = list(exchanges.since_snapshot(inquiry, Tree(inquiry.objects, target), then, history))
        self._take_in(list(_own_findings(findings, states, history)) if only_own else findings, states)
        for keys in self._main_work_trees(states):
            views = [inquiry.view(state, keys) for state in states]
            first = next((at for at, view in enumerate(views) if view), 0)
            later, is_own = [], True
            for view, (_, own) in zip(views[first + 1 :], history[first:], strict=True):
                is_own &= own  # A state without the repository passes its ownership on to the next.
                if view:
                    later.append((view, is_own))
                    is_own = True
            if later and views[-1] and (start := views[first]) and start.shared.is_sha256 == views[-1].shared.is_sha256:
                self._edit(Ledger.of_history(start, later), only_own=only_own)

    def since_operation(self, safety: Entry, done: Actions) -> None:
        inquiry, before = self._inquiry, GitState(self._inquiry.objects, safety)
        self._take_in(list(exchanges.since_operation(inquiry, done.exchanges)), [before, inquiry.now])
        for edit in done.edits:
            if (first := inquiry.view(before, edit.keys)) and (now := inquiry.view(inquiry.now, edit.keys)):
                self._edit(Ledger.of_operation(first, edit, now))

    @property
    def leaving(self) -> list[str]:
        """These are the keys of what the operation removes."""
        return [key for f in self._findings if self._happens(f) and not f.after for key in f.before]

    def finish(self, will_exist: Callable[[str], bool]) -> GitPlan:
        """`will_exist` tells whether a folder is there once the files have gone back."""
        moves, done, unsaved = [], [], []
        for finding in self._findings:
            folder = os.path.dirname(self._inquiry.place(finding.key))
            is_nested = any(finding.key.startswith(f"{key}/") for key in self._inquiry.now.entries)
            if finding.after and not finding.reason and not is_nested and not will_exist(folder):
                finding = finding._replace(reason=_NO_FOLDER)
            if happens := self._happens(finding):
                done.append(Exchange(finding.key, finding.before, finding.after, self._anchor(folder, will_exist)))
                coming = directories_of(self._inquiry.objects, finding.after).items()
                unsaved += [f"{key}/{path}" for key, directory in coming for path in directory.left_out]
            move = GitMove(finding.key, "repository", "", finding.text, "leave", finding.reason, finding.outside)
            if not finding.reason:
                move = move._replace(fate="restore" if happens else "keep", optional=not self._is_unasked(finding))
            moves.append(move)
        return GitPlan((*moves, *self._moves), Actions(tuple(done), tuple(self._edits)), tuple(unsaved))

    def _take_in(self, findings: list[Finding], states: Sequence[GitState]) -> None:
        only, without = self._selection.only, self._selection.without
        chosen = [
            f
            if f.reason or ((not only or within(f.key, only)) and not within(f.key, without))
            else f._replace(reason=_NOT_CHOSEN)
            for f in findings
        ]
        self._findings = list(exchanges.tie_pointers(chosen, states, self._happens))

    def _is_unasked(self, finding: Finding) -> bool:
        return finding.unasked and (not finding.outside or self._selection.outside == "revert")

    def _happens(self, finding: Finding) -> bool:
        return not finding.reason and (self._restoring or self._is_unasked(finding))

    def _main_work_trees(self, states: Sequence[GitState]) -> Iterator[WorkTreeKeys]:
        """Yields one for each repository that stays: the workspace's own, or else the uppermost."""
        whole = tuple(f"{finding.key}/" for finding in self._findings if finding.before and not finding.outside)
        found = {keys.shared: keys for state in states for keys in sorted(state.work_trees, key=_depth, reverse=True)}
        for shared, keys in sorted(found.items()):
            is_same = all(len({state.entries.get(key) for state in states}) == 1 for key in (shared, keys.own))
            if not is_same and not f"{shared}/".startswith(whole):
                yield keys

    def _edit(self, ledger: Ledger, *, only_own: bool = False) -> None:
        probe = self._inquiry.probe(ledger.now)
        verdict = EditPlanner(ledger, probe, self._inquiry.kept, self.leaving).plan()
        moves = Report(ledger, verdict, probe, only_own=only_own).moves()
        if not self._restoring:
            moves = [move._replace(fate="keep") if move.fate == "restore" else move for move in moves]
        elif any(move.fate == "restore" for move in moves):
            self._edits.append(verdict.edit)
        self._moves += moves

    def _anchor(self, folder: str, will_exist: Callable[[str], bool]) -> str:
        while folder != self._workspace and not (os.path.isdir(folder) and will_exist(folder)):
            folder = os.path.dirname(folder)
        return folder


def _own_findings(findings: Sequence[Finding], states: Sequence[GitState], history: History) -> Iterator[Finding]:
    for finding in findings:
        steps = zip(states, history, strict=False)
        if any(own and old.family(finding.key) != new.family(finding.key) for old, (new, own) in steps):
            yield finding._replace(reason=finding.reason or MOVED_SINCE) if finding.outside else finding


def _depth(keys: WorkTreeKeys) -> int:
    return keys.dot_git.count("/") - keys.dot_git.count("../")
