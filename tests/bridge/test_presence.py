"""What a running bridge tells other processes."""

import json
import os
import stat
import sys

import pytest

from recall_tui.demo.script import Call, Hold, subagent
from recall_tui.dsh.model import Activity
from recall_tui.dsh.presence import Bridge, activity, bridges
from recall_tui.errors import Refused
from tests.bridge.setups import (
    SIDE_TASK,
)
from tests.support.calls import background_job
from tests.support.waiting import until


def at_work(rig, session):
    return {work for work in activity(rig.home) if work.session == session}


def test_the_login_and_the_sessions_are_published_privately(any_dsh, workspace):
    session = any_dsh.session(workspace)
    (bridge,) = bridges(any_dsh.home)
    assert (bridge.pid, bridge.url.rstrip("/")) == (any_dsh.process.pid, any_dsh.url)
    assert session in bridge.sessions
    if sys.platform != "win32":
        (file,) = any_dsh.home.run.glob("bridge-*.json")
        assert [stat.S_IMODE(path.stat().st_mode) for path in (any_dsh.home.run, file)] == [0o700, 0o600]


def test_the_token_is_not_printed():
    assert "secret" not in str([Bridge(1, "http://127.0.0.1:3080/?token=secret", (), "1")])


def test_turns_subagents_and_jobs_are_activity_until_they_end(any_dsh, workspace):
    session, folder = any_dsh.session(workspace), str(workspace)
    main, side = Hold(), Hold()
    command = "while [ ! -e stop ]; do sleep 0.05; done"
    any_dsh.model.on(SIDE_TASK.strip(), side)
    any_dsh.send(session, "Work", background_job(command), subagent(SIDE_TASK), main)
    until(lambda: main.reached.is_set() and side.reached.is_set())
    job, delegated = Activity("job", session, folder, command), Activity("subagent", session, folder)
    assert at_work(any_dsh, session) == {job, delegated, Activity("turn", session, folder)}
    main.release.set()
    until(lambda: at_work(any_dsh, session) == {job, delegated})
    side.release.set()
    until(lambda: at_work(any_dsh, session) == {job})
    (workspace / "stop").touch()
    until(lambda: not at_work(any_dsh, session))


def test_an_agent_that_moves_is_at_work_in_both_folders(dsh, workspace):
    elsewhere = workspace.with_name("elsewhere")
    elsewhere.mkdir()
    session, hold = dsh.session(workspace), Hold()
    dsh.send(session, "Move", Call("working_directory", {"cd": str(elsewhere)}), hold)
    until(hold.reached.is_set)
    assert {work.folder for work in at_work(dsh, session)} == {str(workspace), str(elsewhere)}


def test_only_live_processes_count(start_dsh, workspace):
    first = start_dsh()
    second = start_dsh(beside=first)
    home, hold = first.home, Hold()
    assert [bridge.pid for bridge in bridges(home)] == [second.process.pid, first.process.pid]
    second.send(second.session(workspace), "Work", hold)
    until(hold.reached.is_set)
    assert activity(home)

    second.stop(force=True)
    assert ([bridge.pid for bridge in bridges(home)], activity(home)) == ([first.process.pid], [])
    (live,) = home.run.glob(f"bridge-{first.process.pid}-*")
    live.write_text(json.dumps({**json.loads(live.read_text()), "format": 2}))
    with pytest.raises(Refused, match="newer"):
        bridges(home)
    first.stop()

    (left,) = home.run.glob("bridge-*")
    left.write_text(json.dumps({**json.loads(left.read_text()), "pid": os.getpid(), "loaded": 0}))  # a reused pid
    (home.run / "bridge-torn.json").write_text("{")
    os.utime(left, (0, 0))
    assert (bridges(home), left.exists()) == ([], False)
