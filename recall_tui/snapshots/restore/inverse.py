"""Works out what each path becomes when one turn's or step's changes are taken out of the present files.

Each change is merged in backwards: the base is the version that it made, and the two sides are the version before it
and the present one. Renames are followed as `git revert` follows them, by how alike two files are.
"""

from collections.abc import Callable, Collection, Mapping, Sequence

from recall_tui.snapshots import diffs
from recall_tui.snapshots.model import Change, Entry
from recall_tui.snapshots.restore.merge import Conflict, Merger
from recall_tui.snapshots.restore.planning import is_folder
from recall_tui.snapshots.storage.trees import Tree, compare, shallow
from recall_tui.snapshots.workspace import Workspace

Runs = Mapping[str, Sequence[Change]]  # These are each path's changes, oldest first.


class Inverse:
    def __init__(self, workspace: Workspace, runs: Runs, end: Entry, now: Tree) -> None:
        """`end` is the state that the work left."""
        self._workspace, self._runs, self._end, self._now = workspace, runs, end, now
        self._merger = Merger(workspace)
        self.moved = self._renamed_later()  # This maps a path of the work to the name that its file has now.
        self.changes: dict[str, Change] = {}
        self.conflicts: set[str] = set()
        self.carried: dict[str, str] = {}  # A file goes back from the first name to the second, with its later edits.

    def work_out(self, is_chosen: Callable[[str], bool], blocked: Collection[str] = ()) -> None:
        """The `blocked` files cannot have their old names back."""
        plain = {path for path in self._runs if is_chosen(self.moved.get(path, path))}
        for old, new in self._own_renames(plain).items():
            if self._present(old) != self._runs[old][-1].before:  # Otherwise it has been taken back already.
                plain -= {old, new}
                self._rename_back(old, new, is_blocked=new in blocked)
        for path in plain:
            place, runs = self.moved.get(path, path), self._runs[path]
            try:
                self._set(place, without(self._merger, runs, self._present(place)), runs)
            except Conflict:
                if is_worth_listing(runs):
                    self.conflicts.add(place)

    def _rename_back(self, old: str, new: str, *, is_blocked: bool) -> None:
        (*earlier, removal), (creation, *later) = self._runs[old], self._runs[new]
        runs = [*earlier, creation._replace(before=removal.before), *later]
        try:
            if is_blocked or self._present(old) is not None or not _is_file(self._present(new)):
                raise Conflict
            self._set(old, without(self._merger, runs, self._present(new)), [*runs, removal])
        except Conflict:
            self.conflicts.update((old, self.moved.get(new, new)))
            return
        self._set(new, None, [creation])
        if old in self.changes:
            self.carried[new] = old

    def _set(self, path: str, wanted: Entry | None, runs: Sequence[Change]) -> None:
        if wanted != self._present(path):
            guarded = self._now.is_guarded(path) or any(run.guarded for run in runs)
            self.changes[path] = Change(path, self._present(path), wanted, by=runs[-1].by, guarded=guarded)

    def _present(self, path: str) -> Entry | None:
        return shallow(self._now.get(path))

    def _own_renames(self, paths: Collection[str]) -> dict[str, str]:
        """A rename is a removal and a creation. They need pairing only if something has happened to either since."""
        removed = {p: last.before for p in paths if (last := self._runs[p][-1]).after is None and _is_file(last.before)}
        made = {p: first.after for p in paths if (first := self._runs[p][0]).before is None and _is_file(first.after)}
        made = {path: entry for path, entry in made.items() if self._runs[path][-1].after is not None}
        untouched = all(
            len(self._runs[path]) == 1 and self._present(path) == self._runs[path][0].after for path in removed | made
        )
        return {} if untouched else diffs.renames(self._workspace.store, removed, made)

    def _renamed_later(self) -> dict[str, str]:
        left = {path: runs[-1].after for path, runs in self._runs.items() if _is_file(runs[-1].after)}
        missing = {path: entry for path, entry in left.items() if is_folder(now := self._present(path)) or not now}
        if not missing:
            return {}
        since = [c for c in compare(self._workspace.objects, self._end, self._now.root) if c.path not in self._runs]
        # The other files that have gone take part, since a new file may well be one of theirs.
        gone = {change.path: change.before for change in since if change.after is None and _is_file(change.before)}
        new = {change.path: change.after for change in since if change.before is None and _is_file(change.after)}
        found = diffs.renames(self._workspace.store, gone | missing, new)
        return {path: found[path] for path in missing if path in found}


def without(merger: Merger, runs: Sequence[Change], present: Entry | None) -> Entry | None:
    """Raises `Conflict` if later work stands in the way."""
    for run in reversed(runs):
        present = merger.merge(run.before, run.after, present)
    return present


def is_worth_listing(runs: Sequence[Change]) -> bool:
    """A folder that only came or went is no conflict of its own, since the files in it tell the story."""
    return not all(run.makes_or_removes_folder for run in runs)


def _is_file(entry: Entry | None) -> bool:
    return entry is not None and entry.kind == "file"
