"""Attempts on the screen: one row, paging, comparing, switching, and keeping the original."""

from recall_tui.demo.script import Say, bash
from tests.recall.test_attempts import FILES, try_ways
from tests.recall.test_kills import live
from tests.support.shell import Shell, texts
from tests.support.waiting import until
from tests.ui.test_terminal import launch


def test_three_ways_are_tried_compared_switched_and_undone_in_a_terminal(any_dsh, workspace, tmux):
    def script(way):
        return bash(f"printf {way} | tee way.txt > {way}.txt"), Say(f"Went way {way}.")

    (workspace / "base.txt").write_text("base")
    any_dsh.turn(any_dsh.session(workspace), text := "Try one", *script("one"))
    tmux.open(["sh", "-c", launch(any_dsh, workspace)])
    tmux.sees("Try one", "delete one.txt")
    for number, way in ((2, "two"), (3, "three")):
        any_dsh.model.on(text := f"{text}, {way}", *script(way))
        tmux.press("r")
        tmux.sees("You get it back")
        tmux.press("y")
        tmux.sees("Recalled,")
        tmux.press(f", {way}", "C-s")
        tmux.sees(f"Went way {way}.")
        any_dsh.idle(*live(any_dsh, workspace))
        tmux.press("Escape")
        tmux.sees(f"{number} of {number}", f"delete {way}.txt")
    third = live(any_dsh, workspace)

    tmux.press("[", "[")
    tmux.sees("Try one", "1 of 3", "one.txt", "Only looking")
    tmux.press("m", "]")
    tmux.sees("end of attempt 1 → end of attempt 2", "delete one.txt", "add two.txt", "modify way.txt")
    assert (texts(workspace), live(any_dsh, workspace)) == (FILES[2], third)

    tmux.press("[", "p")
    tmux.sees("Switch to attempt 1 of 3", "Changes 3 files")
    tmux.press("y")
    tmux.sees("Switched: 3 files changed", "1 of 3")
    [first] = live(any_dsh, workspace)
    assert (texts(workspace), any_dsh.texts(first)) == (FILES[0], ["Try one"])

    tmux.press("u")
    tmux.sees("Undo this switch", "Changes 3 files")
    tmux.press("y")
    tmux.sees("Undone: 3 files changed", text, "3 of 3")
    until(lambda: [any_dsh.texts(session) for session in live(any_dsh, workspace)] == [[text]])
    assert texts(workspace) == FILES[2]


async def test_a_conversation_is_one_row_and_any_two_points_compare(dsh, workspace, tui):
    sessions, _ = try_ways(dsh, Shell(dsh.home, workspace), "one", "two")
    for session in sessions:
        dsh.client.rename(session, title := f"Ways {sessions[0][-6:]}")
    async with tui(dsh.home) as user:

        def rows():
            return sum(title in line[:36] for line in user.lines[: user.app.main.panes.sessions.region.bottom])

        await user.sees("2 of 2")
        await user.press("left_square_bracket")
        await user.sees("1 of 2", "Try one", "Turn 2 changed 2 files")
        assert rows() == 1

        await user.press("up", "m")
        await user.sees("before #1 → now", "add two.txt")
        await user.press("d")
        await user.sees("file 1 of")
        assert "before #1 → now" in user.screen
        await user.press("escape")
        await user.press("down")
        await user.sees("before #1 → before #2: 1 file", "add base.txt")
        await user.press("M", "enter")
        await user.sees("end of attempt 1 → now", "delete one.txt", "-one")
        await user.press("up")
        await user.sees("end of attempt 1 → before #1", "delete base.txt")
        Shell(dsh.home, workspace).run("snapshot", "--name", "milestone")
        await user.sees("milestone")
        await user.press("end")
        await user.sees("end of attempt 1 → milestone: 3 files")
        await user.press("escape", "up")
        await user.sees("Turn 2 changed 2 files")

        await user.press("p")
        await user.sees("Switch to attempt 1 of 2", "Changes 3 files")
        await user.press("2", "end", "space")
        await user.sees("Changes 2 files", "The conversation stays as it is.")
        await user.press("y")
        await user.sees("Switched: 2 files changed")
        assert (texts(workspace), live(dsh, workspace)) == (FILES[0] | {"way.txt": "two"}, sessions[1:])

        await user.press("right_square_bracket")
        await user.sees("2 of 2", "Try two")
        await user.press("r")
        await user.sees("is archived.", "○ Keep it listed")
        await user.press("o")
        await user.sees("left as it is.", "● Keep it listed")
        await user.press("y")
        await user.sees("Recalled,")
        await user.waits_for(lambda: rows() == 2)
        assert sessions[1] in live(dsh, workspace)


async def test_a_switch_says_which_files_another_attempt_changed(dsh, workspace, tui):
    try_ways(dsh, Shell(dsh.home, workspace), "one", "two")
    async with tui(dsh.home) as user:
        await user.sees("2 of 2")
        await user.press("left_square_bracket")
        await user.sees("1 of 2", "Try one")
        await user.press("p")
        await user.sees("Switch to attempt 1 of 2", "Changes 3 files")
        await user.waits_for(lambda: any("two.txt" in line and "another attempt" in line for line in user.lines))


async def test_paging_back_to_the_current_attempt_returns_to_the_view_that_was_left(dsh, workspace, tui):
    try_ways(dsh, Shell(dsh.home, workspace), "one", "two")
    async with tui(dsh.home) as user:
        await user.sees("2 of 2", "Recalling #2")
        for view in ("Recalling #2 changes", "Turn 2 changed"):
            await user.sees(view)
            await user.press("left_square_bracket")
            await user.sees("1 of 2", "Turn 2 changed", "one.txt")
            await user.press("right_square_bracket")
            await user.sees("2 of 2", view, "two.txt")
            await user.press("t")


async def test_the_list_is_the_same_when_dsh_is_away(private_dsh, workspace, tui):
    dsh = private_dsh
    sessions, _ = try_ways(dsh, Shell(dsh.home, workspace), "one", "two")
    dsh.client.rename(sessions[1], "A telling title")
    async with tui(dsh.home) as user:
        await user.sees("2 of 2", "A telling title")
    dsh.stop()

    async with tui(dsh.home) as user:
        await user.sees("DSH is away", "2 of 2", "A telling title", "Recalling #2", "Lay the base", "Try two")
        assert "Session " not in user.screen
        await user.press("left_square_bracket")
        await user.sees("1 of 2", "Try one", "one.txt")


async def test_a_manifest_says_which_files_another_attempt_changed(dsh, workspace, tui):
    session = dsh.session(workspace)
    dsh.turn(session, "Lay the base", bash("echo base > base.txt"))
    message = dsh.turn(session, "Try one", bash("echo one > one.txt"))
    Shell(dsh.home, workspace).run("recall", message.id, "--yes", "--scope", "chat")
    async with tui(dsh.home) as user:

        def row(name):
            return next((line for line in user.screen.splitlines() if f"delete {name}" in line), "")

        await user.sees("Lay the base", "delete one.txt", "step 1.1")
        assert "another attempt" in row("one.txt")
        await user.press("r")
        await user.sees("You get it back", "step 1.1")
        assert "another attempt" in row("one.txt")
