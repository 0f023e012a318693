"""One SQLite connection, shared between threads, whose failures are `RecallError`s."""

import json
import os
import sqlite3
import threading
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any

from recall_tui.errors import RecallError
from recall_tui.snapshots.catalog.connections import OPEN_CONNECTIONS
from recall_tui.system import mounts

_DAMAGE = (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB)


class CatalogDamaged(RecallError):
    """The file is not a sound database. The store builds another one when it is next used."""


class Database:
    def __init__(self, path: str) -> None:
        self.path = path
        self.damaged = False
        self._mutex = threading.RLock()
        self._durable: bool | None = None
        self._open: sqlite3.Connection | None = None
        self._closed = False
        self._connects = 0
        self.last_used = time.monotonic()
        with self._guarded():
            self._connect()

    @property
    def is_connected(self) -> bool:
        return self._open is not None

    @property
    def in_transaction(self) -> bool:
        return (connection := self._open) is not None and connection.in_transaction

    @contextmanager
    def exclusive(self) -> Iterator[None]:
        """Keep the other threads off the connection."""
        with self._mutex:
            yield

    @contextmanager
    def transaction(self, *, durable: bool = True) -> Iterator[None]:
        """A power cut may lose one that is not `durable`, but never tears it. An inner one joins the outer."""
        with self._guarded():
            if self.in_transaction:
                yield
                return
            connection = self._connection
            if durable != self._durable:
                connection.execute(f"PRAGMA synchronous = {'FULL' if durable else 'NORMAL'}")
                self._durable = durable
            with connection:
                connection.execute("BEGIN IMMEDIATE")
                yield

    def run(self, sql: str, /, *values: object, **named: object) -> list[sqlite3.Row]:
        with self._guarded():
            return self._connection.execute(sql, named or values).fetchall()

    def run_many(self, sql: str, rows: Iterable[Sequence[object]]) -> None:
        with self._guarded():
            self._connection.executemany(sql, rows)

    def value(self, sql: str, /, *values: object) -> Any:
        """Returns the first column of the first row, or None."""
        rows = self.run(sql, *values)
        return rows[0][0] if rows else None

    def mapping(self, sql: str) -> dict[Any, Any]:
        """Maps the first column to the second."""
        return {row[0]: row[1] for row in self.run(sql)}

    def insert(self, table: str, **columns: object) -> int:
        """Returns the new row's id."""
        sql = f"INSERT INTO {table} ({', '.join(columns)}) VALUES (:{', :'.join(columns)})"
        with self._guarded():
            return self._connection.execute(sql, columns).lastrowid or 0

    def meta(self, name: str, default: Any = None) -> Any:
        value = self.value("SELECT value FROM meta WHERE name = ?", name)
        return default if value is None else json.loads(value)

    def set_meta(self, name: str, value: object) -> None:
        with self.transaction():
            self.run("INSERT OR REPLACE INTO meta VALUES (?, ?)", name, json.dumps(value))

    def revision(self) -> int:
        """It changes with every write, by any process."""
        OPEN_CONNECTIONS.watched = self
        with self._guarded():
            return int(self.value("PRAGMA data_version")) + self._connection.total_changes + (self._connects << 40)

    def suit_file_system(self) -> None:
        """WAL needs shared memory, which the users of a network file system do not have."""
        device = os.stat(self.path).st_dev
        if self.meta("device") != device:
            mode = "wal" if mounts.is_local(self.path) else "delete"
            # The mode cannot change while another process has the file open, so the next one to open it tries again.
            with self._mutex, suppress(sqlite3.OperationalError):
                if self._connection.execute(f"PRAGMA journal_mode = {mode}").fetchone()[0] == mode:
                    self.set_meta("device", device)

    def check(self) -> None:
        """Read every page, and raise `CatalogDamaged` if one is not sound."""
        if (verdict := self.value("PRAGMA integrity_check(1)")) != "ok":
            raise self.damage(verdict)

    def damage(self, cause: str) -> CatalogDamaged:
        self.damaged = True
        return CatalogDamaged(
            "The catalog {path} is damaged: {cause}.",
            "Try again: it is then rebuilt from the store.",
            path=self.path,
            cause=cause,
        )

    def close(self) -> None:
        with self._mutex:
            self._closed = True
            self._disconnect()

    def disconnect_if_idle(self) -> bool:
        if not self._mutex.acquire(blocking=False):
            return False
        try:
            if is_idle := not self.in_transaction:  # The caller's own thread may be in the middle of one.
                self._disconnect()
            return is_idle
        finally:
            self._mutex.release()

    @property
    def _connection(self) -> sqlite3.Connection:
        self.last_used = time.monotonic()
        return self._open or self._connect()

    def _connect(self) -> sqlite3.Connection:
        # Connecting again must not make an empty file where a store has been deleted.
        if self._closed or (self._connects and not os.path.exists(self.path)):
            raise sqlite3.OperationalError("it has been closed or deleted")
        self._open = connection = sqlite3.connect(self.path, timeout=60, isolation_level=None, check_same_thread=False)
        connection.row_factory = sqlite3.Row
        connection.execute("PRAGMA fullfsync = ON")  # Without it, macOS leaves a commit in the drive's cache.
        self._durable, self._connects = None, self._connects + 1
        OPEN_CONNECTIONS.add(self)
        return connection

    def _disconnect(self) -> None:
        connection, self._open = self._open, None
        OPEN_CONNECTIONS.remove(self)
        if connection is not None:
            connection.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._mutex:
            try:
                yield
            except sqlite3.Error as error:
                if getattr(error, "sqlite_errorcode", 0) & 0xFF in _DAMAGE:
                    raise self.damage(str(error)) from error
                raise RecallError(
                    "Cannot use the catalog {path}: {cause}.",
                    "Check its permissions and the free disk space.",
                    path=self.path,
                    cause=str(error),
                ) from error
