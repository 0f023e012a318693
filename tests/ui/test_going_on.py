"""The screen keeps up with a user who goes straight on."""

import threading

import pytest

from recall_tui.demo.script import bash
from recall_tui.errors import RecallError
from recall_tui.recall.flow import Flow
from recall_tui.ui.widgets import subtitle

READY = "You get it back"


def held(monkeypatch, method, failure=None):
    """The flow's method waits for the returned event, as on a busy machine."""
    go, original = threading.Event(), getattr(Flow, method)

    def slow(*arguments, **options):
        go.wait(60)
        if failure:
            raise failure
        return original(*arguments, **options)

    monkeypatch.setattr(Flow, method, slow)
    return go


@pytest.mark.parametrize("slow_part", ["propose", "confirm"])
async def test_text_typed_right_after_confirming_reaches_the_draft(dsh, story, tui, monkeypatch, slow_part):
    go = held(monkeypatch, slow_part)
    async with tui(dsh.home) as user:
        await user.sees("restore old.txt")
        await user.press("r")
        await user.sees("Checking…" if slow_part == "propose" else READY)
        await user.type("y, quick: 3 réglagesx\x7f\n再")
        go.set()
        await user.sees("Recalled, 4 files changed")
        await user.type("来")
        await user.waits_for(lambda: user.app.focused.text == "Tidy up, quick: 3 réglages\n再来")


async def test_keys_are_commands_again_after_a_recall_fails(dsh, story, tui, monkeypatch):
    go = held(monkeypatch, "confirm", RecallError("The disk is on fire."))
    async with tui(dsh.home) as user:
        await user.sees("restore old.txt")
        await user.press("r")
        await user.sees(READY)
        await user.type("y3")
        go.set()
        await user.sees("The disk is on fire.", "● Files and chat")
        await user.press("2")
        await user.sees("● Files only")


async def test_the_note_on_a_recalled_draft_clears(dsh, story, tui, monkeypatch):
    monkeypatch.setattr(subtitle, "SECONDS", 0.01)
    async with tui(dsh.home) as user:
        await user.sees("restore old.txt")
        await user.press("r")
        await user.sees(READY)
        await user.press("y")
        await user.waits_for(lambda: user.app.main.session.id != story)
        await user.type("!")
        await user.sees("Tidy up!")
        await user.no_longer_sees("Recalled, 4 files changed")


async def test_enter_on_a_folder_shows_its_diff_and_keeps_the_cursor(dsh, workspace, tui):
    dsh.turn(dsh.session(workspace), "Add", bash("echo 1 > a.txt; mkdir src; echo first > src/x; echo second > src/y"))
    async with tui(dsh.home) as user:
        await user.sees("delete a.txt")
        await user.press("r")
        await user.sees(READY)
        await user.moves_to("▽ src/")
        await user.press("enter")
        await user.sees("file 1 of 2", "-first")
        await user.press("n")
        await user.sees("file 2 of 2", "-second")
        await user.press("escape")
        await user.sees(READY, "▸✓ ▽ src/")


async def test_a_rule_just_added_for_this_workspace_is_in_sight(dsh, story, tui):
    async with tui(dsh.home) as user:
        await user.sees("restore old.txt")
        await user.press("3")
        await user.moves_to("notes.txt")
        await user.press("e", "enter")
        await user.sees("Excluded /notes.txt")
        await user.press("x")
        await user.sees("/notes.txt −1 file")
