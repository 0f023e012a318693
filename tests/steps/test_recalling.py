"""Going back to a step with the chat, on a real DSH."""

import json
import os

from recall_tui.demo.script import Call, Together, bash, read, write
from tests.recall.test_kills import killed, live
from tests.support.programs import OLDEST
from tests.support.shell import Shell, texts


def steps_of(rig, session):
    found = rig.client.steps(session, rig.client.transcript(session).messages)
    return {step.summary: step.id for steps in found.values() for step in steps}


def test_files_and_chat_go_back_to_just_before_a_step(any_dsh, workspace):
    shell, session = Shell(any_dsh.home, workspace), any_dsh.session(workspace)
    script = write("a", "1"), Together([write("b", "2"), bash("rm a"), bash("echo 3 > c")]), bash("echo 4 > d")
    message = any_dsh.turn(session, "Work", *script).id
    steps = steps_of(any_dsh, session)

    result = shell.json("recall", steps["rm a"][:8], "--yes")
    fork = result["session"]
    assert texts(workspace) == {"a": "1", "b": "2"}
    assert result["draft"] == {"text": "", "images": []}
    assert (list(steps_of(any_dsh, fork)), live(any_dsh, workspace)) == (["a", "b"], [fork])
    assert shell.actions("show", message) == {"a": "restore", "b": "restore"}

    any_dsh.turn(fork, "Go on, but keep it", bash("echo 5 > e"))
    asked = next(request for request in any_dsh.model.requests if request.session == fork)
    assert sum(item.calls_tool for item in asked.messages) == 2
    assert any("Take them as not run" in item.text for item in asked.messages)

    # The first step of a turn keeps its message, and our own recall is not an outside change.
    again = shell.json("recall", steps["a"], "--yes")["session"]
    assert (texts(workspace), any_dsh.texts(again), steps_of(any_dsh, again)) == ({}, ["Work"], {})
    back = shell.json("undo", "--yes")["session"]
    assert texts(workspace) == {"a": "1", "b": "2", "e": "5\n"}
    assert (list(steps_of(any_dsh, back)), live(any_dsh, workspace)) == (["a", "b", "echo 5 > e"], [back])


def test_a_subagents_step_and_a_step_that_only_reads(dsh, workspace):
    shell, session = Shell(dsh.home, workspace), dsh.session(workspace)
    dsh.model.on("Side", write("one", "1"), write("two", "2"))
    side = Call("subagent", {"description": "Help", "prompt": "Side\n"})
    wait = bash("until [ -e two ]; do sleep 0.05; done")
    dsh.turn(session, "Work", write("a", "1"), read("./a"), write("b", "2"), side, read("./b"))
    dsh.turn(session, "Wait", wait, write("z", "3"), read("./z"))
    steps = steps_of(dsh, session)

    assert shell.actions("preview", steps["./z"]) == {}
    assert set(shell.actions("preview", steps["./a"])) == {"b", "one", "two", "z"}
    assert shell.actions("show", steps["./a"]) == {}
    assert "nothing to revert" in shell.run("revert", steps["./a"], "--yes", code=3).err

    result = shell.json("recall", steps["two"], "--yes")
    assert "the chat is cut before that one: “subagent Help”" in result["notices"][0]
    assert (set(texts(workspace)), list(steps_of(dsh, result["session"]))) == ({"a", "b", "one"}, ["a", "./a", "b"])


def test_a_turn_that_was_cut_is_reverted_as_far_as_it_went(dsh, workspace):
    shell, session = Shell(dsh.home, workspace), dsh.session(workspace)
    message = dsh.turn(session, "Work", bash("echo 1 > a"), bash("echo 2 > a")).id
    shell.run("recall", steps_of(dsh, session)["echo 2 > a"], "--yes")
    assert shell.actions("revert", message, "--yes") == {"a": "delete"}


def test_a_fork_made_in_dsh_owns_the_steps_that_it_inherited(dsh, workspace):
    shell, session = Shell(dsh.home, workspace), dsh.session(workspace)
    dsh.turn(session, "Work", write("a", "1"), write("b", "2"))
    branch = dsh.client.dialect_for(session).request("session/fork", sessionId=session)["sessionId"]
    changes = shell.json("preview", steps_of(dsh, branch)["b"], "--session", branch)["changes"]
    assert [(change["path"], change["outside"]) for change in changes] == [("b", False)]


def test_a_recall_that_is_killed_after_its_fork_is_taken_back(any_dsh, workspace):
    shell, session = Shell(any_dsh.home, workspace), any_dsh.session(workspace)
    any_dsh.turn(session, "Work", write("a", "1"), write("b", "2"))
    assert killed(shell, "fork", "recall", steps_of(any_dsh, session)["b"])
    assert len(live(any_dsh, workspace)) == 2
    assert "has been taken back" in shell.run("history").err
    assert (live(any_dsh, workspace), set(texts(workspace))) == ([session], {"a", "b"})


async def test_where_dsh_cannot_cut_the_user_chooses(start_dsh, workspace, tui):
    rig = start_dsh(OLDEST, environment={"DSH_TOOLS_MODE": "code"})
    shell, session = Shell(rig.home, workspace), rig.session(workspace)
    calls = (json.dumps(bash(command).arguments) for command in ("touch a", "touch b; exit 4"))
    code = "".join(f"await tools.bash({arguments});" for arguments in calls)
    message = rig.turn(session, "Work", Call("run_code", {"code": code, "description": "Both"})).id
    outer, first, second = shell.json("log", session, "--steps")["messages"][0]["steps"]
    assert (outer["changed"], first["outer"], second["exit_code"], second["changed"]) == (
        ["a", "b"],
        outer["id"],
        4,
        ["b"],
    )

    rig.stop()
    shell.run("uninstall")
    rig.start()
    recall = "recall", second["id"], "--url", rig.url
    refusal = shell.run(*recall, "--yes", code=3).err
    assert "`--scope files`" in refusal and f"recall {message}" in refusal
    assert set(texts(workspace)) == {"a", "b"}

    async with tui(rig.home, size=(80, 24), url=rig.url) as user:
        await user.sees("Install the bridge?")
        await user.press("n")
        await user.sees("Recalling #1 changes 2 files")
        await user.type("JJJ")
        await user.sees("Recalling step 1.1.2 changes 1 file")
        await user.press("r")
        await user.sees("cannot cut inside a turn", "● Files only", "4 ○ Files and chat, to the start of the turn")
        await user.press("4")
        await user.sees("4 ● Files and chat, to the start", "Changes 2 files", "and its answer leave the chat")
        await user.sees("step 1.1.1")

    keyboard, terminal = os.openpty()
    os.write(keyboard, b"turn\nyes\n")
    asked = shell.run(*recall, stdin=terminal).err
    os.close(keyboard)
    os.close(terminal)
    assert "[files/turn/no]" in asked and "with this in its draft: Work" in asked
    assert (texts(workspace), [rig.texts(name) for name in live(rig, workspace)]) == ({}, [[]])
