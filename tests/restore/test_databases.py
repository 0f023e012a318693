"""A SQLite database and its side files are saved and restored as one unit."""

import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager

import pytest

from recall_tui.snapshots.model import SnapshotStatus
from tests.restore import disk
from tests.restore.project import git, listed

SIDE_FILES = "*-wal\n*-shm\n*-journal\n"
FILL = (
    "CREATE TABLE t (n, padding); CREATE INDEX by_n ON t (n, padding);"
    "WITH RECURSIVE c(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM c WHERE i < 2000)"
    " INSERT INTO t SELECT 0, randomblob(500) FROM c;"
)
PROGRAM = """
import sqlite3, sys, time
db = sqlite3.connect("app.db", isolation_level=None)
db.executescript("PRAGMA synchronous = OFF; PRAGMA cache_size = 5;" + sys.argv[1])
print(flush=True)
while sys.argv[2]:
    db.executescript(sys.argv[2])
    time.sleep(0.02)
sys.stdin.read()
"""


@contextmanager
def program(project, script, again=""):
    """Another process has the database open during the block, and is then killed."""
    command = [sys.executable, "-c", PROGRAM, script, again]
    with subprocess.Popen(command, cwd=project.root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline()
            yield
        finally:
            process.kill()


def crash_after(project, script):
    with program(project, script):
        pass


def create(project, mode):
    with closing(sqlite3.connect(project.root / "app.db")) as db:
        db.executescript(f"PRAGMA journal_mode = {mode}; {FILL}")


def values(folder):
    with closing(sqlite3.connect(folder / "app.db")) as db:
        assert db.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        return [n for (n,) in db.execute("SELECT DISTINCT n FROM t")]


def saved_values(project, snapshot):
    copy = project.scratch / snapshot.id
    saved = project.stored(snapshot)
    disk.put(copy, {path: git(project.store.git_dir, "cat-file", "blob", oid) for path, oid in saved.items()})
    return values(copy)


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_a_database_that_is_being_written_is_saved_whole_or_marked_partial(project, mode):
    project.put({".gitignore": SIDE_FILES})
    create(project, mode)
    with program(project, "", again="UPDATE t SET n = n + 1"):
        snapshots = [project.snapshot() for _ in range(8)]
    for snapshot in [*snapshots, last := project.snapshot()]:
        if snapshot.status is SnapshotStatus.EXACT:
            assert len(saved_values(project, snapshot)) == 1
        else:
            assert dict(snapshot.missed)["app.db"] == "keeps changing"
    assert last.status is SnapshotStatus.EXACT


@pytest.mark.parametrize(
    ("mode", "script", "expected"), [("WAL", "UPDATE t SET n = 1", [1]), ("DELETE", "BEGIN; UPDATE t SET n = 1", [0])]
)
def test_ignored_side_files_are_saved_with_their_database_and_nothing_is_written(project, mode, script, expected):
    create(project, mode)
    project.snapshot({".gitignore": SIDE_FILES})
    with program(project, f"PRAGMA wal_autocheckpoint = 0; {script}"):
        before = project.read(), disk.identities(project.root)
        snapshots = [project.snapshot(), project.snapshot()]
        project.close()
        snapshots.append(project.snapshot())
        assert (project.read(), disk.identities(project.root)) == before
    assert [saved_values(project, snapshot) for snapshot in snapshots] == [expected] * 3


def test_a_database_whose_log_is_excluded_is_not_called_exact(scanned):
    scanned.exclude("*-wal\n")
    create(scanned, "WAL")
    crash_after(scanned, "UPDATE t SET n = 1 WHERE rowid = 1")
    snapshot = scanned.snapshot()
    assert dict(snapshot.missed)["app.db"] == "incomplete database"
    assert scanned.stored(snapshot) == {}


def test_a_file_that_is_only_named_like_a_side_file_is_ordinary(scanned, unguarded):
    snapshot = scanned.snapshot({".gitignore": "*-wal\n", "my": "a", "my-wal": "b", "my-journal": "c"})
    assert set(scanned.stored(snapshot)) == {".gitignore", "my", "my-journal"}
    scanned.put({"my": "edited", "my-journal": "edited"})
    scanned.check_recall(snapshot, scanned.read() | {"my": disk.file("a")}, only=("my",))


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
@pytest.mark.parametrize("deleted", [False, True])
@pytest.mark.parametrize("only", [(), ("app.db",)])
def test_the_side_files_of_a_migration_that_died_go_as_the_database_goes_back(project, mode, deleted, only):
    create(project, mode)
    snapshot, original = project.snapshot({".gitignore": SIDE_FILES}), project.read()
    crash_after(project, "UPDATE t SET n = 1; DROP INDEX by_n; VACUUM; BEGIN; UPDATE t SET n = 2")
    if deleted:
        project.put({"app.db": None})
        project.close()
    assert project.read().keys() - original.keys()
    project.check_recall(snapshot, original, only=only)


def test_taking_one_file_of_a_database_out_of_a_recall_takes_them_all_out(scanned):
    create(scanned, "WAL")
    snapshot = scanned.snapshot({"a": "a"})
    crash_after(scanned, "UPDATE t SET n = 1; UPDATE t SET n = 2 WHERE rowid = 1; PRAGMA wal_checkpoint")
    scanned.put({"a": "edited"})
    scanned.check_recall(snapshot, scanned.read() | {"a": disk.file("a")}, without=("app.db-wal",))


@pytest.mark.parametrize("mode", ["WAL", "DELETE"])
def test_an_open_database_is_left_and_listed_while_the_rest_goes_back(scanned, mode):
    create(scanned, mode)
    snapshot = scanned.snapshot({".gitignore": SIDE_FILES, "a": "a"})
    scanned.put({"a": "edited"})
    with program(scanned, "UPDATE t SET n = 1"):
        plan = scanned.check_recall(snapshot, scanned.read() | {"a": disk.file("a")})
    assert listed(plan)["app.db"] == "in use"
    scanned.recall(snapshot)
    assert values(scanned.root) == [0]


def test_the_log_of_an_ignored_database_does_not_go_back_alone(scanned, unguarded):
    create(scanned, "WAL")
    snapshot = scanned.snapshot({".gitignore": "*.db\n"})
    crash_after(scanned, "UPDATE t SET n = 1 WHERE rowid = 1")
    assert listed(scanned.check_recall(snapshot, scanned.read()))["app.db-wal"] == "incomplete database"


def test_a_database_that_an_earlier_release_saved_without_its_log_stays(scanned, unguarded, monkeypatch):
    create(scanned, "WAL")
    crash_after(scanned, "UPDATE t SET n = 1 WHERE rowid = 1")
    with monkeypatch.context() as earlier:
        earlier.setattr("recall_tui.snapshots.capture.file_reader.SQLITE_HEADER", b"nothing is a database")
        snapshot = scanned.snapshot({".gitignore": SIDE_FILES})
    assert set(scanned.stored(snapshot)) == {".gitignore", "app.db"}
    assert values(scanned.root) == [0, 1]
    assert listed(scanned.check_recall(snapshot, scanned.read()))["app.db"] == "incomplete database"


def test_an_undo_takes_away_a_log_that_has_appeared_since(scanned):
    create(scanned, "WAL")
    snapshot = scanned.snapshot({".gitignore": SIDE_FILES})
    with closing(sqlite3.connect(scanned.root / "app.db")) as db:
        db.executescript("UPDATE t SET n = 1; DROP INDEX by_n; VACUUM")
    outcome = scanned.recall(snapshot)
    crash_after(scanned, "UPDATE t SET n = 2 WHERE rowid < 100")
    scanned.undo(outcome, outside="revert")
    assert values(scanned.root) == [1]
