"""Keeps the table of sessions: which conversation each belongs to, and where it came from.

A conversation is a line of forks, and is named after its first session. A session that we never forked, and that is
no fork of ours, has no row and is a conversation of its own.
"""

from recall_tui.snapshots.catalog.database import Database
from recall_tui.snapshots.model import Operation


def follow(database: Database, operation: Operation) -> None:
    """Enter the session that a finished operation made."""
    if operation.state != "done" or not operation.new_session:
        return
    database.run("INSERT OR IGNORE INTO sessions (id, conversation) VALUES (?1, ?1)", operation.session)
    returned = returned_to(database, operation)
    database.run(
        "INSERT OR IGNORE INTO sessions SELECT ?, conversation, ?, ? FROM sessions WHERE id = ?",
        operation.new_session,
        operation.session if operation.kind == "recall" else None,
        returned if returned != operation.new_session else None,
        operation.session,
    )


def returned_to(database: Database, operation: Operation) -> str | None:
    """The session that an undo or a switch brought back. Where DSH cannot unarchive, a whole fork stands for it."""
    if operation.kind == "undo":
        undone: str | None = database.value("SELECT session FROM operations WHERE id = ?", operation.target)
        return undone
    return operation.target if operation.kind == "switch" else None
