"""Listing and reading sessions, on every supported DSH."""

import pytest

from recall_tui.demo.script import Fail, Hold, Say, bash, subagent, write
from recall_tui.dsh import session_log
from recall_tui.dsh.connect import connect
from recall_tui.dsh.model import DshError, Output
from tests.support.images import png
from tests.support.programs import NEWEST
from tests.support.waiting import until


def test_the_list_tells_title_folder_and_state(any_dsh, workspace):
    older, newer = any_dsh.session(workspace), any_dsh.session(workspace)
    assert any_dsh.listed(newer).blank
    hold = Hold()
    any_dsh.message(newer, any_dsh.send(newer, "Work", hold))
    any_dsh.client.rename(newer, "购物车")

    ours = [row for row in any_dsh.client.sessions() if row.cwd == str(workspace)]

    assert [(row.id, row.title, row.running, row.blank) for row in ours] == [
        (newer, "购物车", True, False),
        (older, "", False, True),
    ]


def test_a_message_has_its_blocks_and_what_the_agent_did(any_dsh, workspace):
    session = any_dsh.session(workspace)
    images = [png("红.png", "red"), png("blue.png", "blue", (5, 3))]
    script = Say("I will write it."), write("a.txt", "one"), bash("cat \\\n a.txt"), Say("Written.")

    message = any_dsh.turn(session, "写一个文件 🙂", *script, images=images)

    assert message.text == "写一个文件 🙂"
    assert message.outputs == (
        Output("text", "I will write it."),
        Output("tool", "a.txt", "write"),
        Output("tool", "cat \\ a.txt", "bash"),
        Output("text", "Written."),
    )
    assert [any_dsh.client.image(session, ref) for ref in message.images] == images
    assert (message.images[1].width, message.images[1].height) == (5, 3)
    assert any_dsh.model.requests[-1].images == [image.data for image in images]


def test_failed_and_cancelled_turns_say_so(any_dsh, workspace):
    session = any_dsh.session(workspace)
    failed = any_dsh.turn(session, "Fail", Fail())
    hold = Hold()
    any_dsh.send(session, "Wait", hold)
    until(hold.reached.is_set)
    any_dsh.client.cancel(session)

    assert [output.kind for output in failed.outputs] == ["error"]
    assert "The script fails here" in failed.outputs[0].text
    assert any_dsh.idle(session).messages[1].outputs == (Output("stopped", "aborted"),)


def test_only_what_people_sent_counts_as_a_message(any_dsh, workspace):
    session = any_dsh.session(workspace)
    any_dsh.turn(session, "Delegate", subagent("Look around"))
    until(lambda: len(any_dsh.client.transcript(session).messages[0].outputs) >= 2 and any_dsh.idle(session))

    assert any_dsh.texts(session) == ["Delegate"]
    assert [row.subagent for row in any_dsh.client.sessions() if row.parent == session] == [True]


def test_a_long_session_is_read_in_pages_and_then_only_its_end(any_dsh, workspace, monkeypatch):
    session = any_dsh.session(workspace)
    texts = [f"Message {number}" for number in range(8)]
    for text in texts:
        any_dsh.turn(session, text)
    monkeypatch.setattr(session_log, "LARGEST_PAGE", 3)
    reader = connect(any_dsh.home, any_dsh.url)
    dialect, pages = reader.dialect_for(session), []
    fetch = dialect.page
    monkeypatch.setattr(dialect, "page", lambda *arguments: pages.append(arguments) or fetch(*arguments))

    assert reader.transcript(session).messages == any_dsh.client.transcript(session).messages
    assert len(pages) >= 5

    any_dsh.turn(session, "One more")
    pages.clear()
    assert [message.text for message in reader.transcript(session).messages] == [*texts, "One more"]
    assert len(pages) <= 2
    reader.close()


def test_image_limits_are_those_that_dsh_applies(any_dsh, workspace):
    session = any_dsh.session(workspace)
    limits = any_dsh.client.image_limits(session)

    assert "image/png" in limits.media_types
    with pytest.raises(DshError, match="DSH refused"):
        any_dsh.send(session, "Too wide", images=[png(size=(limits.max_side + 1, 1))])
    assert any_dsh.texts(session) == []


def test_an_unknown_session_is_an_error_with_a_next_step(any_dsh):
    with pytest.raises(DshError, match="recall-tui sessions"):
        any_dsh.client.transcript("session-unknown")
    with pytest.raises(DshError, match="recall-tui sessions"):
        any_dsh.client.follow("session-unknown", print)


def test_the_release_is_found_by_probing(any_dsh):
    expected = {"0.1.0-rc.8": "0.1.0/0.1.1", "0.1.5rc1": "0.1.x", NEWEST: "0.2.1-rc.2"}

    assert any_dsh.client.version == expected[any_dsh.version]
    assert any_dsh.client.can_stop_activity == (any_dsh.version == NEWEST)
    assert any_dsh.client.address == f"http://127.0.0.1:{any_dsh.process.port}"
