"""A goal is recalled like a message, and whatever the agent has not read yet returns to the draft."""

from pathlib import Path

import pytest

from recall_tui.demo.script import Call, Hold, write
from recall_tui.recall import drafts, unsend
from recall_tui.recall.context import Context
from tests.recall.test_kills import killed
from tests.support.calls import mentions
from tests.support.images import png
from tests.support.shell import Shell, texts
from tests.support.waiting import until


def goal_of(rig, session):
    return ((rig.client.dialect_for(session).projections(session).get("goal") or {}).get("goal") or {}).get("objective")


def run_goal(rig, session, start, name):
    """Lets the goal's first round write a file, and then pauses it."""
    rig.model.default = [write(name, "by the goal"), hold := Hold()]
    start()
    until(hold.reached.is_set)
    rig.command(session, "/goal pause")
    hold.release.set()
    rig.idle(session)
    rig.model.default = ()


def busy(rig, workspace):
    session = rig.session(workspace)
    rig.send(session, "Work", hold := Hold(), write("a.txt", "1"))
    until(hold.reached.is_set)
    return Shell(rig.home, workspace), session, hold


def queue(rig, session, text, **options):
    request = rig.send(session, text, **options)
    return until(lambda: next((m for m in rig.client.transcript(session).queued if m.request == request), None))


def test_a_goal_is_listed_and_recalled_and_can_be_sent_again(any_dsh, workspace):
    shell, session = Shell(any_dsh.home, workspace), any_dsh.session(workspace)
    any_dsh.turn(session, "First", write("a.txt", "1"))
    run_goal(any_dsh, session, lambda: any_dsh.command(session, "/goal Polish it"), "b.txt")
    run_goal(any_dsh, session, lambda: any_dsh.command(session, "/goal resume"), "c.txt")

    listed = shell.json("log", session)["messages"]
    assert [(m["text"], m["status"]) for m in listed[1:]] == [("/goal Polish it", "exact"), ("/goal resume", "exact")]
    resumed = shell.json("recall", listed[2]["id"], "--yes")
    assert resumed["draft"]["text"] == "/goal resume" and set(texts(workspace)) == {"a.txt", "b.txt"}
    assert goal_of(any_dsh, resumed["session"]) == "Polish it"
    done = shell.json("recall", listed[1]["id"], "--yes")
    fork = done["session"]
    assert done["draft"]["text"] == "/goal Polish it" and texts(workspace) == {"a.txt": "1"}
    assert goal_of(any_dsh, fork) is None and not any_dsh.client.transcript(fork).queued

    run_goal(any_dsh, fork, lambda: shell.run("send", fork), "d.txt")
    assert any_dsh.texts(fork) == ["First", "/goal Polish it"]


def test_a_goal_sent_during_a_turn_and_its_edit_are_recalled_while_it_runs(any_dsh, workspace):
    shell, session, hold = busy(any_dsh, workspace)
    any_dsh.model.default = [write("b.txt", "2"), first_round := Hold()]
    any_dsh.command(session, "/goal Polish it")
    hold.release.set()
    until(first_round.reached.is_set)
    any_dsh.command(session, "/goal edit Polish more")
    any_dsh.model.default = [write("c.txt", "3"), second_round := Hold()]
    first_round.release.set()
    until(second_round.reached.is_set)
    _, goal, edit = any_dsh.client.transcript(session).messages

    done = shell.json("recall", edit.id, "--yes", "--stop")
    assert (done["draft"]["text"], goal_of(any_dsh, done["session"])) == ("/goal edit Polish more", "Polish it")
    assert set(texts(workspace)) == {"a.txt", "b.txt"} and not any_dsh.client.transcript(done["session"]).queued
    fork = shell.json("recall", goal.id, "--yes")["session"]
    assert (any_dsh.texts(fork), goal_of(any_dsh, fork), texts(workspace)) == (["Work"], None, {"a.txt": "1"})


def test_a_goals_work_is_that_of_all_its_rounds(dsh, workspace):
    shell, session = Shell(dsh.home, workspace), dsh.session(workspace)
    dsh.model.on("Round: 2/2", write("second.txt", "2"))
    dsh.model.default = [write("first.txt", "1")]
    arguments = {"args": {"agentId": session, "request": {"objective": "Tidy", "maxGoalRounds": 2}}}
    dsh.client.dialect_for(session).transport.call("goals/create", arguments)
    until((workspace / "second.txt").exists)
    [goal] = dsh.idle(session).messages
    dsh.turn(session, "Later", write("later.txt", "3"))

    assert set(shell.actions("show", goal.id)) == {"first.txt", "second.txt"}


def test_a_goal_with_an_image_is_one_message(any_dsh, workspace):
    shell, session, picture = Shell(any_dsh.home, workspace), any_dsh.session(workspace), png()
    run_goal(any_dsh, session, lambda: any_dsh.client.run_command(session, "/goal Match this", [picture]), "b.txt")

    [message] = shell.json("log", session)["messages"]
    done = shell.json("recall", message["id"], "--yes")

    assert (done["draft"]["text"], len(done["draft"]["images"]), texts(workspace)) == ("/goal Match this", 1, {})


def test_a_goal_set_in_the_page_is_a_message_and_the_agents_own_is_not(dsh, workspace):
    session, own = dsh.session(workspace), dsh.session(workspace)
    arguments = {"args": {"agentId": session, "request": {"objective": "Tidy"}}}
    run_goal(dsh, session, lambda: dsh.client.dialect_for(session).transport.call("goals/create", arguments), "b.txt")
    run_goal(dsh, own, lambda: dsh.send(own, "Plan it", Call("create_goal", {"objective": "Mine"})), "c.txt")

    assert dsh.texts(session) == ["/goal Tidy"]
    assert (dsh.texts(own), goal_of(dsh, own)) == (["Plan it"], "Mine")


def test_unread_messages_join_the_draft_while_the_turn_goes_on(any_dsh, workspace):
    shell, session, hold = busy(any_dsh, workspace)
    context, picture = Context(any_dsh.home), png()
    drafts.set_text(context, drafts.load(context, session), "Typed")
    queued = queue(any_dsh, session, "Queued", images=[picture])
    steered = queue(any_dsh, session, "Steered", steer=True)
    queue(any_dsh, session, "Stays")
    any_dsh.command(session, "/goal Polish it")

    waiting = {message["text"]: message["id"] for message in shell.json("log", session)["queued"]}
    assert list(waiting) == ["Steered", "Queued", "Stays", "/goal Polish it"]
    assert "still queued" in shell.run("recall", queued.id, "--yes", "--scope", "files", code=2).err
    for name in (queued.id[:13], steered.id, waiting["/goal Polish it"]):
        done = shell.json("recall", name, "--yes")

    assert (done["session"], done["draft"]["text"]) == (session, "Typed\n\nQueued\n\nSteered\n\n/goal Polish it")
    assert [Path(path).read_bytes() for path in done["draft"]["images"]] == [picture.data]
    assert any_dsh.listed(session).running and goal_of(any_dsh, session) is None
    hold.release.set()
    until(lambda: len(any_dsh.texts(session)) == 2)
    any_dsh.idle(session)
    assert any_dsh.texts(session) == ["Work", "Stays"] and texts(workspace) == {"a.txt": "1"}
    assert not any(mentions(request, "Queued") or mentions(request, "Steered") for request in any_dsh.model.requests)


def test_a_message_that_the_agent_reads_first_stays_out_of_the_draft(any_dsh, workspace):
    _, session, hold = busy(any_dsh, workspace)
    context, message = Context(any_dsh.home), queue(any_dsh, session, "Queued")
    hold.release.set()
    any_dsh.message(session, message.request)
    any_dsh.idle(session)
    any_dsh.client.dialect_for(session).remove_queued(session, message.id)  # DSH's refusal is no error.

    with pytest.raises(unsend.AlreadyRead):
        unsend.unsend(context, any_dsh.listed(session), message)

    assert drafts.load(context, session).blocks == () and not any_dsh.unsettled(session)
    context.close()


def test_after_a_kill_the_message_is_in_the_queue_or_once_in_the_draft(dsh, workspace):
    shell, session, hold = busy(dsh, workspace)
    context = Context(dsh.home)
    for step, returned in (("note", False), ("updateQueue", True), ("append", True)):
        message = queue(dsh, session, f"After {step}", images=[png()])

        assert killed(shell, step, "recall", message.id)
        waiting = [each["id"] for each in shell.json("log", session)["queued"]]

        draft = drafts.load(context, session)
        assert (message.id in waiting, draft.text.count(message.text)) == (not returned, returned)
    assert len(draft.images) == 2 and not dsh.unsettled(session)
    hold.release.set()
    until(lambda: len(dsh.texts(session)) == 2)
    dsh.idle(session)
