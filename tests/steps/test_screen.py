"""Steps in the TUI."""

import pytest

from recall_tui.demo.script import Hold, bash, read, subagent, write
from recall_tui.dsh.model import Step
from recall_tui.ui.panes.message_rows import MessageRow, Rows, StepRow
from tests.support.shell import texts


async def test_a_bad_step_is_found_read_and_taken_back(dsh, workspace, tui):
    session = dsh.session(workspace)
    ruin = bash("echo ruined > a.txt; echo [b]no way; exit 3")
    dsh.turn(session, "Work", write("a.txt", "fine\n"), read("a.txt"), bash("true"), ruin, write("b.txt", "b\n"))
    async with tui(dsh.home) as user:
        await user.sees("✗1 2 files +2", "delete a.txt −1 step 1.4")
        await user.press("space")
        await user.sees("✓ 1 write a.txt 1 file +1", "✓ 2 read a.txt", "exit 3 · 1 file +1 −1")
        await user.type("JJ")
        await user.sees("Step 1.4 bash exit 3", "▌ [b]no way", "+ruined", "Recalling step 1.4 changes 2 files")
        await user.press("t")
        await user.sees("Step 1.4 changed 1 file")
        await user.press("t", "J")
        await user.sees("Recalling step 1.5 changes 1 file")
        await user.press("J")
        await user.sees("No later step failed or changed files.")
        await user.press("up", "r")
        await user.sees("Recall step 1.4", "the rest of its turn leave the chat", "step 1.5")
        await user.press("y")
        await user.sees("Recalled, 2 files changed")
        assert texts(workspace) == {"a.txt": "fine\n"}
        assert user.app.focused.text == ""
        await user.press("escape", "space")
        await user.sees("✓ 3 bash true", "Work 2 of 2 1 file +1")
        assert "exit 3" not in user.screen


async def test_steps_appear_while_the_turn_runs(dsh, workspace, tui):
    session, first, second, side = dsh.session(workspace), Hold(), Hold(), Hold()
    dsh.model.on("Side", side, write("side.txt", "s\n"))
    dsh.send(session, "Work", write("a.txt", "a\n"), first, subagent("Side"), second)
    async with tui(dsh.home, size=(80, 24)) as user:
        await user.sees("Work 1 file")
        await user.press("space", "down")
        await user.sees("▸ ✓ 1 write a.txt 1 file +1", "Step 1.1 write succeeded", "Recalling step 1.1")
        first.release.set()
        await user.sees("▸ ✓ 2 subagent Side task")
        await user.press("up")
        side.release.set()
        await user.sees("✓ 2.1 write side.txt 1 file +1", "Side task 1 file +1", "▸ ✓ 1 write")
        second.release.set()
    dsh.idle(session)


@pytest.mark.parametrize("listed", [range(5), [1, 3, 4], []])
def test_rows_are_found_without_being_made(listed):
    below = {at: [StepRow(at, Step(f"{at}.{n}", "", "", "", 0), "") for n in range(at % 4)] for at in (3, 1, 2, 4, 9)}
    expected = [row for at in listed for row in (MessageRow(at), *below.get(at, ()))]
    rows = Rows(listed, below)
    assert list(rows) == expected
    assert [rows.line_of(row.message_index, row.key) for row in expected] == list(range(len(expected)))
    assert rows.line_of(9) is None
