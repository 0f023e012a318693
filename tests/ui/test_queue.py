"""`r` on a message that the agent has not read."""

from recall_tui.recall import drafts
from recall_tui.recall.context import Context
from tests.recall.test_unread import busy, queue


async def test_a_queued_message_joins_what_is_being_typed(dsh, tui, workspace):
    shell, session, hold = busy(dsh, workspace)
    queue(dsh, session, "Second thoughts")
    later = queue(dsh, session, "From a command")
    async with tui(dsh.home) as user:
        await user.sees("Second thoughts", "queued")
        editor = user.app.screen.query_one("#draft").editor
        editor.insert("Typed")
        await user.moves_to("Second thoughts")
        await user.press("r")
        await user.waits_for(lambda: editor.has_focus and editor.text == "Typed\n\nSecond thoughts")

        shell.run("recall", later.id, "--yes")  # This blocks the app, which so edits a draft that is out of date.
        editor.insert("!")
        await user.waits_for(lambda: editor.text == "Typed\n\nSecond thoughts!\n\nFrom a command")

    assert drafts.load(Context(dsh.home), session).text == "Typed\n\nSecond thoughts!\n\nFrom a command"
    assert dsh.listed(session).running
    hold.release.set()
    assert [message.text for message in dsh.idle(session).messages] == ["Work"]
