"""What a turn or a step did, and a step as a target, with no DSH."""

import json
from contextlib import contextmanager

from recall_tui.snapshots.model import SnapshotRequest, ToolCall, Trigger


def capture(project, trigger, **fields):
    project.context.engine.capture(SnapshotRequest(str(project.root), trigger, "one", turn="one:1", **fields))


@contextmanager
def step(project, name, outer=""):
    call = ToolCall(name, "bash", outer=outer)
    capture(project, Trigger.STEP_START, step=call)
    yield
    capture(project, Trigger.STEP_END, step=call)


def ask(project, *words):
    done = project.run(*words, "--json")
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def changed_lines(shown):
    return [line for line in shown["patch"].splitlines() if line[0] in "+-" and line[:3] not in ("+++", "---")]


def test_a_turn_shows_only_what_its_steps_did_and_each_step_is_a_target(scanned):
    project = scanned
    project.put({"a.txt": "1\n2\n3\n"})
    capture(project, Trigger.TURN_START, with_steps=True)
    capture(project, Trigger.MESSAGE, message="message")
    with step(project, "first"):
        project.put({"a.txt": "one\n2\n3\n", "b.txt": "draft\n"})
    project.put({"a.txt": "one\nmine\n3\n", "mine.txt": "mine\n"})
    with step(project, "outer"):
        project.put({"b.txt": "final\n"})
        with step(project, "nested", outer="outer"):
            project.put({"a.txt": "one\nmine\nthree\n"})
    assert "It has not ended, or its end was not recorded." in ask(project, "show", "message")["notices"]
    capture(project, Trigger.TURN_END)

    turn = ask(project, "show", "message")
    assert changed_lines(turn) == ["-1", "+one", "-3", "+three", "+final"]
    assert turn["notices"] == ["These changed meanwhile, but are not known to be its work: a.txt, mine.txt"]
    assert changed_lines(ask(project, "show", "outer")) == ["-3", "+three", "-draft", "+final"]
    assert changed_lines(ask(project, "show", "out", "b.txt")) == ["-draft", "+final"]

    assert {row["path"]: row["by"] for row in ask(project, "preview", "first")["changes"]} == {
        "a.txt": "nested",
        "b.txt": "outer",
        "mine.txt": None,
    }
    assert "modify  a.txt  (step nested)" in project.run("preview", "nested").stdout
    ask(project, "recall", "nested", "--scope", "files", "--yes")
    assert [(project.root / name).read_text() for name in ("a.txt", "b.txt")] == ["one\nmine\n3\n", "final\n"]
    assert {row["path"]: row["by"] for row in ask(project, "preview", "first")["changes"]}["a.txt"] == "first"

    by_hand = project.run("show", project.snapshot().id)
    assert (by_hand.returncode, "neither a message nor a step" in by_hand.stderr) == (2, True)
