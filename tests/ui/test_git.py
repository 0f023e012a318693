"""The confirmation says what the session did in git, and one key puts that back too."""

from recall_tui.demo.script import bash
from tests.repositories.story import WORK_IN_PROGRESS, look, sh


async def test_an_open_merge_waits_for_the_key_that_puts_git_back(dsh, workspace, tui):
    sh(workspace, WORK_IN_PROGRESS)
    before = look(workspace)
    dsh.turn(dsh.session(workspace), "Merge it", bash("git commit -qam 'Save it'; git merge side"))
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("a git merge is left open")
        await user.press("r")
        await user.sees("○ Keep it as it is", "○ Put it back too", "Save it")
        await user.press("y")
        await user.sees("Press b to choose whether git goes back too.")
        await user.press("b")
        await user.sees("● Put it back too", "goes back")
        await user.press("y")
        await user.waits_for(
            lambda: not (workspace / ".git/MERGE_HEAD").exists() and not (workspace / ".git/index.lock").exists()
        )
    assert look(workspace) == before


async def test_a_turn_and_a_comparison_say_what_moved_in_git_and_promise_nothing(dsh, workspace, tui):
    sh(workspace, WORK_IN_PROGRESS)
    dsh.turn(dsh.session(workspace), "Commit", bash("git commit -qam 'Save it'"))
    async with tui(dsh.home, (160, 45)) as user:
        await user.sees("Recalling #1", "stays")
        for key, title in (("t", "Turn 1 changed"), ("m", "before #1 → now")):
            await user.press(key)
            await user.sees(title, "branch main has moved")
            assert "stays" not in user.screen
