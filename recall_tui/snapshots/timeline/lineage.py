"""Answers where forks came from, and whose work counts as a session's own."""

import json
import sys
from collections.abc import Sequence
from math import inf
from typing import NamedTuple

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.catalog.spans import IN_SEQUENCE, SpanKind
from recall_tui.snapshots.model import Operation, Snapshot


class OwnWork(NamedTuple):
    """What is not outside to one session."""

    turns_until: dict[str, float]  # The turns of each of these sessions count, up to the time it was forked.
    conversation: set[str]  # The operations of all these sessions count.

    def includes(self, kind: str | None, session: str | None, time: float | None) -> bool:
        if kind == SpanKind.OPERATION:
            return session in self.conversation
        return session in self.turns_until and (time or 0) <= self.turns_until[session]


class Lineage:
    def __init__(self, catalog: Catalog) -> None:
        self._catalog, self._database = catalog, catalog.database

    def parents(self) -> dict[str, str]:
        """Returns which session each fork came from. Not every DSH records that."""
        return self._database.mapping("SELECT id, parent FROM sessions WHERE parent NOT NULL")

    def names(self) -> dict[str, str]:
        return self._database.mapping("SELECT id, conversation FROM sessions")

    def conversation(self, sessions: Sequence[str]) -> set[str]:
        """These sessions, and all that are related to them by forks."""
        found = self._database.run(
            "SELECT id FROM sessions WHERE conversation IN"
            " (SELECT conversation FROM sessions WHERE id IN (SELECT value FROM json_each(?)))",
            json.dumps(sessions),
        )
        return {*sessions, *(row["id"] for row in found)}

    def inherited(self, snapshot: Snapshot, session: str, messages: Sequence[str]) -> tuple[str, ...]:
        """Of the session's `messages` from that snapshot on, the last that each other session was sent.

        Forks share message ids, so this is how we learn of a fork that was made in DSH.
        """
        others = self._database.run(
            "SELECT session, message FROM snapshots INDEXED BY snapshots_without_step"
            " WHERE step IS NULL AND position >= ? AND message != '' AND session != ? ORDER BY position",
            snapshot.position,
            session,
        )
        held = set(messages) if others else set()
        return tuple({other: message for other, message in others if message in held}.values())

    def own_work(self, session: str, inherited: Sequence[str], since: Snapshot) -> OwnWork:
        """`inherited` is as in `RestoreRequest`."""
        whole = self.conversation([session]).intersection(inherited) if inherited else set()
        until = dict.fromkeys(whole, sys.float_info.max) | ({session: inf} if session else {})  # JSON has no infinity.
        first = self._start_of_message(since) if inherited and not since.message else since.position
        for message in self._catalog.of_messages(inherited) if inherited else ():
            if message.position >= first:
                until[message.session] = max(until.get(message.session, 0), self._end_of_turn(message))
        for operation in reversed(self._catalog.operations(since.time)):
            if operation.state == "done" and operation.time <= until.get(operation.new_session, 0):
                until[operation.session] = max(until.get(operation.session, 0), operation.time)
        return OwnWork(until, self.conversation(list(until)))

    def current_session_of(self, snapshot: Snapshot) -> str:
        """Returns the session in which the conversation around this message lives on, by our own operations."""
        holders = [snapshot.session]
        for operation in self._catalog.operations(snapshot.time):
            if operation.state != "done" or not operation.new_session:
                continue
            if operation.kind == "recall":
                holds = operation.session in holders and self.time_of(operation.target) > snapshot.time
            else:
                holds = not {operation.new_session, *operation.revived[:1]}.isdisjoint(holders)
            if holds:
                holders.append(operation.new_session)
        return holders[-1]

    def last_seen_by(self, session: str) -> tuple[Snapshot | None, list[Operation]]:
        """Returns the files as they were when the session was left or last worked, and the operations since then."""
        done = [operation for operation in self._catalog.operations() if operation.state == "done"]
        own = self._last_with_files("session = ? AND operation = ''", session)
        since = [operation for operation in done if own is None or operation.time >= own.time]
        leaving = [place for place, each in enumerate(since) if each.session == session and each.new_session]
        if not leaving:
            return own, since
        left = since[leaving[-1]]
        then = self._catalog.snapshot(left.before) if left.before else self._last_with_files("time <= ?", left.time)
        return then, since[leaving[-1] :]

    def _last_with_files(self, where: str, value: object) -> Snapshot | None:
        position = self._database.value(
            f"SELECT position FROM snapshots WHERE {where} AND tree NOT NULL AND {IN_SEQUENCE}"
            " ORDER BY position DESC LIMIT 1",
            value,
        )
        return None if position is None else self._catalog.at(position)

    def time_of(self, target: str) -> float:
        """Returns when a message or a step began, or 0 if that was not recorded."""
        return self._database.value("SELECT min(time) FROM spans WHERE key = ?", target) or 0

    def _start_of_message(self, snapshot: Snapshot) -> int:
        """A fork that holds a step's message has inherited the step, though the message lies before it."""
        start = self._database.value(
            "SELECT max(start) FROM spans WHERE session = ? AND kind = 'message' AND start <= ?",
            snapshot.session,
            snapshot.position,
        )
        return start or snapshot.position

    def _end_of_turn(self, message: Snapshot) -> float:
        end = self._database.value(
            "SELECT snapshots.time FROM spans AS message JOIN spans AS turn ON turn.id = message.parent"
            " JOIN snapshots ON position = turn.stop WHERE message.key = ? AND +message.session = ?",
            message.message,
            message.session,
        )
        return end or message.time
