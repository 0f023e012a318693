"""Every folder that the recalled turns worked in is restored or named."""

import subprocess

import pytest

from recall_tui.demo.script import Call, Hold, bash, edit, read, subagent, write
from recall_tui.errors import Refused
from tests.repositories.story import WORK_IN_PROGRESS, look, sh
from tests.restore.project import git, make_repository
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


def take_back_and_undo(shell, message, folder, then):
    """Returns the recall's changes elsewhere."""
    now = texts(folder)
    assert now != then
    recalled = shell.json("recall", message.id, "--yes", "--stop")
    assert texts(folder) == then
    assert not any(line.startswith("Not restored") for line in recalled["notices"])
    shell.run("undo", recalled["operation"], "--yes")
    assert texts(folder) == now
    return {change["path"]: change["action"] for change in recalled["elsewhere"]}


def test_an_edit_outside_goes_back_also_through_a_link(any_dsh, workspace, elsewhere):
    put(elsewhere, then := {"rc": "alias=old\n", "linked": "KEY=old\n"})
    (workspace / "link").symlink_to(elsewhere / "linked")
    shell, rc = Shell(any_dsh.home, workspace), str(elsewhere / "rc")
    script = read(rc), edit(rc, "old", "new"), read("link"), write("link", "KEY=new\n"), write("own", "1\n")
    message = any_dsh.turn(any_dsh.session(workspace), "Edits outside", *script)

    assert shell.actions("preview", message.id) == {"own": "delete"}
    lines = shell.run("preview", message.id).out.splitlines()
    assert [line.split()[1] for line in lines] == ["own", "other", f"{elsewhere}/linked", rc]
    assert [c["path"] for c in shell.json("preview", message.id, "--path", "link")["elsewhere"]] == [
        f"{elsewhere}/linked"
    ]
    assert "-alias=new\n+alias=old" in shell.run("diff", message.id, rc).out
    assert "-alias=old\n+alias=new" in shell.run("show", message.id, rc).out
    shown = shell.json("show", message.id)
    assert len(shown["elsewhere"]) == 2 and "alias" not in shown["patch"]
    assert shown["withheld"] == [f"{elsewhere}/linked", rc] and rc in shown["notices"][0]
    piped = shell.run("diff", message.id)
    assert rc in piped.err and "alias" not in piped.out
    subprocess.run(["git", "apply", "--check"], cwd=workspace, input=piped.stdout, check=True)
    assert take_back_and_undo(shell, message, elsewhere, then) == {rc: "modify", f"{elsewhere}/linked": "modify"}
    assert (workspace / "link").is_symlink()


def test_a_folder_that_the_agent_came_back_from_goes_back(dsh, shell, workspace, elsewhere):
    put(elsewhere, then := {"old.txt": "0"})
    session = dsh.session(workspace)
    earlier = dsh.turn(session, "Only talks")
    script = move_to(elsewhere), write("a.txt", "1"), bash("rm old.txt"), move_to(workspace)
    dsh.turn(session, "Goes and returns", *script)
    later = dsh.turn(session, "Stays at home")

    assert shell.run("preview", later.id).out == "No files to change.\n"
    changes = take_back_and_undo(shell, earlier, elsewhere, then)
    assert changes == {f"{elsewhere}/a.txt": "delete", f"{elsewhere}/old.txt": "restore"}


def test_a_folder_goes_back_while_its_turn_still_runs(dsh, shell, workspace, elsewhere):
    session, hold = dsh.session(workspace), Hold()
    script = move_to(elsewhere), write("a.txt", "1"), hold
    message = dsh.message(session, dsh.send(session, "Goes and works on", *script))
    until(hold.reached.is_set)

    take_back_and_undo(shell, message, elsewhere, {})


def test_a_subagents_own_folder_goes_back(dsh, shell, workspace, elsewhere):
    session = dsh.session(workspace)
    dsh.model.on("Work over there", write("a.txt", "1"), bash("echo 2 > b.txt"))
    call = subagent("Work over there")
    message = dsh.turn(session, "Delegates", call._replace(arguments={**call.arguments, "cwd": str(elsewhere)}))
    until(lambda: len(texts(elsewhere)) == 2 and not dsh.client.activity())

    take_back_and_undo(shell, message, elsewhere, {})


def test_a_recall_is_refused_while_another_agent_works_in_that_folder(dsh, shell, workspace, elsewhere):
    message = dsh.turn(dsh.session(workspace), "Runs over there", bash("echo 1 > made", workdir=str(elsewhere)))
    dsh.send(neighbour := dsh.session(elsewhere), "Thinks", hold := Hold())
    until(hold.reached.is_set)

    refused = shell.run("recall", message.id, "--yes", code=Refused.exit_code)
    assert f"Other work is going on in {elsewhere}" in refused.err and neighbour in refused.err
    assert texts(elsewhere) == {"made": "1\n"}


@pytest.mark.parametrize("scope", ["both", "files", "chat"])
def test_a_folder_that_is_never_captured_is_named(dsh, shell, workspace, scope):
    session = dsh.session(workspace)
    message = dsh.turn(session, "Goes and returns", move_to("/"), bash("true"), move_to(workspace))

    assert "No files to change." not in shell.run("preview", message.id).out
    assert names(shell.json("recall", message.id, "--yes", "--scope", scope)["notices"], "/")


def test_a_commands_folder_is_named_only_if_no_snapshot_has_it(any_dsh, workspace, elsewhere):
    put(workspace, {".gitignore": "node_modules/\n", "node_modules/m": "0", "src/a.py": "0"})
    folders = [workspace / "src", workspace / "node_modules", elsewhere]
    commands = [bash("echo 1 > made", workdir=str(folder)) for folder in folders]
    message = any_dsh.turn(any_dsh.session(workspace), "Runs in three folders", *commands)

    notices = Shell(any_dsh.home, workspace).json("preview", message.id, "--path", "src")["notices"]

    assert [names(notices, folder) for folder in folders] == [False, True, False]


def test_a_worktree_that_ignores_itself_goes_back_also_while_dsh_is_away(start_dsh, workspace):
    put(workspace, {"a.txt": "0"})
    make_repository(workspace)
    rig = start_dsh(patch=[{"insert": WORKTREES}])
    shell, session, worktree = Shell(rig.home, workspace), rig.session(workspace), workspace / ".agents/worktrees/side"
    first = rig.turn(session, "Branches off", Call("create_worktree", {"name": "side"}), bash("echo 1 > a.txt"))
    second = rig.turn(session, "Goes on there", bash("echo 2 > a.txt"), write("b.txt", "2"))
    rig.stop()

    subprocess.run(["git", "apply", "--check"], cwd=workspace, input=shell.run("diff", second.id).stdout, check=True)
    for message, text in [(second, "1\n"), (first, "0")]:
        recalled = shell.json("recall", message.id, "--yes", "--scope", "files")
        assert texts(worktree) == {"a.txt": text}
        assert not names(recalled["notices"], worktree)
        shell.run("undo", recalled["operation"], "--yes")
        assert texts(worktree) == {"a.txt": "2\n", "b.txt": "2"}
    assert git(worktree, "status", "--short") == b" M a.txt\n?? b.txt\n"


def test_the_sources_in_a_worktree_that_ignores_itself_are_no_secret(start_dsh, workspace):
    put(workspace, {"a.txt": "as it was", ".gitignore": ".env"})
    make_repository(workspace)
    rig = start_dsh(patch=[{"insert": WORKTREES}])
    shell, session = Shell(rig.home, workspace), rig.session(workspace)
    rig.turn(session, "Branches off", Call("create_worktree", {"name": "side"}), bash("echo KEY=hunter2 > .env"))
    work = bash("echo an edit > a.txt; echo MORE=1 >> .env"), write("b.txt", "a new file")
    message = rig.turn(session, "Goes on there", *work, bash(f"cp a.txt {workspace}"))
    for command in ("show", "diff"):
        printed = shell.run(command, message.id).stdout
        assert (printed.count(b"an edit"), printed.count(b"a new file"), printed.count(b"hunter2")) == (2, 1, 0)


def test_commits_in_a_worktree_and_in_a_subagents_folder_go_back_together(start_dsh, workspace, elsewhere):
    for folder in (workspace, elsewhere):
        sh(folder, WORK_IN_PROGRESS)
    rig = start_dsh(patch=[{"insert": WORKTREES}])
    shell, session, worktree = Shell(rig.home, workspace), rig.session(workspace), workspace / ".agents/worktrees/side2"
    rig.turn(session, "Branches off", Call("create_worktree", {"name": "side2"}))
    before = look(worktree), look(elsewhere)
    rig.model.on("Commit over there", commit := bash("echo 2 > a; git commit -qam Mine"))
    arguments = {"cwd": str(elsewhere), "run_in_background": False}
    call = subagent("Commit over there")
    message = rig.turn(session, "Commits", commit, call._replace(arguments=call.arguments | arguments))
    after = look(worktree), look(elsewhere)

    recalled = shell.json("recall", message.id, "--yes", "--scope", "files", "--git", "restore")
    assert (look(worktree), look(elsewhere)) == before
    moved = {move["repository"] for move in recalled["git"] if (move["kind"], move["action"]) == ("branch", "restore")}
    assert moved == {".agents/worktrees/side2/.git", f"{elsewhere}/.git"}
    shell.run("undo", "--yes")
    assert (look(worktree), look(elsewhere)) == after
