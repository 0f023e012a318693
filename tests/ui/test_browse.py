"""Seeing and finding, by keys, on a real DSH."""

import uuid
from threading import Semaphore

from recall_tui.demo.script import Hold, Say, bash
from recall_tui.recall import changes, preview


async def test_the_manifest_and_the_diff_follow_the_cursor_and_the_view(dsh, story, tui):
    async with tui(dsh.home) as user:
        await user.sees("● 1", "● 2", "4 files +3 −1", "modify notes.txt −1", "3 -three", "● recording")
        await user.press("t")
        await user.sees("Turn 2 changed 4 files", "add a.py +1", "3 +three")
        await user.press("k")
        await user.sees("Turn 1 changed 1 file", "1 +plan", "echo plan")
        await user.press("j")
        await user.sees("Turn 2 changed 4 files")
        await user.press("d")
        await user.sees("file 1 of 4", "+three")
        await user.press("n")
        await user.sees("file 2 of 4", "-old")


async def test_a_long_line_of_a_diff_wraps_or_scrolls_sideways(dsh, workspace, tui):
    dsh.turn(dsh.session(workspace), "Count", bash("seq -s, 30 > long.txt"))
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("delete long.txt")
        await user.press("d")
        await user.sees("-1,2,3", "29,30")
        await user.press("backslash")
        await user.sees("-1,2,3", "← →")
        assert "29,30" not in user.screen
        await user.press("l", "l")
        await user.sees("29,30")


async def test_binary_files_show_sizes_and_mode_changes_show_modes(dsh, workspace, tui):
    (workspace / "a.bin").write_bytes(bytes(2048))
    (workspace / "run.sh").write_text("true\n")
    (workspace / "run.sh").chmod(0o644)
    dsh.turn(dsh.session(workspace), "Change", bash("head -c 10 /dev/zero > a.bin; chmod 755 run.sh"))
    async with tui(dsh.home) as user:
        await user.sees("Binary file, 10 B → 2.0 KiB", "run.sh 755 → 644")
        await user.press("tab", "j")
        await user.sees("Mode 755 → 644")


async def test_new_messages_and_edits_by_hand_appear_live(dsh, workspace, story, tui):
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2 changes 4 files")
        dsh.send(story, "One more", bash("echo x > more.txt"), Say("All set"))
        await user.sees("● 3", "Recalling #3 changes 1 file", "All set")
        dsh.idle(story)
        (workspace / "mine.txt").write_text("mine\n")
        await user.sees("mine.txt")


async def test_the_cursor_follows_a_message_that_was_first_queued(dsh, story, tui):
    dsh.send(story, "Slow one", hold := Hold())
    async with tui(dsh.home) as user:
        await user.sees("Recalling #3")
        dsh.send(story, "Waits its turn")
        await user.sees("queued")
        hold.release.set()
        await user.sees("Recalling #4")


async def test_filter_narrows_messages_and_sessions(dsh, workspace, story, tui):
    dsh.turn(story, "修复购物车")
    dsh.turn(story, "Last words")
    title = f"购物 {uuid.uuid4().hex[:6]}"
    other = dsh.session(workspace.parent)
    dsh.turn(other, "Somewhere else")
    dsh.client.rename(other, title)
    async with tui(dsh.home) as user:
        await user.sees("Last words")
        await user.type("/购物\n")
        await user.sees("Messages /购物", "Recalling #3")
        await user.no_longer_sees("Tidy up")
        await user.press("escape")
        await user.sees("Tidy up", "Recalling #3")
        await user.type(f"1/{title}\n")
        await user.sees("Somewhere else", f"Messages · {title}")


async def test_search_finds_a_message_in_an_archived_session(dsh, workspace, story, tui):
    word = uuid.uuid4().hex[:8]
    other = dsh.session(workspace.parent)
    dsh.turn(other, f"The needle {word} is here")
    dsh.turn(other, "Later on")
    dsh.client.archive(other)
    async with tui(dsh.home) as user:
        await user.sees("Tidy up")
        await user.type(f"f{word}")
        await user.sees("1 found")
        await user.press("enter")
        await user.sees("Later on", "Recalling #1", "archived")


async def test_a_file_leads_to_the_steps_that_changed_it(dsh, story, tui):
    dsh.turn(story, "Extend the plan", bash("echo more >> plan.txt"))
    async with tui(dsh.home) as user:
        await user.sees("modify plan.txt")
        await user.press("tab", "w")
        await user.sees("What changed plan.txt", "1.1 bash echo plan", "3.1 bash echo more")
        assert "2.1 bash" not in user.screen
        await user.press("enter")
        await user.sees("Recalling step 1.1 changes")


async def test_a_fork_sits_under_its_archived_original(dsh, story, tui):
    title = f"Fork {uuid.uuid4().hex[:6]}"
    dsh.client.rename(story, title)
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2 changes 4 files")
        await user.press("r", "y")
        await user.sees("Recalled,")
        await user.press("escape", "1", "A")
        await user.sees(f"{title} archived", f"└ {title}")


async def test_users_text_stays_text(dsh, workspace, tui):
    session = dsh.session(workspace)
    script = bash(r"printf 'x\033[2Jy\n' > '[b]'$'\033\377'.txt"), Say("[/x] list[int]")
    dsh.turn(session, "[red]a[/red] \x1b]0;title\x07 b", *script)
    dsh.client.rename(session, "[/b] title")
    async with tui(dsh.home) as user:
        await user.sees("[red]a[/red] ␛]0;title␇ b", "[/x] list[int]", "delete [b]␛�.txt", "-x␛[2Jy", "· [/b] title")
        await user.press("r", "y")
        await user.sees("Recalled,", "[red]a[/red] ␛]0;title␇ b")
        assert "\x1b" not in user.screen
        fork = user.app.main.session.id
        await user.press("ctrl+s")
        await user.waits_for(lambda: dsh.texts(fork) == ["[red]a[/red] \x1b]0;title\x07 b"])


async def test_a_small_terminal_shows_each_pane_in_turn_and_follows_a_resize(dsh, story, tui):
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("Messages", "Recalling #2")
        assert "Sessions" not in user.screen
        await user.press("tab")
        await user.sees("-three")
        await user.press("tab", "tab")
        await user.sees("Conversation", "Draft", "Done.")
        await user.press("tab", "tab")
        await user.sees("Sessions")
        await user.pilot.resize_terminal(140, 40)
        await user.sees("Sessions", "Messages", "Conversation", "Recalling #2", "-three")


async def test_the_mouse_moves_the_cursor_and_presses_the_footers_keys(dsh, story, tui):
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2")
        await user.pilot.click("#messages", offset=(10, 1))
        await user.sees("Recalling #1")
        await user.pilot.click("KeyBar", offset=(user.lines[-1].index("Recall"), 0))
        await user.sees("Recall message 1")


async def test_help_and_palette_offer_the_actions(dsh, story, tui):
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2")
        await user.press("?")
        await user.sees("r Recall the message or step under the cursor")
        await user.press("escape", "i", "ctrl+p")
        await user.type("past recalls\n")
        await user.sees("Nothing has been recalled yet.")


async def test_a_slow_manifest_is_shown_before_it_is_planned_again(dsh, workspace, story, tui, monkeypatch):
    plan, planned, allowed = preview.manifest, [], Semaphore(0)

    def slow(*arguments):
        planned.append(plan(*arguments))
        allowed.acquire()
        return planned[-1]

    monkeypatch.setattr(preview, "manifest", slow)
    async with tui(dsh.home) as user:
        await user.waits_for(lambda: planned)
        (workspace / "late.txt").touch()
        await user.press("?", "escape")  # coming back to the screen asks for a fresh manifest
        allowed.release()
        await user.sees("Recalling #2 changes 4 files")
        allowed.release(1000)
        await user.sees("Recalling #2 changes 5 files")


async def test_the_full_screen_diff_does_not_ask_git_again(dsh, story, tui, monkeypatch):
    async with tui(dsh.home) as user:
        await user.sees("3 -three")
        monkeypatch.setattr(changes, "patch", None)
        await user.press("d")
        await user.sees("file 1 of 4", "3 -three")
