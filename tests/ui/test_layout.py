"""The room goes to what is being read."""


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
