"""Every folder that the recalled turns worked in is restored or named."""

import subprocess

import pytest

from recall_tui.demo.script import Call, Hold, bash, subagent, write
from tests.support.shell import Shell, put, texts
from tests.support.waiting import until

WORKTREES = [
    {"id": "worktree", "name": "@deepseek-ai/dsh-experimental-worktree"},
    {"id": "tool-worktree", "name": "@deepseek-ai/dsh-experimental-tool-worktree"},
]


def move_to(folder):
    return Call("working_directory", {"cd": str(folder)})


def names(notices, folder):
    return any(line.startswith(f"Not restored: {folder}. ") for line in notices)


@pytest.fixture
def elsewhere(tmp_path):
    (folder := tmp_path.resolve() / "elsewhere").mkdir()
    return folder


@pytest.mark.parametrize("scope", ["both", "files", "chat"])
def test_a_folder_that_the_agent_came_back_from_is_named(dsh, shell, workspace, elsewhere, scope):
    session = dsh.session(workspace)
    earlier = dsh.turn(session, "Only talks")
    dsh.turn(session, "Goes and returns", move_to(elsewhere), write("a.txt", "1"), move_to(workspace))
    later = dsh.turn(session, "Stays at home")

    assert shell.json("preview", later.id)["notices"] == []
    assert "No files to change." not in shell.run("preview", earlier.id).out
    assert names(shell.json("preview", earlier.id)["notices"], elsewhere)
    assert names(shell.json("recall", earlier.id, "--yes", "--scope", scope)["notices"], elsewhere)


def test_a_folder_is_named_while_its_turn_still_runs(dsh, shell, workspace, elsewhere):
    session, hold = dsh.session(workspace), Hold()
    script = move_to(elsewhere), write("a.txt", "1"), move_to(workspace), hold
    message = dsh.message(session, dsh.send(session, "Goes, returns and works on", *script))
    until(hold.reached.is_set)

    assert names(shell.json("preview", message.id)["notices"], elsewhere)
    assert names(shell.json("recall", message.id, "--yes", "--stop")["notices"], elsewhere)


def test_a_subagents_own_folder_is_named(dsh, shell, workspace, elsewhere):
    session = dsh.session(workspace)
    dsh.model.on("Work over there", write("a.txt", "1"))
    call = subagent("Work over there")
    message = dsh.turn(session, "Delegates", call._replace(arguments={**call.arguments, "cwd": str(elsewhere)}))
    until(lambda: texts(elsewhere) and not dsh.client.activity())

    assert names(shell.json("preview", message.id)["notices"], elsewhere)


def test_a_commands_folder_is_named_only_if_the_snapshot_lacks_it(any_dsh, workspace, elsewhere):
    put(workspace, {".gitignore": "data/\n", "data/db": "0", "src/a.py": "0"})
    commands = [bash("echo 1 > made", workdir=folder) for folder in ("src", "data", str(elsewhere))]
    message = any_dsh.turn(any_dsh.session(workspace), "Runs in three folders", *commands)

    notices = Shell(any_dsh.home, workspace).json("preview", message.id, "--path", "src")["notices"]

    assert [names(notices, folder) for folder in (workspace / "src", workspace / "data", elsewhere)] == [
        False,
        True,
        True,
    ]


def test_a_worktree_that_ignores_itself_is_named_also_while_dsh_is_away(start_dsh, workspace):
    put(workspace, {"a.txt": "0"})
    for words in ("init -q", "add .", "-c user.name=A -c user.email=a@example.com commit -qm First"):
        subprocess.run(["git", *words.split()], cwd=workspace, check=True)
    rig = start_dsh(patch=[{"insert": WORKTREES}])
    shell, session, worktree = Shell(rig.home, workspace), rig.session(workspace), workspace / ".agents/worktrees/side"
    first = rig.turn(session, "Branches off", Call("create_worktree", {"name": "side"}), bash("echo 1 > a.txt"))
    second = rig.turn(session, "Goes on there", bash("echo 2 > a.txt"))
    rig.stop()

    assert (worktree / "a.txt").read_text() == "2\n"
    for message in (first, second):
        assert names(shell.json("preview", message.id)["notices"], worktree)
    assert "No files to change." not in shell.run("recall", second.id, "--yes", "--scope", "files").out
