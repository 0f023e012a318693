"""What a turn or a step did, and what changes look like line by line."""

from collections.abc import Iterable, Sequence
from contextlib import closing
from typing import NamedTuple

from recall_tui.snapshots import diffs
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.catalog.spans import OPEN, Span
from recall_tui.snapshots.model import Change, LineCount, Snapshot
from recall_tui.snapshots.storage.annexes import is_annexed
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.trees import Tree, compare, shallow
from recall_tui.snapshots.timeline import edits
from recall_tui.snapshots.timeline.steps import Steps
from recall_tui.snapshots.timeline.turns import Turns


class Work(NamedTuple):
    """What one turn or step did. A step's work includes that of the steps that it called."""

    edits: tuple[Change, ...] = ()  # These are in order, each with its step. They include folders and annexes.
    others: tuple[str, ...] = ()  # These files changed meanwhile, by somebody else or by nobody that we can name.
    ended: bool = True

    @property
    def net(self) -> tuple[Change, ...]:
        """By path, from before its first edit to after its last.

        If somebody else edited a path in between, it has one change for each unbroken run of edits, in order. One
        change across the gap would pass their edit off as part of this work.
        """
        runs: dict[str, list[Change]] = {}
        for edit in self.edits:
            earlier = runs.setdefault(edit.path, [])
            continues = earlier and earlier[-1].after == edit.before
            earlier.append(edit._replace(before=earlier.pop().before) if continues else edit)
        return tuple(run for path in sorted(runs) for run in runs[path] if run.before != run.after)

    @property
    def files(self) -> tuple[Change, ...]:
        """These are the net changes to the workspace's files and links."""
        return tuple(change for change in self.net if not change.is_folder and not is_annexed(change.path))


class WorkspaceChanges:
    def __init__(self, queries: SnapshotQueries, folder: str) -> None:
        self._store = queries.store(folder)
        self._steps = Steps(self._store.catalog)

    def work(self, starts: Sequence[Snapshot]) -> list[Work]:
        """Each start is the snapshot of a message, or the one just before a step."""
        with closing(Objects(self._store.git_dir)) as objects:
            return [self._work(objects, start) for start in starts]

    def work_of_steps(self, steps: Sequence[str]) -> dict[str, Work]:
        """It has those of the steps that were recorded."""
        with closing(Objects(self._store.git_dir)) as objects:
            return {key: self._of_step(objects, span) for key, span in self._steps.named(steps).items()}

    def that_changed(self, messages: Sequence[Snapshot], path: str) -> set[str]:
        """The ids of the steps that changed the path. A turn recorded without steps has its message's id there."""
        turns = Turns(self._store.catalog)
        with closing(Objects(self._store.git_dir)) as objects:
            edits.index(self._store.catalog, objects)
            return self._steps.that_changed(path) | {
                start.message
                for start in messages
                if start.root and not self._steps.range_of(start) and (end := turns.end_of(start)) and end.root
                if shallow(Tree(objects, start.root).get(path)) != shallow(Tree(objects, end.root).get(path))
            }

    def line_counts(self, groups: Sequence[Sequence[Change]], *, sizes: bool) -> list[dict[str, LineCount]]:
        """For each group of changes, by path, from one run of git."""
        parts = [(number, part) for number, group in enumerate(groups) for part in _without_repeats(group)]
        counts = diffs.line_counts(self._store, [part for _, part in parts], sizes=sizes) if parts else []
        totals: list[dict[str, LineCount]] = [{} for _ in groups]
        for (number, _), found in zip(parts, counts, strict=True):
            for path, count in found.items():
                added, removed, _sizes = totals[number].get(path, LineCount())
                totals[number][path] = LineCount(added + count.added, removed + count.removed, count.sizes)
        return totals

    def patch(self, changes: Sequence[Change], *, binary: bool) -> bytes:
        return b"".join(diffs.patch(self._store, part, binary=binary) for part in _without_repeats(changes))

    def _work(self, objects: Objects, start: Snapshot) -> Work:
        if start.step:
            span = self._steps.named([start.step.id]).get(start.step.id)
            return self._of_step(objects, span) if span else Work()
        if positions := self._steps.range_of(start):
            return self._of_steps(objects, self._steps.within(start.session, *positions), *positions)
        end = Turns(self._store.catalog).end_of(start)
        if not (start.root and end and end.root):
            return Work(ended=False)
        found = compare(objects, start.root, end.root)
        return Work(tuple(c for c in found if not any(entry and entry.reason for entry in (c.before, c.after))))

    def _of_step(self, objects: Objects, step: Span) -> Work:
        return self._of_steps(objects, self._steps.with_nested([step]), step.start, step.stop)

    def _of_steps(self, objects: Objects, steps: Sequence[Span], start: int, stop: int) -> Work:
        edits.index(self._store.catalog, objects, start)
        others = _file_paths(self._steps.edits_of_others(steps, start, stop))
        return Work(tuple(self._steps.edits(steps)), others, ended=stop != OPEN)


def _file_paths(changes: Iterable[Change]) -> tuple[str, ...]:
    return tuple(sorted({change.path for change in changes if not change.is_folder and not is_annexed(change.path)}))


def _without_repeats(changes: Sequence[Change]) -> list[list[Change]]:
    """git compares two trees, so a second change to one path has to begin a new part."""
    parts: list[dict[str, Change]] = []
    for change in changes:
        if not parts or change.path in parts[-1]:
            parts.append({})
        parts[-1][change.path] = change
    return [list(part.values()) for part in parts]
