"""DSH keeps the recorder that it started, so after an upgrade the new commands meet the old one."""

import itertools
import socket
import subprocess
import sys
import sysconfig
import threading
import venv
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir
from pathlib import Path

import psutil
import pytest

import recall_tui
from recall_tui.demo.script import write
from recall_tui.dsh.install import install
from recall_tui.engine_client import wire
from tests.formats.history import WAYS, History
from tests.support.programs import program
from tests.support.shell import Shell, put, texts
from tests.support.waiting import until

RELEASE = "9e2a429"  # This commit is 0.1.0.


@pytest.fixture
def history(tmp_path):
    return History("version-1", tmp_path)


@pytest.fixture
def source(tmp_path):
    """The release's own files."""
    archive = subprocess.run(
        [program("git"), "archive", RELEASE, "recall_tui"], cwd=Path(__file__).parents[2], capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"the commit {RELEASE} of release 0.1.0 is not in this checkout's history")
    (source := tmp_path / "release").mkdir()
    subprocess.run(["tar", "--extract"], input=archive.stdout, cwd=source, check=True)
    return source


@pytest.fixture
def old_shell(history, source):
    shell = Shell(history.home, history.folder, PYTHONPATH=str(source), PYTHONSAFEPATH="1")
    where = subprocess.check_output([sys.executable, "-c", "import recall_tui as r; print(r.__file__)"], env=shell.env)
    assert where.decode().startswith(str(source))
    return shell


def test_every_snapshot_that_the_old_recorder_calls_exact_recalls(history, old_shell):
    """It may fail once the home has been upgraded, but then it must say so."""
    exact, replies, numbers, enough = {}, [], itertools.count(), threading.Event()

    def turn():
        number = next(numbers)
        for event, fields in [("turn-start", {}), ("message", {"message": f"new-{number}"}), ("turn-end", {})]:
            put(history.folder, {"count.txt": f"{number} {event}\n"})
            reply = recorder.ask(event, turn=f"s:{number}", **fields)
            assert reply["status"] == "exact" or reply["error"], reply
            if reply["status"] == "exact":
                exact[reply["snapshot"]] = history.files()
                if fields:
                    exact[fields["message"]] = history.files()
            replies.append(reply)

    def keep_recording():
        """The limit keeps the test short on a slow machine. The last turns come after it in any case."""
        while not enough.is_set() and len(replies) < 45:
            turn()

    def recall(targets):
        for target in targets:
            reply = history.run("recall", target, "--yes", "--scope", "files", "--outside", "revert")
            assert (reply.exit, history.files()) == (0, exact[target]), reply

    with old_shell.recorder() as recorder, ThreadPoolExecutor() as pool:
        turn()
        before = list(exact)
        assert len(before) == 4
        recording = pool.submit(keep_recording)
        until(lambda: len(replies) > 3)
        history.check_history()  # This is where the new code first opens the home.
        enough.set()
        recording.result()

        turn()
        recall([before[0], list(exact)[-1]])
        turn()
        assert history.run("store", "gc").exit == 0
        turn()

    assert recorder.process.returncode == 0
    recall(exact)
    for snapshot in history.answers["snapshots"][:5]:
        history.check_restore("recall", snapshot, WAYS[0])
    assert history.run("store", "verify").data["ok"]


class Installation:
    """A virtual environment with our dependencies, whose copy of recall-tui can be exchanged."""

    def __init__(self, folder):
        venv.create(folder, symlinks=True)
        self.python = folder / "bin" / "python"
        [self._packages] = folder.glob("lib/python*/site-packages")

    def use(self, source):
        (self._packages / "paths.pth").write_text(f"{source}\n{sysconfig.get_path('purelib')}\n")


@pytest.mark.parametrize("in_place", [True, False])
def test_recording_goes_on_through_an_upgrade_under_a_running_dsh(start_dsh, source, tmp_path, workspace, in_place):
    rig = start_dsh(bridge=False, start=False)
    shell, installation = Shell(rig.home, workspace), Installation(tmp_path / "venv")
    installation.use(source)
    subprocess.run([installation.python, "-P", "-m", "recall_tui", "install"], env=shell.env, check=True)
    session = rig.start().session(workspace)
    first = rig.turn(session, "One", write("a.txt", "one"))
    [path] = rig.home.run.glob("recorder-0.1.0-*.sock")
    old = psutil.Process(int(wire.pid_of(path)))

    path.unlink()  # A listener takes the socket's place, and would show any connection.
    with socket.socket(socket.AF_UNIX) as listener:
        with chdir(path.parent):  # Its whole path may be too long for a socket.
            listener.bind(path.name)
        listener.listen()
        listener.setblocking(False)
        if in_place:
            installation.use(Path(recall_tui.__file__).parents[1])
            assert shell.run("history").err == ""
        else:
            assert "Run `recall-tui install`, then restart DSH." in shell.run("history").err
            assert f"problem  recorder   The recorder (process {old.pid})" in shell.run("doctor", code=1).out
            assert old.is_running()
            assert shell.run("install").err == ""
        until(lambda: not old.is_running())
        second = rig.turn(session, "Two", write("b.txt", "two"))
        with pytest.raises(BlockingIOError):
            listener.accept()

    assert shell.outside(first.id) == set()
    for message, files in [(second, {"a.txt": "one"}), (first, {})]:
        assert shell.json("preview", message.id)["notices"] == []
        assert "another version" not in shell.run("recall", message.id, "--yes", "--scope", "files").err
        assert texts(workspace) == files


def test_only_a_recorder_that_a_bridge_would_replace_is_asked_to_end(history, old_shell):
    """A stale socket names a bystander, and the old recorder is nobody's but this test's."""
    shell = Shell(history.home, history.folder)
    install(history.home)
    with old_shell.recorder() as recorder, subprocess.Popen(["cat"], stdin=subprocess.PIPE) as bystander:
        assert recorder.ask("open") == {"id": 1, "status": "ok"}
        (stale := history.home.run / f"recorder-0.1.0-{bystander.pid}.sock").touch()
        [said] = [line for line in shell.run("history").err.splitlines() if "another version" in line]
        assert f"(process {recorder.process.pid}) is from another version" in said
        assert (recorder.process.poll(), bystander.poll(), stale.exists()) == (None, None, False)
