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
from recall_tui.snapshots.repositories.exchanges import Finding
from recall_tui.snapshots.repositories.history import History
from recall_tui.snapshots.repositories.inquiry import Inquiry
from recall_tui.snapshots.repositories.keeper import WorkTreeKeys
from recall_tui.snapshots.repositories.ledger import Ledger
from recall_tui.snapshots.repositories.report import Report
from recall_tui.snapshots.repositories.stored import GitState, directories_of
from recall_tui.snapshots.storage.trees import Tree

_NOT_CHOSEN = notice("it is not among the chosen paths")
_NO_FOLDER = notice("its folder does not come back")
_OTHER_FORMAT = notice("the new one has another object format")


class GitPlan(NamedTuple):
    moves: tuple[GitMove, ...] = ()
    actions: Actions = Actions()
    unsaved: tuple[str, ...] = ()  # These paths are missing from the repositories that come back.


class Beyond(NamedTuple):
    """This is what only the plan for the other folders can tell of the place of a `.git` there."""

    is_chosen: Callable[[str], bool] = lambda _: True
    was_absent: Callable[[str], bool] = lambda _: True


class GitPlanner:
    """It works in two parts: the files' plan needs to know what goes, and what comes needs that plan's folders."""

    def __init__(
        self,
        inquiry: Inquiry,
        workspace: str,
        selection: Selection,
        beyond: Beyond,
        *,
        restoring: bool,
    ) -> None:
        self._inquiry, self._workspace, self._selection, self._restoring = inquiry, workspace, selection, restoring
        self._beyond = beyond
        self._findings: list[Finding] = []
        self._moves: list[GitMove] = []
        self._edits: list[Edit] = []

    def since_snapshot(self, target: Entry, then: GitState, history: History, *, only_own: bool = False) -> None:
        """With `only_own`, what only others have moved is neither changed nor listed. In another folder it never is."""
        files, states = Tree(self._inquiry.objects, target), [then, *(state for state, _ in history)]
        others = {key for state in states for key in state.other_keys}

        def was_absent(key: str) -> bool:
            if key in others:
                return self._beyond.was_absent(self._inquiry.place(key))
            return not os.path.isabs(key) and not key.startswith("../") and files.get(key) is None

        findings = [
            kept
            for found in exchanges.since_snapshot(self._inquiry, was_absent, then, history)
            if (kept := _if_own(found, states, history) if only_own or found.key in others else found)
        ]
        self._take_in(findings, states)
        own = {keys for state in states for keys in state.work_trees}
        for work_trees in self._staying(states):
            ledgers = [ledger for keys in work_trees if (ledger := self._ledger(keys, states, history))]
            if not ledgers and not only_own and work_trees[0] in own:
                self._list_if_in_other_format(work_trees[0], then)
            for ledger in ledgers[1:]:
                ledgers[0].share_with(ledger)
            for ledger in ledgers:
                is_other = ledger.now.keys not in own
                self._edit(ledger, is_other=is_other, only_own=only_own or is_other)

    def since_operation(self, before: GitState, done: Actions) -> None:
        inquiry = self._inquiry
        self._take_in(list(exchanges.since_operation(inquiry, done.exchanges)), [before, inquiry.now])
        for edit in done.edits:
            if (first := inquiry.view(before, edit.keys)) and (now := inquiry.view(inquiry.now, edit.keys)):
                self._edit(Ledger.of_operation(first, edit, now), is_other=edit.keys in before.other_work_trees)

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
        others = {key for state in states for key in state.other_keys}

        def is_chosen(key: str) -> bool:
            if key in others:
                return self._beyond.is_chosen(self._inquiry.place(key))
            return (not only or within(key, only)) and not within(key, without)

        chosen = [f if f.reason or is_chosen(f.key) else f._replace(reason=_NOT_CHOSEN) for f in findings]
        self._findings = list(exchanges.tie_pointers(chosen, states, self._happens))

    def _is_unasked(self, finding: Finding) -> bool:
        return finding.unasked and (not finding.outside or self._selection.outside == "revert")

    def _happens(self, finding: Finding) -> bool:
        return not finding.reason and (self._restoring or self._is_unasked(finding))

    def _staying(self, states: Sequence[GitState]) -> Iterator[list[WorkTreeKeys]]:
        """Yields the work trees to plan of each repository that stays and has changed.

        The first is the workspace's own, or else the uppermost. The rest are other folders that the session worked in.
        """
        whole = tuple(f"{finding.key}/" for finding in self._findings if finding.before and not finding.outside)
        found = {keys.shared: [keys] for s in states for keys in sorted(s.work_trees, key=_depth, reverse=True)}
        for keys in sorted({keys for state in states for keys in state.other_work_trees}, key=lambda k: (_depth(k), k)):
            if keys.own not in (known.own for known in found.setdefault(keys.shared, [])):
                found[keys.shared].append(keys)
        for shared, work_trees in sorted(found.items()):
            directories = {shared, *(keys.own for keys in work_trees)}
            is_same = all(len({state.entries.get(key) for state in states}) == 1 for key in directories)
            if not is_same and not f"{shared}/".startswith(whole):
                yield work_trees

    def _ledger(self, keys: WorkTreeKeys, states: Sequence[GitState], history: History) -> Ledger | None:
        views = [self._inquiry.view(state, keys) for state in states]
        first = next((at for at, view in enumerate(views) if view), 0)
        later, remade, is_own = [], [], True
        previous, was_deleted = views[first], False
        for view, (state, own) in zip(views[first + 1 :], history[first:], strict=True):
            is_own &= own  # A state without the repository passes its ownership on to the next.
            was_deleted |= is_own and keys.shared not in state.entries
            if view:
                # One that has only been moved back still has all its objects.
                if was_deleted and previous and previous.shared.object_files(without=view.shared):
                    remade.append(view)
                later.append((view, is_own))
                previous, is_own, was_deleted = view, True, False
        if later and views[-1] and (start := views[first]) and start.shared.is_sha256 == views[-1].shared.is_sha256:
            return Ledger.of_history(start, later, remade)
        return None

    def _list_if_in_other_format(self, keys: WorkTreeKeys, then: GitState) -> None:
        """Somebody else's replacement stays, and none of the old objects or refs would fit into this one."""
        first, now = (self._inquiry.view(state, keys) for state in (then, self._inquiry.now))
        is_listed = any(finding.key == keys.shared for finding in self._findings)
        if first and now and first.shared.is_sha256 != now.shared.is_sha256 and not is_listed:
            self._moves.append(
                GitMove(keys.dot_git, "repository", "", exchanges.REPLACED, "leave", _OTHER_FORMAT, True)
            )

    def _edit(self, ledger: Ledger, *, is_other: bool, only_own: bool = False) -> None:
        probe = self._inquiry.probe(ledger.now)
        verdict = EditPlanner(ledger, probe, self._inquiry.kept, self.leaving).plan()
        moves = Report(ledger, verdict, probe, only_own=only_own).moves()
        if is_other and not self._beyond.is_chosen(self._inquiry.place(ledger.now.keys.dot_git)):
            moves = [m._replace(fate="leave", reason=m.reason or _NOT_CHOSEN, must_choose=False) for m in moves]
        if not self._restoring:
            moves = [move._replace(fate="keep") if move.fate == "restore" else move for move in moves]
        elif any(move.fate == "restore" for move in moves):
            self._edits.append(verdict.edit)
        self._moves += moves

    def _anchor(self, folder: str, will_exist: Callable[[str], bool]) -> str:
        while folder != self._workspace and not (os.path.isdir(folder) and will_exist(folder)):
            folder = os.path.dirname(folder)
        return folder


def _if_own(finding: Finding, states: Sequence[GitState], history: History) -> Finding | None:
    steps = zip(states, history, strict=False)
    if any(own and old.family(finding.key) != new.family(finding.key) for old, (new, own) in steps):
        return finding._replace(reason=finding.reason or MOVED_SINCE) if finding.outside else finding
    return None


def _depth(keys: WorkTreeKeys) -> int:
    return keys.dot_git.count("/") - keys.dot_git.count("../")
