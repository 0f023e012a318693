"""Files that another process has open, which Windows lets nobody replace or remove, and states that cannot be read."""

import json
import os
import threading
from contextlib import contextmanager

import pytest

from recall_tui.demo.script import Hold, write
from recall_tui.dsh import presence
from recall_tui.files import write_atomically
from recall_tui.system import moving, sharing
from tests.support.shell import Shell, put, texts
from tests.support.waiting import until


@contextmanager
def held_until_refused(path, monkeypatch):
    """The file is open until someone has had to wait for it."""
    with path.open("rb") as reader:
        sleep, waiter = moving.time.sleep, threading.current_thread()
        monkeypatch.setattr(
            moving.time, "sleep", lambda pause: (threading.current_thread() is waiter and reader.close(), sleep(pause))
        )
        yield


def test_a_file_is_replaced_and_removed_once_its_reader_lets_go(tmp_path, monkeypatch):
    write_atomically(path := tmp_path / "shared", b"old")
    with held_until_refused(path, monkeypatch):
        write_atomically(path, b"new")
    assert path.read_bytes() == b"new"
    with held_until_refused(path, monkeypatch):
        moving.remove_file(path)
    assert os.listdir(tmp_path) == []


def test_a_turn_is_seen_while_a_reader_holds_the_activity_file(dsh, workspace):
    shell, session, hold = Shell(dsh.home, workspace), dsh.session(workspace), Hold()
    start = shell.json("snapshot")["id"]
    [published] = until(lambda: not any(dsh.home.run.glob("*.tmp")) and list(dsh.home.run.glob("bridge-*.json")))
    with until(lambda: opened(published)):
        dsh.send(session, "Work", write("a.txt", "the agent's"), hold)
        until(hold.reached.is_set)
        assert "a turn in" in shell.run("recall", start, "--yes", code=3).err
        assert texts(workspace) == {"a.txt": "the agent's"}

    until(lambda: json.loads(sharing.read_bytes(published))["activity"])
    hold.release.set()
    dsh.idle(session)


def opened(path):
    try:
        return path.open("rb")
    except PermissionError:  # The bridge is replacing it just now.
        return None


@pytest.mark.parametrize("written", ["whole", "in part"])
def test_a_restore_goes_by_a_state_that_the_bridge_could_not_put_in_place(dsh, offline, workspace, written):
    """The files are copies in a home of their own, so the live bridge that they name does not mend them."""
    start = offline.json("snapshot")["id"]
    put(workspace, {"a.txt": "the agent's"})
    [original] = dsh.home.run.glob("bridge-*.json")
    idle = json.loads(sharing.read_bytes(original)) | {"activity": [], "url": ""}
    busy = json.dumps(idle | {"activity": [{"kind": "turn", "session": "s", "folder": str(workspace), "label": ""}]})
    pending = f"{original.name}.{idle['pid']}.tmp"
    put(offline.home.run, {original.name: json.dumps(idle), pending: busy if written == "whole" else busy[:20]})

    refusal = offline.run("recall", start, "--yes", code=3).err

    assert ("a turn in s" if written == "whole" else f"no telling what DSH (process {idle['pid']})") in refusal
    assert texts(workspace) == {"a.txt": "the agent's"}
    assert offline.json("snapshot")["status"] == "exact"
    assert [bridge.pid for bridge in presence.bridges(offline.home)] == [idle["pid"]]
