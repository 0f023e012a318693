"""`log --steps` on a real DSH."""

from recall_tui.demo.script import Call, Together, bash, edit, read, subagent, write
from recall_tui.dsh.model import Approval
from tests.support.calls import needs_approval
from tests.support.shell import Shell
from tests.support.waiting import until


def test_every_call_is_listed_with_its_end_and_its_files(any_dsh, workspace):
    shell, session = Shell(any_dsh.home, workspace), any_dsh.session(workspace, "workspace-write")
    asked = []
    watch = any_dsh.client.watch(asked.append)
    any_dsh.send(session, "Ask", needs_approval("touch never"))
    approval = until(lambda: next((e for e in asked if isinstance(e, Approval) and e.session == session), None))
    any_dsh.client.approve(approval, False)
    watch.close()
    any_dsh.idle(session)
    any_dsh.command(session, "/permission danger-full-access")

    any_dsh.send(session, "Wait", bash("touch begun; sleep 100"))
    until((workspace / "begun").exists)
    any_dsh.client.cancel(session)
    any_dsh.idle(session)

    any_dsh.model.on("In front", write("front.txt", "front"))
    any_dsh.model.on("Behind", read("a.txt"), bash("touch behind.txt"))
    in_front = Call("subagent", {"description": "Front", "prompt": "In front\n", "run_in_background": False})
    together = Together([write("a.txt", "a"), bash("echo why; touch b c; exit 3")])
    any_dsh.turn(session, "Work", together, edit("none", "a", "b"), in_front, subagent("Behind"))

    def listed():
        return [step for message in shell.json("log", session, "--steps")["messages"] for step in message["steps"]]

    until((workspace / "behind.txt").exists)
    until(lambda: not [item for item in any_dsh.client.activity() if item.session == session])
    steps = listed()
    tools = {step["id"]: step["summary"] for step in steps}
    assert [(s["tool"], s["ok"], s["state"], s["exit_code"], s["changed"], tools.get(s["outer"])) for s in steps] == [
        ("bash", False, "denied", None, [], None),
        ("bash", False, "cancelled", None, ["begun"], None),
        ("write", True, "ok", None, ["a.txt"], None),
        ("bash", False, "failed", 3, ["b", "c"], None),
        ("edit", False, "failed", None, [], None),
        ("subagent", True, "ok", None, ["front.txt"], None),
        ("write", True, "ok", None, ["front.txt"], "Front"),
        ("subagent", True, "ok", None, ["behind.txt"], None),
        ("read", True, "ok", None, [], "Side task"),
        ("bash", True, "ok", None, ["behind.txt"], "Side task"),
    ]
    assert "exit 3    bash  echo why; touch b c; exit 3  [b, c]" in shell.run("log", session, "--steps").out
    assert any_dsh.client.transcript(session).messages[2].steps[1].output == "why\n[exit code: 3]"
