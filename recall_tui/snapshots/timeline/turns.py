"""Turns, messages and steps: where each begins and ends."""

import json
from collections.abc import Collection

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.catalog.spans import OPEN, Span, SpanKind, load_span
from recall_tui.snapshots.model import OPERATION_TRIGGERS, Snapshot


class Turns:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog = catalog

    def end_of(self, message: Snapshot) -> Snapshot | None:
        """Returns the state at the end of the message's turn, or at the next message that was steered into it."""
        span = self._message_span(message)
        return self._catalog.at(span.stop) if span else None

    def start_of_turn(self, message: Snapshot) -> Snapshot | None:
        span = self._message_span(message)
        turn = self._spans("id = ?", span.parent) if span else []
        return self._catalog.at(turn[0].start) if turn else None

    def folders_since(self, snapshot: Snapshot, sessions: Collection[str]) -> list[str]:
        """Returns the other folders that these sessions have worked in, from the start of that snapshot's turn."""
        start = self.start_of_turn(snapshot) or snapshot
        found = self._catalog.database.run(
            "SELECT DISTINCT folders FROM snapshots INDEXED BY snapshots_with_folders"
            " WHERE folders NOT NULL AND position >= ? AND session IN (SELECT value FROM json_each(?))",
            start.position,
            json.dumps(list(sessions)),
        )
        return sorted({folder for row in found for folder in json.loads(row["folders"])})

    def unneeded(self, session: str, held: Collection[str]) -> list[str]:
        """Returns a deleted session's snapshots, except those of operations and of turns that forks still hold."""
        spans = self._spans("session = ? AND kind IN ('turn', 'message')", session)
        kept = {span.parent for span in spans if span.kind is SpanKind.MESSAGE and span.key in held}
        turns = [span for span in spans if span.id in kept]
        return [
            snapshot.id
            for snapshot in self._catalog.of_session(session)
            if snapshot.root and snapshot.trigger not in OPERATION_TRIGGERS and snapshot.message not in held
            if snapshot.message or not any(turn.start <= snapshot.position <= turn.stop for turn in turns)
        ]

    def _message_span(self, message: Snapshot) -> Span | None:
        spans = self._spans("key = ? AND +kind = 'message' AND +session = ?", message.message, message.session)
        return min(spans, key=lambda span: (abs(span.start - message.position), span.stop == OPEN), default=None)

    def _spans(self, where: str, *values: object) -> list[Span]:
        return [load_span(row) for row in self._catalog.database.run(f"SELECT * FROM spans WHERE {where}", *values)]
