"""The draft in DSH's own web page."""

import json
import os
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from recall_tui.demo.script import write
from recall_tui.dsh.handover import OfferedImage, offer, sent_revision, withdraw
from tests.bridge.page import titled_session
from tests.recall.test_attached_files import send_file
from tests.recall.test_unread import run_goal
from tests.support.images import png
from tests.support.programs import NEWEST, OLDEST
from tests.support.shell import Shell
from tests.support.waiting import until

pytestmark = pytest.mark.thorough

RED, BLUE = png("red.png", "red"), png("蓝.png", "blue")


@pytest.fixture(params=[OLDEST, NEWEST])
def rig(request, browser, start_dsh):
    """Not a shared one, where other tests' drafts would draw the page away."""
    return start_dsh(request.param)


@pytest.fixture
def offer_draft(rig, tmp_path):
    def offer_draft(session, revision, text, *images):
        for image in images:
            (tmp_path / image.name).write_bytes(image.data)
        offered = [OfferedImage(image.name, image.media_type, tmp_path / image.name) for image in images]
        offer(rig.home, session, revision, text, offered)

    return offer_draft


def test_a_recall_from_the_command_line_is_sent_again_from_the_page(rig, workspace, open_page):
    session = rig.session(workspace)
    rig.turn(session, "First")
    text = "第二条 🙂\n\n  second <b>line</b>"
    message = rig.turn(session, text, write("new.txt", "new"), images=[RED, BLUE])
    page = open_page()
    page.has_looked()

    command = [sys.executable, "-m", "recall_tui", "recall", message.id, "--yes", "--json"]
    output = subprocess.check_output(command, env={**os.environ, "DSH_HOME": str(rig.home.dsh)})
    fork = json.loads(output)["session"]
    page.shows(text, images=2)
    assert (page.session(), sent_revision(rig.home, fork)) == (fork, None)

    page.composer.press("Enter")
    until(lambda: rig.texts(fork) == ["First", text])
    assert [rig.client.image(fork, image) for image in rig.idle(fork).messages[-1].images] == [RED, BLUE]
    assert sent_revision(rig.home, fork)
    page.shows("")
    page.page.reload()
    page.has_looked()
    page.shows("")


def test_a_later_page_gets_the_draft_and_follows_the_terminal(rig, workspace, open_page, offer_draft):
    titled_session(rig, workspace, "Other")
    session = titled_session(rig, workspace, "Recalled")
    offer_draft(session, "1", "one", RED, BLUE)
    page = open_page()
    page.shows("one", images=2)
    page.page.reload()
    page.shows("one", images=2)

    page.open("Other")
    page.shows("")
    offer_draft(session, "2", "two", BLUE)
    page.has_looked()
    assert page.session() != session
    page.open("Recalled")
    page.shows("two", images=1)

    rig.turn(session, "Sent from the terminal")
    assert sent_revision(rig.home, session) is None
    withdraw(rig.home, session)
    page.shows("")


def test_what_the_user_did_in_the_page_is_never_overwritten(rig, workspace, open_page, offer_draft):
    titled_session(rig, workspace, "Other")
    session = titled_session(rig, workspace, "Recalled")
    page = open_page()
    page.open("Recalled")
    until(lambda: page.session() == session)
    page.composer.press_sequentially("mine")
    page.open("Other")
    page.shows("")
    page.page.reload()
    offer_draft(session, "1", "one", RED, BLUE)
    until(lambda: page.session() == session)
    page.has_looked()
    page.shows("mine")

    page.composer.press("Enter")
    until(lambda: "mine" in rig.texts(session))
    page.shows("one", images=2)
    assert sent_revision(rig.home, session) is None

    page.composer.press("End")
    page.composer.press_sequentially(" more")
    page.images().first.dispatch_event("click")
    page.has_looked()
    page.page.reload()
    page.shows("one more", images=1)
    offer_draft(session, "2", "two")
    page.has_looked()
    page.shows("one more", images=1)
    withdraw(rig.home, session)
    page.has_looked()
    page.shows("one more", images=1)


def test_a_first_message_comes_back_in_an_empty_session(rig, workspace, open_page, offer_draft):
    session = rig.session(workspace)
    offer_draft(session, "1", "first", RED)
    page = open_page()
    page.shows("first", images=1)
    page.page.reload()
    page.shows("first", images=1)
    page.composer.press("End")
    page.composer.press_sequentially(", edited")
    page.composer.press("Enter")
    until(lambda: rig.texts(session) == ["first, edited"])
    assert sent_revision(rig.home, session) == "1"


def test_an_offer_outlives_dsh_and_switches_only_one_page(rig, workspace, open_page, offer_draft):
    session = titled_session(rig, workspace, "Recalled")
    offer_draft(session, "1", "one", RED)
    rig.restart()
    page = open_page()
    page.shows("one", images=1)
    page.page.get_by_role("button", name="New session").last.click()
    until(lambda: page.session() not in (session, None))

    later = open_page()
    later.has_looked()
    assert later.session() != session


@pytest.mark.parametrize("rig", [NEWEST], indirect=True)
def test_a_recalled_file_and_a_recalled_goal_are_sent_again_from_the_page(rig, workspace, open_page, tmp_path):
    shell, session, page = Shell(rig.home, workspace), rig.session(workspace), open_page()
    rig.turn(session, "First")
    message = rig.message(session, send_file(rig, session, tmp_path, "report.pdf")[1])
    rig.idle(session)

    fork = shell.json("recall", message.id, "--yes")["session"]
    page.shows("Read this")
    expect(page.page.get_by_text("report.pdf").first).to_be_visible()
    until(lambda: page.composer.press("Enter") or len(rig.texts(fork)) == 2)  # It sends only once it has uploaded.
    assert rig.idle(fork).messages[1].blocks == message.blocks

    run_goal(rig, fork, lambda: rig.command(fork, "/goal Polish it"), "a.txt")
    again = shell.json("recall", rig.idle(fork).messages[2].id, "--yes")["session"]
    until(lambda: page.session() == again)
    page.shows("/goal Polish it")
    run_goal(rig, again, lambda: page.composer.press("Enter"), "b.txt")
    assert rig.texts(again)[2:] == ["/goal Polish it"] and sent_revision(rig.home, again)
