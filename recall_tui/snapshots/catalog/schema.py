"""The catalog's tables, and the migrations that bring an older catalog up to them."""

import json
from collections.abc import Callable

from recall_tui.snapshots.catalog.database import Database

VERSION = 2

# These tables hold what happened. A deleted snapshot keeps its row, without a tree, to tell who worked when.
# A thinned one keeps its tree too, but not its commit.
_FACTS = """
CREATE TABLE snapshots (
    position INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, time REAL NOT NULL,
    trigger TEXT NOT NULL, status TEXT NOT NULL, mode INTEGER, tree BLOB, notes BLOB, git_commit BLOB,
    session TEXT NOT NULL, message TEXT NOT NULL, turn TEXT NOT NULL, operation TEXT NOT NULL, name TEXT NOT NULL,
    step TEXT, tool TEXT, path BLOB, outer_step TEXT, with_steps INTEGER,
    head TEXT NOT NULL, busy TEXT, missed TEXT, folders TEXT, jobs TEXT, error TEXT
);
CREATE INDEX snapshots_by_message ON snapshots (message) WHERE message != '';
CREATE INDEX snapshots_by_session ON snapshots (session);
CREATE INDEX snapshots_by_name ON snapshots (name) WHERE name != '';
CREATE INDEX snapshots_without_step ON snapshots (position) WHERE step IS NULL;
CREATE INDEX snapshots_with_folders ON snapshots (position) WHERE folders NOT NULL;
CREATE INDEX snapshots_with_path ON snapshots (position, path) WHERE path NOT NULL;
CREATE INDEX snapshots_with_jobs ON snapshots (position) WHERE jobs NOT NULL;
CREATE TABLE operations (
    id TEXT PRIMARY KEY, kind TEXT NOT NULL, target TEXT NOT NULL, label TEXT NOT NULL, session TEXT NOT NULL,
    new_session TEXT NOT NULL, time REAL NOT NULL, state TEXT NOT NULL, before TEXT NOT NULL, changed INTEGER NOT NULL,
    changes TEXT NOT NULL, archived TEXT, revived TEXT
);
CREATE INDEX operations_by_time ON operations (time);
CREATE TABLE meta (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE folders (path BLOB PRIMARY KEY, dump BLOB NOT NULL)
"""

# These are derived from the facts. `spans.py` and `sessions.py` describe them, and every migration fills them afresh.
_DERIVED = {
    "sessions": """
        CREATE TABLE sessions (
            id TEXT PRIMARY KEY, conversation TEXT NOT NULL, parent TEXT, stands_for TEXT,
            archived INTEGER NOT NULL DEFAULT 0, title TEXT NOT NULL DEFAULT '', updated REAL, read_at REAL,
            first_message TEXT, messages TEXT
        );
        CREATE INDEX sessions_by_conversation ON sessions (conversation);
        CREATE INDEX sessions_by_first_message ON sessions (first_message)
    """,
    "labels": "CREATE TABLE labels (message TEXT PRIMARY KEY, text TEXT NOT NULL)",
    "spans": """
        CREATE TABLE spans (
            id INTEGER PRIMARY KEY, kind TEXT NOT NULL, key TEXT NOT NULL, session TEXT NOT NULL, parent INTEGER,
            time REAL NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL, complete INTEGER NOT NULL DEFAULT 0,
            tool TEXT, path BLOB, outer_step TEXT, with_steps INTEGER
        );
        CREATE INDEX spans_by_key ON spans (key);
        CREATE INDEX spans_by_stop ON spans (stop, start);
        CREATE INDEX spans_by_outer_step ON spans (outer_step) WHERE outer_step != '';
        CREATE INDEX spans_by_session ON spans (session, kind, start)
    """,
    "intervals": """
        CREATE TABLE intervals (stop INTEGER PRIMARY KEY, start INTEGER NOT NULL, pending INTEGER NOT NULL DEFAULT 1);
        CREATE INDEX intervals_pending ON intervals (stop) WHERE pending
    """,
    "edits": """
        CREATE TABLE edits (
            position INTEGER NOT NULL, path BLOB NOT NULL, before TEXT, after TEXT, unseen INTEGER NOT NULL,
            kind TEXT, key TEXT, session TEXT, time REAL, guarded INTEGER NOT NULL, PRIMARY KEY (position, path)
        ) WITHOUT ROWID
    """,
}


def version(database: Database) -> int:
    return int(database.value("PRAGMA user_version"))


def upgrade(database: Database, derive: Callable[[], None]) -> None:
    """Create the tables, or migrate them. It is one transaction, so a kill leaves the old version whole."""
    with database.transaction():
        found = version(database)
        if found == VERSION:
            return
        if found == 0:
            _run_script(database, _FACTS)
        for number in range(found or VERSION, VERSION):
            _MIGRATIONS[number](database)
        for table, script in _DERIVED.items():
            _run_script(database, f"DROP TABLE IF EXISTS {table}; {script}")
        derive()
        database.run(f"PRAGMA user_version = {VERSION}")


def _from_version_1(database: Database) -> None:
    """Version 1 kept four values in `details`, and used `turn` for an operation's id and the web plugin's tag too.

    A recorder of that version which still has the catalog open fails at its next write, so it cannot spoil this one.
    """
    for table in ("snapshots", "operations", "folders"):
        database.run(f"ALTER TABLE {table} RENAME TO old_{table}")
    _run_script(database, _FACTS)
    for old in database.run("SELECT * FROM old_snapshots ORDER BY place"):
        head, *details = json.loads(old["details"])
        busy, missed, error = (json.dumps(value) if value else None for value in details)
        meaning = {"before": "operation", "after": "operation", "imported": "name"}.get(old["occasion"], "turn")
        columns = {"turn": "", "operation": "", "name": ""} | {meaning: old["turn"]}
        kept = ("id", "time", "status", "mode", "tree", "notes", "git_commit", "session", "message")
        columns |= {name: old[name] for name in kept} | {"position": old["place"], "trigger": old["occasion"]}
        database.insert("snapshots", **columns, head=head, busy=busy, missed=missed, error=error)
    _run_script(
        database,
        """
        INSERT INTO operations SELECT *,
            CASE WHEN new_session != '' THEN json_array(session) END,
            (SELECT json_array(undone.session) FROM old_operations AS undone
                WHERE old.kind = 'undo' AND old.new_session != '' AND undone.id = old.target)
            FROM old_operations AS old ORDER BY rowid;
        INSERT INTO folders SELECT * FROM old_folders;
        INSERT INTO meta SELECT * FROM facts;
        DROP TABLE old_snapshots; DROP TABLE old_operations; DROP TABLE old_folders; DROP TABLE facts
        """,
    )


_MIGRATIONS = {1: _from_version_1}


def _run_script(database: Database, script: str) -> None:
    """`executescript` would commit the transaction first."""
    for statement in script.split(";"):
        database.run(statement)
