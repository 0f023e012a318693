"""What cannot come back is the first thing on the screen."""

from recall_tui.demo.script import bash
from recall_tui.snapshots.model import Skipped, SkipReason
from recall_tui.ui.panes import changes, manifest_rows
from tests.support.shell import put


async def test_a_loss_heads_a_long_manifest_and_its_confirmation(dsh, workspace, tui, monkeypatch):
    monkeypatch.setattr(changes, "SLOW_SECONDS", 60)  # A slow load would clear the list, and reset its cursor anyway.
    put(workspace, {".gitignore": "data/\n", "data/rows": "x" * (17 << 20)})
    dsh.turn(dsh.session(workspace), "Clean up", bash("rm -r data; for n in $(seq 60); do echo $n > f$n; done"))
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("LOST data gone, not saved")
        await user.press("3", "end", "t")
        await user.sees("Turn 1 changed", "f9")
        await user.press("t")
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


async def test_a_copy_of_a_secret_is_masked_until_asked_for(dsh, workspace, tui):
    put(workspace, {".gitignore": "*.key\n", "a.key": "hunter2\n"})
    dsh.turn(dsh.session(workspace), "Back it up", bash("cp a.key backup"))
    async with tui(dsh.home, (120, 40)) as user:
        await user.sees("delete backup")
        await user.press("3")
        await user.sees("It may hold secrets")
        assert "hunter2" not in user.screen
        await user.press("v")
        await user.sees("-hunter2")
        await user.press("v")
        await user.sees("It may hold secrets")


async def test_a_secret_is_masked_until_asked_for_and_a_tick_takes_a_rotated_key_back(dsh, workspace, tui):
    put(workspace, {".gitignore": "*.key\ndist/\n", "a.key": "first\n", "b.key": "first\n", "dist/a": "1"})
    dsh.turn(dsh.session(workspace), "Rotate", bash("rm -r dist; echo second | tee a.key b.key >/dev/null"))
    async with tui(dsh.home, (120, 40)) as user:
        await user.sees("LOST dist", "modify b.key")
        put(workspace, {"b.key": "by hand\n"})
        await user.sees("left b.key")
        await user.press("3", "home", "P")
        await user.sees("dist is saved from the next snapshot on")
        await user.press("down")
        await user.sees("It may hold secrets")
        assert "first" not in user.screen
        await user.press("v")
        await user.sees("+first")
        await user.press("down", "space", "r")
        await user.sees("Changes 2 files", "modify b.key")


def test_a_short_path_leaves_its_room_to_the_reason():
    row = manifest_rows.remark(Skipped(".env", SkipReason.GUARDED_CHANGED), 70, is_plan=True)
    assert "".join(text for text, _ in row).endswith(" guarded, and may be your own change")


async def test_a_narrow_confirmation_says_why_a_secret_stays_and_how_to_take_it_back(dsh, workspace, tui):
    put(workspace, {".gitignore": "*.key\n", "a.key": "first\n"})
    dsh.turn(dsh.session(workspace), "Rotate", bash("echo second > a.key"))
    async with tui(dsh.home, (80, 24)) as user:
        await user.sees("modify a.key")
        put(workspace, {"a.key": "by hand\n"})
        await user.sees("left a.key")
        await user.press("r")
        await user.sees("1 left alone · Space includes a guarded file")
