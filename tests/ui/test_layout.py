"""The room goes to what is being read."""

from recall_tui.demo.script import bash


async def test_short_lists_shrink_the_focused_pane_grows_and_one_key_zooms_it(dsh, story, tui):
    async with tui(dsh.home) as user:
        panes = user.app.main.panes
        manifest, diff = panes.changes.list, panes.changes.diff
        await user.sees("Recalling #2 changes 4 files", "three")
        await user.waits_for(lambda: (panes.messages.page, manifest.page) == (2, len(manifest.rows)))
        assert diff.size.width >= 85 and diff.size.height >= 32

        await user.press("3", "tab")
        await user.waits_for(lambda: diff.size.width >= 105)
        await user.press("z")
        await user.waits_for(lambda: tuple(diff.outer_size) == (160, 43))
        assert "Sessions" not in user.screen
        await user.press("tab")
        await user.waits_for(lambda: tuple(panes.conversation.outer_size) == (160, 43))
        await user.press("escape")
        await user.sees("Sessions", "Recalling #2")
        assert panes.conversation.has_focus and panes.conversation.size.width >= 90

        await user.pilot.resize_terminal(80, 24)
        await user.press("2")
        await user.waits_for(lambda: (panes.messages.outer_size.height, manifest.outer_size.height) == (4, 18))


async def test_a_small_screen_keeps_the_manifest_and_its_first_folder_in_sight(dsh, workspace, tui):
    session = dsh.session(workspace)
    dsh.turn(session, "Generate", bash("mkdir pages; for n in $(seq 20); do echo $n > pages/$n.txt; done"))
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("Recalling #1 changes 20 files")
        await user.press("R")
        await user.sees("Changes 20 files")
        dialog = user.app.screen.list
        await user.waits_for(lambda: dialog.page > 5)
        await user.pilot.pause()
        assert "pages/" in user.screen and dialog.top == 0
        await user.press("escape")

        for number in range(12):
            dsh.turn(session, f"Question {number}")
        panes = user.app.main.panes
        await user.waits_for(lambda: len(panes.messages.rows) == 13)
        await user.pilot.pause()
        assert (panes.messages.outer_size.height, panes.changes.outer_size.height) == (12, 10)
