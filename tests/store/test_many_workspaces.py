"""What a command and a recorder hold open does not grow with the number of workspaces."""

import json
import mmap
import os
import sqlite3
import sys
import threading
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from recall_tui.snapshots.api import warm_workspaces
from recall_tui.snapshots.api.engine import Engine
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.catalog import connections
from recall_tui.snapshots.model import SnapshotRequest
from recall_tui.snapshots.stamps import is_trusted, stamp_of
from recall_tui.snapshots.storage.commits import write_commit
from recall_tui.snapshots.storage.locator import StoreLocator
from tests.restore.project import git
from tests.support.shell import put, texts
from tests.support.waiting import until

on_linux = pytest.mark.skipif(sys.platform != "linux", reason="It is about Linux's inotify and limits.")


def folders_in(tmp_path, count):
    folders = [tmp_path.resolve() / f"w{number}" for number in range(count)]
    for folder in folders:
        put(folder, {"a": folder.name})
    return folders


def descriptors_of(process):
    targets = []
    for link in Path(f"/proc/{process.pid}/fd").iterdir():
        with suppress(FileNotFoundError):
            targets.append(os.readlink(link))
    return targets


def stored(engine, snapshot, path):
    return git(engine.stores.existing(snapshot.workspace).git_dir, "show", f"{snapshot.id}:{path}").decode()


@on_linux
def test_commands_work_on_100_stores_with_256_descriptors(offline, workspace, tmp_path):
    import resource

    with closing(StoreLocator(offline.home)) as locator:
        for folder in folders_in(tmp_path, 100):
            locator.writable(str(folder))
    limited = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))}
    first = offline.json("snapshot", "--name", "empty", **limited)["id"]
    put(workspace, {"a": "new"})

    offline.run("recall", first[:8], "--yes", **limited)

    assert texts(workspace) == {}
    assert len(offline.json("history", "--all", **limited)["operations"]) == 1
    usage = offline.json("store", "usage", **limited)["workspaces"]
    assert [row["problem"] for row in usage] == [None] * 101
    assert "3 snapshots of 101 workspaces" in offline.run("doctor", code=None, **limited).out


def test_a_command_about_this_workspace_opens_no_other_store(offline, workspace, tmp_path, monkeypatch):
    with closing(StoreLocator(offline.home)) as locator:
        for folder in folders_in(tmp_path, 3):
            locator.writable(str(folder))
    opened, connect = set(), sqlite3.connect
    monkeypatch.setattr(sqlite3, "connect", lambda path, **options: opened.add(path) or connect(path, **options))

    def run(*words):
        code, out, err = offline.run_here(*words, "--json")
        assert code == 0, err
        return json.loads(out)

    first = run("snapshot")["id"]
    put(workspace, {"a": "new"})
    for command in (["preview", first], ["diff", first], ["recall", first, "--yes"], ["snapshots"]):
        run(*command)
    run("undo", run("history")["operations"][0]["id"], "--yes")

    assert texts(workspace) == {"a": "new"}
    assert len(opened) == 1


@on_linux
def test_a_recorder_holds_little_for_many_workspaces_at_once_and_misses_no_edit(offline, tmp_path):
    folders = folders_in(tmp_path, 3 * warm_workspaces.MAX_TREES)
    peaks = {"children": 0, "descriptors": 0, "instances": 0}
    with offline.recorder() as recorder:
        process = psutil.Process(recorder.process.pid)
        for text in ("one", "two"):
            for folder in folders:
                put(folder, {"a": text})
                request = {"id": folder.name, "event": "message", "cwd": str(folder), "session": "s", "message": text}
                recorder.send(json.dumps(request).encode())
            replies = {}
            for _ in folders:
                reply = recorder.reply()
                replies[reply["id"]] = reply["snapshot"]
                held = descriptors_of(process)
                now = len(process.children()), len(held), sum("inotify" in target for target in held)
                peaks = {name: max(peak, count) for (name, peak), count in zip(peaks.items(), now, strict=True)}

    assert 0 < peaks["instances"] <= 24
    assert peaks["children"] <= 64
    assert peaks["descriptors"] <= 450
    locator = StoreLocator(offline.home)
    for folder in folders:
        assert git(locator.existing(str(folder)).git_dir, "show", f"{replies[folder.name]}:a") == b"two"


def test_a_workspace_is_not_evicted_while_it_is_read_and_one_at_work_goes_last(offline, tmp_path, monkeypatch):
    monkeypatch.setattr(warm_workspaces, "MAX_TREES", 3)
    slow, working, *others = map(str, folders_in(tmp_path, 5))
    reading, go_on, taken = threading.Event(), threading.Event(), []

    def pause_first(*arguments):
        if not reading.is_set():
            reading.set()
            go_on.wait()
        return write_commit(*arguments)

    monkeypatch.setattr("recall_tui.snapshots.workspace.write_commit", pause_first)
    with closing(Engine(offline.home, lambda: [("s", working)], long_lived=True)) as engine:
        thread = threading.Thread(target=lambda: taken.append(engine.capture(SnapshotRequest(slow))))
        thread.start()
        try:
            assert reading.wait(60)
            for folder in (working, *others):
                engine.capture(SnapshotRequest(folder))
            assert {store.workspace for store in engine._workspaces.stores()} == {slow, working, others[-1]}
        finally:
            go_on.set()
            thread.join()
        assert stored(engine, taken[0], "a") == "w0"


@on_linux
def test_a_write_through_a_mapping_is_not_lost_with_the_watcher(offline, tmp_path, monkeypatch):
    monkeypatch.setattr(warm_workspaces, "MAX_TREES", 1)
    mapped, other = folders_in(tmp_path, 2)
    with closing(Engine(offline.home, tuple, long_lived=True)) as engine:
        with (mapped / "a").open("r+b") as file, mmap.mmap(file.fileno(), 0) as page:
            page[:] = b"v1"
            until(lambda: is_trusted(stamp_of(os.lstat(mapped / "a"))))
            engine.capture(SnapshotRequest(str(mapped)))
            engine._save(engine.stores.existing(str(mapped)))
            page[:] = b"v2"
        engine.capture(SnapshotRequest(str(other)))

        assert stored(engine, engine.capture(SnapshotRequest(str(mapped))), "a") == "v2"


def test_looking_through_all_stores_does_not_pass_for_a_change_to_one(offline, tmp_path, monkeypatch):
    monkeypatch.setattr(connections, "MAX_OPEN", 2)
    folders = list(map(str, folders_in(tmp_path, 5)))
    with closing(SnapshotQueries(offline.home)) as queries:
        for folder in folders:
            queries.stores.writable(folder)
        revision = queries.revision(folders[0])
        queries.lineage()

        assert queries.revision(folders[0]) == revision
        offline.run("snapshot", folders[0])
        assert queries.revision(folders[0]) != revision
