"""Decides what may leave the timeline: the passing versions of large files, and old messages.

A version is *passing* if one step made it and a later step of the same message replaced it:

    position   2        3           4         5           6         7
    trigger    message  step-start  step-end  step-start  step-end  turn-end
    data.bin   A        A           B         B           C         C

Only the states 4 and 5 need B. The message's diff and revert need A and C, and so does a recall in another session that
keeps this one's edits. Dropping B *thins* those two snapshots. They keep their trees, which tell who changed what.
"""

import json
import os
from bisect import bisect_left
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.catalog.spans import IN_SEQUENCE, OPEN
from recall_tui.snapshots.storage.annexes import is_annexed
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.space import SMALL_FILE
from recall_tui.snapshots.timeline import edits
from recall_tui.snapshots.timeline.steps import Steps

_OF_MESSAGES = "tree NOT NULL AND operation = '' AND trigger != 'manual' AND (trigger != 'recovered' OR message != '')"


class PassingVersion(NamedTuple):
    oid: bytes
    path: bytes
    made: int  # The snapshots from this position on hold it.
    replaced: int
    snapshots: tuple[str, ...] = ()
    time: float = 0  # This is the time of the last of them.


def passing_versions(catalog: Catalog, objects: Objects) -> list[PassingVersion]:
    """Returns those that the store still has, and that no other edit has on either side."""
    edits.index(catalog, objects)
    found = list(_between_steps(catalog))
    sizes = objects.sizes({version.oid for version in found})
    found = list(_only_in_steps(catalog, [version for version in found if sizes.get(version.oid, 0) > SMALL_FILE]))
    sides = {(v.path, position, side) for v in found for position, side in ((v.made, "after"), (v.replaced, "before"))}
    lasting = {
        oid
        for side in (("before", "after") if found else ())
        for path, position, oid in catalog.database.run(
            f"SELECT path, position, substr({side}, -40) AS oid FROM edits"
            " WHERE oid IN (SELECT value FROM json_each(?))",
            json.dumps([version.oid.hex() for version in found]),
        )
        if (path, position, side) not in sides
    }
    return [version for version in found if version.oid.hex() not in lasting]


def old_messages(catalog: Catalog, cutoff: float) -> list[str]:
    """Returns the snapshots of the turns that were over by then. Those of operations and those taken by hand stay.

    They form the start of the timeline, so who changed what stays known for every message that remains.
    """
    database = catalog.database
    first_kept = (
        database.value(f"SELECT min(position) FROM snapshots WHERE time >= ? AND {IN_SEQUENCE}", cutoff) or OPEN
    )
    # A turn whose end was never recorded lasts until its last snapshot.
    last = (
        f"CASE stop WHEN {OPEN} THEN (SELECT max(position) FROM snapshots WHERE session = spans.session"
        " AND position >= start AND (kind = 'message' OR turn = key)) ELSE stop END"
    )
    lasting = f"SELECT start, {last} FROM spans JOIN snapshots ON position = start WHERE kind IN ('turn', 'message')"
    for start, stop in database.run(f"{lasting} AND {IN_SEQUENCE} ORDER BY start DESC"):
        if start < first_kept <= (stop or start):
            first_kept = start
    where = f"{_OF_MESSAGES} AND time < ? AND (position < ? OR NOT {IN_SEQUENCE})"
    return [snapshot.id for snapshot in catalog.select(where, cutoff, first_kept)]


def _between_steps(catalog: Catalog) -> Iterator[PassingVersion]:
    """Guarded files and those of an annex keep every version, since their recall goes by their edits."""
    rows = catalog.database.run(
        "SELECT path, position, before, after, CASE WHEN kind = 'step' AND NOT guarded THEN key END AS step FROM edits"
        " WHERE path IN (SELECT path FROM edits WHERE kind = 'step' GROUP BY path HAVING count(*) > 1)"
        " ORDER BY path, position"
    )
    for made, replaced in pairwise(rows):
        if made["path"] == replaced["path"] and made["step"] and replaced["step"]:
            entry = edits.load_entry(made["after"]) if made["after"] == replaced["before"] else None
            if entry and entry.kind == "file" and not is_annexed(os.fsdecode(made["path"])):
                yield PassingVersion(entry.oid, made["path"], made["position"], replaced["position"])


def _only_in_steps(catalog: Catalog, versions: Collection[PassingVersion]) -> Iterator[PassingVersion]:
    """A step that an operation went back to keeps its state, and so do the steps of a turn that has not ended."""
    if not versions:
        return
    database, steps = catalog.database, Steps(catalog)
    marks = [position for (position,) in database.run("SELECT position FROM snapshots WHERE step IS NULL ORDER BY 1")]
    settled = database.mapping("SELECT session, max(position) FROM snapshots WHERE step IS NULL GROUP BY session")
    targets = {operation.target for operation in catalog.operations()}
    returned_to = {span.start for span in steps.named(targets).values()}

    def message_of(position: int, path: bytes) -> tuple[str, int] | None:
        key = database.value("SELECT key FROM edits WHERE position = ? AND path = ?", position, path)
        span = steps.outermost(key)
        return span and (span.session, bisect_left(marks, span.start))

    for version in versions:
        message = message_of(version.made, version.path)
        if not message or message != message_of(version.replaced, version.path):
            continue
        holders = catalog.select("position >= ? AND position < ?", version.made, version.replaced)
        is_free = all(s.step and s.id not in targets and s.position not in returned_to for s in holders)
        if is_free and settled.get(message[0], 0) >= version.replaced:
            yield version._replace(snapshots=tuple(s.id for s in holders if s.root), time=holders[-1].time)
