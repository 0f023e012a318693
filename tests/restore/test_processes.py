"""The real command and the real recorder, beside each other and on a terminal."""

import json
import os
import shutil
import signal
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager

import pytest

from recall_tui.recall.recovery import recover
from tests.restore import disk
from tests.restore.disk import file
from tests.support.waiting import until

FILES = {f"d{number % 3}/{number}": f"file {number}" for number in range(12)}


@contextmanager
def on_a_terminal(project, *arguments):
    """Yields the process and the terminal's other end. Closing that hangs up."""
    ours, theirs = os.openpty()
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], theirs)
    with (
        open(ours, "r+b", buffering=0) as terminal,
        project.start(*arguments, preexec_fn=lambda: os.login_tty(0), **streams) as process,
    ):
        os.close(theirs)
        try:
            yield process, terminal
        except BaseException:
            process.kill()
            raise


def read_until(terminal, ending):
    shown = b""
    while ending not in shown:
        shown += terminal.read(4096)
    return shown.decode()


def test_six_processes_snapshot_at_once(scanned):
    scanned.put(FILES)
    original = scanned.read()
    with ThreadPoolExecutor(6) as pool:
        results = list(pool.map(lambda _: scanned.run("snapshot", "--json"), range(6)))
    assert [(result.returncode, result.stderr) for result in results] == [(0, "")] * 6
    for result in results:
        disk.lay_out(scanned.root, {})
        scanned.recall(scanned.context.queries.find(json.loads(result.stdout)["id"]))
        assert scanned.read() == original


def test_a_change_before_the_confirmation_brings_a_new_manifest(scanned):
    snapshot = scanned.snapshot({"a": "a"})
    scanned.put({"a": "agent"})
    with on_a_terminal(scanned, "recall", snapshot.id) as (process, terminal):
        assert "by-hand" not in read_until(terminal, b"Go ahead?")
        scanned.put({"by-hand": "mine"})
        terminal.write(b"y\n")
        assert "delete  by-hand" in read_until(terminal, b"Go ahead?")
        terminal.write(b"n\n")
        read_until(terminal, b"Nothing has changed")
        assert process.wait() == 3
    assert scanned.read() == {"a": file("agent"), "by-hand": file("mine")}


@pytest.mark.parametrize("disturbance", ["hang-up", "Ctrl+C"])
def test_a_restore_completes_whatever_happens_to_the_terminal(scanned, disturbance):
    snapshot = scanned.snapshot({f"d/{number}": str(number) for number in range(200)})
    original, store = scanned.read(), scanned.store
    scanned.put({"d": None})
    journal = sqlite3.connect(store.folder / "catalog.sqlite", isolation_level=None)
    with closing(journal), on_a_terminal(scanned, "recall", snapshot.id) as (process, terminal):
        read_until(terminal, b"Go ahead?")
        journal.execute("BEGIN IMMEDIATE")  # holds the restore at its first entry
        terminal.write(b"y\n")
        until(store.marker.exists)
        if disturbance == "hang-up":
            terminal.close()
        else:
            os.killpg(process.pid, signal.SIGINT)
        journal.execute("ROLLBACK")
        if not terminal.closed:
            read_until(terminal, b"Done.")
    assert scanned.read() == original
    assert recover(scanned.context) == []


def test_gc_beside_snapshots_and_restores(project):
    kept = []
    with project.recorder() as record, ThreadPoolExecutor(1) as pool:
        record()
        collecting = pool.submit(lambda: [project.run("store", "gc") for _ in range(3)])
        while not collecting.done() or len(kept) < 4:
            project.put({f"d{len(kept) % 3}/{len(kept) % 5}": os.urandom(2000)})
            kept.append((record(), project.read()))
            project.check_recall(*kept[len(kept) // 2], outside="revert")
        assert [(result.returncode, result.stderr) for result in collecting.result()] == [(0, "")] * 3
        for snapshot, expected in kept:
            project.recall(snapshot, outside="revert")
            assert project.read() == expected


@pytest.mark.parametrize("loss", ["every snapshot", "the store", "all of our folder"])
def test_a_running_recorder_outlives_its_snapshots(project, loss):
    project.put(FILES)
    with project.recorder() as record:
        record()
        if loss == "every snapshot":
            assert project.run("store", "delete", "--workspace", ".", "--yes").returncode == 0
            assert project.packs() == []
        else:
            shutil.rmtree(project.store.folder if loss == "the store" else project.home.root)
        project.put({"d0/0": "edited"})
        snapshot, original = record(), project.read()
        disk.lay_out(project.root, {})
        project.check_recall(snapshot, original, outside="revert")


def test_a_recorder_that_was_killed_misses_nothing_after_its_restart(project):
    project.put(FILES)
    with project.recorder() as record:
        record()
    with project.recorder() as record:
        project.put({"d0/0": "edited", "d1": None})
        record()
        record.process.kill()
    project.put({"d0/0": "EDITED", "d2/new": "new"})
    with project.recorder() as record:
        snapshot, original = record(), project.read()
        disk.lay_out(project.root, {})
        project.check_recall(snapshot, original, outside="revert")
