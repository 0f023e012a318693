"""What one turn or step did."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import groupby
from operator import itemgetter
from typing import NamedTuple

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.catalog.spans import OPEN, Span, last_with_files
from recall_tui.snapshots.model import OUT_OF_SEQUENCE, Change, Damaged, Entry, SkipReason, Snapshot
from recall_tui.snapshots.paths import is_elsewhere
from recall_tui.snapshots.storage.annexes import is_annexed
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.roots import folder_root
from recall_tui.snapshots.storage.trees import Tree, compare
from recall_tui.snapshots.timeline import edits
from recall_tui.snapshots.timeline.steps import Steps
from recall_tui.snapshots.timeline.turns import Turns

_AGAINST_THE_USERS_WILL = (
    SkipReason.TOO_LARGE,
    SkipReason.OVER_LIMITS,
    SkipReason.NO_ROOM,
    SkipReason.STORE_FULL,
    SkipReason.UNREADABLE,
)


class Work(NamedTuple):
    """What one turn or step did. A step's work includes that of the steps that it called."""

    edits: tuple[Change, ...] = ()  # These are in order, each with its step. They include folders and annexes.
    others: tuple[str, ...] = ()  # These files changed meanwhile, by somebody else or by nobody that we can name.
    ended: bool = True
    positions: tuple[int, int] = (0, 0)  # It lies between these two snapshots.
    with_steps: bool = True  # Without steps, `edits` is all that changed during the turn, whoever did it.
    thinned: bool = False  # The versions that its edits name may be gone. Only a step's work can be so.
    unsaved: tuple[str, ...] = ()  # These changed meanwhile, and a limit or a fault kept them out of a snapshot.
    inside: str = ""  # An absolute path that starts so lies in the workspace.

    @property
    def net(self) -> tuple[Change, ...]:
        """Returns one change for each path, from before its first edit to after its last.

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
        """These are the net changes to files and links. Those of other folders come last.

        A file in a worktree is listed once, as the worktree has it, even if the workspace around it guards it too.
        """
        files = [change for change in self.net if not change.is_folder]
        others = [change for change in files if is_elsewhere(change.path)]
        in_worktrees = {change.path.removeprefix(self.inside) for change in others}
        return (*(c for c in files if not (is_annexed(c.path) or (c.guarded and c.path in in_worktrees))), *others)


def work_of(catalog: Catalog, objects: Objects, start: Snapshot, session: str = "") -> Work:
    """`start` is the snapshot of a message, or the one just before a step.

    If `session` is a fork that was cut inside that turn, the work ends at the cut.
    """
    steps = Steps(catalog)
    if start.step:
        span = steps.named([start.step.id]).get(start.step.id)
        return work_of_step(catalog, objects, span) if span else Work()
    if positions := steps.range_of(start):
        first, last = positions
        spans = steps.within(start.session, first, last)
        cuts = steps.cuts_behind(session) if session not in ("", start.session) else set()
        cut = min((span.start for span in spans if span.key in cuts), default=OPEN)
        held = [span for span in spans if span.start < cut]
        return _as_classed_at(start, objects, _work_of_steps(catalog, objects, held, first, min(last, cut), cut))
    end = Turns(catalog).end_of(start)
    if not (start.root and end and end.root):
        return Work(ended=False)
    found = list(compare(objects, start.root, end.root))
    saved = tuple(c for c in found if not any(entry and entry.reason for entry in (c.before, c.after)))
    unsaved = tuple(change.path for change in found if _is_unsaved(change.before) or _is_unsaved(change.after))
    return Work(saved, positions=(start.position, end.position), with_steps=False, unsaved=unsaved)


def work_of_step(catalog: Catalog, objects: Objects, step: Span) -> Work:
    spans = Steps(catalog).with_nested([step])
    work = _work_of_steps(catalog, objects, spans, step.start, step.stop)
    lost = "SELECT 1 FROM snapshots WHERE position BETWEEN ? AND ? AND tree NOT NULL AND git_commit IS NULL LIMIT 1"
    stop = max(span.stop for span in spans)
    return work._replace(thinned=bool(work.edits and catalog.database.run(lost, step.start, stop)))


def doubtful_paths(catalog: Catalog, objects: Objects, start: Snapshot, work: Work) -> set[str]:
    """Of a turn without steps, the files that somebody else may have changed, as when two sessions overlapped."""
    if work.with_steps:
        return set()
    files = {change.path for change in work.files}
    others = _paths(catalog, objects, work, "(unseen OR kind IS NOT 'turn' OR session IS NOT ?)", start.session)
    return files if start.trigger in OUT_OF_SEQUENCE or "" in others else files & others


def unsaved_paths(catalog: Catalog, objects: Objects, work: Work) -> set[str]:
    """Returns the paths that came, went or changed during the work, while a snapshot left them out."""
    return {path for path in _paths(catalog, objects, work, "unseen") if path and not is_annexed(path)}


def _as_classed_at(start: Snapshot, objects: Objects, work: Work) -> Work:
    """A file that was guarded as the turn began is still a secret after a step has rewritten `.gitignore`."""
    if start.root is None:
        return work
    tree, guarded = Tree(objects, start.root), set[str]()
    with suppress(Damaged):
        guarded.update(edit.path for edit in work.edits if not is_annexed(edit.path) and tree.is_guarded(edit.path))
    return work._replace(edits=tuple(e._replace(guarded=True) if e.path in guarded else e for e in work.edits))


def _paths(catalog: Catalog, objects: Objects, work: Work, where: str, *values: object) -> set[str]:
    edits.index(catalog, objects, work.positions[0])
    query = f"SELECT path FROM edits WHERE position > ? AND position <= ? AND {where}"
    return {os.fsdecode(path) for (path,) in catalog.database.run(query, *work.positions, *values)}


def _work_of_steps(
    catalog: Catalog, objects: Objects, spans: Sequence[Span], start: int, stop: int, cut: int = OPEN
) -> Work:
    edits.index(catalog, objects, start)
    steps = Steps(catalog)
    others = _file_paths(steps.edits_of_others(spans, start, stop))
    unsaved = tuple(sorted(set(_unsaved_between(catalog, objects, start, stop))))
    made, inside = tuple(steps.edits(spans, cut)), folder_root(catalog.workspace)
    return Work(made, others, ended=stop != OPEN, positions=(start, stop), unsaved=unsaved, inside=inside)


def _unsaved_between(catalog: Catalog, objects: Objects, start: int, stop: int) -> Iterator[str]:
    query = "SELECT position, path FROM edits WHERE position > ? AND position <= ? AND unseen ORDER BY position"
    for position, rows in groupby(catalog.database.run(query, start, stop), itemgetter(0)):
        earlier = last_with_files(catalog.database, position)
        sides = catalog.select("position IN (?, ?)", position, earlier["position"] if earlier else position)
        with suppress(Damaged):
            trees = [Tree(objects, side.root) for side in sides if side.root]
            for path in (os.fsdecode(path) for _, path in rows):
                if path and not is_annexed(path) and any(_is_unsaved(tree.get(path)) for tree in trees):
                    yield path


def _is_unsaved(entry: Entry | None) -> bool:
    return entry is not None and entry.reason in _AGAINST_THE_USERS_WILL


def _file_paths(changes: Iterable[Change]) -> tuple[str, ...]:
    return tuple(sorted({change.path for change in changes if not change.is_folder and not is_annexed(change.path)}))
