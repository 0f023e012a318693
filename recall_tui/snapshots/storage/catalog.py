"""A store's SQLite catalog: the timeline of snapshots, the operations with their journals, and the stat cache."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

from recall_tui.errors import RecallError
from recall_tui.snapshots.model import Change, Entry, Operation, Skipped, SkipReason, Snapshot, SnapshotStatus, Trigger

VERSION = 1
_SCHEMA = f"""
PRAGMA journal_mode = WAL;
BEGIN;
CREATE TABLE snapshots (
    id TEXT NOT NULL UNIQUE, place INTEGER PRIMARY KEY AUTOINCREMENT, time REAL NOT NULL, occasion TEXT NOT NULL,
    status TEXT NOT NULL, session TEXT NOT NULL, message TEXT NOT NULL, turn TEXT NOT NULL,
    mode INTEGER, tree BLOB, notes BLOB, details TEXT NOT NULL, git_commit BLOB
);
CREATE INDEX by_message ON snapshots (message) WHERE message != '';
CREATE INDEX by_turn ON snapshots (session, turn);
CREATE TABLE operations (
    id TEXT PRIMARY KEY, kind TEXT NOT NULL, target TEXT NOT NULL, label TEXT NOT NULL, session TEXT NOT NULL,
    new_session TEXT NOT NULL, time REAL NOT NULL, state TEXT NOT NULL, before TEXT NOT NULL, changed INTEGER NOT NULL,
    steps TEXT NOT NULL
);
CREATE TABLE facts (name TEXT PRIMARY KEY, value TEXT NOT NULL);
CREATE TABLE folders (path BLOB PRIMARY KEY, dump BLOB NOT NULL);
PRAGMA user_version = {VERSION};
COMMIT;
"""
_SNAPSHOT = "id, place, time, occasion, status, session, message, turn, mode, tree, notes, details"
_OPERATION = "id, kind, target, label, session, new_session, time, state, before, changed"
_TRIGGERS = {trigger.value: trigger for trigger in Trigger}
_STATUSES = {status.value: status for status in SnapshotStatus}


class Catalog:
    """Safe from any thread. Every write is durable when it returns."""

    def __init__(self, path: str, workspace: str = "", *, create: bool = False) -> None:
        self._path, self._workspace = path, workspace
        self._mutex = threading.RLock()
        with self._guarded():
            self._db = sqlite3.connect(path, timeout=60, isolation_level=None, check_same_thread=False)
            self._db.execute("PRAGMA synchronous = FULL")
            version = self._db.execute("PRAGMA user_version").fetchone()[0]
            if version == 0 and create:  # an emptied one must stay unusable, or gc would drop every snapshot
                self._db.executescript(_SCHEMA)
        if version > VERSION:
            self._db.close()
            raise RecallError("{path} was written by a newer recall-tui.", "Upgrade recall-tui.", path=path)

    @contextmanager
    def transaction(self) -> Iterator[None]:
        with self._guarded():
            if self._db.in_transaction:
                yield
                return
            with self._db:
                self._db.execute("BEGIN IMMEDIATE")
                yield

    def revision(self) -> int:
        return int(self._query("PRAGMA data_version")[0][0]) + self._db.total_changes

    def close(self) -> None:
        with self._mutex:
            self._db.close()

    # Snapshots. A deleted one keeps its row, without files, since it still tells who worked when.

    def add(self, snapshot: Snapshot, commit: bytes | None) -> Snapshot:
        root = snapshot.root
        details = json.dumps([snapshot.head, snapshot.busy, snapshot.missed, snapshot.error and snapshot.error.dump()])
        row = (snapshot.id, None, snapshot.time, snapshot.trigger.value, snapshot.status.value, snapshot.session,
               snapshot.message, snapshot.turn, *(root[1:4] if root else [None] * 3), details, commit)  # fmt: skip
        with self._guarded():
            place = self._db.execute(f"INSERT INTO snapshots VALUES ({_marks(row)})", row).lastrowid
        return snapshot._replace(order=place or 0)

    def snapshot(self, name: str) -> Snapshot | None:
        return next(iter(self._snapshots("id = ?", name)), None)

    def starting_with(self, prefix: str) -> list[Snapshot]:
        """By its own id or by its message's."""
        where = "id >= ?1 AND id < ?2 OR message != '' AND message >= ?1 AND message < ?2"
        return self._snapshots(where, prefix, prefix + "\U0010ffff")

    def of_messages(self, messages: Sequence[str]) -> list[Snapshot]:
        return self._snapshots("message != '' AND message IN (SELECT value FROM json_each(?))", json.dumps(messages))

    def of_session(self, session: str) -> list[Snapshot]:
        return self._snapshots("session = ?", session)

    def of_turn(self, session: str, turn: str) -> list[Snapshot]:
        return self._snapshots("session = ? AND turn = ?", session, turn)

    def messages_of_others(self, session: str, order: int) -> list[tuple[str, str]]:
        """Session and message, from that place in the timeline on."""
        where = "place >= ? AND +message != '' AND +session != ?"
        return self._query(f"SELECT session, message FROM snapshots WHERE {where} ORDER BY place", order, session)

    def imported(self) -> list[Snapshot]:
        """Their `turn` is the web plugin's tag."""
        return self._snapshots("occasion = 'imported'")

    def since(self, order: int) -> list[Snapshot]:
        return self._snapshots("place >= ?", order)

    def neighbour(self, snapshot: Snapshot, triggers: Iterable[Trigger], *, later: bool) -> Snapshot | None:
        """The nearest in the same session on one of those occasions."""
        side, direction = (">", "ASC") if later else ("<", "DESC")
        kinds = [trigger.value for trigger in triggers]
        where = f"place {side} ? AND +session = ? AND occasion IN ({_marks(kinds)})"
        return next(
            iter(self._snapshots(where, snapshot.order, snapshot.session, *kinds, tail=f"{direction} LIMIT 1")), None
        )

    def last_order(self) -> int:
        return int(self._query("SELECT ifnull(max(place), 0) FROM snapshots")[0][0])

    def sessions(self) -> list[tuple[str, float]]:
        """Those that have snapshots of their own, with the time of the last."""
        return self._query(
            "SELECT session, max(time) FROM snapshots WHERE tree NOT NULL AND session != ''"
            " AND occasion NOT IN ('before', 'after') GROUP BY session"
        )

    def commits(self) -> dict[str, bytes]:
        return dict(self._query("SELECT id, git_commit FROM snapshots WHERE tree NOT NULL"))

    def mark_late(self, name: str) -> None:
        self._query("UPDATE snapshots SET status = 'late' WHERE id = ? AND status != 'failed'", name)

    def delete(self, names: Iterable[str]) -> None:
        with self.transaction():
            self._db.executemany(
                "UPDATE snapshots SET tree = NULL, notes = NULL, git_commit = NULL WHERE id = ?", zip(names)
            )
            self.set_fact("needs pruning", True)

    # Operations.

    def add_operation(self, operation: Operation, steps: Sequence[Change]) -> None:
        journal = json.dumps([[step.path, _dump_entry(step.before), _dump_entry(step.after)] for step in steps])
        label = operation.label.encode(errors="replace").decode()  # SQLite refuses half an emoji
        row = (operation.id, *operation._replace(label=label)[2:], journal)
        self._query(f"INSERT INTO operations VALUES ({_marks(row)})", *row)

    def set_state(self, operation: str, state: str) -> None:
        self._query("UPDATE operations SET state = ? WHERE id = ?", state, operation)

    def operations(self) -> list[Operation]:
        """Oldest first."""
        rows = self._query(f"SELECT {_OPERATION} FROM operations ORDER BY rowid")
        return [Operation(row[0], self._workspace, *row[1:]) for row in rows]

    def steps(self, operation: str) -> list[Change]:
        rows = self._query("SELECT steps FROM operations WHERE id = ?", operation)
        steps = json.loads(rows[0][0]) if rows else []
        return [Change(path, _load_entry(before), _load_entry(after)) for path, before, after in steps]

    def delete_operations(self) -> None:
        self._query("DELETE FROM operations")

    # Small facts, and the stat cache.

    def fact(self, name: str, default: Any = None) -> Any:
        rows = self._query("SELECT value FROM facts WHERE name = ?", name)
        return json.loads(rows[0][0]) if rows else default

    def set_fact(self, name: str, value: object) -> None:
        self._query("INSERT OR REPLACE INTO facts VALUES (?, ?)", name, json.dumps(value))

    def cached_folders(self) -> dict[bytes, bytes]:
        return dict(self._query("SELECT path, dump FROM folders"))

    def cache_folders(self, dumps: Iterable[tuple[bytes, bytes]], gone: Iterable[bytes] | None) -> None:
        """With `gone` None, they replace all others."""
        with self.transaction():
            if gone is None:
                self._db.execute("DELETE FROM folders")
            self._db.executemany("DELETE FROM folders WHERE path = ?", zip(gone or ()))
            self._db.executemany("INSERT OR REPLACE INTO folders VALUES (?, ?)", dumps)

    def shrink(self) -> None:
        self._query("VACUUM")
        self.checkpoint()

    def checkpoint(self) -> None:
        self._query("PRAGMA wal_checkpoint(TRUNCATE)")

    def _snapshots(self, where: str, *values: object, tail: str = "") -> list[Snapshot]:
        found = []
        for row in self._query(f"SELECT {_SNAPSHOT} FROM snapshots WHERE {where} ORDER BY place {tail}", *values):
            name, order, time, trigger, status, session, message, turn, mode, tree, notes, details = row
            root = Entry("folder", mode, tree, notes) if tree else None
            found.append(
                Snapshot(name, self._workspace, order, time, _TRIGGERS[trigger], _STATUSES[status], root,
                         session, message, turn, *_load_details(details))
            )  # fmt: skip
        return found

    def _query(self, sql: str, *values: object) -> list[Any]:
        with self._guarded():
            return self._db.execute(sql, values).fetchall()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._mutex:
            try:
                yield
            except sqlite3.Error as error:
                raise RecallError(
                    "Cannot use the catalog {path}: {cause}.",
                    "Check its permissions and the free disk space.",
                    path=self._path,
                    cause=str(error),
                ) from error


@lru_cache(64)  # row after row has the same
def _load_details(details: str) -> tuple[str, tuple[str, ...], tuple[Skipped, ...], RecallError | None]:
    head, busy, missed, error = json.loads(details)
    skipped = tuple(Skipped(path, SkipReason(reason)) for path, reason in missed)
    return head, tuple(busy), skipped, RecallError.load(error) if error else None


def _marks(values: Sequence[object]) -> str:
    return ", ".join("?" * len(values))


def _dump_entry(entry: Entry | None) -> list[object] | None:
    return None if entry is None else [entry.kind, entry.mode, entry.oid.hex()]


def _load_entry(dump: list[Any] | None) -> Entry | None:
    return None if dump is None else Entry(dump[0], dump[1], bytes.fromhex(dump[2]))
