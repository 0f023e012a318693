"""Nothing that the recalled session left behind writes over the restored files unannounced."""

from contextlib import suppress

import psutil
import pytest

from recall_tui.demo.script import Call, Hold, bash, write
from recall_tui.dsh import presence
from tests.support.calls import background_job
from tests.support.shell import Shell, texts
from tests.support.waiting import until


def schedule(title):
    return Call("schedule_create", {"title": title, "prompt": "Write it again", "after_seconds": 3600})


def scheduled(rig, session):
    return [row["title"] for row in rig.client.dialect_for(session).request("schedule/list", sessionId=session)]


@pytest.mark.parametrize("scope", ["both", "files", "chat"])
def test_schedules_are_named_and_end_only_with_consent(dsh, shell, workspace, scope):
    session = dsh.session(workspace)
    dsh.turn(session, "Before the cut", schedule("Earlier one"))
    message = dsh.turn(session, "After the cut", write("a.txt", "1"), schedule("Later one"))

    refusal = shell.run("recall", message.id, "--yes", "--scope", scope, code=3).err
    assert all(words in refusal for words in ("Earlier one", "Later one", "--stop"))
    assert len(scheduled(dsh, session)) == 2 and texts(workspace) == {"a.txt": "1"}

    notices = shell.json("recall", message.id, "--yes", "--stop", "--scope", scope)["notices"]

    assert scheduled(dsh, session) == []
    assert all(any(title in line and "deleted" in line for line in notices) for title in ("Earlier one", "Later one"))
    assert dsh.listed(session).archived == (scope != "files")


def test_another_sessions_schedule_neither_blocks_a_recall_nor_ends(dsh, shell, workspace):
    other = dsh.session(workspace)
    dsh.turn(other, "Remind me", schedule("Not yours"))
    message = dsh.turn(dsh.session(workspace), "A file", write("a.txt", "1"))

    shell.run("recall", message.id, "--yes")

    assert texts(workspace) == {} and scheduled(dsh, other) == ["Not yours"]
    dsh.client.archive(other, stop=True)


def test_a_schedule_ends_in_every_process_and_is_named_while_dsh_is_away(start_dsh, workspace):
    near = start_dsh()
    shell, session = Shell(near.home, workspace), near.session(workspace)
    message = near.turn(session, "Remind me", write("a.txt", "1"), schedule("Nightly rewrite"))
    near.stop()

    notices = shell.json("recall", message.id, "--yes", "--scope", "files")["notices"]
    assert any("Nightly rewrite" in line and "starts" in line for line in notices)

    near.start()
    far = start_dsh(beside=near)  # Each process reads the stored schedules as it starts.
    shell.run("recall", message.id, "--yes", "--scope", "files", "--stop")

    assert near.client.schedules() == far.client.schedules() == []


def test_a_goal_is_named_and_starts_no_further_round(any_dsh, workspace):
    shell, session, hold = Shell(any_dsh.home, workspace), any_dsh.session(workspace), Hold()
    message = any_dsh.turn(session, "A file", write("a.txt", "1"))
    any_dsh.model.default = [hold]
    any_dsh.command(session, "/goal Keep polishing")
    until(hold.reached.is_set)
    try:
        assert "Keep polishing" in shell.run("recall", message.id, "--yes", "--scope", "files", code=3).err
        notices = shell.json("recall", message.id, "--yes", "--scope", "files", "--stop")["notices"]
    finally:
        any_dsh.client.cancel(session)
        hold.release.set()

    assert any("Keep polishing" in line and "/goal resume" in line for line in notices)
    assert any_dsh.client.dialect_for(session).projections(session)["goal"]["goal"]["phase"] == "paused"
    assert texts(workspace) == {} and not [work for work in presence.activity(any_dsh.home) if work.session == session]


@pytest.mark.parametrize("loop", ["sleep 600", "cd / && sleep 600 3>>$OLDPWD/a.txt", "cd / && tail -F $OLDPWD/absent"])
def test_a_process_that_outlived_its_command_is_named(dsh, shell, workspace, tmp_path, loop):
    def leaves(command, name):
        return bash(
            f"setsid bash -c '{command.replace('&& ', '&& exec ')}' >/dev/null 2>&1 & echo $! >{tmp_path / name}"
        )

    script = write("a.txt", "1"), leaves(loop, "here"), leaves("cd / && sleep 600", "elsewhere")
    message = dsh.turn(dsh.session(workspace), "Leaves two running", *script)
    here, elsewhere = (psutil.Process(int((tmp_path / name).read_text())) for name in ("here", "elsewhere"))
    try:
        printed = shell.run("recall", message.id, "--yes", "--stop").err
    finally:
        here.kill()
        elsewhere.kill()

    assert f"process {here.pid} " in printed and str(elsewhere.pid) not in printed


def test_a_process_that_outlives_the_stop_is_named_and_one_that_ends_is_not(dsh, shell, workspace, tmp_path):
    stubborn, obedient = tmp_path / "stubborn", tmp_path / "obedient"
    command = f"(setsid sleep 600 >/dev/null 2>&1 & echo $! >{stubborn}); echo $$ >{obedient}; exec sleep 600"
    message = dsh.turn(dsh.session(workspace), "Starts a job", background_job(command))
    ended = until(lambda: obedient.exists() and obedient.read_text().strip())
    survivor = psutil.Process(int(stubborn.read_text()))
    try:
        printed = shell.run("recall", message.id, "--yes", "--stop").err
        assert printed.count(f"process {survivor.pid} ") == survivor.is_running()
    finally:
        with suppress(psutil.NoSuchProcess):
            survivor.kill()

    assert f"process {ended} " not in printed
