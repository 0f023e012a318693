"""DSH 0.2.2 and 0.2.3 cannot be installed for the tests. Small plugins make 0.2.1 behave as their source does."""

import pytest

from recall_tui.demo.script import Call, Hold, Together, bash, edit, read, subagent, write
from recall_tui.dsh import presence
from recall_tui.dsh.connect import connect
from tests.bridge.setups import SIDE_TASK
from tests.support.programs import NEWEST
from tests.support.rig import Rig
from tests.support.shell import Shell
from tests.support.stand_ins import LATER_TOOLS, LOGIN_BY_PLUGIN, SCHEDULES_WITH_TARGETS, SKIPPING_HOOKS, plugin_rows
from tests.support.waiting import until


def hooks_check(shell, code):
    return next(row for row in shell.json("doctor", code=code)["checks"] if row["check"] == "hooks")


def statuses(shell, session):
    return [row["status"] for row in shell.json("log", session)["messages"]]


def test_the_login_and_schedules_of_later_releases_are_published(start_dsh, tmp_path):
    dsh = start_dsh(patch=plugin_rows(tmp_path, LOGIN_BY_PLUGIN, SCHEDULES_WITH_TARGETS))

    until(lambda: [bridge.url for bridge in presence.bridges(dsh.home)] == [f"{dsh.url}&from=plugin"])
    client = connect(dsh.home)
    assert client.sessions() == []
    client.close()
    found = until(lambda: presence.schedules(dsh.home))
    assert [(row.session, row.label) for row in found] == [("session-a", "Here"), ("session-b", "Reused")]


@pytest.mark.parametrize(
    "hook", ["tools/pre-execute", "tools/result", "fs/write-intent", "agent/pre-step", "session/event"]
)
def test_a_turn_whose_hook_does_not_fire_is_not_exact(skipping_dsh, workspace, hook):
    dsh, skip = skipping_dsh
    shell, session = Shell(dsh.home, workspace), dsh.session(workspace)
    skip.write_text(hook)

    message = dsh.turn(session, "Write", write("a.txt", "one"))

    until(lambda: statuses(shell, session) == ["late"])
    check = hooks_check(shell, 1)
    assert check["verdict"] == "problem" and hook in check["text"]
    assert "late" in " ".join(shell.json("preview", message.id)["notices"])

    skip.write_text("")
    dsh.turn(session, "The hook is back", write("b.txt", "two"))
    dsh.turn(session, "It can be trusted again", write("c.txt", "three"))
    assert statuses(shell, session)[::2] == ["late", "exact"]


@pytest.fixture(scope="module")
def skipping_dsh(tmp_path_factory):
    folder = tmp_path_factory.mktemp("dsh")
    (skip := folder / "skip").touch()
    rig = Rig(NEWEST, folder, patch=plugin_rows(folder, SKIPPING_HOOKS), environment={"SKIPPED_HOOK": str(skip)})
    yield rig.start(), skip
    rig.close()


def test_no_hook_counts_as_missed_in_ordinary_work(any_dsh, workspace):
    """On the shared DSH, this also covers whatever the earlier tests have played."""
    dsh, session, hold = any_dsh, any_dsh.session(workspace), Hold()
    dsh.model.on(SIDE_TASK.strip(), write("side.txt", "1"))
    dsh.turn(session, "Work", write("a.txt", "1"), read("a.txt"), edit("a.txt", "1", "2"), edit("no.txt", "1", "2"))
    dsh.send(session, "Wait", hold, bash("true"), subagent(SIDE_TASK))
    until(hold.reached.is_set)
    steered = dsh.send(session, "Also this", steer=True)
    hold.release.set()
    dsh.message(session, steered)
    until(lambda: not any(work.session == session for work in presence.activity(dsh.home)))
    dsh.send(session, "Two at once", Together([bash("touch started; sleep 60"), write("never.txt", "1")]))
    until((workspace / "started").exists)
    dsh.client.cancel(session)
    dsh.idle(session)

    assert dsh.client.transcript(session).messages[-1].steps[-1].state == "skipped"
    assert [bridge.missed_hooks for bridge in presence.bridges(dsh.home)] == [()]


def test_a_patch_outside_the_workspace_and_a_task_by_name_are_recorded(start_dsh, workspace, tmp_path):
    dsh = start_dsh(patch=plugin_rows(tmp_path, LATER_TOOLS))
    shell, session = Shell(dsh.home, workspace), dsh.session(workspace)
    (outside := tmp_path.resolve() / "outside").mkdir()
    for name in ("changed", "deleted"):
        (outside / name).write_text("old")
    files = [[str(outside / "changed"), "new"], [str(workspace / "a.txt"), "new"], [str(outside / "deleted"), None]]

    message = dsh.turn(session, "Patch", Call("apply_patch", {"files": files}))

    (step,) = message.steps
    assert len(shell.json("show", step.id)["elsewhere"]) == 2
    shell.run("recall", message.id, "--yes", "--scope", "files")
    assert {path.name: path.read_text() for path in outside.iterdir()} == {"changed": "old", "deleted": "old"}
    assert not (workspace / "a.txt").exists()

    dsh.model.on("First task", write("first.txt", "1"), hold := Hold())
    dsh.model.on("Second task", write("second.txt", "2"))
    dsh.turn(session, "Delegate", subagent("First task"))
    until(hold.reached.is_set)
    again = dsh.turn(session, "Once more", Call("send_message", {"agent": "helper", "message": "\nSecond task\n"}))
    hold.release.set()
    until(lambda: (workspace / "second.txt").exists() and not presence.activity(dsh.home))
    assert list(shell.actions("show", again.steps[0].id)) == ["second.txt"]
