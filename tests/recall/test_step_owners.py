"""Every tool call that may write is recorded, and owns only what it changed."""

import json
from contextlib import closing
from queue import SimpleQueue

import pytest

from recall_tui.demo.script import Call, Hold, bash, edit, read, subagent, write
from recall_tui.dsh.model import Approval
from recall_tui.recall import preview
from recall_tui.recall.context import Context
from recall_tui.recall.targets import find_target
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.snapshots.timeline.steps import Steps
from tests.support.calls import background_job, needs_approval
from tests.support.programs import NEWEST, OLDEST
from tests.support.shell import Shell, put, texts
from tests.support.waiting import TIMEOUT, until


def manifest(rig, message):
    with closing(Context(rig.home)) as context:
        return preview.manifest(context, find_target(context, message.id, ask_dsh=False))


def recorded(rig, workspace, message):
    """The message's steps, oldest first."""
    manifest(rig, message)  # It is answered after the last capture.
    with closing(SnapshotQueries(rig.home)) as queries:
        catalog, start = queries.store(str(workspace)).catalog, queries.find(message.id)
        ids = {row.step.id for row in catalog.since(start.position) if row.step and row.session == start.session}
        return sorted(Steps(catalog).named(ids).values())


def owners(rig, workspace, message):
    """For each changed path, the tool that changed it, or "outside"."""
    tools = {step.key: step.call.tool for step in recorded(rig, workspace, message)}
    return {c.path: "outside" if c.outside else tools[c.by] for c in manifest(rig, message).changes}


def thinking(rig, hold, message):
    """Wait until the model holds its answer, and the step before that has been captured."""
    until(hold.reached.is_set)
    manifest(rig, message)


def test_each_kind_of_call_is_a_step_and_a_hand_edit_between_them_is_outside(any_dsh, workspace):
    put(workspace, {"poem": "".join(f"line {number}\n" for number in range(12))})
    session, hold, aside = any_dsh.session(workspace), Hold(), Hold()
    any_dsh.model.on("side task", aside, write("side", "1"))
    script = [read("poem"), edit("poem", "line 1\n", "agent\n"), hold, write("new/file", "1")]
    script += [
        bash("echo 1 > half; exit 3"),
        edit("missing", "a", "b"),
        Call("no_such_tool", {}),
        subagent("side task"),
    ]
    message = any_dsh.message(session, any_dsh.send(session, "Work", *script))
    thinking(any_dsh, hold, message)
    put(workspace, {"poem": (workspace / "poem").read_text().replace("line 10", "by hand"), "mine": "1"})
    hold.release.set()
    thinking(any_dsh, aside, message)
    put(workspace, {"also mine": "1"})
    aside.release.set()
    until(lambda: (workspace / "side").exists() and not any_dsh.client.activity())

    *own, nested = steps = recorded(any_dsh, workspace, message)
    assert [step.call.tool for step in own] == ["edit", "write", "bash", "edit", "no_such_tool", "subagent"]
    assert (nested.call.tool, nested.call.outer) == ("write", own[-1].key)
    assert all(step.complete for step in steps)
    outside = dict.fromkeys(("poem", "mine", "also mine"), "outside")
    assert owners(any_dsh, workspace, message) == outside | {"new/file": "write", "half": "bash", "side": "write"}

    Shell(any_dsh.home, workspace).run("recall", message.id, "--yes", "--scope", "files", "--outside", "keep")
    assert set(texts(workspace)) == set(outside)
    assert "agent" not in texts(workspace)["poem"]
    assert "by hand" in texts(workspace)["poem"]


def ask_and_edit(rig, workspace, session, call, *answers):
    """The user edits a file each time that the call waits for approval. The answer None cancels the turn."""
    asks = SimpleQueue()
    with closing(rig.client.watch(lambda e: isinstance(e, Approval) and e.session == session and asks.put(e))):
        message = rig.message(session, rig.send(session, "Ask first", call))
        for answer in answers:
            asked = asks.get(timeout=TIMEOUT)
            manifest(rig, message)
            put(workspace, {"mine": asked.id})
            rig.client.cancel(session) if answer is None else rig.client.approve(asked, answer)
    rig.idle(session)
    return message


def test_a_hand_edit_while_an_approval_waits_is_outside_however_it_is_answered(any_dsh, workspace):
    session = any_dsh.session(workspace, "workspace-write")
    for answer in (False, None, True):
        message = ask_and_edit(any_dsh, workspace, session, needs_approval("echo 1 > made"), answer)
        assert owners(any_dsh, workspace, message) == {"mine": "outside"} | ({"made": "bash"} if answer else {})

    [step] = recorded(any_dsh, workspace, message)
    assert Shell(any_dsh.home, workspace).actions("preview", step.key) == {"made": "delete"}


def test_a_program_and_the_calls_nested_in_it_each_own_their_part(start_dsh, dsh_version, workspace):
    rig = start_dsh(dsh_version, environment={"DSH_TOOLS_MODE": "code" if dsh_version == OLDEST else "ptc"})
    asking = json.dumps(needs_approval("echo 1 > asked").arguments)
    code = f"await tools.write({{file_path: 'written', content: '1'}}); await tools.bash({asking})"
    session = rig.session(workspace, "workspace-write")
    program = {"code": code, "description": "A program"}
    if dsh_version == NEWEST:  # It runs the program in a sandbox, which this machine may lack.
        program |= {"sandbox_permissions": "danger-full-access", "justification": "It must."}
    answers = [True] * (1 + (dsh_version == NEWEST))
    message = ask_and_edit(rig, workspace, session, Call("run_code", program), *answers)

    program, *nested = recorded(rig, workspace, message)
    assert [(step.call.tool, step.call.outer) for step in nested] == [("write", program.key), ("bash", program.key)]
    assert owners(rig, workspace, message) == {"written": "write", "asked": "bash", "mine": "outside"}


@pytest.mark.parametrize("folder", ["", "below/"])
def test_two_sessions_in_one_folder_own_their_work_unless_both_run_commands(dsh, workspace, tmp_path, folder):
    put(workspace, {"below/kept": "1"})
    first, second, hold = dsh.session(workspace), dsh.session(workspace / folder), Hold()

    def gated(name):
        return bash(
            f"touch {tmp_path}/{name}.began; until [ -e {tmp_path}/{name}.go ]; do sleep 0.02; done; touch {name}"
        )

    def meanwhile(name, call):
        until((tmp_path / f"{name}.began").exists)
        manifest(dsh, dsh.turn(second, f"During {name}", call))

    message = dsh.message(first, dsh.send(first, "Long turn", bash("touch one"), hold, gated("two"), gated("three")))
    thinking(dsh, hold, message)
    theirs = dsh.turn(second, "In between", bash("touch between"))
    assert owners(dsh, workspace / folder, theirs) == {"between": "bash"}
    hold.release.set()
    meanwhile("two", write("written", "1"))
    (tmp_path / "two.go").touch()
    meanwhile("three", bash("touch clash"))
    (tmp_path / "three.go").touch()
    dsh.idle(first)

    found = owners(dsh, workspace, message)
    assert [found.pop(f"{folder}{name}") for name in ("between", "written", "clash")] == ["outside"] * 3
    assert (found["one"], found["two"]) == ("bash", "bash")


def test_an_agent_that_deletes_its_workspace_did_that_itself(dsh, shell, workspace):
    put(workspace, {"a": "1", "b/c": "2"})
    message = dsh.turn(dsh.session(workspace), "Clean up", bash(f"rm -rf {workspace}"))

    shell.run("recall", message.id, "--yes", "--scope", "files", cwd=workspace.parent)

    assert texts(workspace) == {"a": "1", "b/c": "2"}


def test_the_manifest_names_the_job_that_may_have_made_an_outside_change(dsh, workspace, tmp_path):
    session, hold = dsh.session(workspace), Hold()
    job = background_job(f"cd {tmp_path}; until [ -e go ]; do sleep 0.02; done; touch {workspace}/built")
    message = dsh.message(session, dsh.send(session, "Build", job, hold))
    thinking(dsh, hold, message)
    (tmp_path / "go").touch()
    until((workspace / "built").exists)
    hold.release.set()
    until(lambda: all(work.session != session for work in dsh.client.activity()))

    plan = manifest(dsh, message)
    assert plan.outside == ["built"]
    assert [
        notice for notice in map(str, plan.notices) if "background job" in notice and f"cd {tmp_path}"[:60] in notice
    ]
