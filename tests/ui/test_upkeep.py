"""The exclusions and storage screens, by keys on a real DSH."""

import pytest

from recall_tui.demo.script import bash
from recall_tui.dsh.install import install
from recall_tui.locations import Home
from recall_tui.snapshots.model import SnapshotRequest
from tests.support.shell import Shell


@pytest.fixture
def exclude_txt(dsh):
    dsh.home.exclusions.parent.mkdir(exist_ok=True)
    yield dsh.home.exclusions
    dsh.home.exclusions.unlink(missing_ok=True)


async def test_the_editor_shows_each_patterns_effect_and_saves(dsh, workspace, story, tui, exclude_txt):
    exclude_txt.write_text("# mine\n")
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("restore old.txt")
        await user.press("x")
        await user.sees("# mine", "src/ 2 files")
        await user.type("plan.*\n")
        await user.sees("plan.* −1 file 5 B", "not saved")
        await user.press("tab", "enter")
        await user.sees("src/ −2 files 4 B")
        await user.press("ctrl+s")
        await user.sees("Saved.")
        await user.press("escape")
        await user.sees("Recalling #2 changes 2 files")
    assert exclude_txt.read_text() == "# mine\nplan.*\n/src/\n"


@pytest.mark.parametrize("answer", ["y", "ctrl+q"])
async def test_quitting_asks_about_unsaved_patterns(dsh, story, tui, exclude_txt, answer):
    exclude_txt.write_text("first\n")
    async with tui(dsh.home) as user:
        await user.sees("Tidy up")
        await user.press("x")
        await user.sees("first")
        await user.type("second\x11")  # Ctrl+Q, hard on the heels of the text
        await user.sees("Quit without saving?")
        await user.press("n")
        await user.sees("second", "not saved")
        await user.press("f1", "ctrl+q")
        await user.sees("Quit without saving?")
        await user.press(answer)
        await user.waits_for(lambda: user.app.return_code == 0)
    assert exclude_txt.read_text() == "first\n"


async def test_a_change_made_meanwhile_is_not_overwritten(dsh, story, tui, exclude_txt):
    exclude_txt.write_text("first\n")
    async with tui(dsh.home) as user:
        await user.sees("Tidy up")
        await user.press("x")
        await user.sees("first")
        exclude_txt.write_text("theirs\n")
        await user.type("ours")
        await user.press("ctrl+s")
        await user.sees("Load the file as it is now?")
        await user.press("n", "escape")
        await user.sees("Discard your changes?")
        await user.press("y")
        await user.sees("Tidy up")
    assert exclude_txt.read_text() == "theirs\n"


async def test_a_file_that_is_not_utf8_is_named_and_left(dsh, story, tui, exclude_txt):
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2")
        exclude_txt.write_bytes("数据/\n".encode("gbk"))
        await user.press("x")
        await user.sees("UTF-8", "cannot be edited here")
        await user.press("z", "ctrl+s")
    assert exclude_txt.read_bytes() == "数据/\n".encode("gbk")


async def test_a_key_in_the_manifest_excludes_a_file_which_a_recall_then_leaves(dsh, workspace, tui):
    dsh.turn(dsh.session(workspace), "Make two", bash("echo x > 'a[1]*.log'; echo y > b.txt"))
    async with tui(dsh.home) as user:
        await user.sees("delete a[1]*.log")
        await user.press("tab", "e")
        await user.sees("*.log this workspace")
        await user.press("enter")
        await user.sees("Recalling #1 changes 1 file")
        await user.press("r")
        await user.sees("You get it back")
        await user.press("y")
        await user.sees("Recalled,")
    assert [path.name for path in workspace.iterdir()] == ["a[1]*.log"]


async def test_a_store_in_the_workspace_is_announced(tui, workspace, tmp_path):
    home = Home(tmp_path / "dsh")
    install(home)
    home.make(home.root)
    home.stores.write_text("in the way of the folder")
    async with tui(home, (80, 24), url="http://127.0.0.1:1") as user:
        user.app.context.engine.capture(SnapshotRequest(str(workspace)))
        await user.sees("store in the workspace")
    assert (workspace / ".recall-tui").is_dir()


async def test_storage_compacts_verifies_and_deletes_after_asking(private_dsh, workspace, tui):
    session = private_dsh.session(workspace)
    private_dsh.turn(session, "Make a file", bash("echo x > made.txt"))
    private_dsh.client.rename(session, "The only one")
    async with tui(private_dsh.home) as user:
        await user.sees("● 1", "The only one")
        await user.press("S")
        await user.sees("+ The only one", "Recent snapshot errors")
        await user.press("c")
        await user.sees("Compacted:")
        await user.press("v")
        await user.sees("Every store is sound.")
        await user.press("i")
        await user.sees("Imported 0 snapshots.")
        await user.moves_to("The only one")
        await user.press("enter")
        await user.sees("at a message", "at the end of a turn")
        await user.press("d")
        await user.sees("can never be recalled again")
        await user.press("y")
        await user.sees("Deleted")
        await user.press("escape")
        await user.sees("○ 1", "This message has no snapshot.")
    assert (workspace / "made.txt").exists()


async def test_deleting_a_session_says_why_some_of_its_snapshots_stay(private_dsh, workspace, tui):
    session, shell = private_dsh.session(workspace), Shell(private_dsh.home, workspace)
    message = private_dsh.turn(session, "Make a file", bash("echo x > made.txt"))
    private_dsh.client.rename(session, "The only one")
    shell.run("recall", message.id, "--yes", "--scope", "files")
    why = "2 of this session's snapshots will stay, since undo"
    async with tui(private_dsh.home) as user:
        await user.sees("The only one")
        await user.press("S")
        await user.sees("+ The only one")
        await user.moves_to("The only one")
        await user.press("d")
        await user.sees("can never be recalled again")
        assert why in user.screen
    assert why in shell.run("store", "delete", "--session", session, "--yes").out
    assert shell.json("store", "usage")["workspaces"][0]["snapshots"] == 2
