"""Neither a kill nor any order of moves by the session and the user loses a commit or spoils a repository."""

import random
from functools import partial

import pytest

from recall_tui.snapshots.git import Git
from tests.repositories.story import Story
from tests.restore.children import before_each_step, die, kill_points
from tests.restore.test_crashes import crash, recover
from tests.support.skips import ON_WINDOWS

MOVES = [
    "echo {n} > f{n}; git add f{n}",
    "echo {n} > a; git commit -qam {n}",
    "git checkout -qb b{n}",
    "git checkout -qf main",
    "echo {n} > c; git stash -q",
    "git tag t{n}",
]
RECKLESS = [
    "git reset -q --hard HEAD~1",
    "git stash drop -q",
    "git branch -D side",
    "git checkout -qf; git merge side",
    "git reflog expire --expire=now HEAD main; git gc -q --prune=now",
]


def die_at_step_in(folder, number):
    """The steps that matter here are those in the workspace, and each git command that writes."""
    steps, run = iter(range(number)), Git.run
    before_each_step(lambda _, path: (path.startswith(folder.as_posix()) or path == "done") and step())

    def step():
        return next(steps, None) is None and die()

    def counted(self, *arguments, **options):
        if {"update-ref", "symbolic-ref", "reflog"} & set(arguments):
            step()
        return run(self, *arguments, **options)

    Git.run = counted


@pytest.mark.parametrize(
    ("script", "stride"),
    [
        ("git stash drop -q stash@{1}; git branch -m side s; git checkout -qb new; git commit -qam N; git merge s", 2),
        ("rm -rf .git; git init -q --template=", 0),
    ],
    ids=["single things", "a whole repository"],
)
def test_a_kill_leaves_git_wholly_before_or_after(scanned, script, stride):
    story = Story(scanned)
    before = story.look()
    story.turn(script)
    after = story.look()
    # Building a repository in its staging folder takes many steps that are all alike.
    for number in kill_points(stride, on_windows=17) if stride else range(1000):
        arm = partial(die_at_step_in, story.root if stride else story.root / ".git", number)
        killed = crash(scanned, lambda: story.recall(git="restore", outside="revert"), arm)
        is_done = "finished" in recover(scanned) or not killed
        assert story.look() == (before if is_done else after), number
        assert not [*story.root.rglob("*.lock"), *story.root.rglob(".recall-tui-*")], number
        if is_done:
            break
    assert number >= 3


@pytest.mark.parametrize("seed", range(1, 2) if ON_WINDOWS else range(6))
def test_any_history_goes_back_and_keeps_the_users_commits(watched, seed):
    chance, story = random.Random(seed), Story(watched)
    before, mine = story.look(), []
    story.begin()
    for n in range(8):
        if seed % 2 and n in (2, 5):
            story.user(
                f"git merge --abort; git checkout -qB mine{n}; echo {n} > u{n}; git add u{n}; git commit -qm u",
                check=False,
            )
            mine.append((f"mine{n}", story.user("git rev-parse HEAD").strip()))
        story.step(chance.choice(MOVES + RECKLESS).format(n=n))
    story.end()
    after, outcome = story.look(), story.recall(git="restore", outside="keep")
    assert story.user("git fsck --no-dangling --no-progress 2>&1") == ""
    assert mine or story.look() == before
    assert all(story.user(f"git rev-parse {branch}").strip() == commit for branch, commit in mine)
    watched.undo(outcome)
    assert story.look() == after
