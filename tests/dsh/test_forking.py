"""Every kind of cut, on every supported DSH. The judge is what the model is shown afterwards."""

import shutil

import pytest

from recall_tui.demo.script import Fail, Hold, Say, bash, subagent
from recall_tui.dsh.model import DshError
from tests.support.calls import mentions
from tests.support.images import png
from tests.support.programs import MIDDLE, NEWEST, OLDEST
from tests.support.waiting import until


def fork_before(rig, session, message):
    return rig.client.fork(rig.client.cut_before(session, message.id))[0]


def assert_continues(rig, fork, kept, dropped):
    transcript = rig.client.transcript(fork)
    assert [message.text for message in transcript.messages] == kept
    assert not transcript.queued and not transcript.running

    rig.turn(fork, "Carry on")

    assert rig.texts(fork) == [*kept, "Carry on"]
    shown = [request for request in rig.model.requests if request.session == fork][-1]
    assert [mentions(shown, text) for text in (*kept, "Carry on")] == [1] * (len(kept) + 1)
    assert [mentions(shown, text) for text in dropped] == [0] * len(dropped)


def held_turn(rig, session, text):
    """Start a turn that has more steps to go when the returned hold is released."""
    hold = Hold()
    request = rig.send(session, text, hold, bash("true"))
    until(hold.reached.is_set)
    return rig.message(session, request), hold


def settings(rig, session):
    return rig.client.dialect_for(session).projections(session)


def test_a_message_sent_while_idle(any_dsh, workspace):
    session = any_dsh.session(workspace)
    first, second, _ = (any_dsh.turn(session, text) for text in ("First", "Second", "Third"))
    any_dsh.client.rename(session, "Renamed later")

    cut = any_dsh.client.cut_before(session, second.id)
    fork, notices = any_dsh.client.fork(cut)

    assert (cut.message, cut.first_dropped, notices) == (second, second, [])
    assert any_dsh.client.transcript(fork).messages == (first,)
    assert (any_dsh.listed(fork).title, any_dsh.listed(fork).cwd) == ("Renamed later", str(workspace))
    assert_continues(any_dsh, fork, ["First"], ["Second", "Third"])
    assert any_dsh.texts(session) == ["First", "Second", "Third"]


def test_the_first_message(any_dsh, workspace):
    session = any_dsh.session(workspace)
    first = any_dsh.turn(session, "First", images=[png()])
    any_dsh.client.rename(session, "Kept")

    fork, notices = any_dsh.client.fork(any_dsh.client.cut_before(session, first.id))

    assert notices == []
    assert (any_dsh.listed(fork).title, any_dsh.listed(fork).cwd) == ("Kept", str(workspace))
    workspaces = any_dsh.client.dialect_for(fork).workspace_list()["items"]
    assert [fork in item["sessionIds"] for item in workspaces if session in item["sessionIds"]] == [True]
    assert_continues(any_dsh, fork, [], ["First"])


def test_a_queued_message_and_the_one_behind_it(any_dsh, workspace):
    session = any_dsh.session(workspace)
    _, hold = held_turn(any_dsh, session, "First")
    second, third = any_dsh.send(session, "Second"), any_dsh.send(session, "Third")
    waiting = any_dsh.client.transcript(session).queued
    assert [message.text for message in waiting] == ["Second", "Third"]
    with pytest.raises(DshError, match="still waiting"):
        any_dsh.client.cut_before(session, waiting[0].id)
    hold.release.set()
    any_dsh.message(session, third)

    fork = fork_before(any_dsh, session, any_dsh.message(session, second))

    assert any_dsh.client.transcript(fork).messages[0].outputs[-1].text == "Done."
    assert_continues(any_dsh, fork, ["First"], ["Second", "Third"])


def test_a_steered_message(any_dsh, workspace):
    session = any_dsh.session(workspace)
    any_dsh.turn(session, "First")
    opener, hold = held_turn(any_dsh, session, "Second")
    any_dsh.send(session, "Steer left", steer=True)
    request = any_dsh.send(session, "Steer right", steer=True)
    hold.release.set()
    steered = any_dsh.message(session, request)
    any_dsh.idle(session)

    cut = any_dsh.client.cut_before(session, steered.id)
    fork, _ = any_dsh.client.fork(cut)

    assert steered.steered and not opener.steered
    if any_dsh.version == NEWEST:
        assert cut.first_dropped.id == steered.id
        assert_continues(any_dsh, fork, ["First", "Second", "Steer left"], ["Steer right"])
    else:
        assert cut.first_dropped.id == opener.id
        assert_continues(any_dsh, fork, ["First"], ["Second", "Steer left", "Steer right"])


def test_after_a_failed_and_a_cancelled_turn(any_dsh, workspace):
    session = any_dsh.session(workspace)
    any_dsh.turn(session, "Fails", Fail())
    cancelled, _ = held_turn(any_dsh, session, "Is cancelled")
    any_dsh.client.cancel(session)
    any_dsh.idle(session)
    last = any_dsh.turn(session, "Last")

    assert_continues(any_dsh, fork_before(any_dsh, session, last), ["Fails", "Is cancelled"], ["Last"])
    assert_continues(any_dsh, fork_before(any_dsh, session, cancelled), ["Fails"], ["Is cancelled", "Last"])


def test_on_both_sides_of_a_compaction(any_dsh, workspace):
    session = any_dsh.session(workspace)
    _, second, _ = (any_dsh.turn(session, text, Say("Long. " * 300)) for text in ("First", "Second", "Third"))
    any_dsh.command(session, "/compact")
    after = any_dsh.turn(session, "After")
    assert mentions(any_dsh.model.requests[-1], "First") == 0
    assert any_dsh.texts(session) == ["First", "Second", "Third", "After"]

    assert_continues(any_dsh, fork_before(any_dsh, session, second), ["First"], ["Second", "Third", "After"])

    compacted = fork_before(any_dsh, session, after)
    any_dsh.turn(compacted, "Again")
    assert any_dsh.texts(compacted) == ["First", "Second", "Third", "Again"]
    assert [mentions(any_dsh.model.requests[-1], text) for text in ("First", "After", "Again")] == [0, 0, 1]


def test_a_message_inherited_through_two_forks(any_dsh, workspace):
    session = any_dsh.session(workspace)
    any_dsh.turn(session, "First")
    second = any_dsh.turn(session, "Second", images=[png()])
    child = fork_before(any_dsh, session, any_dsh.turn(session, "Third"))
    grandchild = fork_before(any_dsh, child, any_dsh.turn(child, "Third again"))

    assert any_dsh.client.image(grandchild, second.images[0]) == png()
    assert_continues(any_dsh, fork_before(any_dsh, grandchild, second), ["First"], ["Second", "Third", "Third again"])


def test_the_running_message_names_what_was_queued_behind_it(any_dsh, workspace):
    session = any_dsh.session(workspace)
    any_dsh.turn(session, "First")
    running, _ = held_turn(any_dsh, session, "Running")
    any_dsh.send(session, "Never ran")
    cut = any_dsh.client.cut_before(session, running.id)
    any_dsh.client.cancel(session)
    any_dsh.idle(session)

    fork, notices = any_dsh.client.fork(cut)

    assert [str(notice) for notice in notices] == ["A queued message was not carried over: Never ran"]
    assert not any_dsh.listed(fork).archived
    assert_continues(any_dsh, fork, ["First"], ["Running", "Never ran"])


@pytest.mark.parametrize("recalled", [0, 1])
def test_the_fork_is_as_restricted_as_the_original_is_now(any_dsh, workspace, recalled):
    session = any_dsh.session(workspace)
    messages = [any_dsh.turn(session, text) for text in ("First", "Second")]
    any_dsh.command(session, "/permission read-only")
    any_dsh.command(session, "/plan")

    fork = fork_before(any_dsh, session, messages[recalled])

    assert settings(any_dsh, fork)["permissions"]["currentValue"] == "read-only"
    assert settings(any_dsh, fork)["plan"] == settings(any_dsh, session)["plan"]
    assert any(settings(any_dsh, fork)["plan"].values())
    assert_continues(any_dsh, fork, ["First"][:recalled], ["Second"])


def test_the_fork_uses_the_model_that_the_original_uses_now(start_dsh, dsh_version, workspace):
    rig = start_dsh(dsh_version, bridge=False)  # choosing a model changes DSH's default
    session = rig.session(workspace)
    _, second = rig.turn(session, "First"), rig.turn(session, "Second")
    dialect = rig.client.dialect_for(session)
    dialect.request("session/selectModel", sessionId=session, provider="deepseek-official", model="deepseek-v4-pro")

    fork, notices = rig.client.fork(rig.client.cut_before(session, second.id))

    assert dialect.model(fork)["model"] == "deepseek-v4-pro"
    assert "deepseek-v4-pro" in str(notices[0])


@pytest.mark.parametrize("recalled", [0, 1])
def test_a_session_whose_folder_is_gone(any_dsh, workspace, recalled):
    session = any_dsh.session(workspace)
    messages = [any_dsh.turn(session, text) for text in ("First", "Second")]
    shutil.rmtree(workspace)

    fork = fork_before(any_dsh, session, messages[recalled])
    workspace.mkdir(exist_ok=True)

    assert any_dsh.listed(fork).cwd == str(workspace)
    assert_continues(any_dsh, fork, ["First"][:recalled], ["Second"])


@pytest.mark.parametrize("dsh_version", [OLDEST])
def test_a_fork_that_keeps_the_message_is_refused_and_archived(any_dsh, workspace, monkeypatch):
    session = any_dsh.session(workspace)
    any_dsh.turn(session, "First")
    any_dsh.command(session, "/permission read-only")
    second = any_dsh.turn(session, "Second")
    monkeypatch.setattr(any_dsh.client.dialect_for(session), "forks_exactly", True)  # this release rounds forward

    with pytest.raises(DshError, match="does not end where it was cut"):
        fork_before(any_dsh, session, second)

    assert [row.archived for row in any_dsh.client.sessions() if row.parent == session] == [True]
    assert not any_dsh.listed(session).archived


def test_a_message_steered_into_a_turn_that_no_person_began(any_dsh, workspace):
    session, side_task, woken = any_dsh.session(workspace), Hold(), Hold()
    any_dsh.model.on("The side task", side_task)
    any_dsh.turn(session, "Delegate", subagent("The side task"))
    until(side_task.reached.is_set)
    any_dsh.model.default = [woken, bash("true")]  # the turn that the subagent's report starts
    side_task.release.set()
    until(woken.reached.is_set)
    request = any_dsh.send(session, "Steer", steer=True)
    woken.release.set()
    steered = any_dsh.message(session, request)

    cut = any_dsh.client.cut_before(session, steered.id)

    assert (cut.first_dropped is None) == (any_dsh.version != NEWEST)
    assert_continues(any_dsh, any_dsh.client.fork(cut)[0], ["Delegate"], ["Steer"])


def test_a_message_that_a_cancel_left_in_the_queue(any_dsh, workspace):
    session = any_dsh.session(workspace)
    held_turn(any_dsh, session, "First")
    left = any_dsh.send(session, "Left over")
    any_dsh.client.cancel(session)
    assert [message.text for message in any_dsh.idle(session).queued] == ["Left over"]
    last = any_dsh.turn(session, "Last")

    assert_continues(any_dsh, fork_before(any_dsh, session, last), ["First", "Left over"], ["Last"])
    fork = fork_before(any_dsh, session, any_dsh.message(session, left))
    assert_continues(any_dsh, fork, ["First"], ["Left over", "Last"])


@pytest.mark.parametrize("older", [OLDEST, MIDDLE])
def test_a_session_that_an_older_release_wrote(start_dsh, workspace, older):
    old = start_dsh(older, bridge=False)
    session = old.session(workspace)
    messages = [old.turn(session, text, images=[png()]) for text in ("First", "Second")]
    old.stop()
    new = start_dsh(bridge=False, start=False)
    for folder in ("sessions", "attachments", "storages"):
        shutil.copytree(old.home.dsh / folder, new.home.dsh / folder)
    new.start()

    assert new.listed(session).cwd == str(workspace)
    assert [message.id for message in new.client.transcript(session).messages] == [message.id for message in messages]
    assert new.client.image(session, messages[1].images[0]) == png()
    assert_continues(new, fork_before(new, session, messages[1]), ["First"], ["Second"])
