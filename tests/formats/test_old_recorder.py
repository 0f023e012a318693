"""DSH keeps the recorder that it started, so after an upgrade the old one goes on beside the new commands."""

import itertools
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from tests.formats.history import WAYS, History
from tests.support.programs import program
from tests.support.shell import Shell, put
from tests.support.waiting import until

RELEASE = "9e2a429"  # This commit is 0.1.0.


@pytest.fixture
def history(tmp_path):
    return History("version-1", tmp_path)


@pytest.fixture
def old_shell(history, tmp_path):
    archive = subprocess.run(
        [program("git"), "archive", RELEASE, "recall_tui"], cwd=Path(__file__).parents[2], capture_output=True
    )
    if archive.returncode:
        pytest.skip(f"the commit {RELEASE} of release 0.1.0 is not in this checkout's history")
    (source := tmp_path / "release").mkdir()
    subprocess.run(["tar", "--extract"], input=archive.stdout, cwd=source, check=True)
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
