"""Seeing what a turn did, and what a change looks like line by line."""

from collections.abc import Sequence
from contextlib import closing

from recall_tui.errors import explained
from recall_tui.recall.context import Context
from recall_tui.snapshots import diffs
from recall_tui.snapshots.model import Change, Entry, LineCount, Snapshot, TurnSummary
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.trees import Tree, compare, shallow
from recall_tui.snapshots.timeline.turns import Turns


def turn_changes(context: Context, snapshot: Snapshot) -> tuple[Change, ...]:
    """What happened in the workspace between this message and the end of its turn, or the next message."""
    store = context.queries.store(snapshot.workspace)
    with closing(Objects(store.git_dir)) as objects:
        return _changes(objects, snapshot.root, _turn_end(store, snapshot))


def turn_summaries(context: Context, snapshots: Sequence[Snapshot]) -> dict[str, TurnSummary]:
    """By message, for turns in one workspace that have ended."""
    if not snapshots:
        return {}
    store = context.queries.store(snapshots[0].workspace)
    with explained(), closing(Objects(store.git_dir)) as objects:
        ends = ((snapshot, _turn_end(store, snapshot)) for snapshot in snapshots if snapshot.root)
        turns = {snapshot.message: _changes(objects, snapshot.root, end) for snapshot, end in ends if end}
        counts = diffs.line_counts(store, list(turns.values()), sizes=False) if turns else []
    return {
        message: TurnSummary(len(changes), sum(c.added for c in lines.values()), sum(c.removed for c in lines.values()))
        for (message, changes), lines in zip(turns.items(), counts, strict=True)
    }


def messages_that_changed(context: Context, snapshots: Sequence[Snapshot], path: str) -> list[str]:
    if not snapshots:
        return []
    store = context.queries.store(snapshots[0].workspace)
    with closing(Objects(store.git_dir)) as objects:
        return [
            snapshot.message
            for snapshot in snapshots
            if snapshot.root
            and (end := _turn_end(store, snapshot))
            and shallow(Tree(objects, snapshot.root).get(path)) != shallow(Tree(objects, end).get(path))
        ]


def line_counts(context: Context, workspace: str, changes: Sequence[Change]) -> dict[str, LineCount]:
    with explained():
        return diffs.line_counts(context.queries.store(workspace), [changes], sizes=True)[0] if changes else {}


def patch(context: Context, workspace: str, changes: Sequence[Change], binary: bool = False) -> bytes:
    """With `binary`, a patch that `git apply` accepts for any file."""
    with explained():
        return diffs.patch(context.queries.store(workspace), changes, binary=binary) if changes else b""


def _turn_end(store: Store, snapshot: Snapshot) -> Entry | None:
    end = Turns(store.catalog).end_of(snapshot)
    return end and end.root


def _changes(objects: Objects, start: Entry | None, end: Entry | None) -> tuple[Change, ...]:
    found = compare(objects, start, end) if start and end else ()
    files = (c for c in found if not c.is_folder and not any(entry and entry.reason for entry in (c.before, c.after)))
    return tuple(sorted(files, key=lambda change: change.path))
