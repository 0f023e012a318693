"""The tests that kill at every step are only as good as the hook that finds the steps."""

import sqlite3
from contextlib import closing

from tests.restore.children import before_each_step, in_child


def test_the_hook_comes_before_every_way_of_writing_to_a_database(scanned):
    def write():
        seen = []
        with closing(sqlite3.connect(scanned.scratch / "any.sqlite", isolation_level=None)) as database:
            before_each_step(lambda step, name: step == "catalog" and seen.append((name, database.total_changes)))
            database.executescript("CREATE TABLE t (x);PRAGMA user_version = 2;")
            database.execute("INSERT INTO t VALUES (?)", ["alone"])
            with database:
                database.execute("BEGIN")
                database.executemany("INSERT INTO t VALUES (?)", [["first"], ["second"]])
                database.cursor().execute("INSERT INTO t VALUES (:x)", {"x": "named"})
            assert database.execute("SELECT count(*) FROM t").fetchall() == [(4,)]
        return seen

    assert in_child(scanned, write) == [
        *[("CREATE TABLE t (x);", 0), ("PRAGMA user_version = 2;", 0)],
        *[("alone", 0), ("first", 1), ("second", 2), ("named", 3), ("COMMIT", 4)],
    ]


def test_a_snapshots_row_is_a_step(scanned):
    scanned.snapshot({"a": "a"})

    def snapshot():
        steps = []
        before_each_step(lambda step, _: steps.append(step))
        scanned.snapshot()
        return steps

    assert "catalog" in in_child(scanned, snapshot)
