"""Shows what a turn or a step did, and what changes look like line by line."""

import math
import threading
from collections.abc import Collection, Sequence
from contextlib import closing, suppress

from recall_tui.errors import RecallError
from recall_tui.snapshots import diffs, git
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.model import Change, GitMove, LineCount, Operation, Snapshot
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.trees import Tree, shallow
from recall_tui.snapshots.timeline import edits
from recall_tui.snapshots.timeline.steps import Steps
from recall_tui.snapshots.timeline.turns import Turns
from recall_tui.snapshots.timeline.work import Work, work_of, work_of_step

__all__ = ["Work", "WorkspaceChanges", "prepare_git"]


def prepare_git() -> None:
    """Starts to load GitPython, which a command can do while it waits for the recorder. Its use reports any failure."""

    def load() -> None:
        with suppress(RecallError):
            git.version()

    threading.Thread(target=load).start()


class WorkspaceChanges:
    def __init__(self, queries: SnapshotQueries, folder: str) -> None:
        self._store = queries.store(folder)
        self._steps = Steps(self._store.catalog)

    def work(self, starts: Sequence[Snapshot], session: str = "") -> list[Work]:
        """Each start is the snapshot of a message, or the one just before a step."""
        with closing(Objects(self._store.git_dir)) as objects:
            return [work_of(self._store.catalog, objects, start, session) for start in starts]

    def git_moves(self, work: Work) -> tuple[GitMove, ...]:
        from recall_tui.snapshots.repositories import describing  # Most commands never need it.

        with closing(Objects(self._store.git_dir)) as objects:
            return describing.of_work(self._store, objects, work)

    def work_of_steps(self, steps: Sequence[str]) -> dict[str, Work]:
        """It has those of the steps that were recorded."""
        with closing(Objects(self._store.git_dir)) as objects:
            spans = self._steps.named(steps)
            return {key: work_of_step(self._store.catalog, objects, span) for key, span in spans.items()}

    def of(self, operation: Operation) -> list[Change]:
        return self._store.catalog.changes_of(operation.id)

    def that_changed(self, messages: Sequence[Snapshot], path: str) -> set[str]:
        """Returns the ids of the steps that changed the path. A turn recorded without steps gives its message's id."""
        turns = Turns(self._store.catalog)
        with closing(Objects(self._store.git_dir)) as objects:
            edits.index(self._store.catalog, objects)
            return self._steps.that_changed(path) | {
                start.message
                for start in messages
                if start.root and not self._steps.range_of(start) and (end := turns.end_of(start)) and end.root
                if shallow(Tree(objects, start.root).get(path)) != shallow(Tree(objects, end.root).get(path))
            }

    def renames(self, gone: Sequence[Change], new: Sequence[Change]) -> dict[str, str]:
        """Returns the new path of each file that goes, if one that comes is at least half the same."""
        return diffs.renames(self._store, {c.path: c.before for c in gone}, {c.path: c.after for c in new})

    def line_counts(self, groups: Sequence[Sequence[Change]], *, sizes: bool) -> list[dict[str, LineCount]]:
        """Counts the lines of each group of changes, by path."""
        parts = [(number, part) for number, group in enumerate(groups) for part in _without_repeats(group)]
        counts = diffs.line_counts(self._store, [part for _, part in parts], sizes=sizes) if parts else []
        totals: list[dict[str, LineCount]] = [{} for _ in groups]
        for (number, _), found in zip(parts, counts, strict=True):
            for path, count in found.items():
                added, removed, _sizes = totals[number].get(path, LineCount())
                totals[number][path] = LineCount(added + count.added, removed + count.removed, count.sizes)
        return totals

    def contents(self, change: Change) -> list[bytes]:
        """Returns the content before and after. What is not a file has none."""
        with closing(Objects(self._store.git_dir)) as objects:
            return [objects.read(e.oid) if e and e.kind == "file" else b"" for e in (change.before, change.after)]

    def files_at(self, paths: Collection[str], time: float) -> list[Change]:
        """Returns these files as they were at that time and as the newest snapshot has them, each as if it were new."""
        newest = "SELECT position FROM snapshots WHERE tree NOT NULL AND time <= ? ORDER BY position DESC LIMIT 1"
        found = self._store.catalog.select(f"position IN (({newest}), ({newest}))", time, math.inf)
        with closing(Objects(self._store.git_dir)) as objects:
            trees = [Tree(objects, snapshot.root) for snapshot in found if snapshot.root]
            return [
                Change(path, None, entry, guarded=tree.is_guarded(path))
                for tree in trees
                for path in paths
                if (entry := tree.get(path)) and entry.kind in ("file", "link")
            ]

    def patch(self, changes: Sequence[Change], *, binary: bool) -> bytes:
        return b"".join(diffs.patch(self._store, part, binary=binary) for part in _without_repeats(changes))


def _without_repeats(changes: Sequence[Change]) -> list[list[Change]]:
    """git compares two trees, so a second change to one path has to begin a new part."""
    parts: list[dict[str, Change]] = []
    for change in changes:
        if not parts or change.path in parts[-1]:
            parts.append({})
        parts[-1][change.path] = change
    return [list(part.values()) for part in parts]
