"""Recall and undo from DSH's own page, in Chromium."""

import shutil

import pytest
from playwright.sync_api import expect

from recall_tui.demo.script import write
from tests.bridge.page import titled_session, unpack_page
from tests.bridge.setups import recorder_of, stalled
from tests.recall.test_attached_files import send_file
from tests.support.images import png
from tests.support.programs import MIDDLE, NEWEST, OLDEST, VERSIONS, web_plugin
from tests.support.shell import Shell
from tests.support.waiting import until

pytestmark = pytest.mark.thorough

BESIDE_THE_PLUGIN = f"{OLDEST} with the web plugin"
RED = png("red.png", "red")
MARKUP = "<img src=x onerror=alert(1)>"


@pytest.fixture
def rig(request, browser, start_dsh):
    """Not a shared one, where other tests' drafts would draw the page away."""
    if (version := getattr(request, "param", NEWEST)) == BESIDE_THE_PLUGIN:
        rig = start_dsh(OLDEST, start=False, patch=[{"insert": [{"id": "recall", "name": "dsh-recall-plugin"}]}])
        shutil.copytree(web_plugin(), rig.home.dsh / "node_modules" / "dsh-recall-plugin")
        return rig.start()
    rig = start_dsh(version, start=False)
    if rig.version == MIDDLE:
        unpack_page(rig)
    return rig.start()


def files(workspace):
    return {path.name: path.read_text() for path in workspace.iterdir()}


def live(rig):
    return [session.id for session in rig.client.sessions() if not session.archived and not session.blank]


@pytest.mark.parametrize("rig", VERSIONS, indirect=True)
def test_a_message_is_recalled_by_its_button_then_undone_then_edited_and_sent(rig, workspace, open_page):
    session = titled_session(rig, workspace, "Story")
    text = f"Second {MARKUP}"
    rig.turn(session, text, write(MARKUP, "one\ntwo\n"), images=[RED])
    (workspace / "mine.txt").write_text("by hand")
    before, page = files(workspace), open_page()
    page.open("Story")

    page.recall_button("Second").press("Enter")
    expect(page.dialog).to_contain_text("Exact: the files as they were")
    expect(page.dialog.locator("blockquote")).to_have_text(text)
    expect(page.dialog.get_by_role("listitem")).to_have_text([f"delete{MARKUP}−2", "deletemine.txtoutside−1"])
    expect(page.dialog_button("Recall")).to_be_disabled()
    page.page.keyboard.press("Escape")
    expect(page.recall_button("Second")).to_be_focused()
    assert (files(workspace), live(rig)) == (before, [session])

    page.recall_button("Second").click()
    page.dialog.get_by_label("Keep them").check()
    page.dialog_button("Recall").click()
    page.shows(text, images=1)
    expect(page.outcome).to_contain_text("Recalled, 1 file changed")
    assert (files(workspace), live(rig)) == ({"mine.txt": "by hand"}, [page.session()])

    page.outcome.get_by_role("button", name="Undo").click()
    page.dialog_button("Undo").click()
    expect(page.outcome).to_contain_text("Undone, 1 file changed")
    expect(page.recall_button("Second")).to_be_visible()
    assert (files(workspace), live(rig)) == (before, [page.session()])

    page.command("/recall")
    expect(page.dialog).to_contain_text("Recall message 2")
    page.dialog.get_by_label("Revert them too").check()
    page.dialog_button("Recall").click()
    page.shows(text, images=1)
    page.composer.press("End")
    page.composer.press_sequentially(", edited")
    page.composer.press("Enter")
    fork = page.session()
    until(lambda: rig.texts(fork) == ["Start Story", f"{text}, edited"])
    assert [rig.client.image(fork, image) for image in rig.idle(fork).messages[-1].images] == [RED]
    assert files(workspace) == {}

    page.command("/undo")
    expect(page.dialog).to_contain_text("Undo this recall")
    page.dialog_button("Cancel").click()
    assert len(Shell(rig.home, workspace).json("history")["operations"]) == 3


def test_a_second_tab_a_double_click_and_a_reload_recall_once(rig, workspace, open_page):
    session = titled_session(rig, workspace, "Story")
    rig.turn(session, "Second")
    first, second = open_page(), open_page()
    for page in (first, second):
        page.open("Story")
        page.recall_button("Second").dblclick()
        expect(page.dialog_button("Recall")).to_be_enabled()

    with stalled(recorder_of(rig)):
        with first.page.expect_request(lambda request: '"confirm"' in (request.post_data or "")):
            first.dialog_button("Recall").dblclick()
        first.page.reload()
    expect(first.outcome).to_contain_text("Recalled, 0 files changed")
    first.shows("Second")

    second.dialog_button("Recall").click()
    expect(second.dialog).to_contain_text("Something else was recalled or undone here meanwhile")
    assert len(Shell(rig.home, workspace).json("history")["operations"]) == 1
    assert live(rig) == [first.session()]


def test_a_first_message_with_a_file_comes_back_although_the_recorder_dies_in_the_dialog(
    rig, workspace, open_page, tmp_path
):
    session = rig.session(workspace)
    rig.model.on("Read this", write("a.txt", "a"))
    message = rig.message(session, send_file(rig, session, tmp_path, "report.pdf")[1])
    rig.idle(session)
    rig.client.rename(session, "Story")
    page = open_page()
    page.open("Story")
    page.recall_button("Read this").click()
    expect(page.dialog_button("Recall")).to_be_enabled()

    with stalled(recorder_of(rig)) as recorder:
        page.dialog_button("Recall").click()
        recorder.kill()
    # The request met either the old recorder, which then died, or the new one, which does not know the dialog.
    expect(page.dialog.get_by_role("alert")).to_be_visible()
    assert (files(workspace), live(rig)) == ({"a.txt": "a"}, [session])
    page.dialog_button("Close").click()

    page.recall_button("Read this").click()
    page.dialog_button("Recall").click()
    page.shows("Read this")
    expect(page.page.get_by_text("report.pdf").first).to_be_visible()
    fork = page.session()
    assert (files(workspace), rig.texts(fork)) == ({}, [])
    until(lambda: page.composer.press("Enter") or rig.texts(fork))  # It sends only once it has uploaded.
    assert rig.idle(fork).messages[0].blocks == message.blocks


@pytest.mark.parametrize("rig", [BESIDE_THE_PLUGIN], indirect=True)
def test_the_button_and_the_settings_tab_work_beside_the_web_plugins(rig, workspace, open_page):
    session = titled_session(rig, workspace, "Story")
    rig.turn(session, "Second", write("a.txt", "a"))
    page = open_page()
    page.open("Story")
    page.page.get_by_text("Second", exact=True).hover()
    expect(page.recall_button("Second", "撤回")).to_be_visible()
    page.recall_button("Second", "Recall (recall-tui)").click()
    page.dialog_button("Recall").click()
    page.shows("Second")
    assert files(workspace) == {}

    tab = page.open_settings()
    tab.get_by_role("textbox").fill(MARKUP)
    tab.get_by_role("button", name="+ dist/").click()
    tab.get_by_role("button", name="Save").click()
    expect(tab).to_contain_text("Saved.")
    assert rig.home.exclusions.read_text() == f"{MARKUP}\ndist/\n"
    tab.get_by_role("button", name="Compact").click()
    expect(tab).to_contain_text("Compacted:")
    tab.get_by_role("button", name="Delete").click()
    tab.get_by_role("alertdialog").get_by_role("button", name="Delete").click()
    expect(tab).to_contain_text("Deleted")
    assert Shell(rig.home, workspace).json("history")["operations"] == []


def test_the_page_warns_once_that_the_store_is_in_the_workspace(rig, workspace, open_page):
    rig.home.stores.write_text("in the way")
    titled_session(rig, workspace, "Blocked")
    page = open_page()
    page.open("Blocked")
    warnings = page.page.locator(".rt-warnings")

    expect(warnings).to_contain_text("the snapshots are in the workspace")
    warnings.get_by_role("button", name="Close").click()
    with page.page.expect_response(lambda response: '"warn"' in (response.request.post_data or "")):
        page.page.reload()
    page.has_looked()
    expect(warnings).to_have_count(0)
