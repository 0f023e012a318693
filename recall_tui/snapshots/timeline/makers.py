"""Finds the last step behind each path's present version."""

import os
from collections.abc import Sequence

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.catalog.spans import SpanKind
from recall_tui.snapshots.timeline.edits import EditRow

_SINCE = "FROM edits WHERE position > :start AND position <= :stop"


def last_steps(catalog: Catalog, start: int, stop: int, recent: Sequence[EditRow]) -> dict[str, str]:
    """`recent` has the edits after `stop`.

    An operation that brings an earlier version back also brings back the step that made it. Otherwise a path would be
    put down to a step that has been taken back.
    """
    latest = f"SELECT path, key, max(position) {_SINCE} AND kind = 'step' GROUP BY path"
    makers = {path: key for path, key, _ in catalog.database.run(latest, start=start, stop=stop)}
    restored = f"SELECT * {_SINCE} AND path IN (SELECT path {_SINCE} AND kind = 'operation') ORDER BY position"
    stored = list(map(EditRow._make, catalog.database.run(restored, start=start, stop=stop))) if makers else []
    makers |= {row.path: "" for row in stored}
    of_version: dict[tuple[bytes, str | None], str] = {}
    for row in (*stored, *recent):
        so_far = of_version[row.path, row.before] = makers.get(row.path, "")
        if row.kind == SpanKind.STEP:
            makers[row.path] = row.key
        elif row.kind == SpanKind.OPERATION and not row.unseen:
            makers[row.path] = of_version.get((row.path, row.after), so_far)
    return {os.fsdecode(path): step for path, step in makers.items() if step}
