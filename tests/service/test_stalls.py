"""A stopped process holds nothing up in silence, and a capture that had to wait says so."""

import json
import subprocess
import sys
import time
from contextlib import closing, contextmanager

import psutil
import pytest

from recall_tui.demo.script import write
from recall_tui.engine_client.client import EngineClient, RestoreUnsettled
from recall_tui.snapshots.model import Operation, RestoreRequest, SnapshotRequest
from recall_tui.waiting import announced_to
from tests.bridge.recorded import files_in, snapshot_of
from tests.bridge.setups import has_ended, recorder_of, stalled, tool_is_due, use_python
from tests.support.shell import COMMAND, Shell, put, texts
from tests.support.waiting import until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs SIGSTOP")

HOLD = "import sys, filelock\nwith filelock.FileLock(sys.argv[1]): print(flush=True); sys.stdin.read()"


@contextmanager
def lock_holder(home):
    """Another process holds the lock of the home's only store."""
    [lock] = home.stores.glob("*/lock")
    with subprocess.Popen([sys.executable, "-c", HOLD, lock], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder:
        holder.stdout.readline()
        yield psutil.Process(holder.pid)


def test_a_recall_goes_on_without_a_stopped_recorder_which_never_repeats_it(offline, workspace):
    with offline.recorder() as recorder:
        snapshot = recorder.ask("message", message="m")["snapshot"]
        put(workspace, {"a": "new"})
        with stalled(psutil.Process(recorder.process.pid)):
            said = offline.run("recall", snapshot, "--yes", "--scope", "files", "--outside", "revert", timeout=40).err
        assert said.count(f"(process {recorder.process.pid}) does not answer") == 1
        assert texts(workspace) == {}
        put(workspace, {"a": "new"})
    assert texts(workspace) == {"a": "new"}


def test_a_restore_that_a_stopped_recorder_has_been_sent_is_neither_repeated_nor_run_later(
    offline, workspace, monkeypatch
):
    monkeypatch.setattr("recall_tui.waiting.ANNOUNCE_AFTER", 0)
    with offline.recorder() as recorder, closing(EngineClient(offline.home, watch=False)) as engine:
        request = RestoreRequest(str(workspace), "recall", engine.capture(SnapshotRequest(str(workspace))).id)
        put(workspace, {"a": "new"})
        until(engine.is_shared)
        fingerprint, process = engine.plan(request).fingerprint, psutil.Process(recorder.process.pid)
        # The restore queues behind a request that waits for the lock. The recorder stops once we hear of the wait.
        with lock_holder(offline.home), announced_to(lambda _: process.suspend()):
            recorder.send(json.dumps({"id": 1, "event": "open", "cwd": str(workspace)}).encode())
            assert recorder.ask("ping")["protocol"] == 1
            try:
                with pytest.raises(RestoreUnsettled, match=str(process.pid)):
                    engine.restore(request, fingerprint, Operation("0" * 12, str(workspace), "recall", "", ""))
            finally:
                process.resume()
        engine.settle(str(workspace))
    assert texts(workspace) == {"a": "new"}


def test_a_stopped_holder_of_the_lock_is_named(offline):
    offline.run("snapshot")
    with lock_holder(offline.home) as holder, stalled(holder):
        assert f"Process {holder.pid} is stopped" in offline.run("snapshot", code=1, timeout=40).err
    offline.run("snapshot")


def test_a_turn_end_that_waited_for_the_lock_owns_no_hand_edit_and_the_wait_is_announced(offline, workspace):
    with offline.recorder() as recorder:
        recorder.ask("turn-start", turn="1")
        recorder.ask("message", message="m")
        with lock_holder(offline.home):
            end = {"id": 1, "event": "turn-end", "cwd": str(workspace), "session": "s", "turn": "1"}
            recorder.send(json.dumps(end).encode())
            assert recorder.ask("ping")["status"] == "ok"
            options = {"env": offline.env, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
            preview = subprocess.Popen([*COMMAND, "preview", "m", "--json"], **options)
            assert b"Waiting for the recorder" in preview.stderr.readline()
            put(workspace, {"mine": "by hand"})
        assert recorder.reply()["status"] == "late"
        assert [change["outside"] for change in json.loads(preview.communicate()[0])["changes"]] == [True]


@pytest.mark.parametrize("event", ["message", "turn-start", "turn-end"])
def test_a_request_that_was_held_up_on_its_way_is_late(offline, event):
    with offline.recorder() as recorder:
        assert recorder.ask(event, message="m", turn="1", time=time.time() - 10)["status"] == "late"
        assert recorder.ask(event, message="n", turn="2")["status"] == "exact"


@pytest.mark.slow
def test_the_bridge_keeps_a_busy_recorder_and_replaces_a_silent_one(start_dsh, workspace):
    rig = start_dsh()
    session = rig.session(workspace)
    snapshot_of(rig, workspace, rig.turn(session, "Talk"))
    recorder = recorder_of(rig)
    with lock_holder(rig.home):
        rig.message(session, rig.send(session, "Wait", write("a", "a")))
        tool_is_due(rig, session)
        # Each of these two commands speaks after five seconds of waiting, which together outlasts the bridge's limit.
        waiting = []
        for _ in range(2):
            env = Shell(rig.home, workspace).env
            waiting.append(subprocess.Popen([*COMMAND, "snapshot", workspace], env=env, stderr=subprocess.PIPE))
            assert b"Waiting for the recorder" in waiting[-1].stderr.readline()
        assert not has_ended(recorder)
        assert not (workspace / "a").exists()
    for command in waiting:
        command.communicate()
    rig.idle(session)

    with stalled(recorder):
        message = rig.turn(session, "Go on", write("b", "b"))
        assert has_ended(recorder)
    assert files_in(rig, snapshot_of(rig, workspace, message)) == {"a"}
    assert f"recorder {recorder.pid} does not answer" in (rig.home.root / "log").read_text()


def test_the_bridge_logs_stacks_but_no_text(start_dsh, tmp_path):
    rig = start_dsh(start=False)
    use_python(rig.home, tmp_path, "print('a private line', flush=True)\nraise ValueError('a private sentence')")
    rig.start()
    log = rig.home.root / "log"
    until(lambda: log.exists() and "exit code 1" in log.read_text() and "SyntaxError" in log.read_text())
    assert "recorder.js" in log.read_text()
    assert "python:3 in <module>" in log.read_text()
    assert "private" not in log.read_text().replace(str(tmp_path.parent), "")
