"""Which ignored files are saved, within which limits, and what a recall may do to them."""

import os
import sqlite3
from contextlib import closing, contextmanager

import pytest

from recall_tui.snapshots import guard_limits
from recall_tui.snapshots.capture import guardable
from recall_tui.snapshots.model import SnapshotRequest, ToolCall, Trigger, new_id
from tests.restore import disk
from tests.restore.project import actions, git, listed, lost


@pytest.fixture
def few_files(monkeypatch):
    monkeypatch.setattr(guard_limits, "MAX_FILES", 6)


def record(project, trigger, **fields):
    return project.context.engine.capture(SnapshotRequest(str(project.root), trigger, "one", turn="1", **fields))


def message(project, items):
    project.put(items)
    record(project, Trigger.TURN_START, with_steps=True)
    return record(project, Trigger.MESSAGE, message=new_id())


@contextmanager
def step(project):
    record(project, Trigger.STEP_START, step=(call := ToolCall(new_id(), "bash")))
    yield
    record(project, Trigger.STEP_END, step=call)


def saved(project, snapshot):
    return {path for path in project.stored(snapshot) if not path.endswith(".gitignore")}


def test_what_can_be_rebuilt_or_is_excluded_stays_out(project):
    project.exclude("private.key\n")
    kept = {".env", "data/a.csv", "data/000003.log"}
    out = {"a.o", "data/__pycache__/a.pyc", "data/private.key", "env/pyvenv.cfg", "env/lib/a.py", "own/pyvenv.cfg"}
    out |= {"own/lib/a.py", "target/app", "tree/.git", "tree/a.py"}
    rules = {".gitignore": ".env\ndata/\n*.o\nenv/\ntarget/\ntree/\n", "own/.gitignore": "*\n"}
    assert saved(project, project.snapshot(rules | dict.fromkeys(kept | out, "x"))) == kept

    assert saved(project, project.snapshot({"data/CACHEDIR.TAG": ""})) == {".env"}


def test_loose_files_come_first_and_then_whole_folders_by_size(project, few_files):
    def files(folder, count):
        return {f"{folder}/{number}": "x" for number in range(count)}

    first = project.snapshot({".gitignore": "_*\n", "_key": "k"} | files("_two", 2) | files("_four", 4))
    assert (saved(project, first), first.status) == ({"_key", *files("_two", 2)}, "exact")
    assert saved(project, project.snapshot(files("_two", 5))) == {"_key", *files("_four", 4)}
    assert saved(project, project.snapshot({"_four": None})) == {"_key", *files("_two", 5)}
    big = project.snapshot({"_two/0": "x" * (guard_limits.MAX_FILE_BYTES + 1)})
    assert (saved(project, big), big.status) == ({"_key"}, "exact")
    project.put({"_two": None})
    assert lost(project.propose(big).plan) == {"_two": "gone"}


def test_a_folder_over_the_limits_is_measured_once(project, few_files, monkeypatch):
    measured, measure = [], guardable.measure
    project.put({".gitignore": "data/\n"} | {f"data/{number}": "x" for number in range(9)})
    project.grow_old()
    project.snapshot()
    monkeypatch.setattr(guardable, "measure", lambda *arguments: measured.append(arguments) or measure(*arguments))
    for number in range(3):
        project.snapshot({f"data/new{number}": "x", "a": str(number)})
    assert not measured

    project.put({"data": None})
    assert "data/only" in saved(project, project.snapshot({"data/only": "x"}))


def test_from_a_snapshot_by_hand_only_what_is_missing_comes_back_unless_picked(project):
    snapshot = project.snapshot({".gitignore": "*.key\n", "a/gone.key": "1", "a/changed.key": "1"})
    project.put({"a/gone.key": None, "a/changed.key": "2", "a/new.key": "3"})
    project.close()

    plan = project.propose(snapshot, only=("a",)).plan
    assert actions(plan) == {"a/gone.key": "restore"}
    assert listed(plan) == {"a/changed.key": "guarded and changed", "a/new.key": "guarded and new"}
    project.check_recall(
        snapshot,
        project.read() | {"a/gone.key": disk.file("1"), "a/changed.key": disk.file("1")},
        also=("a/changed.key",),
    )


def test_undo_leaves_a_key_that_was_rotated_after_the_recall(watched):
    start = message(watched, {".gitignore": ".env\n", ".env": "first"})
    with step(watched):
        watched.put({".gitignore": None, ".env": "second"})
    outcome = watched.recall(start)
    assert watched.read()[".env"] == disk.file("first")
    watched.put({".env": "rotated"})

    assert listed(watched.undo(outcome).plan) == {".env": "guarded and changed outside"}
    assert watched.read() == {".env": disk.file("rotated")}


def test_a_rotated_key_survives_under_the_name_that_the_agent_gave_it(watched):
    start = message(watched, {".gitignore": ".env\n", ".env": "first"})
    watched.put({".env": "rotated"})
    with step(watched):
        os.rename(watched.root / ".env", watched.root / "config.txt")
    watched.recall(start)
    assert watched.read()["config.txt"] == disk.file("rotated")


def test_a_rotated_key_survives_a_rename_with_an_edit(watched):
    start = message(watched, {".gitignore": ".env\n", ".env": "KEY=first\n"})
    watched.put({".env": "KEY=rotated\n"})
    with step(watched):
        watched.put({".env": None, "config.txt": "KEY=rotated\nX=1\n", "loader.py": "load()\n"})
    plan = watched.recall(start).plan
    assert actions(plan) == {"loader.py": "delete"}
    assert watched.read()["config.txt"] == disk.file("KEY=rotated\nX=1\n")


def test_a_later_secret_of_the_users_that_the_session_deleted_is_named_with_the_way_back(watched):
    start = message(watched, {".gitignore": ".env*\n"})
    watched.put({".env.local": "by hand", ".env.dropped": "dropped by hand", ".env.moved": "moved"})
    with step(watched):
        watched.put({".env.local": None, ".env.moved": None, ".env.old": "moved", ".env.scratch": "its own"})
    watched.put({".env.dropped": None})
    with step(watched):
        watched.put({".env.scratch": None})

    [said] = watched.recall(start).plan.notices

    assert said.values["paths"] == ".env.local"
    assert watched.run("revert", said.values["steps"], "--yes", "--path", ".env.local").returncode == 0
    assert watched.read()[".env.local"] == disk.file("by hand")


def test_a_servers_data_directory_goes_back_whole_or_not_at_all(watched):
    start = message(watched, {".gitignore": "pg/\n", "pg/PG_VERSION": "16", "pg/base/1": "a", "pg/wal/1": "a"})
    with step(watched):
        watched.put({"pg/base/1": "b"})
    assert actions(watched.propose(start).plan) == {"pg/base/1": "modify"}
    watched.put({"pg/wal/1": "b"})
    assert actions(watched.propose(start).plan) == {}


def test_a_server_that_rewrites_a_file_neither_fills_the_store_nor_forces_a_choice(watched):
    def serve():
        (watched.root / "state.bin").write_bytes(os.urandom(2 << 20))

    serve()
    start = message(watched, {".gitignore": "*.bin\n"})
    for number in range(15):
        serve()
        with step(watched):
            serve()
            watched.put({"a": str(number)})
    assert watched.store.size() < 24 << 20
    assert record(watched, Trigger.TURN_END).status == "exact"
    assert actions(watched.recall(start).plan) == {"a": "delete"}


@pytest.mark.parametrize(
    "line", ["guard_ignored = false", "guard_ignored = no", "guard_ignored = 3", "guard_ignore = false"]
)
def test_guarding_is_off_in_doubt_and_such_a_snapshot_never_deletes(scanned, line):
    disk.put(scanned.home.root, {"config.toml": line + "\n"})
    snapshot = scanned.snapshot({".gitignore": ".env*\n", ".env": "secret"})
    assert not saved(scanned, snapshot)
    scanned.configure(guard_ignored="true")
    scanned.put({".env.new": "new"})

    plan = scanned.propose(snapshot).plan
    assert (actions(plan), listed(plan), lost(plan)) == ({}, {".env.new": "guarded and new"}, {})


def test_deleting_snapshots_removes_a_secret_from_the_store(project):
    def is_stored():
        return b"hunter2" in git(project.store.git_dir, "cat-file", "--batch-all-objects", "--batch")

    first = project.snapshot({".gitignore": ".env\n", ".env": "hunter2"})
    project.snapshot({".env": "rotated"})
    assert is_stored()
    project.delete_snapshots(first)
    assert not is_stored()


def test_a_database_in_use_stays_with_its_unignored_log_and_nobody_is_asked(project):
    with closing(sqlite3.connect(project.root / "app.db", isolation_level=None)) as server:
        server.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (n)")
        start = message(project, {".gitignore": "*.db\n"})
        with step(project):
            server.execute("INSERT INTO t VALUES (1)")
            project.put({"a": "1"})
        server.execute("INSERT INTO t VALUES (2)")

        assert actions(project.recall(start).plan) == {"a": "delete"}
        assert server.execute("SELECT count(*) FROM t").fetchone() == (2,)


def test_a_store_inside_the_workspace_gets_no_ignored_file(scanned):
    scanned.home.dsh.write_text("DSH's home cannot be a folder.")
    snapshot = scanned.snapshot({".gitignore": ".env\n", ".env": "secret", "a": "1"})
    assert scanned.store.in_workspace
    assert saved(scanned, snapshot) == {"a"}


@pytest.mark.parametrize("limit", ["count", "size"])
def test_an_edit_that_came_as_its_folder_went_over_the_limits_is_left_for_that_reason(scanned, few_files, limit):
    start = message(scanned, {".gitignore": "data/\n", "data/a": "first"})
    many = {f"data/{number}": "x" for number in range(9)}
    more = many if limit == "count" else {"data/big": "x" * (guard_limits.MAX_FILE_BYTES + 1)}
    with step(scanned):
        scanned.put({"data/a": "second"} | more)

    plan = scanned.propose(start).plan
    assert listed(plan)["data/a"] == "guarded and changed unseen"
    assert [said.values["paths"] for said in plan.notices if "over the limits" in str(said)] == ["data"]
    scanned.check_recall(start, scanned.read() | {"data/a": disk.file("first")}, also=("data/a",))
