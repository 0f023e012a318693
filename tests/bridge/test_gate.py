"""No tool runs before its message's snapshot is done, and where one must, the snapshot says so."""

import sys
from contextlib import closing

import pytest

from recall_tui.demo.script import Fail, Hold, bash, subagent, write
from recall_tui.dsh.presence import activity
from recall_tui.engine_client.local import open_engine
from recall_tui.snapshots.model import Operation, RestoreRequest, SnapshotRequest
from tests.bridge.recorded import files_in, snapshot_of
from tests.bridge.setups import (
    SIDE_TASK,
    recorder_of,
    stalled,
    tap_requests,
    tool_is_due,
)
from tests.support.waiting import until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals and scripts")


def test_no_snapshot_holds_its_own_turns_first_edit(any_dsh, workspace):
    for number in range(5000):
        folder = workspace / f"package{number % 100}"
        folder.mkdir(exist_ok=True)
        (folder / f"module{number}.py").write_text(f"value = {number}\n" * 20)
    session = any_dsh.session(workspace)
    for turn in range(10):
        edit = bash(f"echo x > edit{turn}") if turn % 2 else write(f"edit{turn}", "x")
        snapshot = snapshot_of(any_dsh, workspace, any_dsh.turn(session, f"Edit {turn}", edit))
        files = files_in(any_dsh, snapshot)
        assert (workspace / f"edit{turn}").exists()
        assert {name for name in files if name.startswith("edit")} == {f"edit{earlier}" for earlier in range(turn)}
        assert (snapshot.status, len(files)) == ("exact", 5000 + turn)


def test_every_turn_and_every_human_message_is_reported(start_dsh, dsh_version, workspace, tmp_path):
    rig = start_dsh(dsh_version, start=False)
    requests = tap_requests(rig.home, tmp_path)
    session = rig.start().session(workspace)
    hold = Hold()
    first = rig.send(session, "First", hold, write("a", "a"))
    until(hold.reached.is_set)
    steered = [rig.send(session, text, steer=True) for text in ("Steer", "Steer again")]
    queued = rig.send(session, "Queued", Fail())
    hold.release.set()
    messages = [rig.message(session, request).id for request in (first, *steered, queued)]
    until(lambda: len(requests("turn-end")) == 2)
    assert [(request["event"], request.get("message") or request.get("turn")) for request in requests()] == [
        ("open", None),
        ("turn-start", f"{session}:1"),
        ("message", messages[0]),
        ("tool", None),
        ("step-start", f"{session}:1"),
        ("tool", None),
        ("step-end", f"{session}:1"),
        ("message", messages[1]),
        ("message", messages[2]),
        ("turn-end", f"{session}:1"),
        ("turn-start", f"{session}:2"),
        ("message", messages[3]),
        ("turn-end", f"{session}:2"),
    ]

    rig.model.on(SIDE_TASK.strip(), write("b", "b"))
    messages.append(rig.turn(session, "Delegate", subagent(SIDE_TASK)).id)
    until(lambda: (workspace / "b").exists() and not activity(rig.home))
    until(lambda: {r["turn"] for r in requests("turn-start")} == {r["turn"] for r in requests("turn-end")})
    assert len([request for request in requests("turn-end") if session not in request["turn"]]) == 1
    assert [request["message"] for request in requests("message")] == messages
    assert {(request.get("session", session), request["cwd"]) for request in requests()} == {(session, str(workspace))}


def test_past_the_time_limit_tools_run_and_the_snapshot_is_late(start_dsh, dsh_version, workspace):
    rig = start_dsh(dsh_version, environment={"DSH_RECALL_TIMEOUT_MS": "300"})
    session = rig.session(workspace)
    with stalled(recorder_of(rig)):
        message = rig.turn(session, "Edit", write("a", "a"), write("b", "b"))
    assert (workspace / "b").exists()
    until(lambda: snapshot_of(rig, workspace, message).status == "late")


def test_cancel_ends_the_wait_and_keeps_the_message(any_dsh, workspace):
    session = any_dsh.session(workspace)
    with stalled(recorder_of(any_dsh)):
        message = any_dsh.message(session, any_dsh.send(session, "Edit", write("a", "a")))
        tool_is_due(any_dsh, session)
        any_dsh.client.cancel(session)
        any_dsh.idle(session)
    assert snapshot_of(any_dsh, workspace, message).status == "exact"
    assert (any_dsh.texts(session), list(workspace.iterdir())) == (["Edit"], [])


def test_a_capture_in_an_overlapping_folder_is_late_too_and_one_beside_it_is_not(start_dsh, workspace, tmp_path):
    rig = start_dsh(environment={"DSH_RECALL_TIMEOUT_MS": "300"})
    inner, beside, link = workspace / "inner", workspace.with_name("project-2"), tmp_path / "link"
    inner.mkdir()
    beside.mkdir()
    link.symlink_to(inner)
    with stalled(recorder_of(rig)):
        messages = {folder: rig.turn(rig.session(folder), "Talk") for folder in (workspace, beside)}
        rig.turn(rig.session(link), "Edit", write("a", "a"))
    until(lambda: [snapshot_of(rig, *pair).status for pair in messages.items()] == ["late", "exact"])


def test_a_tool_waits_for_a_restore_past_the_time_limit_and_a_dead_recorder(start_dsh, workspace, tmp_path):
    rig = start_dsh(environment={"DSH_RECALL_TIMEOUT_MS": "2000"})
    (tmp_path / "other").mkdir()
    session, other = rig.session(workspace), rig.session(tmp_path / "other")
    snapshot_of(rig, tmp_path / "other", rig.turn(other, "Talk"))
    sent = []

    def in_mid_restore(done, total):
        if not sent:
            sent.append(rig.message(session, rig.send(session, "Copy", bash("cp file copy"))))
            tool_is_due(rig, session)
            rig.turn(other, "Work elsewhere for longer than the limit", bash("sleep 2"))
            recorder_of(rig).kill()
            rig.turn(other, "Work with the next recorder", write("a", "a"))
            assert not (workspace / "copy").exists()

    with closing(open_engine(rig.home, long_lived=False)) as engine:
        (workspace / "file").write_text("restored")
        request = RestoreRequest(str(workspace), "recall", engine.capture(SnapshotRequest(str(workspace))).id)
        (workspace / "file").write_text("changed")
        operation = Operation("0" * 12, str(workspace), "recall", request.target, "")
        engine.restore(request, engine.plan(request).fingerprint, operation, in_mid_restore)
    rig.idle(session)
    assert (workspace / "copy").read_text() == "restored"
    assert snapshot_of(rig, workspace, sent[0]).status == "exact"
