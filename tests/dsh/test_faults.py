"""Whatever goes wrong between us and DSH, the caller gets a `DshError` or a right answer."""

from contextlib import closing

import pytest

from recall_tui.dsh import session_log, transport
from recall_tui.dsh.api import current_streams
from recall_tui.dsh.connect import connect
from recall_tui.dsh.model import DshError, DshUnavailable, FileRef, SessionsChanged
from tests.support.faults import FaultyRelay, editing, hang_up, replying

NONSENSE = {
    "hang-up": hang_up,
    "not JSON": lambda _: b"<html>",
    "no envelope": lambda _: b"[]",
    "no error code": lambda _: b'{"result": {"ok": false}}',
    "null": replying(None),
    "wrong types": replying({"items": [7], "records": [{"event": 7}], "sessionId": 7, "asOfSeq": 7, "values": 7}),
}


@pytest.fixture
def client(dsh, relay):
    with closing(connect(dsh.home, relay.url)) as client:
        yield client


@pytest.fixture
def session(dsh, workspace):
    session = dsh.session(workspace)
    dsh.turn(session, "First")
    dsh.turn(session, "Second")
    return session


def last_cut(client, session):
    return client.cut_before(session, client.transcript(session).messages[-1].id)


def forks_of(dsh, session):
    return [row for row in dsh.client.sessions() if row.parent == session]


@pytest.mark.parametrize("fault", NONSENSE)
def test_nonsense_is_an_error_and_leaves_the_client_usable(relay, client, session, fault):
    cut = last_cut(client, session)
    calls = [
        ("session/list", client.sessions),
        ("session/list", client.activity),
        ("session/page", lambda: client.transcript(session)),
        ("session/fork", lambda: client.fork(cut)),
        ("session/projections", lambda: client.fork(cut)),
    ]
    for method, call in calls:
        relay.faults = {method: NONSENSE[fault]}
        if (method, fault) == ("session/projections", "null"):
            continue  # a real answer, for which there is another way to ask
        with pytest.raises(DshError) as raised:
            call()
        assert raised.value.hint.template

    relay.faults = {}
    assert [message.text for message in client.transcript(client.fork(cut)[0]).messages] == ["First"]


def test_silence_ends_in_a_time_out(dsh, relay, monkeypatch):
    monkeypatch.setattr(transport, "REPLY_SECONDS", 2)
    with closing(connect(dsh.home, relay.url)) as client:
        relay.faults["session/list"] = relay.silence

        with pytest.raises(DshUnavailable, match="does not answer in time"):
            client.sessions()


def test_a_send_whose_reply_was_lost_is_not_sent_again(any_dsh, workspace):
    session = any_dsh.session(workspace)
    with FaultyRelay(any_dsh) as relay, closing(connect(any_dsh.home, relay.url)) as client:
        relay.faults["session/prompt"] = hang_up
        with pytest.raises(DshUnavailable):
            client.send(session, ["Once"], "the-request")
        relay.faults.clear()

        client.send(session, ["Once"], "the-request")

    any_dsh.message(session, "the-request")
    assert not any_dsh.idle(session).queued
    assert any_dsh.texts(session) == ["Once"]


def test_a_fork_that_cannot_be_restricted_is_archived(dsh, relay, client, session):
    dsh.turn(session, "Third")
    cut = client.cut_before(session, client.transcript(session).messages[1].id)
    dsh.command(session, "/permission read-only")
    relay.faults["commands/execute"] = replying({"result": {"kind": "error", "text": "unknown preset"}})

    with pytest.raises(DshError, match="unknown preset"):
        client.fork(cut)

    assert [row.archived for row in forks_of(dsh, session)] == [True]


def test_custom_permissions_become_read_only(dsh, relay, client, session):
    def customise(block):
        if block["values"]["permissions"]["currentValue"] == "workspace-write":
            block["values"]["permissions"]["currentValue"] = "custom"

    dsh.command(session, "/permission workspace-write")
    relay.faults["session/projections"] = editing(customise)

    fork, notices = client.fork(last_cut(client, session))

    assert dsh.client.dialect_for(fork).projections(fork)["permissions"]["currentValue"] == "read-only"
    assert "read-only" in str(notices[0])


def test_a_fork_that_is_the_original_is_left_alone(dsh, relay, client, session):
    relay.faults["session/fork"] = replying({"sessionId": session})

    with pytest.raises(DshError, match="does not know"):
        client.fork(last_cut(client, session))

    assert not dsh.listed(session).archived


def test_a_log_without_turns_cannot_be_cut(dsh, relay, client, session):
    def rename_turns(page):
        for record in page["records"]:
            record["event"]["type"] = record["event"]["type"].replace("turn/", "round/")

    relay.faults["session/page"] = editing(rename_turns)

    with pytest.raises(DshError, match="outside any turn"):
        last_cut(client, session)

    assert forks_of(dsh, session) == []


@pytest.mark.parametrize("damage", [lambda page: page["records"].pop(1), lambda page: page.update(hasMore=True)])
def test_a_history_with_a_hole_or_without_an_end_is_refused(relay, client, session, damage, monkeypatch):
    monkeypatch.setattr(session_log, "LARGEST_PAGE", 2)
    first_reply = []

    def repeat(page):
        damage(page)
        first_reply.append(dict(page))
        page.update(first_reply[0])

    relay.faults["session/page"] = editing(repeat)

    with pytest.raises(DshError, match="history"):
        client.transcript(session)


def test_unknown_events_fields_and_blocks_do_no_harm(dsh, relay, client, session):
    def embellish(page):
        for record in page["records"]:
            event = record["event"]
            event["novelty"] = True
            if event["type"] == "request/header":
                event.update(type="something/new", data=None)
            if event["type"] == "user/message":
                event["data"]["content"] += [{"type": "file", "attachment": {"name": "a.pdf"}}, {"type": "hologram"}]

    relay.faults["session/page"] = editing(embellish)

    first, _ = client.transcript(session).messages

    assert first.blocks == ("First", FileRef("a.pdf"), FileRef("hologram"))
    assert first.outputs == dsh.client.transcript(session).messages[0].outputs


def test_a_renumbered_log_is_read_again(relay, client, session):
    def rewrite(page):
        for record in page["records"]:
            record["event"]["time"] += 1000

    before = client.transcript(session).messages
    relay.faults["session/page"] = editing(rewrite)

    after = client.transcript(session).messages

    assert [message.time for message in after] == pytest.approx([message.time + 1 for message in before], abs=0.01)


def test_batched_control_frames_are_understood():
    def signals(*keys):
        changes = [{"sessionId": "s", "key": key} for key in keys]
        value = {"type": "projections", "changes": changes}
        return list(current_streams.overview_signals({"type": "item", "streamId": "session/control", "value": value}))

    assert signals("tokenUsage", "title") == [SessionsChanged()]
    assert signals("tokenUsage") == []
