"""The index of edits: each path that changed in each interval, with the span that owns the change.

Comparing trees for every question would cost as much as the timeline is long. So each interval is compared once, after
its capture has been answered or when a question first needs it.
"""

import os
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.catalog.spans import IN_SEQUENCE, Span, load_span
from recall_tui.snapshots.model import Damaged, Entry, Snapshot
from recall_tui.snapshots.storage.annexes import Annex, compare_annex
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.roots import folder_root
from recall_tui.snapshots.storage.trees import compare
from recall_tui.snapshots.timeline.ownership import owner_in

_BATCH = 200  # This many intervals are indexed under one hold of the catalog's write lock.


class EditRow(NamedTuple):
    position: int  # This is the snapshot that ends the interval.
    path: bytes  # It is empty if the interval cannot be read, so that any path may have changed.
    before: str | None
    after: str | None
    unseen: bool  # One of the two snapshots left the path out.
    kind: str | None = None  # This and the rest describe the owner, if there is one.
    key: str | None = None
    session: str | None = None
    time: float | None = None
    guarded: bool = False


def index(catalog: Catalog, objects: Objects, since: int = 0, *, batches: int = -1) -> bool:
    """Work through the pending intervals after that position. Returns whether it stopped at the limit of `batches`."""
    database, pending = catalog.database, "SELECT start, stop FROM intervals WHERE pending AND stop > ? ORDER BY stop"
    while batches and database.run(f"{pending} LIMIT 1", since):
        batches -= 1
        with catalog.transaction(durable=False):
            intervals = [(start, stop) for start, stop in database.run(f"{pending} LIMIT {_BATCH}", since)]
            spans = overlapping(catalog, intervals[0][0], intervals[-1][1]) if intervals else []
            for start, stop in intervals:
                snapshots = catalog.select(f"position BETWEEN ? AND ? AND {IN_SEQUENCE}", start, stop)
                near = [span for span in spans if span.start < stop and span.stop > start]
                database.run("DELETE FROM edits WHERE position = ?", stop)
                database.run_many("INSERT INTO edits VALUES (?,?,?,?,?,?,?,?,?,?)", between(objects, snapshots, near))
                database.run("UPDATE intervals SET pending = 0 WHERE stop = ?", stop)
    return not batches


def index_from(catalog: Catalog, objects: Objects, time: float) -> int:
    """Indexes what has happened since that time, and returns the position of the last snapshot before it."""
    position: int = catalog.database.value("SELECT max(position) FROM snapshots WHERE time < ?", time) or 0
    index(catalog, objects, position)
    return position


def overlapping(catalog: Catalog, start: int, stop: int) -> list[Span]:
    found = catalog.database.run(
        "SELECT * FROM spans INDEXED BY spans_by_stop WHERE stop > ? AND start < ? AND kind != 'message'", start, stop
    )
    return [load_span(row) for row in found]


def between(objects: Objects, snapshots: Sequence[Snapshot], spans: Sequence[Span]) -> Iterator[EditRow]:
    """Returns the edits from the first of these snapshots to the last."""
    position, owner_of = snapshots[-1].position, owner_in(snapshots, spans)
    inside = folder_root(snapshots[-1].workspace)
    try:
        states = snapshots[0].root, snapshots[-1].root
        changes = [*compare(objects, *states), *(c for annex in Annex for c in compare_annex(objects, *states, annex))]
    except Damaged:  # One broken snapshot must not stop the recall of those before it.
        yield EditRow(position, b"", None, None, unseen=True)
        return
    for change in changes:
        path = os.fsencode(change.path)
        if any(entry and entry.kind == "skipped" for entry in (change.before, change.after)):
            yield EditRow(position, path, None, None, unseen=True)
            continue
        edit = EditRow(
            position, path, dump_entry(change.before), dump_entry(change.after), False, guarded=change.guarded
        )
        # A worktree in the workspace goes by absolute paths, but a file tool names its file there by a relative one.
        if owner := owner_of(change._replace(path=change.path.removeprefix(inside))):
            edit = edit._replace(kind=owner.kind.value, key=owner.key, session=owner.session, time=owner.time)
        yield edit


@lru_cache(4096)
def load_entry(dump: str | None) -> Entry | None:
    if dump is None:
        return None
    fields: list[Any] = dump.split(" ")
    return Entry(fields[0], int(fields[1], 8), bytes.fromhex(fields[2]))


def dump_entry(entry: Entry | None) -> str | None:
    return None if entry is None else f"{entry.kind} {entry.mode:o} {entry.oid.hex()}"
