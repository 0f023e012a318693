"""What a snapshot left out is not deleted because it moved, and is called lost when it is gone."""

import json
import os

import pytest

from recall_tui.snapshots.restore.file_times import born
from tests.restore.disk import file
from tests.restore.project import listed, lost, make_repository
from tests.restore.scripts import run_script
from tests.support.waiting import until

MOVED = "may have moved here"
CODE = "".join(f"line {number}\n" for number in range(20))
FILES = {
    ".gitignore": ".env\ndata/\n__pycache__/\n/src/local\n",
    ".env": "SECRET\n",
    "private.key": "SECRET key\n",
    "data/in/rows.csv": "SECRET rows\n",
    "data/other": "other",
    "src/local": "SECRET local\n",
    "src/code.py": CODE,
    "__pycache__/code.pyc": "compiled",
    "a": "a",
}

pytestmark = pytest.mark.usefixtures("unguarded")


@pytest.fixture
def snapshot(scanned):
    if born(str(scanned.root)) is None:
        pytest.skip("This file system has no birth times.")
    scanned.exclude("*.key\n")
    scanned.put(FILES)
    return take(scanned)


def take(project):
    """Returns once the file system's clock has passed the snapshot, as it has by the time that an agent acts."""
    project.grow_old()
    snapshot, probe = project.snapshot(), project.scratch / "probe"
    until(lambda: probe.write_text("x") and probe.stat().st_mtime > snapshot.time)
    return snapshot


def run(project, script):
    run_script(project.root, script)


def secrets(project):
    return {path: item for path, item in project.read().items() if b"SECRET" in item.data}


@pytest.mark.parametrize(
    ("script", "place"),
    [
        ("mv .env config.env", "config.env"),
        ("mv .env notes.txt; echo more >> notes.txt", "notes.txt"),
        ("mv .env notes.txt; cat notes.txt a > t; mv t notes.txt", "notes.txt"),
        ("cp .env notes.txt; rm .env", "notes.txt"),
        ("mv .env notes.txt; touch .env", "notes.txt"),
        ("mv .env src/code.py", "src/code.py"),
        ("mkdir -p new/in; mv private.key new/in/k", "new/in/k"),
        ("mv data stuff", "stuff/in/rows.csv"),
        ("mv data stuff; cd stuff/in; cat rows.csv rows.csv > t; mv t rows.csv", "stuff/in/rows.csv"),
        ("mv data/in/rows.csv table; echo more >> table", "table"),
        ("mv data/in out", "out/rows.csv"),
        ("mv .env data/x; mv data/x settings", "settings"),
        ("mv src lib", "lib/local"),
    ],
)
def test_what_was_left_out_and_has_moved_stays_while_the_rest_goes_back(scanned, snapshot, script, place):
    run(scanned, f"{script}; cd '{scanned.root}'; echo edited > a")
    before = secrets(scanned)
    plan = scanned.recall(snapshot).plan
    assert secrets(scanned) == before
    assert listed(plan)[place] == MOVED
    assert scanned.read()["a"] == file("a")
    assert all(os.path.lexists(scanned.root / path) for path in listed(plan))


def test_a_large_file_that_moved_and_shrank_stays(scanned):
    scanned.configure(max_file_mib=1)
    scanned.put({"big": bytes(2 << 20)})
    snapshot = take(scanned)
    run(scanned, "mv big small; echo new > new")
    os.truncate(scanned.root / "small", 10)
    assert listed(scanned.check_recall(snapshot, {"small": file(bytes(10))})) == {"small": MOVED}


@pytest.mark.parametrize("place", ["config.env", "src/.env"])
def test_a_move_is_told_and_is_no_loss_and_new_files_still_go(scanned, snapshot, place):
    run(scanned, f"mv .env {place}")
    expected = scanned.read()
    scanned.put({"new.py": "new"})
    plan = scanned.check_recall(snapshot, expected)
    assert plan.lost == ()
    assert [notice.values for notice in plan.notices] == [{"path": ".env", "places": place}]


@pytest.mark.parametrize(
    "script",
    [
        "mv src/code.py b.py; touch data/new",
        "mv src/code.py b.py; echo more >> b.py; touch data/new",
        "mv src/code.py b.py; echo rewritten > b.py; touch __pycache__/b.pyc",
        "mv src/code.py b.py; echo more >> b.py; rm -r data",
        "echo new > b.py; touch -t 200001010000 b.py; rm -r __pycache__",
    ],
)
def test_captured_files_that_were_renamed_or_made_still_go_back(scanned, snapshot, script):
    run(scanned, f"{script}; echo new > new.py")
    assert listed(scanned.recall(snapshot).plan) == {}
    assert {"b.py", "new.py"}.isdisjoint(scanned.read()) and scanned.read()["src/code.py"] == file(CODE)


def test_only_the_files_that_appeared_as_a_left_out_file_went_are_in_doubt(scanned, snapshot):
    scanned.snapshot({"earlier": "1"})
    scanned.snapshot({".env": None, "meanwhile": "2"})
    scanned.put({"later": "3"})
    plan = scanned.recall(snapshot).plan
    assert (listed(plan), lost(plan)) == ({"meanwhile": MOVED}, {".env": "gone"})


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        (
            "rm -r data .env private.key __pycache__",
            dict.fromkeys(["data", ".env", "private.key", "__pycache__"], "gone"),
        ),
        ("rm -r src", {"src/local": "gone"}),
        ("echo changed > .env", {".env": "changed"}),
        ("rm data/in/rows.csv", {"data": "changed"}),
        ("echo changed > data/in/rows.csv", {"data": "changed"}),
        ("rm -r data; mkdir data", {"data": "changed"}),
        ("touch data/new; echo changed > __pycache__/code.pyc", {}),
    ],
)
def test_what_is_gone_or_changed_is_lost_and_never_left(scanned, snapshot, script, expected):
    run(scanned, script)
    plan = scanned.propose(snapshot).plan
    assert (lost(plan), listed(plan)) == (expected, {})


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ("rm -rf .git", {".git": "restore"}),
        ("rm -rf inner", {"inner/.git": "restore"}),
        ("rm -rf .git; git init -q", {".git": "keep"}),
        ("echo edited > a; git add a", {}),
    ],
)
def test_a_deleted_repository_is_not_lost(scanned, snapshot, script, expected):
    make_repository(scanned.root)
    scanned.put({"inner/x": "x"})
    make_repository(scanned.root / "inner")
    snapshot = take(scanned)
    run(scanned, script)
    plan = scanned.propose(snapshot).plan
    assert (scanned.root / ".git").exists() or not plan.notices
    assert (lost(plan), listed(plan)) == ({}, {})
    assert {move.repository: move.fate for move in plan.git if move.kind == "repository"} == expected


def test_the_commands_tell_of_a_loss_first(scanned, snapshot):
    run(scanned, "rm -r data; echo edited > a")
    assert scanned.run("preview", snapshot.id).stdout.splitlines() == [
        "LOST    data  gone, and cannot come back: not saved (ignored)",
        "modify  a",
    ]
    result = json.loads(scanned.run("recall", snapshot.id, "--yes", "--json").stdout)
    assert (result["lost"], result["skipped"]) == ([{"path": "data", "reason": "ignored", "gone": True}], [])
