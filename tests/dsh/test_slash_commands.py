"""DSH's slash commands run, and other text that starts with a slash is a message."""

import pytest

from recall_tui.demo.script import Say
from recall_tui.recall import drafts
from recall_tui.recall.context import Context
from tests.support.images import png
from tests.support.shell import Shell
from tests.support.waiting import until


def permission_mode(rig, session):
    return rig.client.dialect_for(session).projections(session)["permissions"]["currentValue"]


def test_a_command_runs_and_the_model_never_sees_it(any_dsh, workspace):
    shell, session = Shell(any_dsh.home, workspace), any_dsh.session(workspace)

    printed = shell.run("send", session, "--text", " /permission read-only\n").out

    assert permission_mode(any_dsh, session) == "read-only"
    assert "read-only" in printed and "Sent" not in printed
    assert any_dsh.texts(session) == [] and any_dsh.model.requests == []
    assert "empty" in shell.run("send", session, code=1).err


def test_a_command_that_fails_is_an_error_and_stays_in_the_draft(dsh, workspace):
    shell, session = Shell(dsh.home, workspace), dsh.session(workspace)

    assert "unknown preset" in shell.run("send", session, "--text", "/permission reed-only", code=1).err
    assert "unknown preset" in shell.run("send", session, code=1).err
    assert dsh.texts(session) == []


@pytest.mark.parametrize(("text", "warned"), [("/etc/hosts is wrong", False), ("/permision read-only", True)])
def test_other_text_is_sent_and_a_mistyped_command_is_pointed_out(any_dsh, workspace, text, warned):
    session = any_dsh.session(workspace)

    printed = Shell(any_dsh.home, workspace).run("send", session, "--text", text).out

    assert until(lambda: any_dsh.texts(session)) == [text]
    assert ("DSH has no command" in printed) == warned
    any_dsh.idle(session)


def test_a_command_gets_the_drafts_images(any_dsh, workspace, tmp_path):
    session, context, picture = any_dsh.session(workspace), Context(any_dsh.home), png()
    (tmp_path / "mock-up.png").write_bytes(picture.data)
    drafts.attach(context, drafts.load(context, session), tmp_path / "mock-up.png")
    context.close()
    shell = Shell(any_dsh.home, workspace)

    assert "does not accept" in shell.run("send", session, "--text", "/permission read-only", code=1).err
    shell.run("send", session, "--text", "/plan Build this")

    (message,) = until(lambda: any_dsh.client.transcript(session).messages)
    assert (message.text, len(message.images)) == ("Build this", 1)
    any_dsh.idle(session)


def test_a_command_may_wait_for_the_model(dsh, workspace):
    session = dsh.session(workspace)
    for number in range(3):
        dsh.turn(session, f"Message {number}", Say("many words " * 500))

    sent = Shell(dsh.home, workspace).json("send", session, "--text", "/compact")

    assert sent["command"] == "/compact" and "ompacted" in sent["remark"]
    assert len(dsh.texts(session)) == 3
