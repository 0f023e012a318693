"""Keeps the table of sessions: which conversation each belongs to, where it came from, and how DSH last listed it.

A conversation is a line of forks, and is named after one of its sessions. A session without a row is a conversation of
its own. Our operations and what DSH shows both fill the table. The second part is not in the ledger, since DSH can be
asked again.
"""

import json
from collections.abc import Sequence
from typing import NamedTuple

from recall_tui.snapshots.catalog.database import Database
from recall_tui.snapshots.model import Operation

LABEL_LENGTH = 60

_IN_LIST = "IN (SELECT value FROM json_each(?))"
_WITH_FILES = "SELECT message FROM snapshots WHERE message != '' AND tree NOT NULL"


class ListedMessage(NamedTuple):
    id: str
    time: float
    text: str


class ListedSession(NamedTuple):
    """What DSH says of a session."""

    id: str
    title: str
    updated: float
    archived: bool = False
    parent: str | None = None
    running: bool = False
    messages: tuple[ListedMessage, ...] | None = None  # It is None if they were not read.


def follow(database: Database, operation: Operation) -> None:
    """Enter what a finished operation did to the sessions."""
    if operation.state != "done" or not (new := operation.new_session):
        return
    for session in (new, *operation.archived, *operation.revived):
        _join(database, operation.session, session)
    if operation.kind == "recall":
        database.run("UPDATE sessions SET parent = ? WHERE id = ?", operation.session, new)
    elif operation.revived:
        note_return(database, operation.revived[0], new)
    database.run(f"UPDATE sessions SET archived = 1 WHERE id {_IN_LIST}", json.dumps(operation.archived))
    database.run("UPDATE sessions SET archived = 0 WHERE id = ?", new)


def note_return(database: Database, asked_for: str, returned: str) -> None:
    """Where DSH cannot unarchive, a whole fork comes back, which stands for the session and is no new attempt."""
    _join(database, asked_for, returned)
    database.run("UPDATE sessions SET archived = 0 WHERE id = ?", returned)
    if returned != asked_for:
        database.run("UPDATE sessions SET parent = ?1, stands_for = ?1 WHERE id = ?2", asked_for, returned)


def learn(database: Database, listed: Sequence[ListedSession]) -> None:
    """Take in what DSH says. Nothing is written if it is all known, since each write makes every screen reload."""
    for session in listed:
        if session.messages is not None:
            _learn_messages(database, session, session.messages)
    known = {row["id"]: row for row in database.run("SELECT id, title, updated, archived, parent FROM sessions")}
    titled = _with_labels(database)
    for session in listed:
        row = known.get(session.id)
        facts = _label(session.title) if session.id in titled else "", session.updated, session.archived
        if row is None or (row["title"], row["updated"], row["archived"]) != facts:
            _enter(database, session.id)
            database.run("UPDATE sessions SET title = ?, updated = ?, archived = ? WHERE id = ?", *facts, session.id)
        if session.parent and (row is None or row["parent"] is None):
            _set_parent(database, session.id, session.parent)


def drop_labels(database: Database) -> None:
    """A message's label goes with its snapshot, and a title with the last label of its conversation."""
    database.run(f"DELETE FROM labels WHERE message NOT IN ({_WITH_FILES})")
    database.run(f"UPDATE sessions SET title = '' WHERE id NOT {_IN_LIST}", json.dumps(list(_with_labels(database))))


def _learn_messages(database: Database, session: ListedSession, messages: Sequence[ListedMessage]) -> None:
    ids = json.dumps([message.id for message in messages])
    bare = database.run(f"{_WITH_FILES} AND message {_IN_LIST} AND message NOT IN (SELECT message FROM labels)", ids)
    wanted = {row["message"] for row in bare}
    labels = [(message.id, _label(message.text)) for message in messages if message.id in wanted]
    database.run_many("INSERT OR IGNORE INTO labels VALUES (?, ?)", labels)

    # A running session can take up a queued message without DSH's list showing a change.
    facts = json.dumps([(message.id, message.time) for message in messages]), 0 if session.running else session.updated
    if database.run("SELECT 1 FROM sessions WHERE messages = ? AND read_at = ? AND id = ?", *facts, session.id):
        return
    _enter(database, session.id)
    first = messages[0].id if messages else None
    database.run(
        "UPDATE sessions SET messages = ?, read_at = ?, first_message = ? WHERE id = ?", *facts, first, session.id
    )
    # Not every DSH names a fork's parent, but a fork keeps the ids of the messages that it shares.
    for twin in database.run("SELECT id FROM sessions WHERE first_message = ?", first):
        _join(database, twin["id"], session.id)
    senders = database.run(
        f"SELECT session FROM snapshots WHERE message != '' AND message {_IN_LIST} AND session != ''"
        " GROUP BY message HAVING max(session = ?) = 0 ORDER BY min(time) DESC LIMIT 1",
        ids,
        session.id,
    )
    if parent := session.parent or (senders and senders[0]["session"]):
        _set_parent(database, session.id, parent)


def _with_labels(database: Database) -> set[str]:
    """Returns the sessions of each conversation that has a label."""
    labelled = "SELECT session FROM snapshots JOIN labels USING (message) WHERE snapshots.message != ''"
    conversations = f"SELECT conversation FROM sessions WHERE id IN ({labelled})"
    return {row["id"] for row in database.run(f"SELECT id FROM sessions WHERE conversation IN ({conversations})")}


def _set_parent(database: Database, session: str, parent: str) -> None:
    _join(database, parent, session)
    database.run("UPDATE sessions SET parent = ? WHERE id = ? AND parent IS NULL", parent, session)


def _enter(database: Database, session: str) -> None:
    database.run("INSERT OR IGNORE INTO sessions (id, conversation) VALUES (?1, ?1)", session)


def _join(database: Database, session: str, other: str) -> None:
    """The other session's whole conversation becomes part of this one's."""
    _enter(database, session)
    _enter(database, other)
    name, former = (database.value("SELECT conversation FROM sessions WHERE id = ?", id) for id in (session, other))
    if name != former:
        database.run("UPDATE sessions SET conversation = ? WHERE conversation = ?", name, former)


def _label(text: str) -> str:
    # SQLite refuses half an emoji.
    words = " ".join(text[: 4 * LABEL_LENGTH].split()).encode(errors="replace").decode()
    return words if len(words) <= LABEL_LENGTH else f"{words[: LABEL_LENGTH - 1]}…"
