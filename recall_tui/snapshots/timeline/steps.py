"""The recorded steps: their states before and after, and what each of them changed."""

import json
import os
from collections.abc import Collection

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.catalog.spans import OPEN, Span, load_span
from recall_tui.snapshots.model import Change, Snapshot

_OF_STEPS = "SELECT * FROM spans INDEXED BY spans_by_key WHERE kind = 'step' AND"
_BY_STEPS = "kind = 'step' AND key IN (SELECT value FROM json_each(?))"


class Steps:
    """What concerns edits needs an index that is up to date: call `edits.index` first."""

    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._database = catalog, catalog.database

    def starting_with(self, prefix: str) -> list[Snapshot]:
        """Returns the state just before each step whose id has this prefix."""
        spans = self._spans(f"{_OF_STEPS} key >= ? AND key < ? LIMIT 8", prefix, prefix + "\U0010ffff")
        return [snapshot for span in spans if (snapshot := self._catalog.at(span.start)) and not _is_mark(snapshot)]

    def named(self, ids: Collection[str]) -> dict[str, Span]:
        spans = self._spans(f"{_OF_STEPS} key IN (SELECT value FROM json_each(?))", json.dumps(list(ids)))
        return {span.key: span for span in spans}

    def with_nested(self, steps: Collection[Span]) -> list[Span]:
        """These steps, and those that they called, however deep. A subagent's go on after its call has ended."""
        found: dict[int, Span] = {}
        while fresh := [span for span in steps if span.id not in found]:
            found |= {span.id: span for span in fresh}
            steps = self._spans(
                "SELECT * FROM spans INDEXED BY spans_by_outer_step"
                " WHERE outer_step != '' AND outer_step IN (SELECT value FROM json_each(?))",
                json.dumps([span.key for span in fresh]),
            )
        return sorted(found.values(), key=lambda span: span.id)

    def outermost(self, step: str) -> Span | None:
        """Returns the call in the top-level session that led to this step."""
        span = self.named([step]).get(step)
        while span and span.call and (outer := self.named([span.call.outer]).get(span.call.outer)):
            if outer.id >= span.id:
                break
            span = outer
        return span

    def range_of(self, message: Snapshot) -> tuple[int, int] | None:
        """Returns where the message's work starts and stops, if its turn was recorded with its steps.

        The turns that follow with no message of their own, such as a goal's further rounds, are part of that work.
        """
        rows = self._database.run(
            "SELECT message.start, message.stop FROM spans AS message JOIN spans AS turn ON turn.id = message.parent"
            " WHERE message.key = ? AND +message.session = ? AND turn.with_steps",
            message.message,
            message.session,
        )
        if not rows:
            return None
        start, stop = rows[-1]
        own = "FROM spans INDEXED BY spans_by_session WHERE session = ?1 AND"
        after = self._database.value(f"SELECT min(start) {own} kind = 'message' AND start > ?2", message.session, start)
        further = self._database.value(
            f"SELECT max(stop) {own} kind = 'turn' AND start BETWEEN ?2 AND ?3 AND stop <= ?3 AND key LIKE ?1 || ':%'",
            message.session,
            stop,
            after or OPEN,
        )
        return start, further or stop

    def within(self, session: str, start: int, stop: int) -> list[Span]:
        """Returns the session's steps that began between these positions, oldest first, with those that they called."""
        where = "session = ? AND kind = 'step' AND start BETWEEN ? AND ? AND outer_step = ''"
        return self.with_nested(self._spans(f"SELECT * FROM spans WHERE {where}", session, start, stop))

    def cuts_behind(self, session: str) -> set[str]:
        """Returns the targets of the recalls that led to this session. A stand-in has those of its original."""
        found = self._database.run(
            "WITH RECURSIVE line (id) AS"
            " (SELECT ? UNION SELECT ifnull(stands_for, parent) FROM sessions JOIN line USING (id))"
            " SELECT target FROM operations WHERE new_session IN line AND kind = 'recall' AND state = 'done'",
            session,
        )
        return {target for (target,) in found}

    def edits(self, steps: Collection[Span], until: int = OPEN) -> list[Change]:
        """Returns what these steps changed, oldest first."""
        start, stop = min((span.start for span in steps), default=0), max((span.stop for span in steps), default=0)
        return self._edits(_BY_STEPS, steps, start, min(stop, until))

    def edits_of_others(self, steps: Collection[Span], start: int, stop: int) -> list[Change]:
        """Returns what changed between these positions, but not by these steps."""
        return self._edits(f"NOT unseen AND NOT ifnull({_BY_STEPS}, 0)", steps, start, stop)

    def that_changed(self, path: str) -> set[str]:
        """Returns the ids of the steps that changed the path, or anything below it."""
        where = "kind = 'step' AND (path = ? OR path > ? AND path < ?)"
        name = os.fsencode(path)  # In a sorted list, "0" is the byte that follows "/".
        return {
            key for (key,) in self._database.run(f"SELECT key FROM edits WHERE {where}", name, name + b"/", name + b"0")
        }

    def running(self, session: str) -> list[Span]:
        where = f"stop = {OPEN} AND kind = 'step' AND session = ?"
        return self._spans(f"SELECT * FROM spans INDEXED BY spans_by_stop WHERE {where}", session)

    def _edits(self, where: str, steps: Collection[Span], start: int, stop: int) -> list[Change]:
        from recall_tui.snapshots.timeline.edits import load_entry  # It brings in git, which start-up must not.

        found = self._database.run(
            "SELECT path, before, after, CASE kind WHEN 'step' THEN key ELSE '' END, guarded FROM edits"
            f" WHERE position > ? AND position <= ? AND {where} ORDER BY position",
            start,
            stop,
            json.dumps([span.key for span in steps]),
        )
        return [
            Change(os.fsdecode(path), load_entry(old), load_entry(new), by=by, guarded=bool(guarded))
            for path, old, new, by, guarded in found
        ]

    def _spans(self, sql: str, *values: object) -> list[Span]:
        return [load_span(row) for row in self._database.run(sql, *values)]


def _is_mark(snapshot: Snapshot) -> bool:
    """It stands for a step in an overlapping workspace, whose own store has the files."""
    return snapshot.root is None and not snapshot.turn
