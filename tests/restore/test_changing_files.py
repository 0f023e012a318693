"""Other programs write to files while we read them, and while the user reads the manifest."""

import json
import os
import subprocess
import sys
from contextlib import contextmanager

import pytest

from recall_tui.snapshots.model import KeptChanging, PlanChanged, SnapshotStatus
from tests.restore.children import at_step, in_child
from tests.restore.disk import file
from tests.restore.project import git, listed


def rewrite_during_reads(monkeypatch, path, times):
    """Turns every byte of the file into the next letter, in the middle of each of our first reads of it."""
    size, inode, read, left = path.stat().st_size, path.stat().st_ino, os.read, [times]

    def torn_read(descriptor, count):
        if not left[0] or os.fstat(descriptor).st_ino != inode:
            return read(descriptor, count)
        left[0] -= 1
        start = read(descriptor, count // 2)
        with path.open("r+b") as file:
            file.write(bytes([left[0] % 256]) * size)
        return start + read(descriptor, count - len(start))

    monkeypatch.setattr(os, "read", torn_read)


@pytest.mark.parametrize("size", [1000, 3 << 20])
def test_a_file_that_changes_while_it_is_read_is_read_again(scanned, monkeypatch, size):
    scanned.put({"data": b"a" * size})
    rewrite_during_reads(monkeypatch, scanned.root / "data", 1)
    snapshot = scanned.snapshot()
    assert snapshot.status is SnapshotStatus.EXACT
    assert set(git(scanned.store.git_dir, "show", f"{snapshot.id}:data")) == {0}


@pytest.mark.parametrize("size", [1000, 3 << 20])
def test_a_file_that_never_holds_still_makes_the_snapshot_partial_until_it_does(project, monkeypatch, size):
    project.put({"data": b"a" * size, "other": "other"})
    with monkeypatch.context() as patch:
        rewrite_during_reads(patch, project.root / "data", 1000)
        snapshot = project.snapshot()
    assert (snapshot.status, dict(snapshot.missed)) == (SnapshotStatus.PARTIAL, {"data": "keeps changing"})
    assert set(project.stored(snapshot)) == {"other"}
    assert set(project.stored(project.snapshot())) == {"data", "other"}


SERVER = """
import itertools, sys, time
held = open(sys.argv[1], "a") if sys.argv[2] == "holds it open" else None
for number in itertools.count():
    print(number, file=held or open(sys.argv[1], "a"), flush=True)
    if not number:
        print(flush=True)
    time.sleep(0.003)
"""


@contextmanager
def server(project, path, habit):
    """It numbers the lines that it appends, and must find them all there in the end."""
    command = [sys.executable, "-c", SERVER, path, habit]
    with subprocess.Popen(command, cwd=project.root, stdout=subprocess.PIPE) as process:
        try:
            process.stdout.readline()
            yield
        finally:
            process.kill()
    lines = (project.root / path).read_text().split()
    assert lines and lines == list(map(str, range(len(lines))))


@pytest.mark.parametrize("habit", ["holds it open", "opens it for each line"])
@pytest.mark.parametrize("path", ["server.log", "run/events"])
def test_a_file_that_keeps_changing_is_left_and_listed_and_the_rest_goes_back(scanned, path, habit):
    snapshot = scanned.snapshot({"a": "a"})
    scanned.put({"a": "edited", "run/other": "new"})
    with server(scanned, path, habit):
        done = scanned.run("recall", snapshot.id, "--yes", "--json")
    assert done.returncode == 0, done.stderr
    result = json.loads(done.stdout)
    assert [item["path"] for item in result["skipped"]] == [path]
    assert {change["path"] for change in result["changes"]} == {"a", "run/other"}
    assert {name for name, item in scanned.read().items() if item.kind == "file"} == {"a", path}
    assert scanned.read()["a"] == file("a")


def test_a_file_that_changed_once_asks_again_by_name_while_one_that_keeps_changing_does_not(scanned):
    def prompt():
        text = ""
        while "Go ahead?" not in text:
            character = process.stderr.read(1)
            assert character, text
            text += character
        return text

    snapshot = scanned.snapshot({"a": "a", "b": "b", "c": "c"})
    scanned.put({"a": "agent", "b": "agent", "c": "agent"})
    keyboard, terminal = os.openpty()
    arguments = ("recall", snapshot.id, "--path", "a", "--path", "b", "--path", "events")
    with server(scanned, "events", "holds it open"), scanned.start(*arguments, stdin=terminal) as process:
        try:
            prompt()
            scanned.put({"b": "the user's"})
            os.write(keyboard, b"yes\n")
            assert "changed after you saw the manifest: b" in prompt()
            assert (scanned.root / "a").read_text() == "agent"
            os.write(keyboard, b"yes\n")
            process.communicate()
        finally:
            os.close(keyboard)
            os.close(terminal)
    assert process.returncode == 0
    assert [(scanned.root / name).read_text() for name in "abc"] == ["a", "b", "agent"]


def test_a_slow_writer_stops_a_restore_twice_at_most(scanned):
    def append_and_perform():
        proposal = scanned.propose(snapshot)
        with open(scanned.root / "events", "a") as events:
            events.write("more")
        os.utime(scanned.root / "events", (0, 0))  # To the restore, it has been quiet for long.
        scanned.perform(proposal)

    snapshot = scanned.snapshot({"a": "a", "events": ""})
    scanned.put({"a": "edited"})
    for _ in range(2):
        with pytest.raises(PlanChanged, match="made: events"):
            append_and_perform()
    append_and_perform()
    assert scanned.read() == {"a": file("a"), "events": file("more" * 3)}


def test_a_writer_that_first_shows_during_the_restore_is_left_by_the_next_plan(scanned):
    def recall_beside_a_writer():
        def write():
            held.append(os.open(scanned.root / "events", os.O_WRONLY | os.O_APPEND))
            os.write(held[0], b" and more")

        held = []
        at_step("catalog", "moving", write)
        with pytest.raises(KeptChanging, match="events"):
            scanned.recall(snapshot)
        return listed(scanned.recall(snapshot).plan)

    snapshot = scanned.snapshot({"a": "a"})
    scanned.put({"a": "edited", "events": "some"})
    assert in_child(scanned, recall_beside_a_writer) == {"events": "keeps changing"}
    assert scanned.read() == {"a": file("a"), "events": file("some and more")}
