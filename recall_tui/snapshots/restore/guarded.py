"""Applies `guard_rule.py` to the guarded files in a workspace's plan."""

from collections.abc import Collection, Iterator, Sequence
from functools import cache

from recall_tui.errors import Notice, notice
from recall_tui.snapshots.model import Change, Selection, SkipReason
from recall_tui.snapshots.paths import ancestors, name_some, parent_of, with_ancestors
from recall_tui.snapshots.restore.databases import files_of, is_essential, owner_of
from recall_tui.snapshots.restore.guard_rule import why_it_stays
from recall_tui.snapshots.restore.moves import edited_renames
from recall_tui.snapshots.storage.annexes import is_annexed
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.trees import Tree, shallow
from recall_tui.snapshots.timeline.attribution import Attribution


def classified(differences: Sequence[Change], target: Tree) -> list[Change]:
    """The target decides the class of what it holds, and of what has been added to its guarded folders."""

    @cache
    def is_in_guarded(folder: str) -> bool:
        return bool(folder) and (target.is_guarded(folder) if target.get(folder) else is_in_guarded(parent_of(folder)))

    def is_guarded(change: Change) -> bool:
        if change.after is None:
            return change.guarded or is_in_guarded(parent_of(change.path))
        return change.guarded and (change.after.reason is not None or target.is_guarded(change.path))

    return [c if (guarded := is_guarded(c)) == c.guarded else c._replace(guarded=guarded) for c in differences]


def with_history(differences: Sequence[Change], now: Tree, target: Tree, history: Attribution | None) -> list[Change]:
    """A file that became guarded after the target goes back to how it was first seen, before any step wrote it.

    That the target left out what is guarded now is no difference worth listing.
    """
    changes = {c.path: c for c in differences if not (c.guarded and c.after and c.after.reason)}
    for path, trail in history.trails.items() if history else ():
        if is_annexed(path):
            continue
        if (then := target.get(path)) is None and path in changes:
            changes[path] = changes[path]._replace(guarded=True)
        elif then is not None and then.reason and (present := shallow(now.get(path))) != trail[0].before:
            for place in (path, *ancestors(path)):
                if place in changes and (after := changes[place].after) and after.reason:
                    del changes[place]
            changes[path] = Change(path, present, trail[0].before, guarded=True)
    return list(changes.values())


def renamed_and_edited(objects: Objects, changes: Sequence[Change], now: Tree, history: Attribution | None) -> set[str]:
    """Returns the new files that are mostly somebody else's version of a guarded file which has gone."""
    orphans = set(_orphans(now, history).values())
    if orphans and (orphans := orphans - {change.before.oid for change in changes if change.before}):
        new = [c for c in changes if c.before and c.before.kind == "file" and not (c.after or c.guarded)]
        return edited_renames(objects, sorted(orphans), new)
    return set()


def wiped_out(changes: Sequence[Change], now: Tree, target: Tree, history: Attribution | None) -> list[Notice]:
    """Names the guarded files that somebody else made after the target and a step deleted. No row shows those."""
    if history is None or not (orphans := _orphans(now, history)):
        return []
    present = {change.before.oid for change in changes if change.before}
    steps = {
        path: history.by[path]
        for path, oid in sorted(orphans.items())
        if path in history.by and oid not in present and target.get(path) is None
        if not is_annexed(path) and owner_of(path) is None
    }
    if not steps:
        return []
    return [
        notice(
            "The session deleted these, which somebody else made after this snapshot: {paths}."
            " To get them back, revert the step that did it: {steps}",
            paths=name_some(steps),
            steps=name_some(dict.fromkeys(steps.values()), 3),
        )
    ]


def outgrown(differences: Sequence[Change]) -> list[Notice]:
    """Names what the target saved and the limits now keep out. Ask before those paths are pinned."""
    over = [c for c in differences if c.before and c.before.reason is SkipReason.OVER_LIMITS]
    if paths := name_some(sorted(c.path for c in over if c.after and not c.after.reason)):
        return [
            notice(
                "These have gone over the limits for ignored files, so nobody saw who changed what in them: {paths}",
                paths=paths,
            )
        ]
    return []


def _orphans(now: Tree, history: Attribution | None) -> dict[str, bytes]:
    """Returns the version that somebody else last gave to each guarded file which has gone since."""
    paths = history.trails.keys() & history.outside.keys() if history else set()
    left = {path: history.outside[path][-1].after for path in paths if history and now.get(path) is None}
    return {path: entry.oid for path, entry in left.items() if entry and entry.oid}


class GuardedFiles:
    def __init__(self, selection: Selection, now: Tree, then: Tree, databases: Sequence[str]) -> None:
        self._trees = now, then
        self._picked = {*selection.only, *selection.also}
        for files in map(files_of, databases):
            self._picked.update(() if self._picked.isdisjoint(files) else files)
        self._side_files = {side: database for database in databases for side in files_of(database)[1:]}

    def staying(
        self, changes: Collection[Change], history: Attribution | None, *, is_undo: bool
    ) -> dict[str, SkipReason]:
        """`history` is None for a snapshot that was taken by hand."""
        guarded = [change for change in changes if change.guarded and not self._is_picked(change.path)]
        reasons = {}
        for change in guarded:
            is_side_file = change.path in self._side_files
            if is_side_file and not (is_essential(change.path) and self._is_guarded(self._side_files[change.path])):
                continue  # It does as its database does.
            if reason := why_it_stays(change, history, may_delete=is_undo or is_side_file):
                reasons[change.path] = reason
        if reasons:
            for folder in with_ancestors({parent_of(c.path) for c in changes if c.after and c.path not in reasons}):
                if self._trees[0].get(folder) is None:  # Something that comes back needs it.
                    reasons.pop(folder, None)
        return reasons | dict.fromkeys(self._moved(changes, history), SkipReason.MOVED)

    def _is_picked(self, path: str) -> bool:
        """To name an ordinary folder is not to name the secrets in it."""
        above = self._picked.intersection(ancestors(path)) if self._picked else ()
        return path in self._picked or any(map(self._is_guarded, above))

    def _is_guarded(self, path: str) -> bool:
        return any(tree.is_guarded(path) for tree in self._trees)

    def _moved(self, changes: Collection[Change], history: Attribution | None) -> Iterator[str]:
        """If the user rotates a key and the agent then renames the file, the new name has the only copy."""
        if orphans := set(_orphans(self._trees[0], history).values()):
            for change in changes:
                if change.before and change.before.oid in orphans and not self._is_picked(change.path):
                    yield change.path
