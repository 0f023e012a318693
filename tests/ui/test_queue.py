"""`r` on a message that the agent has not read."""

from contextlib import closing

from recall_tui.recall import drafts
from recall_tui.recall.context import Context
from tests.recall.test_attached_files import send_file
from tests.recall.test_unread import busy, queue


async def test_a_queued_message_joins_what_is_being_typed(dsh, tui, workspace, tmp_path):
    shell, session, hold = busy(dsh, workspace)
    send_file(dsh, session, tmp_path, "report.pdf")
    later = queue(dsh, session, "From a command")
    async with tui(dsh.home) as user:
        await user.sees("Read this", "queued")
        editor = user.app.screen.query_one("#draft").editor
        editor.insert("Typed")
        await user.moves_to("Read this")
        await user.press("r")
        await user.waits_for(lambda: editor.has_focus and editor.text == "Typed\n\nRead this")
        await user.sees("report.pdf", "1/1")

        shell.run("recall", later.id, "--yes")  # This blocks the app, which so edits a draft that is out of date.
        editor.insert("!")
        await user.waits_for(lambda: editor.text == "Typed\n\nRead this!\n\nFrom a command")

    with closing(Context(dsh.home)) as context:
        assert drafts.load(context, session).text == "Typed\n\nRead this!\n\nFrom a command"
    assert dsh.listed(session).running
    hold.release.set()
    assert [message.text for message in dsh.idle(session).messages] == ["Work"]


async def test_a_recall_says_beforehand_that_it_leaves_the_queue_behind(dsh, tui, workspace):
    _, session, hold = busy(dsh, workspace)
    queue(dsh, session, "A long thought")
    async with tui(dsh.home) as user:
        await user.sees("A long thought", "queued")
        await user.moves_to("Work")
        await user.press("r")
        await user.sees("Queued messages that will not be carried over: 1.")
    hold.release.set()
    dsh.idle(session)
