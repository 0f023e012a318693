"""A store's snapshots, its operations with their journals, small settings and the stat cache."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from recall_tui.errors import check_format
from recall_tui.snapshots.catalog import ledger, rows, schema, sessions, spans
from recall_tui.snapshots.catalog.database import Database
from recall_tui.snapshots.model import OUT_OF_SEQUENCE, Change, Operation, Snapshot, Trigger

FILE_NAME = "catalog.sqlite"
DAMAGED_PREFIX = "damaged-catalog-"
_LEDGER_NAME = "ledger.jsonl"
_META_IN_LEDGER = ("plugin exclusions", "concluded")  # All the others can be worked out again.
_OPERATIONS = f"SELECT {', '.join(rows.OPERATION_COLUMNS)} FROM operations"
_AS_TURN_END = "end:"


def as_turn_end(snapshot: Snapshot) -> Snapshot:
    return snapshot._replace(id=_AS_TURN_END + snapshot.id, trigger=Trigger.TURN_END)


class Catalog:
    """It is safe from any thread. Every write is durable when it returns, unless it is a step that changed nothing."""

    def __init__(self, folder: Path, workspace: str) -> None:
        self.workspace = workspace
        self.database = Database(str(folder / FILE_NAME))
        self._ledger = ledger.Ledger(folder / _LEDGER_NAME)
        self._unwritten: list[bytes] | None = None  # These are the ledger's lines for the open transaction.

    # Opening. `storage/mending.py` calls these under the store's lock.

    def is_current(self) -> bool:
        """Returns whether it has today's format, and everything that the ledger has."""
        found = schema.version(self.database)
        check_format(found, schema.VERSION, self.database.path)
        return found == schema.VERSION and self._ledger.size() <= self.database.meta("ledger size", 0)

    def upgrade(self) -> None:
        def derive() -> None:
            for snapshot in self.since(0):
                spans.follow(self.database, snapshot)
            spans.rebuild_intervals(self.database)
            for operation in self.operations():
                sessions.follow(self.database, operation)

        schema.upgrade(self.database, derive)

    def catch_up(self) -> None:
        """Take in what only the ledger has. Replaying a line twice does no harm."""
        with self.database.transaction():
            for kind, columns in self._ledger.read(self.database.meta("ledger size", 0)):
                with suppress(LookupError, TypeError, ValueError):  # A damaged line costs only its own fact.
                    self._apply(kind, columns)
            self.database.set_meta("ledger size", self._ledger.size())
        if not self._ledger.size():
            self.rewrite_ledger()

    def rewrite_ledger(self) -> None:
        """This also drops what was deleted. A ledger that cannot be written stays as it is."""
        database = self.database
        with database.transaction(), suppress(OSError):
            lines = [ledger.line("snapshot", dict(row)) for row in database.run("SELECT * FROM snapshots")]
            lines += [ledger.line("operation", dict(row)) for row in database.run("SELECT * FROM operations")]
            kept = {name: value for name in _META_IN_LEDGER if (value := self.meta(name))}
            self._ledger.rewrite([*lines, *([ledger.line("meta", kept)] if kept else [])])
            database.set_meta("ledger size", self._ledger.size())
            database.set_meta("ledger position", self.last_position())

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        with self.database.exclusive():
            if self._unwritten is not None:
                yield
                return
            lines: list[bytes] = []
            self._unwritten = lines
            try:
                with self.database.transaction(durable=durable):
                    yield
                    if lines:
                        self.database.set_meta("ledger size", self._ledger.size() + sum(map(len, lines)))
            finally:
                self._unwritten = None
            # The ledger comes second, so that it never holds a write that its caller saw fail.
            if lines:
                self._ledger.append(b"".join(lines))

    def revision(self) -> int:
        return self.database.revision()

    def close(self) -> None:
        self.database.close()

    # Snapshots.

    def add(self, snapshot: Snapshot, commit: bytes | None, *, tagged: bool = True) -> Snapshot:
        """One that is not `tagged` holds nothing new, so it is not flushed, and reaches the ledger with the next.

        The ledger does need it, since a change is a step's only if the snapshot at the step's start is known.
        """
        columns = rows.dump_snapshot(snapshot, commit)
        with self.transaction(durable=tagged):
            if not tagged:
                return self._insert(snapshot, columns)
            noted = self.meta("ledger position", 0)
            for row in self.database.run("SELECT * FROM snapshots WHERE position > ? AND step NOT NULL", noted):
                self._note("snapshot", dict(row))
            self._note("snapshot", columns)
            snapshot = self._insert(snapshot, columns)
            self.database.set_meta("ledger position", snapshot.position)
            return snapshot

    def snapshot(self, name: str) -> Snapshot | None:
        """An attempt may end in an operation's snapshot. Under `as_turn_end`, a restore treats it like a turn's."""
        found = next(iter(self.select("id = ?", name.removeprefix(_AS_TURN_END))), None)
        return found._replace(trigger=Trigger.TURN_END) if found and name != found.id else found

    def at(self, position: int) -> Snapshot | None:
        return next(iter(self.select("position = ?", position)), None)

    def starting_with(self, prefix: str) -> list[Snapshot]:
        """The prefix may be that of a snapshot's own id or of its message's."""
        where = "id >= ?1 AND id < ?2 OR message != '' AND message >= ?1 AND message < ?2"
        return self.select(where, prefix, prefix + "\U0010ffff")

    def of_messages(self, messages: Sequence[str]) -> list[Snapshot]:
        return self.select("message != '' AND message IN (SELECT value FROM json_each(?))", json.dumps(messages))

    def of_session(self, session: str) -> list[Snapshot]:
        return self.select("session = ?", session)

    def imported(self) -> list[Snapshot]:
        return self.select("name != '' AND trigger = 'imported'")

    def since(self, position: int) -> list[Snapshot]:
        return self.select("position >= ?", position)

    def select(self, where: str, *values: object) -> list[Snapshot]:
        """The oldest comes first."""
        found = self.database.run(f"SELECT * FROM snapshots WHERE {where} ORDER BY +position", *values)
        return [rows.load_snapshot(row, self.workspace) for row in found]

    def ids(self) -> set[str]:
        """These include the ids of deleted snapshots."""
        return {row["id"] for row in self.database.run("SELECT id FROM snapshots")}

    def last_position(self) -> int:
        return int(self.database.value("SELECT ifnull(max(position), 0) FROM snapshots"))

    def count_since(self, position: int) -> int:
        """Steps do not count, since a turn can have hundreds."""
        return int(self.database.value("SELECT count(*) FROM snapshots WHERE step IS NULL AND position > ?", position))

    def sessions(self) -> list[tuple[str, float]]:
        """Returns the sessions that have snapshots of their own, with the time of the last."""
        found = self.database.run(
            "SELECT session, max(time) FROM snapshots INDEXED BY snapshots_without_step"
            " WHERE step IS NULL AND tree NOT NULL AND session != '' AND operation = '' GROUP BY session"
        )
        return [(session, time) for session, time in found]

    def commits(self) -> dict[str, bytes]:
        return self.database.mapping("SELECT id, git_commit FROM snapshots WHERE git_commit NOT NULL")

    def tags(self) -> dict[str, bytes]:
        """Each snapshot has a tag, except that of a step whose files an earlier snapshot holds."""
        return self.database.mapping(
            "SELECT id, git_commit FROM snapshots WHERE git_commit NOT NULL AND (step IS NULL"
            " OR position IN (SELECT min(position) FROM snapshots WHERE git_commit NOT NULL GROUP BY git_commit))"
        )

    def mark_late(self, name: str) -> None:
        self._write("late", id=name)

    def add_folders(self, session: str, folders: Sequence[str]) -> None:
        """They go on the session's latest snapshot, so a turn that has not ended, or never does, has them too."""
        latest = self.select("position = (SELECT max(position) FROM snapshots WHERE session = ?)", session)
        if latest and not set(folders) <= set(latest[0].folders):
            self._write("folders", id=latest[0].id, folders=sorted({*latest[0].folders, *folders}))

    def delete(self, names: Iterable[str]) -> None:
        self._write("deleted", ids=list(names))

    def thin(self, names: Iterable[str]) -> None:
        self._write("thinned", ids=sorted(names))

    # Operations.

    def add_operation(self, operation: Operation, changes: Sequence[Change]) -> None:
        self._write("operation", **rows.dump_operation(operation, changes))

    def set_state(self, operation: str, state: str) -> None:
        self._write("state", id=operation, state=state)

    def operations(self, since: float | None = None) -> list[Operation]:
        """The oldest comes first."""
        if since is None:
            found = self.database.run(f"{_OPERATIONS} ORDER BY rowid")
        else:
            found = self.database.run(f"{_OPERATIONS} WHERE time >= ? ORDER BY time", since)
        return [rows.load_operation(row, self.workspace) for row in found]

    def operation(self, name: str) -> Operation | None:
        found = self.database.run(f"{_OPERATIONS} WHERE id = ?", name)
        return rows.load_operation(found[0], self.workspace) if found else None

    def changes_of(self, operation: str) -> list[Change]:
        return rows.load_changes(self.database.value("SELECT changes FROM operations WHERE id = ?", operation) or "[]")

    def delete_operations(self) -> None:
        """Once every snapshot is deleted, this removes the last names of files and texts of messages."""
        self._write("cleared")
        for remains in Path(self.database.path).parent.glob(f"{DAMAGED_PREFIX}*"):
            remains.unlink(missing_ok=True)

    # Small settings, and the stat cache.

    def meta(self, name: str, default: Any = None) -> Any:
        return self.database.meta(name, default)

    def set_meta(self, name: str, value: object) -> None:
        if name in _META_IN_LEDGER:
            self._write("meta", **{name: value})
        else:
            self.database.set_meta(name, value)

    def cached_folders(self) -> dict[bytes, bytes]:
        return self.database.mapping("SELECT path, dump FROM folders")

    def cache_folders(self, dumps: Iterable[tuple[bytes, bytes]], gone: Iterable[bytes] | None) -> None:
        """With `gone` None, they replace all others."""
        with self.transaction():
            if gone is None:
                self.database.run("DELETE FROM folders")
            self.database.run_many("DELETE FROM folders WHERE path = ?", zip(gone or ()))
            self.database.run_many("INSERT OR REPLACE INTO folders VALUES (?, ?)", dumps)

    def shrink(self) -> None:
        self.rewrite_ledger()
        self.database.run("VACUUM")
        self.checkpoint()

    def checkpoint(self) -> None:
        self.database.run("PRAGMA wal_checkpoint(TRUNCATE)")

    # Each fact is written by `_apply`, whether it is new or replayed from the ledger.

    def _write(self, kind: ledger.Kind, /, **columns: Any) -> None:
        with self.transaction():
            self._apply(kind, columns)
            self._note(kind, columns)

    def _note(self, kind: ledger.Kind, columns: dict[str, Any]) -> None:
        assert self._unwritten is not None
        self._unwritten.append(ledger.line(kind, columns))

    def _apply(self, kind: ledger.Kind, columns: dict[str, Any]) -> None:
        database = self.database
        match kind:
            case "snapshot" if self.snapshot(columns["id"]) is None:
                snapshot = rows.load_snapshot(defaultdict(lambda: None, columns), self.workspace)
                self._insert(snapshot, rows.dump_snapshot(snapshot, columns.get("git_commit")))
            case "late" if late := self.snapshot(columns["id"]):
                database.run("UPDATE snapshots SET status = 'late' WHERE id = ? AND status != 'failed'", late.id)
                spans.reconsider(database, late.position - 1, late.position + 1)
            case "folders":
                folders = json.dumps(columns["folders"])
                database.run("UPDATE snapshots SET folders = ? WHERE id = ?", folders, columns["id"])
            case "deleted":
                self._drop_files(columns["ids"])
            case "thinned":
                database.run_many("UPDATE snapshots SET git_commit = NULL WHERE id = ?", zip(columns["ids"]))
            case "operation" if self.operation(columns["id"]) is None:
                columns = {"archived": None, "revived": None} | columns
                database.insert("operations", **{name: columns[name] for name in (*rows.OPERATION_COLUMNS, "changes")})
                sessions.follow(database, rows.load_operation(columns, self.workspace))
            case "state" if operation := self.operation(columns["id"]):
                database.run("UPDATE operations SET state = ? WHERE id = ?", columns["state"], operation.id)
                sessions.follow(database, operation._replace(state=columns["state"]))
            case "cleared":
                database.run("DELETE FROM operations")
                database.run("DELETE FROM sessions")
                database.run("DELETE FROM labels")
                database.run("DELETE FROM spans WHERE kind = 'step'")
                database.run("UPDATE snapshots SET path = NULL, missed = NULL, folders = NULL, jobs = NULL")
            case "meta":
                for name, value in columns.items():
                    database.set_meta(name, value)

    def _insert(self, snapshot: Snapshot, columns: dict[str, Any]) -> Snapshot:
        database, root = self.database, snapshot.root
        previous = spans.last_with_files(database) if root and snapshot.trigger not in OUT_OF_SEQUENCE else None
        snapshot = snapshot._replace(position=database.insert("snapshots", **columns))
        if root and previous and (previous["tree"], previous["notes"]) != (root.oid, root.notes):
            database.insert("intervals", start=previous["position"], stop=snapshot.position)
        spans.follow(database, snapshot)
        return snapshot

    def _drop_files(self, names: list[str]) -> None:
        database, named = self.database, "id IN (SELECT value FROM json_each(?))"
        [(first, last)] = database.run(
            f"SELECT min(position), max(position) FROM snapshots WHERE {named}", json.dumps(names)
        )
        database.run(
            f"UPDATE snapshots SET tree = NULL, notes = NULL, git_commit = NULL WHERE {named}", json.dumps(names)
        )
        if first is not None:
            spans.rebuild_intervals(database, first, last)
        sessions.drop_labels(database)
        database.set_meta("needs pruning", True)
