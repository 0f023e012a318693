"""An agent's git commands are taken back from the command line and from the screen."""

import pytest

from recall_tui.demo.script import bash, write
from tests.repositories.story import WORK_IN_PROGRESS, look, sh
from tests.support.shell import Shell

DISASTERS = {
    "everything deleted": ("rm -rf .git *", "repository"),
    "committed and staged": ("git commit -qam Mine; git checkout -qb new; echo n > n; git add n", "branch"),
    "renamed": ("git mv a moved", "index"),
    "reset": ("git reset -q --hard HEAD~1", "branch"),
    "stash dropped": ("git stash drop -q 'stash@{1}'", "stash"),
    "merge in conflict": ("git checkout -qf; git merge side", "operation"),
    "rebase left open": ("git checkout -qf; git rebase side", "operation"),
    "replaced": ("rm -rf .git; git init -q", "repository"),
    "pruned": (
        "git stash clear; git reset -q --hard HEAD~1; git reflog expire --expire=now --all; git gc --prune=now",
        "objects",
    ),
}


@pytest.mark.parametrize("name", DISASTERS)
def test_an_agents_git_is_taken_back_and_that_is_undone(dsh, workspace, name):
    script, kind = DISASTERS[name]
    sh(workspace, WORK_IN_PROGRESS)
    before, shell = look(workspace), Shell(dsh.home, workspace)
    message = dsh.turn(dsh.session(workspace), f"Get git {name}", bash(script))
    after = look(workspace)
    assert after != before
    if kind == "operation":
        assert "--git restore" in shell.run("recall", message.id, "--yes", code=3).err
    choice = [] if name == "everything deleted" else ["--git", "restore"]
    done = shell.json("recall", message.id, "--yes", *choice)
    assert look(workspace) == before
    assert (kind, "restore") in {(move["kind"], move["action"]) for move in done["git"]}
    assert done["lost"] == []
    shell.run("undo", done["operation"], "--yes")
    assert look(workspace) == after


def test_a_hook_that_the_file_tool_wrote_is_the_sessions(dsh, workspace):
    sh(workspace, WORK_IN_PROGRESS)
    shell = Shell(dsh.home, workspace)
    message = dsh.turn(dsh.session(workspace), "Add a hook", write(".git/hooks/pre-commit", "exit 1"))
    assert "changed .git/hooks/pre-commit  (stays)" in shell.run("preview", message.id).out
    shell.run("recall", message.id, "--yes", "--git", "restore")
    assert not (workspace / ".git/hooks/pre-commit").exists()
