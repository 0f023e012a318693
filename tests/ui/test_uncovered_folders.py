"""The screen never says just that nothing changes, when the agent worked where no snapshot reaches."""

from recall_tui.demo.script import bash


async def test_the_manifest_and_the_confirmation_name_the_other_folder(dsh, workspace, tmp_path, tui):
    (elsewhere := tmp_path / "elsewhere").mkdir()
    dsh.turn(dsh.session(workspace), "Works next door", bash("touch made", workdir=str(elsewhere)))
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("Not restored:")
        assert "The files are as they were" not in user.screen
        await user.press("r")
        await user.sees("No captured file changes.", "Not restored:")
        assert str(elsewhere) in "".join(user.screen.replace("│", "").split())  # A long path wraps.
