"""One conversation: its sessions, the messages that each holds, and the attempts at each message.

The messages of all its sessions form a tree, and the attempts at a message are its siblings there.

    m1 ── m2 ── m3      session A
      ├── m2'           session B, made by recalling m2
      └── m2'' ── m4    session C, made by DSH's Branch button

A recall of a step keeps the step's message, so its fork is one more attempt at that message, under the same id.
"""

import json
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cached_property
from typing import NamedTuple

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.catalog.sessions import ListedMessage
from recall_tui.snapshots.model import Operation
from recall_tui.snapshots.timeline.lineage import Lineage

_IN_LIST = "IN (SELECT value FROM json_each(?))"


class Attempt(NamedTuple):
    """One try at a message."""

    session: str  # It goes on in this session.
    message: str
    current: bool  # That session is live, and no other live attempt at the message has been in use since.


class Tries(NamedTuple):
    """The attempts at one message, oldest first, as one session sees them."""

    attempts: tuple[Attempt, ...]
    own: int  # This is the index of that session's attempt.

    @property
    def attempt(self) -> Attempt:
        return self.attempts[self.own]


class _Node(NamedTuple):
    message: str
    cut_by: str  # A recall of one of the message's steps made this session. It is empty for the original turn.


class Conversation:
    """It answers from the timeline as it was when first asked, so make a new one for each question."""

    def __init__(self, catalog: Catalog, session: str) -> None:
        self._catalog, self._database, self._lineage = catalog, catalog.database, Lineage(catalog)
        self.sessions = self._lineage.conversation([session])
        self._ids = json.dumps(list(self.sessions))
        self._rows = {
            row["id"]: row for row in self._database.run(f"SELECT * FROM sessions WHERE id {_IN_LIST}", self._ids)
        }
        self.operations = [op for op in catalog.operations() if op.state == "done" and op.session in self.sessions]
        self._made_by = {op.new_session: op for op in self.operations if op.kind == "recall" and op.new_session}
        self._paths: dict[str, dict[str, float]] = {}

    @property
    def live(self) -> list[str]:
        """Returns the sessions that were not archived when we last heard, with the one that was last in use first."""
        return self.newest_first([s for s in self.sessions if not (s in self._rows and self._rows[s]["archived"])])

    def newest_first(self, sessions: Collection[str]) -> list[str]:
        return sorted(sessions, key=lambda session: (self._last_used.get(session, 0), session), reverse=True)

    def messages(self, session: str) -> list[ListedMessage]:
        """The session's messages, inherited ones too. Each text is only a label, and is empty if we have none."""
        path = self._path(session)
        found = self._database.run(f"SELECT message, text FROM labels WHERE message {_IN_LIST}", json.dumps(list(path)))
        labels = {op.target: op.label for op in self.operations} | {row["message"]: row["text"] for row in found}
        return [ListedMessage(message, time, labels.get(message, "")) for message, time in path.items()]

    def attempts(self, session: str, among: Collection[str]) -> dict[str, Tries]:
        """Returns the attempts at each of the session's messages.

        Only the sessions `among` count. If several hold an attempt, it goes on in the live one that was last in use.
        """
        live = self.live
        holders: dict[_Node | None, dict[_Node, str]] = defaultdict(dict)
        ranked = self.newest_first(self.sessions.intersection([*among, session]))
        for holder in sorted(ranked, key=lambda holder: holder not in live):
            for previous, node in self._edges(holder):
                holders[previous].setdefault(node, holder)
        result = {}
        for previous, own in self._edges(session):
            siblings = holders[previous]
            nodes = sorted(siblings, key=lambda node: self._began(node, siblings[node]))
            current = next((holder for holder in live if holder in siblings.values()), None)
            tries = [Attempt(siblings[node], node.message, siblings[node] == current) for node in nodes]
            result[own.message] = Tries(tuple(tries), nodes.index(own))
        return result

    def message_at(self, session: str, time: float) -> str | None:
        """Returns the message whose turn the session was in at that time."""
        return next((message for message, began in reversed(self._path(session).items()) if began <= time), None)

    def identities(self, session: str) -> set[str]:
        """The session, its stand-ins, and what it stands for."""
        return {other for other in self.sessions if self._original(other) == self._original(session)}

    def latest_identity(self, session: str) -> str:
        """A stand-in may have gone on, so it is the one to come back to."""
        identities, live = self.identities(session), self.live
        depths = {other: len(list(self._ancestry(other))) for other in identities}
        return max(self.newest_first(identities), key=lambda other: (other in live, depths[other]))

    def successors(self, session: str, since: float = 0) -> set[str]:
        """The session, and those to which our operations have led on from it since that time."""
        found = {session}
        for operation in self.operations:
            leads_on = operation.new_session and not found.isdisjoint([operation.session, *operation.archived])
            if leads_on and operation.time >= since:
                found.add(operation.new_session)
        return found

    def recall_that_made(self, session: str) -> Operation | None:
        return self._made_by.get(self._original(session))

    @cached_property
    def _sent(self) -> dict[str, dict[str, float]]:
        """For each session, the times of the messages that were recorded in it."""
        sent: dict[str, dict[str, float]] = defaultdict(dict)
        where = f"message != '' AND session {_IN_LIST} ORDER BY time"
        for row in self._database.run(f"SELECT session, message, time FROM snapshots WHERE {where}", self._ids):
            sent[row["session"]].setdefault(row["message"], row["time"])
        return sent

    @cached_property
    def _last_used(self) -> dict[str, float]:
        times = {session: max(sent.values()) for session, sent in self._sent.items() if sent}
        for operation in self.operations:
            times[operation.new_session] = max(times.get(operation.new_session, 0), operation.time)
        return times

    def _path(self, session: str) -> dict[str, float]:
        """The times of its messages, in order. DSH's word counts, and the timeline adds what we have not read."""
        for link in reversed([link for link in self._ancestry(session) if link not in self._paths]):
            row = self._rows.get(link)
            path = dict(json.loads(row["messages"] or "[]") if row else ()) or self._inherited(link)
            last = max(path.values(), default=0)
            later = {message: time for message, time in self._sent[link].items() if time > last and message not in path}
            self._paths[link] = path | later
        return self._paths[session]

    def _inherited(self, session: str) -> dict[str, float]:
        row, recall = self._rows.get(session), self._made_by.get(session)
        path = self._paths.get(row["parent"], {}) if row else {}
        if recall is None:
            return dict(path) if row and row["stands_for"] else {}
        cut = path.get(recall.target) or self._lineage.time_of(recall.target)
        return {message: time for message, time in path.items() if time < cut}

    def _edges(self, session: str) -> Iterator[tuple[_Node | None, _Node]]:
        """Each of the session's messages, with the one before it."""
        cut_by = {self._cut_messages.get(link): link for link in reversed(list(self._ancestry(session)))}
        previous = None
        for message in self._path(session):
            node = _Node(message, cut_by.get(message, ""))
            yield previous, node
            previous = node

    @cached_property
    def _cut_messages(self) -> dict[str, str | None]:
        """For each fork that a recall of a step made, the step's message."""
        return {
            fork: next(
                (message for message in reversed(self._path(fork)) if message in self._path(recall.session)), None
            )
            for fork, recall in self._made_by.items()
            if recall.target not in self._path(recall.session)
        }

    def _began(self, node: _Node, holder: str) -> float:
        return self._made_by[node.cut_by].time if node.cut_by else self._path(holder)[node.message]

    def _ancestry(self, session: str, link: str = "parent") -> Iterator[str]:
        """The session comes first. DSH's word on parents is not ours, so it may go in a circle."""
        seen = set()
        while session and session not in seen:
            yield session
            seen.add(session)
            session = self._rows[session][link] if session in self._rows else ""

    def _original(self, session: str) -> str:
        return list(self._ancestry(session, "stands_for"))[-1]
