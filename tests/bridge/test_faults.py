"""DSH boots, keeps every message and runs its tools, whatever becomes of the Python side."""

import os
import shutil
import signal
import sys
from pathlib import Path

import psutil
import pytest

from recall_tui.demo.script import Hold, write
from recall_tui.dsh.install import install
from recall_tui.dsh.presence import bridges
from tests.bridge.recorded import files_in, snapshot_of
from tests.bridge.setups import (
    change_settings,
    has_ended,
    recorder_of,
    stalled,
    tool_is_due,
    use_python,
)
from tests.support.shell import Shell
from tests.support.waiting import until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and scripts")


def test_the_next_recorder_takes_over_while_the_tool_waits(start_dsh, dsh_version, workspace):
    rig = start_dsh(dsh_version)
    (workspace / "old").touch()
    session = rig.session(workspace)
    with stalled(recorder_of(rig)) as recorder:
        message = rig.message(session, rig.send(session, "Edit", write("new", "new")))
        tool_is_due(rig, session)
        recorder.kill()
    until((workspace / "new").exists)
    snapshot = snapshot_of(rig, workspace, message)
    assert (snapshot.status, files_in(rig, snapshot)) == ("exact", {"old"})


def test_without_python_nothing_waits_and_a_repair_needs_no_restart(start_dsh, dsh_version, workspace):
    rig = start_dsh(dsh_version, start=False)
    change_settings(rig.home, python=str(workspace / "gone"))
    session = rig.start().session(workspace)
    edit = rig.turn(session, "Edit", write("a", "a"))
    assert (workspace / "a").exists()
    assert "cannot start" in bridges(rig.home)[0].problem
    assert rig.process.log.read_text().count("recall-tui doctor") == 1

    install(rig.home)
    again = rig.turn(session, "Edit again", write("b", "b"))
    assert [snapshot_of(rig, workspace, message).status for message in (edit, again)] == ["late", "exact"]
    assert bridges(rig.home)[0].problem == ""


def test_a_python_without_our_package_is_tried_ever_more_rarely(start_dsh, workspace, tmp_path):
    rig = start_dsh(start=False)
    starts = tmp_path / "starts"
    use_python(rig.home, tmp_path, f"open({str(starts)!r}, 'a').write('.')\nraise SystemExit('No module recall_tui')")
    rig.turn(rig.start().session(workspace), "Edit", write("a", "a"))
    assert (workspace / "a").exists()
    until(lambda: "No module recall_tui" in bridges(rig.home)[0].problem)
    assert len(starts.read_text()) < 15


def test_our_folder_may_be_unusable_or_deleted(start_dsh, dsh_version, workspace):
    rig = start_dsh(dsh_version, start=False)
    rig.home.root.write_text("a file in the way, which stops root too")
    session = rig.start().session(workspace)
    rig.turn(session, "One", write("a", "a"))
    rig.home.root.unlink()
    rig.turn(session, "Two", write("b", "b"))
    shutil.rmtree(rig.home.root, ignore_errors=True)
    rig.turn(session, "Three", write("c", "c"))
    assert all((workspace / name).exists() for name in "abc")
    assert [bridge.pid for bridge in bridges(rig.home)] == [rig.process.pid]


def test_the_recorder_is_apart_from_the_project_and_from_dsh(start_dsh, workspace):
    (workspace / "sitecustomize.py").write_text("import os; os._exit(1)")
    rig = start_dsh(environment={"PYTHONPATH": str(workspace)})
    assert snapshot_of(rig, workspace, rig.turn(rig.session(workspace), "Talk")).status == "exact"
    recorder = recorder_of(rig)
    assert recorder.cwd() == Path(recorder.cwd()).anchor

    with stalled(recorder):
        os.killpg(rig.process.pid, signal.SIGKILL)  # DSH leads its own group, as a terminal's job does
        until(lambda: not bridges(rig.home))
        assert recorder.status() == psutil.STATUS_STOPPED
    until(lambda: has_ended(recorder))


def test_edits_made_while_python_is_missing_do_not_pass_for_the_last_turns(private_dsh, workspace):
    rig, hold = private_dsh, Hold()
    session = rig.session(workspace)
    message = rig.message(session, rig.send(session, "Edit", write("a", "a"), hold))
    hold.reached.wait()
    recorder = recorder_of(rig)
    change_settings(rig.home, python=str(workspace / "gone"))
    recorder.kill()
    until(lambda: "cannot start" in bridges(rig.home)[0].problem)
    hold.release.set()
    rig.idle(session)
    (workspace / "mine").write_text("by hand")

    install(rig.home)
    rig.turn(session, "Edit again", write("b", "b"))

    # The agent's own file is outside too if the recorder died before it had captured the end of that step.
    assert Shell(rig.home, workspace).outside(message.id) in ({"mine"}, {"a", "mine"})
