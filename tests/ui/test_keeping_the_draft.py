"""Nothing that the user has written is lost, whatever fails or happens meanwhile."""

import shlex
import sys
import tempfile
import threading
from contextlib import nullcontext

import pytest

from recall_tui.dsh.client import Client
from recall_tui.errors import RecallError
from recall_tui.recall import drafts
from recall_tui.ui.app import RecallApp
from recall_tui.ui.panes import draft as draft_pane


@pytest.fixture
def session(dsh, workspace, monkeypatch):
    monkeypatch.setattr(draft_pane, "SAVE_SECONDS", 600)  # Only the test's keys save the draft.
    dsh.turn(session := dsh.session(workspace), "First")
    return session


@pytest.fixture
def editor_saves(monkeypatch, tmp_path):
    def saves(data):
        (tmp_path / "editor.py").write_text(f"import sys, pathlib; pathlib.Path(sys.argv[1]).write_bytes({data!r})")
        monkeypatch.setenv("VISUAL", shlex.join([sys.executable, str(tmp_path / "editor.py")]))

    monkeypatch.setattr(RecallApp, "suspend", lambda _: nullcontext())
    return saves


async def writes(user, text):
    await user.sees("Done.")
    await user.waits_for(lambda: not user.app.main.panes.draft.editor.read_only)
    await user.press("i")
    await user.type(text)
    await user.sees(text)


def fail(*_, **__):
    raise RecallError("The disk is on fire.")


async def test_a_message_that_returns_to_the_draft_outlasts_a_failed_send(dsh, session, tui, monkeypatch):
    async with tui(dsh.home) as user:
        await writes(user, "Mine")
        drafts.append(user.app.context, session, "queued", ["Returned"])
        with monkeypatch.context() as patch:
            patch.setattr(Client, "send", fail)
            await user.press("ctrl+s")
            await user.sees("The disk is on fire.")
        await user.press("!", "ctrl+s")
        await user.waits_for(lambda: len(dsh.texts(session)) == 2)
    assert dsh.texts(session)[-1] == "Mine!\n\nReturned"
    dsh.idle(session)


async def test_a_slow_send_clears_only_what_it_sent(dsh, session, tui, monkeypatch, editor_saves):
    begun, go, send = threading.Event(), threading.Event(), Client.send
    monkeypatch.setattr(Client, "send", lambda *given, **more: (begun.set(), go.wait(60), send(*given, **more)))
    editor_saves(b"Written too early")
    async with tui(dsh.home) as user:
        await writes(user, "Mine")
        await user.press("ctrl+s")
        await user.waits_for(begun.is_set)
        drafts.append(user.app.context, session, "queued", ["Returned"])
        await user.press("ctrl+g")
        meanwhile = user.app.focused.text
        go.set()
        await user.waits_for(lambda: user.app.focused.text == "Returned")
    assert meanwhile == "Mine"
    dsh.idle(session)


async def test_text_that_could_not_be_saved_is_saved_on_quitting(dsh, session, tui, monkeypatch):
    async with tui(dsh.home) as user:
        await writes(user, "Mine")
        with monkeypatch.context() as patch:
            patch.setattr(drafts, "set_text", fail)
            await user.press("escape", "n")
            await user.sees("The disk is on fire.")
    assert drafts.load(user.app.context, session).text == "Mine"


async def test_an_edit_that_cannot_be_read_back_is_kept(dsh, session, tui, tmp_path, monkeypatch, editor_saves):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    editor_saves(written := "很长的消息".encode("gbk"))
    async with tui(dsh.home) as user:
        await writes(user, "Mine")
        await user.press("ctrl+g")
        await user.sees("UTF-8")
        assert [path.read_bytes() for path in tmp_path.glob("*/message.md")] == [written]
        await user.sees("Your edit is in")


async def test_a_name_that_begins_with_a_tilde_is_attached_and_sent(dsh, session, tui, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "~$plan.docx").write_bytes(b"plan")
    async with tui(dsh.home) as user:
        await writes(user, "Mine")
        await user.press("ctrl+o")
        await user.type("~$plan.docx\n")
        await user.sees("4 B · 1/1")
        await user.press("ctrl+s")
        await user.sees("▌ ▤ ~$plan.docx")
        assert "cannot hand" not in user.screen
    dsh.idle(session)
