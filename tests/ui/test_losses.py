"""What cannot come back is the first thing on the screen."""

from recall_tui.demo.script import bash
from tests.support.shell import put


async def test_a_loss_heads_a_long_manifest_and_its_confirmation(dsh, workspace, tui):
    put(workspace, {".gitignore": "data/\n", "data/rows": "x" * (17 << 20)})
    dsh.turn(dsh.session(workspace), "Clean up", bash("rm -r data; for n in $(seq 60); do echo $n > f$n; done"))
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("LOST data gone, not saved")
        await user.press("r")
        await user.sees("Lost: data.", "cannot come back", "LOST data gone, not saved", "Changes 60 files")
        assert "left" not in user.screen.replace("left that out", "")


async def test_the_exclusion_editor_says_what_is_unprotected_and_one_key_protects_it(dsh, workspace, tui):
    put(workspace, {".gitignore": "data/\n.env\ndist/\n", "data/rows": "x" * (17 << 20), ".env": "1", "dist/a": "1"})
    dsh.turn(dsh.session(workspace), "Look", bash("touch a"))
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("delete a")
        await user.press("x")
        await user.sees("not protected data/ 1 file 17", "guarded .env", "rebuildable dist/")
        await user.press("shift+tab", "enter")
        await user.sees("!/data +1 file")
        assert "not protected" not in user.screen
