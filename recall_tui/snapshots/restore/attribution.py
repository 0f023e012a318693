"""Who changed it: splits the time since a snapshot into stretches that were this session's, and the rest."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple

from recall_tui.snapshots.model import Entry, Operation, RestoreRequest, Snapshot, SnapshotStatus, Trigger
from recall_tui.snapshots.storage.catalog import Catalog
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.trees import compare

_UNSURE = (SnapshotStatus.LATE, SnapshotStatus.FAILED)
_OPENING = (Trigger.TURN_START, Trigger.MESSAGE)


class Stretch(NamedTuple):
    start: Entry
    end: Entry
    own: bool
    restore: bool  # one of our own operations


class Edit(NamedTuple):
    """Someone else's change to one path."""

    before: Entry | None
    after: Entry | None


class Attribution(NamedTuple):
    outside: dict[str, list[Edit]]
    unseen: set[str]  # left out of some snapshot on the way, so nobody knows who changed it or what is below it


def stretches(
    catalog: Catalog, request: RestoreRequest, target: Snapshot, now: Entry, busy: Collection[str]
) -> list[Stretch]:
    """`busy` are the sessions at work now."""
    assert target.root is not None
    if target.trigger is Trigger.IMPORTED:
        return [Stretch(target.root, now, False, False)]
    rows = [row for row in catalog.since(target.order) if row.trigger is not Trigger.IMPORTED]
    gaps = _owners(catalog, request, rows, busy)
    found: list[Stretch] = []
    start, own = target.root, True
    for row, after, gap_is_own in zip(rows, [*(row.root for row in rows[1:]), now], gaps, strict=True):
        own &= gap_is_own
        if after is None:  # failed or deleted: the gaps on both sides are one
            continue
        restore = row.trigger is Trigger.BEFORE
        if after[2:4] == start[2:4]:
            pass
        elif found and found[-1].own and own and not restore and not found[-1].restore:
            found[-1] = found[-1]._replace(end=after)
        else:
            found.append(Stretch(start, after, own, restore))
        start, own = after, True
    return found


def history(objects: Objects, found: Sequence[Stretch]) -> Attribution:
    result = Attribution({}, set())
    # The outside edits that each version of a path held, for when one of our operations brings that version back.
    held: dict[tuple[str, Entry | None], list[Edit]] = {}
    with_restores = any(stretch.restore for stretch in found)
    for stretch in found:
        for path, before, after, _ in compare(objects, stretch.start, stretch.end):
            if any(entry is not None and entry.kind == "skipped" for entry in (before, after)):
                result.unseen.add(path)
                continue
            edits = result.outside.get(path, [])
            if with_restores:
                held[path, before] = edits
            if not stretch.own:
                result.outside[path] = [*edits, Edit(before, after)]
            elif stretch.restore:
                result.outside[path] = held.get((path, after), edits)
    return result


def _owners(catalog: Catalog, request: RestoreRequest, rows: list[Snapshot], busy: Collection[str]) -> list[bool]:
    """For the gap after each row, whether this session alone was at work in it, from start to end."""
    operations = [operation for operation in catalog.operations() if operation.state == "done"]
    until = _line_of_forks(request, rows, operations)
    relatives = set(until)
    for operation in operations:
        if operation.new_session and operation.session in relatives:
            relatives.add(operation.new_session)

    def is_own(session: str, row: Snapshot) -> bool:
        if row.trigger in (Trigger.BEFORE, Trigger.AFTER):  # a recall or an undo anywhere in the line of forks
            return session in relatives
        return row.time <= until.get(session, -1)

    own, foreign = [0] * (len(rows) + 1), [0] * (len(rows) + 1)  # +1 where a turn begins, -1 where it ends
    starts: dict[tuple[str, str], int] = {}
    for place, row in enumerate(rows):
        if row.trigger in (Trigger.TURN_START, Trigger.BEFORE):
            starts[row.session, row.turn] = place
        elif row.trigger in (Trigger.TURN_END, Trigger.AFTER):
            start = starts.pop((row.session, row.turn), None)
            if not is_own(row.session, row if start is None else rows[start]):
                counts = foreign
            elif start is not None or catalog.of_turn(row.session, row.turn)[0].order < rows[0].order:
                counts = own
            else:
                continue
            counts[start or 0] += 1
            counts[place] -= 1
    if request.session in busy:  # only for show: nothing is restored before the turn has ended
        messages = [place for place, row in enumerate(rows) if row.message and row.session == request.session]
        own[messages[-1] if messages else 0] += 1

    gaps, own_open, foreign_open = [], 0, 0
    for place, row in enumerate(rows):
        own_open += own[place]
        foreign_open += foreign[place]
        # A turn whose end was never recorded is at work for as long as DSH said so.
        workers = [*row.busy, row.session] if row.trigger in (*_OPENING, Trigger.NEIGHBOUR) else row.busy
        shared = foreign_open or not all(is_own(session, row) for session in workers)
        sure = all(end.status not in _UNSURE for end in rows[place : place + 2])
        gaps.append(bool(own_open) and not shared and sure)
    return gaps


def _line_of_forks(request: RestoreRequest, rows: list[Snapshot], operations: Iterable[Operation]) -> dict[str, float]:
    """The sessions whose turns count as this one's, each until the time that the conversation left it."""
    until = {request.session: float("inf")} if request.session else {}
    inherited = set(request.inherited)
    for place, row in enumerate(rows):
        if row.message in inherited:
            ends = (end for end in rows[place:] if end.session == row.session and end.trigger is Trigger.TURN_END)
            until[row.session] = max(until.get(row.session, 0), next(ends, row).time)
    for operation in sorted(operations, key=lambda operation: -operation.time):
        if operation.new_session in until:
            until[operation.session] = max(until.get(operation.session, 0), operation.time)
    return until
