"""The mouse and the keys move a pane over more lines than it can show."""

from textual import events

from recall_tui.demo.script import bash


async def test_a_long_diff_follows_the_wheel_and_its_scrollbar_and_keeps_its_numbers(dsh, workspace, tui):
    (workspace / "long.txt").write_text("".join(f"old {number}.\n" for number in range(1, 701)))
    dsh.turn(dsh.session(workspace), "Rewrite", bash("seq -f 'new %g.' 600 > long.txt"))
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("modify long.txt")
        await user.press("d")
        await user.sees("file 1 of 1", "1 -new 1.", "19 -new 19.")
        pane = user.app.screen.diff
        await user.pilot._post_mouse_events([events.MouseScrollDown], pane, (5, 5))
        await user.sees("21 -new 21.")
        assert "-new 1." not in user.screen

        await user.pilot.mouse_down(pane, (78, 10))
        await user.sees("7 +old 7.")
        await user.pilot.hover(pane, (70, 20))
        await user.pilot.mouse_up(pane, (70, 20))
        await user.sees("700 +old 700.")
        await user.pilot.hover(pane, (78, 1))
        await user.press("up")
        await user.sees("680 +old 680.")
