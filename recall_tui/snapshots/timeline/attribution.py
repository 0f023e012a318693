"""Works out who changed what since a snapshot, as one session sees it."""

import json
import os
from collections.abc import Collection, Iterable, Iterator
from typing import NamedTuple

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.catalog.spans import IN_SEQUENCE, OPEN, Span, SpanKind, last_with_files
from recall_tui.snapshots.model import OUT_OF_SEQUENCE, Entry, RestoreRequest, Snapshot, SnapshotStatus, Trigger
from recall_tui.snapshots.paths import within
from recall_tui.snapshots.storage.annexes import Annex
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.timeline import edits
from recall_tui.snapshots.timeline.edits import EditRow
from recall_tui.snapshots.timeline.lineage import Lineage, OwnWork
from recall_tui.snapshots.timeline.makers import last_steps

# This is `OwnWork.includes` in SQL, which passes over the session's own edits many times faster than Python can.
_IS_OWN = """CASE WHEN kind IS NULL THEN 0
    WHEN kind = 'operation' THEN session IN (SELECT value FROM json_each(:conversation))
    WHEN session = :session THEN 1
    ELSE ifnull(time <= (SELECT value FROM json_each(:until) WHERE json_each.key = session), 0) END"""
_SINCE = "position > :start AND position <= :stop"


class Edit(NamedTuple):
    """One change to one path."""

    before: Entry | None
    after: Entry | None


class Attribution(NamedTuple):
    outside: dict[str, list[Edit]]  # These are the edits by others that each path holds now, oldest first.
    unseen: set[str]  # A snapshot on the way left these out, so nobody knows who changed them or what is below them.
    by: dict[str, str]  # This is the last step that changed each path.
    trails: dict[str, list[Edit]]  # These are everyone's edits to each guarded or followed path, oldest first.

    def is_unseen(self, path: str) -> bool:
        return bool(self.unseen) and ("" in self.unseen or within(path, self.unseen))


def attribute(
    catalog: Catalog,
    objects: Objects,
    request: RestoreRequest,
    target: Snapshot,
    now: Entry,
    busy: Collection[str],
    followed: Collection[str] = (),
) -> Attribution:
    """`busy` are the sessions at work now."""
    result = Attribution({}, set(), {}, {})
    if target.trigger in OUT_OF_SEQUENCE:
        replay(result, edits.between(objects, [target, _present(target, now)], []), OwnWork({}, set()))
        return result
    own, indexed_until, recent = _catch_up(catalog, objects, request, target, now, busy)

    values = {"start": target.position, "stop": indexed_until, "session": request.session}
    values |= {"conversation": json.dumps(list(own.conversation)), "until": _dump_times(own, request.session)}
    # A path's own edits matter only if it has outside ones too, which an operation may have taken out or put back.
    touched = f"SELECT path FROM edits WHERE {_SINCE} AND NOT {_IS_OWN}"
    with_operations = f"SELECT path FROM edits WHERE {_SINCE} AND kind = 'operation'"
    relevant = f"NOT {_IS_OWN} OR path IN ({with_operations}) AND path IN ({touched})"
    stored = catalog.database.run(f"SELECT * FROM edits WHERE {_SINCE} AND ({relevant}) ORDER BY position", **values)
    replay(result, [*map(EditRow._make, stored), *recent], own)
    result.by.update(last_steps(catalog, target.position, indexed_until, recent))
    _follow(result, catalog, (target.position, indexed_until), recent, followed)
    return result


def annex_intervals(
    catalog: Catalog,
    objects: Objects,
    request: RestoreRequest,
    target: Snapshot,
    now: Entry,
    busy: Collection[str],
    annex: Annex,
    steps: Collection[str] | None = None,
) -> list[tuple[int, bool]]:
    """Returns the end of each interval up to `now` in which an annex changed, with whether the session did that.

    If `steps` are given, only they count as the session.
    """
    if target.trigger in OUT_OF_SEQUENCE:
        return []
    own, indexed_until, recent = _catch_up(catalog, objects, request, target, now, busy)
    stored = annex_rows(catalog, annex, target.position, indexed_until)
    rows = {row.position: row for row in (*stored, *(r for r in recent if r.path.startswith(annex.prefix.encode())))}
    return [
        (position, own.includes(row.kind, row.session, row.time) if steps is None else row.key in steps)
        for position, row in rows.items()
    ]


def annex_rows(catalog: Catalog, annex: Annex, start: int, stop: int) -> list[EditRow]:
    """Returns one edit for each interval between these positions in which the annex may have changed."""
    prefix = annex.prefix.encode()
    stored = catalog.database.run(
        f"SELECT * FROM edits WHERE {_SINCE} AND (path > :prefix AND path < :beyond OR path = x'')"
        " GROUP BY position ORDER BY position",
        start=start,
        stop=stop,
        prefix=prefix,
        beyond=prefix + b"\xff",
    )
    return list(map(EditRow._make, stored))


def _catch_up(
    catalog: Catalog, objects: Objects, request: RestoreRequest, target: Snapshot, now: Entry, busy: Collection[str]
) -> tuple[OwnWork, int, list[EditRow]]:
    """Returns what is the session's own, the position up to which the index answers, and the edits after that."""
    own = Lineage(catalog).own_work(request.session, request.inherited, target)
    running = _running_spans(catalog, request.session) if request.session in busy else []
    # The index knows only spans that have ended, so the end of the timeline is worked out afresh.
    last = last_with_files(catalog.database, min((span.start + 1 for span in running), default=OPEN))
    indexed_until = max(last["position"] if last else 0, target.position)
    recent = list(_recent_edits(catalog, objects, indexed_until, _present(target, now), running))
    edits.index(catalog, objects, target.position)
    return own, indexed_until, recent


def _present(target: Snapshot, now: Entry) -> Snapshot:
    return Snapshot("", target.workspace, OPEN - 1, 0, Trigger.MANUAL, SnapshotStatus.EXACT, now)


def _follow(
    result: Attribution, catalog: Catalog, positions: tuple[int, int], recent: list[EditRow], paths: Collection[str]
) -> None:
    wanted = {*map(os.fsencode, paths), *(row.path for row in recent if row.guarded)}
    stored = catalog.database.run(
        f"SELECT * FROM edits WHERE {_SINCE} AND (guarded OR :any AND lower(hex(path)) IN"
        " (SELECT value FROM json_each(:paths))) ORDER BY position",
        start=positions[0],
        stop=positions[1],
        any=bool(wanted),
        paths=json.dumps([path.hex() for path in wanted]),
    )
    for row in (*map(EditRow._make, stored), *(row for row in recent if row.path in wanted)):
        if not row.unseen:
            edit = Edit(edits.load_entry(row.before), edits.load_entry(row.after))
            result.trails.setdefault(os.fsdecode(row.path), []).append(edit)


def jobs_behind(catalog: Catalog, target: Snapshot, now: Entry) -> list[str]:
    """Returns the labels of the background jobs that ran while files changed with no step to account for it."""
    found = catalog.database.run(
        "SELECT DISTINCT jobs FROM snapshots INDEXED BY snapshots_with_jobs WHERE jobs NOT NULL AND position >= ?1"
        " AND (EXISTS (SELECT 1 FROM edits WHERE edits.position = snapshots.position + 1 AND kind IS NULL)"
        " OR position = ?2 AND tree != ?3)",
        target.position,
        catalog.last_position(),
        now.oid,
    )
    return sorted({label for row in found for label in json.loads(row["jobs"])})


def replay(result: Attribution, rows: Iterable[EditRow], own: OwnWork) -> None:
    """Follow each path's outside edits through time.

    Our own operation can bring an earlier version of a path back, and with it the outside edits that it held then. For
    example, the user edits a file, a recall reverts that, and an undo returns it: the edit is outside once more.
    """
    held: dict[tuple[bytes, str | None], list[Edit]] = {}
    outside: dict[bytes, list[Edit]] = {}
    rows = list(rows)
    restored = {row.path for row in rows if row.kind == SpanKind.OPERATION}
    for row in rows:
        if row.unseen:
            result.unseen.add(os.fsdecode(row.path))
            continue
        so_far = outside.setdefault(row.path, [])
        if row.path in restored:
            held[row.path, row.before] = so_far[:]
        if not own.includes(row.kind, row.session, row.time):
            edit = Edit(edits.load_entry(row.before), edits.load_entry(row.after))
            # Going back to a snapshot taken by hand is no conversation's work, and its undo cancels it.
            if row.kind == SpanKind.OPERATION and not row.session and so_far[-1:] == [Edit(edit.after, edit.before)]:
                so_far.pop()
            else:
                so_far.append(edit)
        elif row.kind == SpanKind.OPERATION:
            outside[row.path] = held.get((row.path, row.after), so_far)[:]
    result.outside.update((os.fsdecode(path), found) for path, found in outside.items() if found)


def _running_spans(catalog: Catalog, session: str) -> list[Span]:
    """Returns the session's open spans as if they ended now. Nothing is restored before they really have."""
    spans = [span for span in edits.overlapping(catalog, OPEN - 1, OPEN) if span.session == session]
    # Turns that a crash left open began before the one that the session's last message entered.
    began = catalog.database.value(
        "SELECT ifnull((SELECT start FROM spans WHERE id = message.parent), start) FROM spans AS message"
        " WHERE session = ? AND kind = 'message' ORDER BY start DESC LIMIT 1",
        session,
    )
    current = (span for span in spans if span.start >= (began or 0) and span.kind is not SpanKind.OPERATION)
    return [span._replace(complete=True) for span in current if not span.with_steps]


def _recent_edits(
    catalog: Catalog, objects: Objects, start: int, present: Snapshot, running: list[Span]
) -> Iterator[EditRow]:
    snapshots = [*catalog.select(f"position >= ? AND {IN_SEQUENCE}", start), present]
    if len(snapshots) == 2 and snapshots[0].root == present.root:
        return
    spans = {span.id: span for span in (*edits.overlapping(catalog, start, OPEN), *running)}
    interval: list[Snapshot] = []
    for snapshot in snapshots:
        interval.append(snapshot)
        if snapshot.root is not None and len(interval) > 1:
            yield from edits.between(objects, interval, list(spans.values()))
            interval = [snapshot]


def _dump_times(own: OwnWork, session: str) -> str:
    return json.dumps({other: time for other, time in own.turns_until.items() if other != session})
