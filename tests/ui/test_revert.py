"""Reverting a turn, choosing hunks and naming a snapshot, by keys."""

import threading

from recall_tui.demo.script import bash
from recall_tui.ui.panes import changes
from tests.revert.turns import numbered
from tests.support.shell import Shell, put, texts


async def test_hunks_are_taken_out_of_a_revert_and_of_a_recall(tui, dsh, workspace):
    put(workspace, {"a.txt": numbered()})
    session = dsh.session(workspace)
    dsh.turn(session, "Spell them", bash("sed -i 's/^1$/one/; s/^10$/ten/; s/^20$/twenty/' a.txt; echo b > b.txt"))
    dsh.turn(session, "The last too", bash("sed -i 's/^30$/last/' a.txt"))
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("Recalling #2 changes 1 file")
        await user.press("up", "R")
        await user.sees("Revert turn 1", "Changes 2 files", "step 1.1")
        assert "Scope" not in user.screen
        await user.press("enter")
        await user.sees("✓ 1/3")
        await user.press("right_curly_bracket", "space", "n")
        await user.sees("✓ 1/1")
        await user.press("space", "p", "escape")
        await user.sees("◐ modify a.txt", "· skip b.txt", "Changes 1 file")
        await user.press("enter")
        await user.sees("✓ 1/3", "· skip 2/3")
        await user.press("escape", "y")
        await user.sees("Reverted: 1 file changed")
        assert texts(workspace) == {"a.txt": numbered(n10="ten", n30="last"), "b.txt": "b\n"}

        await user.sees("Recalling #1 changes 2 files")
        await user.press("d")
        await user.sees("✓ 1/2", "-last")
        await user.press("space")
        await user.sees("· skip 1/2")
        put(workspace, {"a.txt": numbered(n1="mine", n10="ten", n30="last")})
        await user.press("escape", "r")
        await user.sees("changed since its hunks were")
        await user.moves_to("a.txt")
        await user.press("space")
        await user.sees("✓ modify a.txt")
        await user.press("K")
        await user.sees("Only this session's work")
        await user.no_longer_sees("Checking…")
        await user.press("enter")
        await user.sees("✓ 1/2")
        await user.press("space", "escape", "2")
        await user.sees("◐ modify a.txt")
        await user.press("y")
        await user.sees("Recalled: 2 files changed")
        assert texts(workspace) == {"a.txt": numbered(n1="mine", n10="ten")}


async def test_the_manifest_from_before_an_operation_does_not_outlast_it(tui, dsh, workspace, monkeypatch):
    session = dsh.session(workspace)
    dsh.turn(session, "First", bash("echo one > a.txt"))
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("Recalling #1 changes 1 file")
        await user.press("R")
        await user.sees("Revert turn 1", "Changes 1 file")
        released, load = threading.Event(), changes.load
        monkeypatch.setattr(changes, "load", lambda *arguments: released.wait() and load(*arguments))
        try:
            await user.press("y")
            await user.sees("Reverted: 1 file changed")
            assert "a.txt" not in user.screen.replace("> a.txt", "")
            await user.press("d")
            await user.sees("Comparing…")
            assert "no changes" not in user.screen
        finally:
            released.set()
        await user.sees("The files are as they were")


async def test_named_snapshots_stand_among_the_messages_and_are_recalled(tui, dsh, workspace):
    shell = Shell(dsh.home, workspace)
    shell.run("snapshot", "--name", "Empty")
    session = dsh.session(workspace)
    dsh.turn(session, "First", bash("echo one > a.txt"))
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("First")
        await user.press("N")
        await user.type("It [works]\n")
        await user.sees("◆", "It [works]")
        dsh.turn(session, "Second", bash("echo two > a.txt"))
        await user.sees("Second", "Empty")  # The list grows a frame later.
        listed = [
            name for line in user.lines[1:] for name in ("Empty", "First", "It [works]", "Second") if name in line
        ]
        assert listed[:4] == ["Empty", "First", "It [works]", "Second"]

        await user.moves_to("Empty")
        await user.sees("delete a.txt")
        await user.moves_to("It [works]")
        await user.sees("modify a.txt")
        await user.press("R")
        await user.sees("Only a turn or a step")
        await user.press("r")
        await user.sees("The conversation stays as it is.")
        await user.press("y")
        await user.sees("Recalled: 1 file changed")
    assert texts(workspace) == {"a.txt": "one\n"}
    assert dsh.texts(session) == ["First", "Second"]


async def test_the_undo_of_a_revert_names_its_message_offers_no_chat_and_blames_nobody(tui, dsh, workspace):
    session, shell = dsh.session(workspace), Shell(dsh.home, workspace)
    message = dsh.turn(session, "Spell them", bash("echo one > a.txt"))
    shell.run("attempts", message.id)  # The store learns the message's label, as it does under an open TUI.
    shell.run("revert", message.id, "--yes")
    dsh.turn(session, "Later", bash("echo two > a.txt"))
    assert "Spell them" in shell.run("history").out
    assert "have changed since that operation: a.txt" in shell.run("undo", "--yes", code=3).err
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("Recalling #2")
        await user.press("u")
        await user.sees("Undo this revert", "have changed since that operation")
        assert "Scope" not in user.screen
        await user.press("R")
        await user.sees("Those files go back too, without their later changes.")
