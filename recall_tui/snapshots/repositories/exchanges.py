"""Finds the repositories that were deleted, made, replaced or broken, and says whether each can go back whole."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from recall_tui.errors import Notice, notice
from recall_tui.snapshots.paths import ancestors, name_some, parent_of
from recall_tui.snapshots.repositories.actions import Exchange
from recall_tui.snapshots.repositories.edits import MOVED_SINCE, NOT_KEPT
from recall_tui.snapshots.repositories.history import History
from recall_tui.snapshots.repositories.index import users_git
from recall_tui.snapshots.repositories.inquiry import Inquiry
from recall_tui.snapshots.repositories.keeper import WorkTreeKeys
from recall_tui.snapshots.repositories.stored import Family, GitState, directories_of, substance

REPLACED = notice("the repository was replaced")
_HAS_WORKTREE = notice("it has a worktree outside this folder")


class Finding(NamedTuple):
    key: str
    before: Family  # This is what is there now.
    after: Family
    text: Notice
    reason: Notice | None = None  # This is why it must stay as it is.
    outside: bool = False
    unasked: bool = False  # It overwrites nothing, so it is done without `--git restore`.


def since_snapshot(
    inquiry: Inquiry, was_absent: Callable[[str], bool], then: GitState, history: History
) -> Iterator[Finding]:
    """A snapshot may lack a repository only because it did not read it. `was_absent` tells that none was there."""
    now, objects, whole = inquiry.now, inquiry.objects, list[str]()
    for key in sorted({key for state in (then, *(state for state, _ in history)) for key in state.entries}):
        if any(key.startswith(f"{outer}/") for outer in whole):
            continue
        # It goes back to how somebody else last left it, so that their commits are in it.
        goal, latest, previous, outside = then, then, then.family(key), False
        for state, is_own in history:
            if (family := state.family(key)) != previous:
                if not is_own and substance(objects, family) != substance(objects, previous):
                    goal, outside = (state, False) if family else (latest, True)
                latest, previous = state if family else latest, family
        present, wanted = now.family(key), goal.family(key)
        finding = None
        if not present:
            if wanted and not inquiry.is_taken(key):
                is_worktree = parent_of(key).rpartition("/")[2] == "worktrees" and wanted[key].kind == "folder"
                text = notice("the repository was deleted")
                finding = Finding(key, {}, wanted, text, outside=outside, unasked=not is_worktree)
                if is_worktree and not any(keys.own == key for keys in goal.all_work_trees):
                    finding = finding._replace(reason=_HAS_WORKTREE)
        elif then.entries.keys().isdisjoint((key, *ancestors(key))) and not was_absent(key):
            continue
        elif not wanted:
            finding = Finding(key, present, {}, notice("the repository is new"))
        elif key not in then.entries and substance(objects, present) == substance(objects, wanted):
            finding = Finding(key, present, {}, notice("the repository is new"), MOVED_SINCE, outside=True)
        elif fault := _why_not_the_same(inquiry, key, goal):
            finding = Finding(key, present, wanted, fault, MOVED_SINCE if outside else None, outside)
        if finding:
            whole.append(key)
            yield _checked(inquiry, finding, now.work_trees)


def since_operation(inquiry: Inquiry, done: Sequence[Exchange]) -> Iterator[Finding]:
    for key, before, after, _ in done:
        present = inquiry.now.family(key)
        text = notice("the repository was put back") if after else notice("the repository was removed")
        is_as_left = substance(inquiry.objects, present) == substance(inquiry.objects, after)
        if is_as_left and (present or not inquiry.is_taken(key)):
            yield _checked(inquiry, Finding(key, present, before, text), inquiry.now.all_work_trees)
        elif substance(inquiry.objects, present) != substance(inquiry.objects, before):
            yield Finding(key, present, before, text, MOVED_SINCE, outside=True)


def tie_pointers(
    findings: list[Finding], states: Sequence[GitState], happens: Callable[[Finding], bool]
) -> Iterator[Finding]:
    """A `.git` file comes and goes with the git directory that it names."""
    leads_to = {keys.dot_git: keys.own for state in states for keys in state.all_work_trees if keys.dot_git != keys.own}
    for finding in findings:
        own = leads_to.get(finding.key, finding.key)
        other = next((f for f in findings if f is not finding and f"{own}/".startswith(f"{f.key}/")), None)
        if (
            other
            and not finding.reason
            and not happens(other)
            and bool(other.after) == bool(finding.after) != bool(other.before)
        ):
            yield finding._replace(reason=other.reason, unasked=False, outside=other.outside)
        else:
            yield finding


def _why_not_the_same(inquiry: Inquiry, key: str, goal: GitState) -> Notice | None:
    """Returns nothing if what is there is still the same repository, in which single things can go back."""
    present, wanted = inquiry.now.entries[key], goal.entries[key]
    if present == wanted:
        return None
    if present.kind != "folder" or wanted.kind != "folder":
        return REPLACED
    keys = next((k for k in goal.all_work_trees if k.own == key), WorkTreeKeys(key, key, key))
    if (earlier := inquiry.view(goal, keys)) is None:
        return None
    view = inquiry.view(inquiry.now, keys)
    if view is None or (view.own.read("config") != earlier.own.read("config") and _is_refused(inquiry, key)):
        return notice("the repository is broken")
    if earlier.own.is_sha256 != view.own.is_sha256:
        return REPLACED
    if earlier.own.object_files(without=view.own):
        tips = {*earlier.refs("refs").values(), *filter(None, [earlier.commit])}
        if tips and inquiry.probe(view).missing(tips) == tips:
            return REPLACED
    return None


def _is_refused(inquiry: Inquiry, key: str) -> bool:
    return inquiry.is_present and users_git(Path(inquiry.place(key))).attempt("rev-parse", "--git-dir")[0] != 0


def _checked(inquiry: Inquiry, finding: Finding, work_trees: Sequence[WorkTreeKeys]) -> Finding:
    """What goes must be saved whole, and what comes must have its objects. Only these work trees can go."""
    going, coming = (directories_of(inquiry.objects, family) for family in (finding.before, finding.after))
    ours = {keys.own for keys in work_trees}
    if finding.reason:
        return finding
    if unsaved := [f"{key}/{path}" for key, directory in going.items() for path in directory.left_out]:
        return finding._replace(reason=notice("it holds what was not saved: {paths}", paths=name_some(unsaved, 3)))
    if any(directory.read("commondir") and key not in {*ours, *coming} for key, directory in going.items()):
        return finding._replace(reason=_HAS_WORKTREE)
    if not all(inquiry.kept.has(name) for d in (*going.values(), *coming.values()) for name in d.object_files()):
        return finding._replace(reason=NOT_KEPT)
    return finding
