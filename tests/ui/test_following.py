"""The screen follows a conversation that was recalled or undone from somewhere else."""

from recall_tui.demo.script import write
from tests.support.shell import Shell


async def test_the_screen_leaves_an_archived_session_unless_a_message_is_being_written(dsh, workspace, tui):
    session, shell = dsh.session(workspace), Shell(dsh.home, workspace)
    dsh.turn(session, "Lay the base", write("base.txt", "base"))
    second = dsh.turn(session, "Add more", write("more.txt", "more"))
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2")
        fork = shell.json("recall", second.id, "--yes")["session"]
        await user.sees("Recalling #1", "Add more")
        assert (user.app.main.session.id, user.app.main.panes.draft.editor.text) == (fork, "Add more")

        await user.press("i")
        shell.run("undo", "--yes")
        await user.sees("This session has been archived.")
        assert (user.app.main.session.id, user.app.main.panes.draft.editor.text) == (fork, "Add more")
