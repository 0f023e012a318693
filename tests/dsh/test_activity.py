"""Sending, stopping and archiving, on every supported DSH."""

from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

from recall_tui.demo.script import Call, Hold, subagent
from recall_tui.dsh.connect import connect
from recall_tui.dsh.model import DshError
from tests.support.calls import background_job
from tests.support.programs import NEWEST
from tests.support.waiting import until

# Writes its process id, then runs until the test makes the file `stop`.
JOB = "echo $$ > pid.tmp; mv pid.tmp pid; until [ -e stop ]; do sleep 0.05; done"


def kinds(rig, session):
    return sorted(item.kind for item in rig.client.activity() if item.session == session)


def start_subagent(rig, session):
    hold = Hold()
    rig.model.on("The side task", hold)
    rig.turn(session, "Delegate", subagent("The side task"))
    until(hold.reached.is_set)
    return hold


def test_a_request_is_sent_once_however_often_it_is_repeated(any_dsh, workspace):
    session = any_dsh.session(workspace)
    hold = Hold()
    running = any_dsh.send(session, "Running", hold)
    until(hold.reached.is_set)
    other = connect(any_dsh.home, any_dsh.url)

    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda _: any_dsh.client.send(session, ["Queued"], "the-request"), range(4)))
    other.send(session, ["Queued"], "the-request")
    other.send(session, ["Running"], running)
    hold.release.set()
    any_dsh.message(session, "the-request")
    any_dsh.idle(session)
    other.send(session, ["Queued"], "the-request")

    assert any_dsh.texts(session) == ["Running", "Queued"]
    assert any_dsh.idle(session).queued == ()
    other.close()


def test_jobs_and_subagents_count_after_the_turn_has_ended(any_dsh, workspace):
    session = any_dsh.session(workspace)
    assert kinds(any_dsh, session) == []
    any_dsh.turn(session, "Start a job", background_job(JOB))
    hold = start_subagent(any_dsh, session)

    found = {item.kind: item for item in any_dsh.client.activity() if item.session == session}

    assert sorted(found) == ["job", "subagent"]
    assert (found["job"].folder, found["job"].label) == (str(workspace), JOB)
    hold.release.set()
    (workspace / "stop").touch()
    until(lambda: not kinds(any_dsh, session))


def test_an_agent_that_moved_is_active_in_both_folders(dsh, workspace, tmp_path):
    elsewhere = tmp_path.resolve() / "elsewhere"
    elsewhere.mkdir()
    session, hold = dsh.session(workspace), Hold()
    dsh.send(session, "Move", Call("working_directory", {"cd": str(elsewhere)}), hold)
    until(hold.reached.is_set)

    assert dsh.listed(session).working_directory == str(elsewhere)
    assert [item.folder for item in dsh.client.activity() if item.session == session] == [
        str(workspace),
        str(elsewhere),
    ]


def test_cancel_stops_the_turn_and_its_subagents(any_dsh, workspace):
    session = any_dsh.session(workspace)
    any_dsh.client.cancel(session)
    start_subagent(any_dsh, session)
    any_dsh.message(session, any_dsh.send(session, "Wait", Hold()))
    assert kinds(any_dsh, session) == ["subagent", "turn"]

    any_dsh.client.cancel(session)

    until(lambda: not kinds(any_dsh, session))


def test_archiving_with_stop_returns_when_all_is_quiet(dsh, workspace):
    session = dsh.session(workspace)
    dsh.turn(session, "Start a job", background_job(JOB))
    until((workspace / "pid").exists)
    job = psutil.Process(int((workspace / "pid").read_text()))
    start_subagent(dsh, session)
    dsh.message(session, dsh.send(session, "Wait", Hold()))

    with pytest.raises(DshError, match="DSH refused"):
        dsh.client.archive(session)
    dsh.client.archive(session, stop=True)

    assert kinds(dsh, session) == []
    assert dsh.listed(session).archived and not job.is_running()


def test_an_archived_session_comes_back_whole(any_dsh, workspace):
    session = any_dsh.session(workspace)
    messages = tuple(any_dsh.turn(session, text) for text in ("First", "Second"))
    any_dsh.client.rename(session, "Kept")
    assert any_dsh.client.unarchive(session) == session
    any_dsh.client.archive(session)
    assert any_dsh.listed(session).archived

    back = any_dsh.client.unarchive(session)

    assert (back == session) == (any_dsh.version == NEWEST)
    assert (any_dsh.listed(back).archived, any_dsh.listed(back).title) == (False, "Kept")
    assert any_dsh.client.transcript(back).messages == messages
    assert any_dsh.turn(back, "Third").outputs


def test_a_message_is_not_sent_to_where_dsh_would_drop_it(dsh, workspace):
    session = dsh.session(workspace)
    dsh.client.archive(session)

    with pytest.raises(DshError, match="archived"):
        dsh.client.send(session, ["Hello"], "the-request")

    dsh.client.unarchive(session)
    dsh.client.send(session, ["Hello"], "the-request")
    assert dsh.message(session, "the-request").text == "Hello"
