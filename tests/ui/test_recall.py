"""Recall and undo, by keys, on a real DSH."""

import pytest

from recall_tui.demo.script import Hold, Say, bash
from tests.support.calls import mentions
from tests.support.images import png
from tests.ui.user import files_in

BEFORE_TIDYING = {"notes.txt": b"one\ntwo\n", "old.txt": b"old\n", "plan.txt": b"plan\n"}
READY = "You get it back"


@pytest.mark.parametrize("size", [(160, 45), (80, 24)])
async def test_a_message_with_cjk_text_and_two_images_is_recalled_edited_and_sent(dsh, workspace, tui, size):
    (workspace / "数据.bin").write_bytes(bytes(range(256)))
    (workspace / "crlf.txt").write_bytes(b"a\r\nb")
    session = dsh.session(workspace)
    dsh.turn(session, "第一条消息", bash("echo one > one.txt"))
    before = files_in(workspace)
    images = [png("red.png", "red"), png("蓝.png", "blue")]
    dsh.turn(session, "照这两张图改", bash("rm 数据.bin; echo x >> crlf.txt; echo new > new.txt"), images=images)
    dsh.model.on("照这两张图改，谢谢", Say("改好了"))

    async with tui(dsh.home, size) as user:
        await user.sees("▣2 照这两张图改", "restore 数据.bin", "modify crlf.txt", "delete new.txt")
        await user.press("r")
        await user.sees(READY, "Changes 3 files")
        await user.press("y")
        await user.sees("Recalled, 3 files changed", "red.png", "蓝.png", "▀")
        fork = user.app.main.session.id
        assert files_in(workspace) == before
        assert dsh.texts(fork) == ["第一条消息"]
        assert dsh.listed(session).archived

        await user.type("，谢谢")
        await user.press("ctrl+s")
        await user.sees("改好了")

    (request,) = [request for request in dsh.model.requests if request.session == fork]
    assert (mentions(request, "照这两张图改，谢谢"), mentions(request, "照这两张图改")) == (1, 0)
    assert request.images == [image.data for image in images]


async def test_recall_resend_and_undo_on_each_release(any_dsh, workspace, tui):
    session = any_dsh.session(workspace)
    any_dsh.turn(session, "Write the plan", bash("echo plan > plan.txt"))
    any_dsh.turn(session, "Add a draft", bash("echo first > first.txt"), images=[png("red.png", "red")])
    original = files_in(workspace)
    any_dsh.model.on("Add a draft again", bash("echo second > second.txt"), Say("Written anew"))
    async with tui(any_dsh.home) as user:
        await user.sees("delete first.txt")
        await user.press("r")
        await user.sees(READY)
        await user.press("y")
        await user.sees("Recalled, 1 file changed", "red.png")
        fork = user.app.main.session.id
        await user.type(" again")
        await user.press("ctrl+s")
        await user.sees("Written anew", "▣1 Add a draft again", "delete second.txt")
        any_dsh.idle(fork)
        assert any_dsh.texts(fork) == ["Write the plan", "Add a draft again"]
        assert files_in(workspace) == {"plan.txt": b"plan\n", "second.txt": b"second\n"}

        await user.press("escape", "u")
        await user.sees("Undo this recall", "restore first.txt")
        await user.press("y")
        await user.sees("Undone: 1 file changed", "delete first.txt")
        assert any_dsh.texts(user.app.main.session.id) == ["Write the plan", "Add a draft"]
    assert files_in(workspace) == original | {"second.txt": b"second\n"}  # an undo touches only what its recall did


async def test_the_confirmation_is_as_tall_as_its_manifest_and_keeps_its_choices_in_sight(dsh, workspace, story, tui):
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2 changes 4 files")
        await user.press("u")
        await user.sees("Nothing has been recalled")
        await user.press("r")
        await user.sees(READY, "1 ● Files and chat")
        await user.no_longer_sees("Nothing has been recalled")
        manifest = user.app.screen.list
        await user.waits_for(lambda: manifest.page == len(manifest.rows))

        for number in range(100):
            (workspace / f"z{number}").touch()
        await user.press("1")
        await user.sees("Changes 104 files · 100 outside")
        await user.pilot.resize_terminal(80, 24)
        await user.sees("Recall message 2", "○ Keep them", "Esc Change nothing")


async def test_escape_changes_nothing(dsh, workspace, story, tui):
    before = files_in(workspace)
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2 changes 4 files")
        await user.press("r")
        await user.sees(READY)
        await user.press("escape", "u")
        await user.sees("Nothing has been recalled in this workspace.")
    assert files_in(workspace) == before
    assert not dsh.listed(story).archived


async def test_the_first_message_recalls_into_an_empty_session(dsh, workspace, story, tui):
    async with tui(dsh.home) as user:
        await user.sees("Tidy up")
        await user.press("k")
        await user.sees("Recalling #1 changes 5 files")
        await user.press("r")
        await user.sees(READY)
        await user.press("y")
        await user.sees("No messages yet", "Write the plan")
    assert files_in(workspace) == {"notes.txt": b"one\ntwo\n", "old.txt": b"old\n"}


async def test_undo_brings_back_files_and_session_and_history_takes_that_back(dsh, workspace, story, tui):
    tidied = files_in(workspace)
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2 changes 4 files")
        await user.press("r", "y")
        await user.sees("Recalled, 4 files changed")
        await user.press("escape", "u")
        await user.sees("Undo this recall", "The earlier session comes back", "restore a.py")
        await user.press("y")
        await user.sees("Undone: 4 files changed")
        assert files_in(workspace) == tidied
        assert user.app.main.session.id == story
        assert not dsh.listed(story).archived

        await user.press("H")
        await user.sees("undo Tidy up", "recall Tidy up undone")
        await user.press("u")
        await user.sees("Take this undo back", "delete a.py")
        await user.press("y")
        await user.no_longer_sees("Take this undo back")
    assert files_in(workspace) == BEFORE_TIDYING


@pytest.mark.parametrize(("key", "mine"), [("K", {"mine.txt": b"by hand\n"}), ("R", {})])
async def test_outside_changes_need_a_choice(dsh, workspace, story, tui, key, mine):
    (workspace / "mine.txt").write_text("by hand\n")
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("mine.txt outside")
        await user.press("r")
        await user.sees("○ Revert them too", "○ Keep them")
        await user.press("y")
        await user.sees("Press R to revert them, or K to keep them.")
        assert (workspace / "src/a.py").exists()
        await user.type(f"{key}y")
        await user.sees("Recalled,")
    assert files_in(workspace) == BEFORE_TIDYING | mine


async def test_reverting_outside_changes_does_not_promise_the_files_that_stay(dsh, workspace, story, tui):
    (workspace / "mine.txt").write_text("by hand\n")
    async with tui(dsh.home) as user:
        await user.sees("mine.txt outside")
        await user.press("r")
        await user.sees("○ Revert them too")
        await user.moves_to("b.py")
        await user.press("space", "R")
        await user.sees("1 taken out", "● Revert them too", "Those changes are taken out too.")


async def test_files_only_with_a_folder_and_a_file_taken_out(dsh, workspace, story, tui):
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2 changes 4 files")
        await user.press("3")
        await user.moves_to("▽ src/")
        await user.press("space")
        await user.sees("skip a.py", "skip b.py")
        await user.press("r")
        await user.sees("Changes 2 files")
        await user.moves_to("b.py")
        await user.press("space", "2")
        await user.sees("Changes 3 files", "The conversation stays as it is.")
        await user.press("y")
        await user.sees("Recalled: 3 files changed")
    assert files_in(workspace) == BEFORE_TIDYING | {"src/a.py": b"a\n"}
    assert not dsh.listed(story).archived


async def test_keys_typed_ahead_of_the_screen_keep_their_order(dsh, workspace, story, tui):
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2 changes 4 files")
        await user.press("r")
        await user.sees(READY)
        await user.type(" y")
        await user.sees("Recalled, 3 files changed")
    assert files_in(workspace) == BEFORE_TIDYING | {"notes.txt": b"one\ntwo\nthree\n"}


async def test_a_yes_typed_ahead_does_not_count_for_a_manifest_not_yet_seen(dsh, workspace, story, tui):
    tidied = files_in(workspace)
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2 changes 4 files")
        await user.type("kry")
        await user.sees("Recall message 1", "something new to read")
    assert files_in(workspace) == tidied


async def test_chat_only_leaves_the_files(dsh, workspace, story, tui):
    tidied = files_in(workspace)
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2 changes 4 files")
        await user.press("r", "3")
        await user.sees(READY, "No file changes.")
        await user.press("y")
        await user.sees("Recalled, 0 files changed")
        assert dsh.texts(user.app.main.session.id) == ["Write the plan"]
    assert files_in(workspace) == tidied


async def test_files_that_change_under_the_confirmation_are_shown_and_asked_about_again(dsh, workspace, story, tui):
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2 changes 4 files")
        await user.press("r")
        await user.sees(READY)
        (workspace / "late.txt").write_text("typed meanwhile\n")
        await user.press("y")
        await user.sees("The files changed after you saw the manifest", "late.txt outside", "○ Keep them")
    assert (workspace / "late.txt").exists()
    assert (workspace / "src/a.py").exists()
    assert not dsh.listed(story).archived


async def test_a_working_session_is_stopped_only_on_request(dsh, workspace, tui):
    session, hold = dsh.session(workspace), Hold()
    dsh.send(session, "Take your time", bash("echo x > begun.txt"), hold)
    assert hold.reached.wait(60)
    async with tui(dsh.home) as user:
        await user.sees("begun.txt")
        await user.press("r")
        await user.sees("This session is still working: a turn.")
        await user.press("y")
        await user.sees("press s to stop it")
        await user.press("s")
        await user.sees("Recalled, 1 file changed")
    assert files_in(workspace) == {}


async def test_waiting_for_a_working_session_ends_with_the_manifest_of_all_that_it_did(dsh, workspace, tui):
    session, hold, last = dsh.session(workspace), Hold(), Hold()
    dsh.send(session, "Take your time", bash("echo x > begun.txt"), hold, bash("echo y > ended.txt"), last)
    assert hold.reached.wait(60)
    async with tui(dsh.home) as user:
        await user.sees("begun.txt")
        await user.press("r")
        await user.sees("This session is still working: a turn.")
        await user.press("y")
        await user.sees("Wait for it")
        hold.release.set()
        await user.waits_for(lambda: len(user.app.main.panes.messages.transcript.messages[0].steps) == 2)
        last.release.set()
        await user.sees("Changes 2 files", "ended.txt", "step 1.2")
        await user.no_longer_sees("still working")
        await user.press("y")
        await user.sees("Recalled, 2 files changed")
    assert files_in(workspace) == {}


async def test_another_session_at_work_refuses_by_name(dsh, workspace, story, tui):
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2 changes 4 files")
        other, hold = dsh.session(workspace), Hold()
        dsh.send(other, "Keep busy", hold)
        await user.waits_for(hold.reached.is_set)
        await user.press("r")
        await user.sees("Other work is going on in this folder", other[-12:])
        await user.press("y", "escape")
    assert (workspace / "src/a.py").exists()
