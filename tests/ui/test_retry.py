"""Trying again differently: the draft's model, permission mode, commands and files, and tidying the sessions."""

import uuid
from threading import Event

from recall_tui import language
from recall_tui.demo.script import Hold
from recall_tui.dsh.model import DshError, FileRef
from recall_tui.dsh.session_settings import SettingsClient


async def test_a_retry_changes_the_model_and_the_mode_and_the_session_is_tidied(start_dsh, dsh_version, workspace, tui):
    dsh = start_dsh(dsh_version)  # Choosing a model changes DSH's default.
    original = dsh.session(workspace)
    dsh.turn(original, "Begin")
    dsh.turn(original, "Try it")
    async with tui(dsh.home, size=(80, 24)) as user:
        await user.sees("Recalling #2")
        await user.press("r", "y")
        await user.sees("Recalled", "F6 deepseek", "F7 danger-full-access")
        fork = user.app.screen.session.id
        await user.press("f6")
        await user.sees("its default for new sessions")
        await user.type("v4-pro low\n")
        await user.sees("F6 deepseek-v4-pro · low")
        await user.press("f7")
        await user.sees("no sandbox")
        await user.type("read\n")
        await user.sees("F7 read-only")
        await user.press("ctrl+s")
        await user.waits_for(lambda: dsh.texts(fork) == ["Begin", "Try it"])
        dsh.idle(fork)
        assert SettingsClient(dsh.client, fork).read() == (("deepseek-official", "deepseek-v4-pro", "low"), "read-only")
        assert SettingsClient(dsh.client, original).read().permission == "danger-full-access"

        await user.type("/p")
        await user.sees("/permission Switch", "/plan Enter", "Tab completes")
        assert "/compact" not in user.screen
        await user.press("down", "up", "tab")
        await user.sees("/permission <preset>")
        await user.type("workspace-write")
        await user.press("ctrl+s")
        await user.sees("F7 workspace-write")

        await user.press("escape", "E", "ctrl+u")
        await user.type("[b]新名字\n")
        await user.sees("Messages · [b]新名字")
        await user.press("X")
        await user.sees("Archive the session?")
        assert ("only as a copy" in user.screen) == dsh_version.startswith("0.1")
        await user.press("y")
        await user.waits_for(lambda: user.app.screen.is_active and getattr(user.app.screen, "session", None))
        await user.waits_for(lambda: user.app.screen.session.archived)
        await user.press("X")
        await user.waits_for(lambda: not user.app.screen.session.archived)
        [living] = [row for row in dsh.client.sessions() if not row.archived]
        assert (living.title, dsh.texts(living.id)) == ("[b]新名字", ["Begin", "Try it"])


async def test_nothing_is_sent_behind_a_change_that_failed(dsh, story, tui, monkeypatch):
    typed_ahead = Event()

    def refuse(*_):
        typed_ahead.wait(30)
        raise DshError("It was refused.")

    monkeypatch.setattr(SettingsClient, "choose_permission", refuse)
    async with tui(dsh.home) as user:
        await user.sees("Tidy up")
        await user.type("iOnly look")
        await user.press("f7")
        await user.sees("no sandbox")
        await user.type("read\n")
        await user.no_longer_sees("no sandbox")
        await user.press("ctrl+s")
        await user.sees("Sending…")
        typed_ahead.set()
        await user.sees("The draft was not sent", "F7 danger-full-access", "Only look")
    assert dsh.texts(story) == ["Write the plan", "Tidy up"]


async def test_any_file_is_attached_and_a_working_session_is_not_archived(dsh, workspace, tui, tmp_path):
    session, hold, content = dsh.session(workspace), Hold(), uuid.uuid4().bytes
    (tmp_path / "draft.json").write_bytes(content)  # The draft itself is stored under this name.
    dsh.model.on("Read it", hold)
    async with tui(dsh.home) as user:
        await user.sees("No messages yet")
        await user.type("iRead it")
        await user.press("ctrl+o")
        await user.type(f"{tmp_path}/draft.json\n")
        await user.sees("1/1")
        await user.press("tab", "s", "ctrl+u")
        await user.type(f"{tmp_path}/copy\n")
        await user.sees("Saved")
        assert (tmp_path / "copy").read_bytes() == content
        await user.press("ctrl+s")
        await user.sees("Steer")
        await user.press("escape", "X")
        await user.sees("Archive the session?")
        await user.press("y")
        await user.sees("still at work")
        hold.release.set()
    [message] = dsh.idle(session).messages
    assert [block.name for block in message.blocks if isinstance(block, FileRef)] == ["draft.json"]
    assert not dsh.listed(session).archived


async def test_the_palette_knows_english_names_in_chinese(offline, tui):
    async with tui(offline.home) as user:
        language.use("zh-CN")
        await user.press("ctrl+p")
        await user.sees("逆转上一次")
        await user.type("recall cursor")
        await user.no_longer_sees("逆转上一次")
        await user.sees("撤回光标")
