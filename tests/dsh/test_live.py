"""Following a session, and answering approvals and questions, on every supported DSH."""

import threading

import psutil
import pytest

from recall_tui.demo.script import Hold, Say, write
from recall_tui.dsh.connect import connect
from recall_tui.dsh.model import Answer, Approval, Output, Question, Questions, SessionsChanged, Settled
from tests.support.calls import needs_approval, question
from tests.support.waiting import until


@pytest.fixture
def client(any_dsh):
    """A second client, which learns only what DSH tells it."""
    client = connect(any_dsh.home, any_dsh.url)
    yield client
    client.close()


def watched(client):
    events = []
    client.watch(events.append)
    return events


def first(events, kind, session):
    return until(lambda: next((e for e in events if isinstance(e, kind) and e.session == session), None))


def tool_results(rig, session):
    return str(
        [event for event in rig.client.dialect_for(session).page(session, 50).events if "result" in event["type"]]
    )


def test_an_answer_appears_as_it_is_written(any_dsh, client, workspace):
    session, hold, seen, late = any_dsh.session(workspace), Hold(), [], []
    client.follow(session, seen.append)
    assert until(lambda: seen)[0].messages == ()

    any_dsh.send(session, "Explain", write("a.txt", "one"), Say("So far, "), hold, Say("so good."))
    until(lambda: seen[-1].streaming == "So far, ")
    assert seen[-1].running and seen[-1].messages[0].outputs == (Output("tool", "a.txt", "write"),)
    joined_late = any_dsh.client.follow(session, late.append)
    until(lambda: late and late[-1].streaming == "So far, ")
    joined_late.close()

    any_dsh.send(session, "Next")
    until(lambda: [message.text for message in seen[-1].queued] == ["Next"])
    hold.release.set()
    until(lambda: len(seen[-1].messages) == 2 and not seen[-1].running)
    assert seen[-1] == any_dsh.client.transcript(session)
    assert seen[-1].messages[0].outputs[-1] == Output("text", "So far, so good.")
    assert late[-1].streaming == "So far, "


def test_a_fast_answer_reaches_the_listener_in_few_calls(any_dsh, client, workspace):
    session, seen = any_dsh.session(workspace), []
    client.follow(session, seen.append)

    message = any_dsh.turn(session, "Talk", Say("word " * 2000))

    until(lambda: seen[-1].messages == (message,) and not seen[-1].running)
    assert len(seen) < 500


def test_closing_leaves_no_thread_and_no_connection(any_dsh, workspace):
    session = any_dsh.session(workspace)

    def connections():
        return {link.laddr for link in psutil.Process().net_connections() if link.raddr[1:] == (any_dsh.process.port,)}

    threads, links = set(threading.enumerate()), connections()
    client, seen = connect(any_dsh.home, any_dsh.url), []
    for _ in range(20):
        client.follow(session, seen.append).close()
    client.follow(session, seen.append)
    events = watched(client)
    until(lambda: events)

    client.close()

    until(lambda: set(threading.enumerate()) <= threads and connections() <= links)


def test_changes_to_the_list_are_announced(any_dsh, client, workspace):
    session, rows = any_dsh.session(workspace), []

    def look(event):
        if isinstance(event, SessionsChanged):
            rows.append(next(row for row in client.sessions() if row.id == session))

    client.watch(look)
    until(lambda: rows)
    hold = Hold()
    any_dsh.send(session, "Work", hold)
    until(lambda: rows[-1].running)
    hold.release.set()
    until(lambda: not rows[-1].running)
    any_dsh.client.rename(session, "Renamed")
    until(lambda: rows[-1].title == "Renamed")
    any_dsh.client.archive(session)
    until(lambda: rows[-1].archived)


@pytest.mark.parametrize("allow", [True, False])
def test_an_approval_decides_whether_the_command_runs(any_dsh, client, workspace, allow):
    session, events = any_dsh.session(workspace, "workspace-write"), watched(client)
    any_dsh.send(session, "Escalate", needs_approval("touch approved"))
    approval = first(events, Approval, session)
    (call,) = approval.calls
    assert (approval.tool, dict(call.arguments)) == ("bash", needs_approval("touch approved").arguments)
    assert "leave the sandbox" in approval.reason

    client.approve(approval, allow)

    until(lambda: any(isinstance(event, Settled) and event.id == approval.id for event in events))
    any_dsh.idle(session)
    assert (workspace / "approved").exists() == allow


def test_a_pending_approval_greets_a_new_watcher_and_goes_when_answered_elsewhere(any_dsh, client, workspace):
    session, early = any_dsh.session(workspace, "workspace-write"), []
    watching = any_dsh.client.watch(early.append)
    any_dsh.send(session, "Escalate", needs_approval("touch approved"))
    approval = first(early, Approval, session)
    watching.close()

    events = watched(client)
    assert first(events, Approval, session) == approval
    any_dsh.client.approve(approval, False)

    until(lambda: Settled(approval.id) in events)
    client.approve(approval, True)
    any_dsh.idle(session)
    assert not (workspace / "approved").exists()


def test_cancelling_the_turn_settles_its_approval(any_dsh, client, workspace):
    session, events = any_dsh.session(workspace, "workspace-write"), watched(client)
    any_dsh.send(session, "Escalate", needs_approval("touch approved"))
    approval = first(events, Approval, session)

    client.cancel(session)

    until(lambda: Settled(approval.id) in events)


@pytest.mark.parametrize(
    ("multiple", "answer", "received"),
    [
        (False, Answer("q1", ("Green",)), ["Green"]),
        (False, Answer("q1", ("Green",), "Mauve"), ["Mauve"]),
        (True, Answer("q1", ("Red", "Green"), "Mauve"), ["Red", "Green", "Mauve"]),
    ],
)
def test_the_agent_gets_the_answer_to_its_question(any_dsh, client, workspace, multiple, answer, received):
    session, events = any_dsh.session(workspace), watched(client)
    any_dsh.send(session, "Ask me", question("Which colour?", "Red", "Green", multiple=multiple))
    asked = first(events, Questions, session)
    assert asked.questions == (Question("q1", "Which colour?", ("Red", "Green"), multiple),)

    client.answer(asked, [answer])

    until(lambda: Settled(asked.id) in events)
    any_dsh.idle(session)
    results = tool_results(any_dsh, session)
    assert [colour for colour in ("Red", "Green", "Mauve") if colour in results] == received
