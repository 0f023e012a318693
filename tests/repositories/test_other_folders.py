"""The repository of each folder that the session worked in goes back, in the same operation."""

import itertools
from functools import partial

import pytest

from recall_tui.errors import Refused
from recall_tui.recall.perform import OpenInGit
from recall_tui.snapshots.api.engine import Engine
from recall_tui.snapshots.model import Operation
from tests.repositories.story import WORK_IN_PROGRESS, Story, look, moves, sh
from tests.repositories.test_kills_and_chance import die_at_step_in
from tests.restore.test_crashes import crash, recover
from tests.restore.test_elsewhere import Agent
from tests.support.shell import Shell

APART = f"mkdir ../other; cd ../other{WORK_IN_PROGRESS}"
WORKTREE = "git worktree add -q ../other"
IGNORED_WORKTREE = (
    "mkdir .trees; echo '*' > .trees/.gitignore; git worktree add -q .trees/other; ln -s $PWD/.trees/other .."
)
COMMITS = (
    "echo 2 > a; git commit -qam One; git checkout -qb new; echo n > n; git add n; git commit -qm Two; git rm -q c"
)


def beside(project, prepare):
    story = Story(project, WORK_IN_PROGRESS + prepare)
    other = (project.scratch / "other").resolve()
    story.folders = (str(other),)
    return story, other


def both(story, other):
    return story.look(), other.exists() and look(other)


@pytest.mark.parametrize(
    ("prepare", "script"),
    [
        (APART, f"{COMMITS}; git stash drop -q; git branch -D side"),
        (APART, "rm -rf $PWD"),
        (APART, "rm -rf .git; git init -q"),
        (APART, "git clone -q . copy"),
        (WORKTREE, f"{COMMITS}; git tag v2"),
        (WORKTREE, "git merge side"),
        (WORKTREE, "git worktree remove $PWD"),
        (IGNORED_WORKTREE, COMMITS),
    ],
    ids=["commits", "deleted", "replaced", "cloned", "worktree", "merge in worktree", "worktree removed", "inside"],
)
def test_both_repositories_go_back_and_forth(watched, prepare, script):
    story, other = beside(watched, prepare)
    before = both(story, other)
    story.turn(f"git commit -qam Here; cd {other}; {script}")
    watched.snapshot()  # The folder is out of view by now.
    after, outcome = both(story, other), story.recall(git="restore")
    assert both(story, other) == before
    assert ({move.fate for move in outcome.plan.git}, outcome.plan.lost, outcome.plan.skipped) == ({"restore"}, (), ())
    watched.undo(outcome)
    assert both(story, other) == after


@pytest.mark.parametrize("prepare", [APART, WORKTREE], ids=["apart", "worktree"])
def test_it_is_only_described_by_default_or_if_its_folder_is_left_out(scanned, prepare):
    story, other = beside(scanned, prepare)
    story.turn("git commit -qam Here; cd ../other; git commit -q --allow-empty -m There")
    said = {(move.repository, move.fate) for move in story.recall().plan.git if move.kind == "branch"}
    assert said == {(".git", "keep"), (f"{other.as_posix()}/.git", "keep")}
    shown = Shell(scanned.home, story.root).run_here("show", story.message.message)[2]
    assert f"{other.as_posix()}/.git: branch" in shown
    story.recall(git="restore", without=(other.as_posix(),))
    assert story.user("git log -1 --format=%s; git -C ../other log -1 --format=%s") == "Second\nThere\n"
    story.turn("cd ../other; git checkout -qf; git merge side")
    with pytest.raises(OpenInGit):
        story.recall()


def test_what_the_user_did_there_before_between_and_after_the_sessions_turns_stays(project):
    story, other = beside(project, APART)

    def commit(name):
        return f"cd ../other; git commit -q --allow-empty -m {name}; git branch {name}"

    first = story.begin()
    story.user(commit("before"))
    story.step(commit("early"))
    story.end()
    project.snapshot()
    story.user(commit("between"))
    story.turn(commit("late"))
    story.user("git -C ../other tag after")
    plan = project.recall(first, git="restore").plan
    assert sh(other, "git log -1 --format=%s; git tag -l after").split() == ["between", "after"]
    assert sh(other, "git branch --format='%(refname:short)'").split() == ["before", "between", "main", "side"]
    assert "new tag after" not in moves(plan)


def test_a_worktree_that_the_session_made_stays_as_its_first_tool_there_found_it(scanned):
    story = Story(scanned)
    story.begin()
    story.step(WORKTREE)
    story.folders = (str(other := scanned.scratch / "other"),)
    found = look(other)
    story.step(f"cd ../other; {COMMITS}")
    story.end()
    plan = story.recall(git="restore").plan
    assert look(other) == found
    assert moves(plan)["new branch other"] == "leave"


def test_the_commit_of_a_session_whose_workspace_that_folder_is_stays(scanned):
    story, other = beside(scanned, APART)
    ours, theirs = Agent(scanned), Agent(scanned, "two", other)
    with ours.turn(other) as message:
        with ours.step(), theirs.turn(), theirs.step():
            sh(other, "git commit -qam Theirs")
        with ours.step():
            sh(other, "git commit -q --allow-empty -m Ours")
    scanned.recall(message, git="restore")
    assert story.user("git -C ../other log -1 --format=%s") == "Theirs\n"


def test_a_repository_in_which_another_agent_works_is_not_written(scanned):
    story, other = beside(scanned, APART)
    story.turn("git -C ../other commit -q --allow-empty -m There")
    plan, engine = (
        story.propose(git="restore").plan,
        Engine(scanned.home, lambda: [("two", str(other))], long_lived=False),
    )
    with pytest.raises(Refused, match="Other work is going on"):
        engine.restore(plan.request, plan.fingerprint, Operation("a" * 12, str(story.root), "recall", "", ""))
    engine.close()


def test_a_kill_leaves_both_repositories_before_or_both_after(scanned):
    story, other = beside(scanned, WORKTREE)
    before = both(story, other)
    story.turn("git commit -qam Here; cd ../other; git checkout -qb new; echo 2 > a; git commit -qam There")
    after = both(story, other)
    for number in itertools.count(0, 3):
        killed = crash(scanned, lambda: story.recall(git="restore"), partial(die_at_step_in, story.root, number))
        is_done = "finished" in recover(scanned) or not killed
        assert both(story, other) == (before if is_done else after), number
        assert not list(story.root.rglob("*.lock")), number
        if is_done:
            break
    assert number >= 9


def test_a_workspace_that_is_a_worktree_goes_back_with_the_main_checkout(watched):
    sh(watched.scratch, f"mkdir other; cd other{WORK_IN_PROGRESS}git worktree add -q ../project")
    story, other = Story(watched, "true"), watched.scratch / "other"
    story.folders, before = (str(other),), both(story, other)
    story.turn("echo 2 > a; git commit -qam Here", "cd ../other; git commit -qm There; git merge -q project")
    after, outcome = both(story, other), story.recall(git="restore")
    assert both(story, other) == before
    watched.undo(outcome)
    assert both(story, other) == after


def test_two_folders_in_one_repository_share_it(scanned):
    story, other = beside(scanned, f"{APART}mkdir one two")
    before, messages = both(story, other), []
    for name in ("one", "two"):
        story.folders = (str(other / name),)
        story.turn(f"cd ../other/{name}; echo 1 > new; git add new; git commit -qm {name} new")
        messages.append(story.message)
    scanned.recall(messages[0], git="restore")
    assert both(story, other) == before


def test_a_revert_takes_out_only_its_own_steps_moves_there(scanned):
    story, other = beside(scanned, APART)
    story.begin()
    first = story.step("git -C ../other branch first").step.id
    story.step("git -C ../other branch second")
    story.end()
    assert Shell(scanned.home, story.root).run_here("revert", first, "--yes", "--git", "restore")[0] == 0
    assert sh(other, "git branch --list first second").split() == ["second"]


def test_a_deleted_repository_comes_back_with_the_worktree_that_the_session_was_in(watched):
    story, other = beside(watched, WORKTREE)
    before = both(story, other)
    story.turn("cd ../other; echo 2 > a; git commit -qam There", "rm -rf .git")
    watched.gc()
    story.recall()
    assert both(story, other) == before
