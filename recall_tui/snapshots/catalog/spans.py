"""Turns the sequence of snapshots into spans and intervals, as each snapshot is added.

A span is something that lasted from one snapshot to another: a turn, a message's part of a turn, a step, a step's wait
for approval, or an operation. An interval is a pair of consecutive snapshots whose files differ.

    position   1           2        3           4         5
    trigger    turn-start  message  step-start  step-end  turn-end
    files      A           A        B           C         C
    spans      turn 1..5   message 2..5         step 3..4
    intervals              2..3 (a hand edit)   3..4 (the step's work)

An interval is `pending` until `timeline/edits.py` has worked out who changed what in it. Anything that could change
that answer, such as the end of a span or a snapshot that turns out to be late, makes it pending again.
"""

import os
from enum import StrEnum
from itertools import pairwise
from typing import NamedTuple

from recall_tui.snapshots.catalog.database import Database
from recall_tui.snapshots.catalog.rows import Row, load_call
from recall_tui.snapshots.model import OUT_OF_SEQUENCE, Snapshot, ToolCall, Trigger

OPEN = 1 << 62  # This is the `stop` of a span that has not ended.
IN_SEQUENCE = f"trigger NOT IN {tuple(trigger.value for trigger in OUT_OF_SEQUENCE)}"


class SpanKind(StrEnum):
    TURN = "turn"
    MESSAGE = "message"
    STEP = "step"
    WAIT = "wait"
    OPERATION = "operation"


class Span(NamedTuple):
    id: int
    kind: SpanKind
    key: str  # It is the id of the turn, message, step or operation. A wait has its step's.
    session: str
    parent: int | None  # This is the span of the turn that it belongs to.
    time: float
    start: int
    stop: int
    complete: bool  # Its own end was recorded. One that was only closed by a later event may have ended at any time.
    call: ToolCall | None
    with_steps: bool


def load_span(row: Row) -> Span:
    return Span(
        id=row["id"],
        kind=SpanKind(row["kind"]),
        key=row["key"],
        session=row["session"],
        parent=row["parent"],
        time=row["time"],
        start=row["start"],
        stop=row["stop"],
        complete=bool(row["complete"]),
        call=None if row["tool"] is None else load_call(row["key"], row),
        with_steps=bool(row["with_steps"]),
    )


def follow(database: Database, snapshot: Snapshot) -> None:
    """Open and close the spans that this snapshot begins and ends."""
    writer = _SpanWriter(database, snapshot)
    step = snapshot.step.id if snapshot.step else ""
    match snapshot.trigger:
        case Trigger.TURN_START:
            writer.close_steps()
            writer.open(SpanKind.TURN, snapshot.turn, with_steps=snapshot.with_steps)
        case Trigger.NEIGHBOUR:
            writer.close_steps()
        case Trigger.TURN_END:
            writer.close_steps()
            writer.close_message(of_turn=writer.close(SpanKind.TURN, snapshot.turn))
        case Trigger.MESSAGE | Trigger.IMPORTED if snapshot.message:
            writer.open_message()
        case Trigger.STEP_START:
            writer.open_call(SpanKind.STEP)
        case Trigger.WAIT_START:
            writer.open_call(SpanKind.WAIT)
        case Trigger.WAIT_END:
            writer.end_wait(step)
        case Trigger.STEP_END:
            writer.end_wait(step)
            writer.close(SpanKind.STEP, step)
        case Trigger.BEFORE:
            writer.open(SpanKind.OPERATION, snapshot.operation)
        case Trigger.AFTER:
            writer.close(SpanKind.OPERATION, snapshot.operation)


def last_with_files(database: Database, before: int = OPEN) -> Row | None:
    rows = database.run(
        f"SELECT position, tree, notes FROM snapshots WHERE position < ? AND tree NOT NULL AND {IN_SEQUENCE}"
        " ORDER BY position DESC LIMIT 1",
        before,
    )
    return rows[0] if rows else None


def rebuild_intervals(database: Database, first: int = 0, last: int = OPEN) -> None:
    """After the snapshots from `first` to `last` have gained or lost their files."""
    earlier = last_with_files(database, first)
    start = earlier["position"] if earlier else 0
    with_files = f"FROM snapshots WHERE tree NOT NULL AND {IN_SEQUENCE} AND position"
    stop = database.value(f"SELECT position {with_files} > ? ORDER BY position LIMIT 1", last) or OPEN
    database.run("DELETE FROM intervals WHERE stop > ? AND stop <= ?", start, stop)
    database.run("DELETE FROM edits WHERE position > ? AND position <= ?", start, stop)
    rows = database.run(f"SELECT position, tree, notes {with_files} BETWEEN ? AND ? ORDER BY position", start, stop)
    differing = (
        (old, new) for old, new in pairwise(rows) if (old["tree"], old["notes"]) != (new["tree"], new["notes"])
    )
    database.run_many(
        "INSERT INTO intervals (start, stop) VALUES (?, ?)",
        ((old["position"], new["position"]) for old, new in differing),
    )


def reconsider(database: Database, start: int, stop: int = OPEN) -> None:
    """Make the intervals that overlap these positions pending."""
    database.run("UPDATE intervals SET pending = 1 WHERE stop > ? AND start < ? AND NOT pending", start, stop)


class _SpanWriter:
    def __init__(self, database: Database, snapshot: Snapshot) -> None:
        self._database, self._snapshot = database, snapshot

    def open(self, kind: SpanKind, key: str, **columns: object) -> None:
        snapshot = self._snapshot
        # After a recorder has died, the bridge sends the same request again, and the later snapshot counts.
        if (earlier := self._find(kind, key)) and earlier.stop == OPEN:
            self._database.run("UPDATE spans SET start = ? WHERE id = ?", snapshot.position, earlier.id)
            return
        columns |= {"session": snapshot.session, "time": snapshot.time, "start": snapshot.position, "stop": OPEN}
        self._database.insert("spans", kind=kind.value, key=key, **columns)

    def close(self, kind: SpanKind, key: str) -> Span | None:
        span = self._find(kind, key)
        if span is None or span.complete:
            return None
        self._database.run("UPDATE spans SET stop = ?, complete = 1 WHERE id = ?", self._snapshot.position, span.id)
        if not span.with_steps:
            reconsider(self._database, span.start)
        return span

    def open_message(self) -> None:
        self.close_message()
        self.open(SpanKind.MESSAGE, self._snapshot.message, parent=self._turn())

    def close_message(self, of_turn: Span | None = None) -> None:
        """A message lasts until the session's next one, or until its own turn ends: a subagent's does not count."""
        snapshot = self._snapshot
        if snapshot.trigger is Trigger.TURN_END:
            mine = "(parent IS NULL OR parent IS :turn)" if _is_top_level(snapshot) else "parent = :turn"
        else:
            mine = "1"
        self._database.run(
            "UPDATE spans INDEXED BY spans_by_stop SET stop = :stop, complete = 1"
            f" WHERE stop = {OPEN} AND kind = 'message' AND session = :session AND key != :message AND {mine}"
            # The web plugin took no snapshot at a turn's end, so one of its messages lasts until its next.
            f" AND (SELECT {IN_SEQUENCE} FROM snapshots WHERE position = start) = :in_sequence",
            stop=snapshot.position,
            session=snapshot.session,
            message=snapshot.message,
            turn=of_turn and of_turn.id,
            in_sequence=snapshot.trigger not in OUT_OF_SEQUENCE,
        )

    def open_call(self, kind: SpanKind) -> None:
        call = self._snapshot.step
        assert call is not None
        path = None if call.path is None else os.fsencode(call.path)
        self.open(kind, call.id, parent=self._turn(), tool=call.tool, path=path, outer_step=call.outer)

    def end_wait(self, step: str) -> None:
        """A step begins anew after its approval, since whatever changed during the wait is not its work."""
        if self.close(SpanKind.WAIT, step) and (span := self._find(SpanKind.STEP, step)):
            self._database.run("UPDATE spans SET start = ? WHERE id = ?", self._snapshot.position, span.id)
            reconsider(self._database, span.start)

    def close_steps(self) -> None:
        """A crash must not leave steps open for ever. One that does end later is completed then."""
        self._database.run(
            "UPDATE spans INDEXED BY spans_by_stop SET stop = ?1"
            f" WHERE stop = {OPEN} AND kind IN ('step', 'wait') AND session = ?2"
            " AND (?3 OR ifnull((SELECT key FROM spans AS turn WHERE turn.id = spans.parent) = ?4, 0))",
            self._snapshot.position,
            self._snapshot.session,
            self._snapshot.trigger is not Trigger.TURN_END and _is_top_level(self._snapshot),
            self._snapshot.turn,
        )

    def _turn(self) -> int | None:
        """Returns the turn that the snapshot names, or else the session's own latest, if that is still open."""
        snapshot = self._snapshot
        if snapshot.turn:
            turn = self._find(SpanKind.TURN, snapshot.turn)
            return turn and turn.id
        rows = self._database.run(
            f"SELECT * FROM spans INDEXED BY spans_by_stop WHERE stop = {OPEN} AND kind = 'turn' AND session = ?"
            " ORDER BY start DESC",
            snapshot.session,
        )
        return next((row["id"] for row in rows if _is_top_level(snapshot._replace(turn=row["key"]))), None)

    def _find(self, kind: SpanKind, key: str) -> Span | None:
        rows = self._database.run(
            "SELECT * FROM spans INDEXED BY spans_by_key WHERE key = ? AND kind = ? AND session = ?"
            " ORDER BY id DESC LIMIT 1",
            key,
            kind.value,
            self._snapshot.session,
        )
        return load_span(rows[0]) if rows else None


def _is_top_level(snapshot: Snapshot) -> bool:
    """The bridge names a turn `SESSION:NUMBER`, where a subagent's turn has the subagent's own session."""
    return snapshot.turn.rpartition(":")[0] in ("", snapshot.session)
