"""The recorded steps: their states before and after, and what each of them changed."""

import json
import os
from collections.abc import Collection, Iterable
from typing import NamedTuple

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.catalog.spans import OPEN, Span, load_span
from recall_tui.snapshots.model import Change, Snapshot
from recall_tui.snapshots.timeline.edits import load_entry

_OF_STEPS = "SELECT * FROM spans INDEXED BY spans_by_key WHERE kind = 'step' AND"


class StepEdit(NamedTuple):
    step: str
    change: Change


class Steps:
    """What concerns edits needs an index that is up to date: call `edits.index` first."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._database = catalog, catalog.database

    def starting_with(self, prefix: str) -> list[Snapshot]:
        """The state just before each step whose id starts so."""
        spans = self._spans(f"{_OF_STEPS} key >= ? AND key < ? LIMIT 8", prefix, prefix + "\U0010ffff")
        return [snapshot for span in spans if (snapshot := self._catalog.at(span.start)) and not _is_mark(snapshot)]

    def named(self, ids: Collection[str]) -> dict[str, Span]:
        spans = self._spans(f"{_OF_STEPS} key IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))
        return {span.key: span for span in spans}

    def with_nested(self, steps: Collection[Span]) -> list[Span]:
        """These steps, and those that they called, however deep. A subagent's go on after its call has ended."""
        found = {span.key: span for span in steps}
        first = min((span.id for span in steps), default=OPEN)
        for span in self._spans("SELECT * FROM spans WHERE id > ? AND outer_step != '' ORDER BY id", first):
            if span.call and span.call.outer in found:
                found[span.key] = span
        return sorted(found.values(), key=lambda span: span.id)

    def outermost(self, step: str) -> Span | None:
        """The call in the top-level session that led to this step."""
        span = self.named([step]).get(step)
        while span and span.call and (outer := self.named([span.call.outer]).get(span.call.outer)):
            if outer.id >= span.id:
                break
            span = outer
        return span

    def of_message(self, message: Snapshot) -> list[Span] | None:
        """Oldest first, nested ones too. It is None if the message's turn was recorded without steps."""
        rows = self._database.run(
            "SELECT message.start, message.stop FROM spans AS message JOIN spans AS turn ON turn.id = message.parent"
            " WHERE message.key = ? AND +message.session = ? AND turn.with_steps",
            message.message,
            message.session,
        )
        if not rows:
            return None
        where = "session = ? AND kind = 'step' AND start BETWEEN ? AND ? AND outer_step = ''"
        return self.with_nested(self._spans(f"SELECT * FROM spans WHERE {where}", message.session, *rows[-1]))

    def edits(self, steps: Collection[Span]) -> list[StepEdit]:
        """What these steps changed, oldest first."""
        found = self._database.run(
            "SELECT key, path, before, after FROM edits WHERE position > ? AND position <= ?"
            " AND kind = 'step' AND key IN (SELECT value FROM json_each(?)) ORDER BY position",
            min((span.start for span in steps), default=0),
            max((span.stop for span in steps), default=0),
            json.dumps([span.key for span in steps]),
        )
        return [
            StepEdit(key, Change(os.fsdecode(path), load_entry(before), load_entry(after)))
            for key, path, before, after in found
        ]

    def running(self, session: str) -> list[Span]:
        where = f"stop = {OPEN} AND kind = 'step' AND session = ?"
        return self._spans(f"SELECT * FROM spans INDEXED BY spans_by_stop WHERE {where}", session)

    def _spans(self, sql: str, *values: object) -> list[Span]:
        return [load_span(row) for row in self._database.run(sql, *values)]


def _is_mark(snapshot: Snapshot) -> bool:
    """It stands for a step in an overlapping workspace, whose own store has the files."""
    return snapshot.root is None and not snapshot.turn


def net_changes(edits: Iterable[StepEdit]) -> list[Change]:
    """For each path, from before its first edit to after its last."""
    net: dict[str, Change] = {}
    for step, change in edits:
        first = net.get(change.path, change)
        net[change.path] = change._replace(before=first.before, by=step)
    return [change for _, change in sorted(net.items()) if change.before != change.after]
