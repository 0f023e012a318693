"""Finds the last step behind each path's present version."""

import os
from collections.abc import Sequence
from operator import attrgetter

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.catalog.spans import SpanKind
from recall_tui.snapshots.timeline.edits import EditRow

_SINCE = "FROM edits WHERE position > :start AND position <= :stop"
_FIELDS = ("path", "before", "after", "unseen", "kind", "key")  # Each bulk operation leaves thousands of rows to load.


def last_steps(catalog: Catalog, start: int, stop: int, recent: Sequence[EditRow]) -> dict[str, str]:
    """`recent` has the edits after `stop`.

    An operation that brings an earlier version back also brings back the step that made it. Otherwise a path would be
    put down to a step that has been taken back.
    """
    latest = f"SELECT path, key, max(position) {_SINCE} AND kind = 'step' GROUP BY path"
    makers = {path: key for path, key, _ in catalog.database.run(latest, start=start, stop=stop)}
    restored = f"{_SINCE} AND path IN (SELECT path {_SINCE} AND kind = 'operation') ORDER BY position"
    stored = catalog.database.run(f"SELECT {', '.join(_FIELDS)} {restored}", start=start, stop=stop) if makers else []
    makers |= {row[0]: "" for row in stored}
    of_version: dict[tuple[bytes, str | None], str] = {}
    for path, before, after, unseen, kind, key in (*stored, *map(attrgetter(*_FIELDS), recent)):
        so_far = of_version[path, before] = makers.get(path, "")
        if kind == SpanKind.STEP:
            makers[path] = key
        elif kind == SpanKind.OPERATION and not unseen:
            makers[path] = of_version.get((path, after), so_far)
    return {os.fsdecode(path): step for path, step in makers.items() if step}
