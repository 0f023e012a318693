"""Nothing writes during a restore."""

from recall_tui.demo.script import Call, Hold, bash, write
from recall_tui.snapshots.storage.locator import StoreLocator
from tests.support.calls import background_job
from tests.support.programs import NEWEST
from tests.support.shell import Shell, texts
from tests.support.waiting import until


def test_a_running_turn_is_stopped_only_when_asked(any_dsh, workspace):
    shell, session, hold = Shell(any_dsh.home, workspace), any_dsh.session(workspace), Hold()
    message = any_dsh.message(session, any_dsh.send(session, "works", write("a.txt", "1"), hold, write("b.txt", "2")))
    hold.reached.wait()
    any_dsh.send(session, "queued behind it", Hold())

    assert "--stop" in shell.run("recall", message.id, "--yes", code=3).err
    assert any_dsh.listed(session).running
    shell.run("recall", message.id, "--yes", "--stop")
    hold.release.set()

    any_dsh.idle(session)
    assert texts(workspace) == {}


def test_a_background_job_is_stopped_or_else_refused(any_dsh, workspace, tmp_path):
    shell, session, release = Shell(any_dsh.home, workspace), any_dsh.session(workspace), tmp_path / "release"
    job = background_job(f"until [ -e {release} ]; do sleep 0.05; done")
    message = any_dsh.turn(session, "starts a job", write("a.txt", "1"), job)
    try:
        assert "job" in shell.run("recall", message.id, "--yes", "--scope", "files", code=3).err
        can_stop = any_dsh.version == NEWEST
        shell.run("recall", message.id, "--yes", "--scope", "files", "--stop", code=0 if can_stop else 3)

        assert texts(workspace) == ({} if can_stop else {"a.txt": "1"})
        assert not any_dsh.listed(session).archived
    finally:
        release.touch()
        until(lambda: not any_dsh.client.activity())


def test_another_session_in_the_folder_is_refused_by_name(dsh, shell, workspace):
    message = dsh.turn(dsh.session(workspace), "a file", write("a.txt", "1"))
    (workspace / "below").mkdir()
    other, hold = dsh.session(workspace / "below"), Hold()
    dsh.client.rename(other, "The other one")
    dsh.send(other, "holds on", hold)
    hold.reached.wait()

    error = shell.run("recall", message.id, "--yes", "--stop", "--outside", "revert", code=3).err
    hold.release.set()

    assert "The other one" in error
    assert texts(workspace) == {"a.txt": "1"}
    dsh.idle(other)


def test_a_tool_waits_for_a_restore_in_another_process(dsh, shell, workspace):
    session, hold = dsh.session(workspace), Hold()
    message = dsh.message(session, dsh.send(session, "waits", hold, bash("cat state > seen")))
    shell.run("preview", message.id)
    store = StoreLocator(dsh.home).existing(str(workspace))

    with store.lock():
        store.marker.touch()
        hold.release.set()
        until(lambda: dsh.client.transcript(session).messages[-1].outputs)
        shell.run("sessions", "--help")  # gives a tool that was let through the time to run
        (workspace / "state").write_text("restored")
        store.marker.unlink()

    dsh.idle(session)
    assert texts(workspace)["seen"] == "restored"


def test_the_manifest_lists_what_the_agent_did_in_the_folder_that_it_moved_to(dsh, shell, workspace, tmp_path):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    script = Call("working_directory", {"cd": str(elsewhere)}), bash("touch made")
    message = dsh.turn(dsh.session(workspace), "moves", *script)

    [change] = shell.json("recall", message.id, "--yes")["elsewhere"]
    assert change["path"] == f"{elsewhere}/made"
