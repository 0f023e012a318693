"""The draft, and watching the answer, by keys on a real DSH."""

from unittest.mock import Mock

from recall_tui.demo.script import Hold, Say, bash
from recall_tui.dsh.model import Answer, Approval
from tests.support.calls import needs_approval, question
from tests.support.images import png


async def test_a_follow_up_streams_in_and_a_key_stops_it(dsh, story, tui):
    dsh.model.on("go on", Say("Thinking aloud"), Hold())
    async with tui(dsh.home) as user:
        await user.sees("Tidy up")
        await user.type("igo on")
        await user.press("ctrl+s")
        await user.sees("Thinking aloud", "Working…", "F8 Stop")
        await user.press("f8")
        await user.sees("Stopped.")
    assert not dsh.idle(story).running


async def test_a_new_session_starts_here_and_a_message_steers_its_turn(dsh, workspace, story, tui):
    hold = Hold()
    dsh.model.on("begin", hold, bash("true"))
    async with tui(dsh.home) as user:
        await user.sees("Tidy up")
        await user.press("n")
        await user.sees("No messages yet")
        await user.type("begin")
        await user.press("ctrl+s")
        await user.sees("Ctrl+T Steer", "Your next message")
        await user.type("but gently")
        await user.press("ctrl+t")
        await user.sees("but gently queued")
        hold.release.set()
        await user.sees("↳ but gently")
        assert dsh.listed(user.app.main.session.id).cwd == str(workspace)


async def test_the_draft_survives_quitting_at_once(dsh, story, tui):
    async with tui(dsh.home) as user:
        await user.sees("Tidy up")
        await user.type("ifirst/line q\n第二行")
        await user.press("f3")
        assert user.app.clipboard == "first/line q\n第二行"
        await user.press("ctrl+q")
    async with tui(dsh.home) as user:
        await user.sees("first/line q", "第二行")


async def test_images_are_added_saved_and_removed(dsh, story, tui, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for name, colour in (("a.png", "red"), ("b.png", "blue")):
        (tmp_path / name).write_bytes(png(name, colour, (16, 8)).data)
    (tmp_path / "c.png").write_text("no picture")
    async with tui(dsh.home) as user:
        await user.sees("Tidy up")
        await user.type("ilook")
        for name, result in (("a.png", "1/1"), ("b.png", "2/2"), ("c.png", "c.png is not a PNG")):
            await user.press("ctrl+o")
            await user.type(f"{name}\n")
            await user.sees(result)
        await user.sees("16×8")
        await user.press("tab", "right", "s")
        await user.type("copy.png\n")
        await user.sees("Saved")
        assert (tmp_path / "copy.png").read_bytes() == (tmp_path / "b.png").read_bytes()
        await user.press("left", "delete")
        await user.no_longer_sees("a.png")
        await user.press("ctrl+s")
        await user.sees("▣1 look")
    assert [image.name for image in dsh.idle(story).messages[-1].images] == ["b.png"]


async def test_an_approval_is_answered_here(dsh, workspace, tui):
    session = dsh.session(workspace, "workspace-write")
    dsh.send(session, "Leave the sandbox", needs_approval("echo yes > allowed.txt"))
    async with tui(dsh.home) as user:
        await user.sees("The agent wants to use bash")
        await user.press("a")
        await user.sees("Allow bash once?", "echo yes > allowed.txt")
        await user.press("y")
        await user.sees("Done.")
        await user.no_longer_sees("The agent wants to use bash")
    assert (workspace / "allowed.txt").exists()


async def test_an_approval_answered_elsewhere_disappears(dsh, workspace, tui):
    session, events = dsh.session(workspace, "workspace-write"), []
    subscription = dsh.client.watch(events.append)
    dsh.send(session, "Leave the sandbox", needs_approval("echo yes > allowed.txt"))
    async with tui(dsh.home) as user:
        await user.sees("The agent wants to use bash")
        await user.press("a")
        await user.sees("Allow bash once?")
        asked = await user.waits_for(lambda: [e for e in events if isinstance(e, Approval) and e.session == session])
        dsh.client.approve(asked[0], False)
        await user.no_longer_sees("Allow bash once?")
        await user.no_longer_sees("The agent wants to use bash")
    subscription.close()
    assert not (workspace / "allowed.txt").exists()


async def test_a_question_is_answered_with_ticks_and_words(dsh, workspace, tui):
    session = dsh.session(workspace)
    dsh.send(session, "Ask me", question("Which fruit?", "Apple", "Pear", "Quince", multiple=True))
    async with tui(dsh.home) as user:
        await user.sees("a / F2 Answer")
        client = user.app.context.client()
        client.answer = answer = Mock(wraps=client.answer)
        await user.press("a")
        await user.sees("▸ [ ] Apple", "[ ] Quince")
        assert "1/1" not in user.screen
        await user.press("space", "down", "down", "space", "tab")
        await user.type("and a fig\n")
        await user.sees("Done.")
    assert answer.call_args.args[1] == [Answer("q1", ("Apple", "Quince"), "and a fig")]


async def test_corrections_that_arrive_in_one_burst_keep_their_order(dsh, workspace, tui):
    session = dsh.session(workspace)
    async with tui(dsh.home) as user:
        await user.sees("No messages yet")
        await user.press("i")
        await user.type("Fix thw\x7fe bg\x1b[Du\x1b[C noe\x7fw\x13")  # Backspace, Left, Right, and Ctrl+S to send.
        assert await user.waits_for(lambda: dsh.texts(session)) == ["Fix the bug now"]
