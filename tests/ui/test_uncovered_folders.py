"""The screen shows what the agent did in other folders, and names those that no snapshot reaches."""

from recall_tui.demo.script import bash
from tests.support.shell import texts


async def test_changes_in_another_folder_stand_apart_and_can_be_taken_out(dsh, workspace, tmp_path, tui):
    (elsewhere := tmp_path.resolve() / "elsewhere").mkdir()
    commands = bash("echo first > a; echo second > b", workdir=str(elsewhere)), bash("true", workdir="/")
    dsh.turn(dsh.session(workspace), "Works next door", *commands)
    async with tui(dsh.home, (120, 30)) as user:
        await user.sees("In other folders:", "elsewhere/a", "-first", "Not restored: /.")
        await user.press("3", "e")
        await user.sees("lies outside the workspace")
        await user.press("r")
        await user.sees("Changes 2 files", "Not restored: /.")
        await user.press("space")
        await user.sees("Changes 1 file")
        await user.press("y")
        await user.sees("Recalled")
    assert texts(elsewhere) == {"a": "first\n"}
