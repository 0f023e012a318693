"""`show` and `diff --to` say what moved in git."""

import json

from recall_tui.snapshots.repositories.keeper import Keeper
from tests.repositories.story import Story
from tests.support.shell import Shell


def test_each_step_turn_and_pair_of_points_has_its_own_moves(scanned):
    story, shell = Story(scanned), Shell(scanned.home, scanned.root)

    def moved(*words):
        found = json.loads(shell.run_here(*words, "--json")[1])["git"]
        return {move["text"].partition(" from ")[0].partition(" at ")[0].partition(" (was")[0] for move in found}

    message = story.begin().message
    tagging = story.step("git tag v2").step.id
    story.user("git branch mine")
    writing = story.step("echo 2 > a").step.id
    story.step("git commit -q --allow-empty -m Empty --only")
    story.end()
    end = scanned.snapshot().id
    story.turn("rm -rf .git")
    story.recall()
    story.user("git stash drop -q")

    assert (moved("show", tagging), moved("show", writing)) == ({"new tag v2"}, set())
    assert moved("show", message) == {"new tag v2", "branch main has moved"}
    assert moved("show", story.message.message) == {"the repository was deleted"}
    assert moved("diff", message, "--to", end) == {"new tag v2", "new branch mine", "branch main has moved"}
    assert moved("diff", end, "--to", writing) == {"branch main was reset"}
    assert moved("diff", end, "--to", "now") == {"dropped stash: On main: idea 2"}
    _, patch, remarks = shell.run_here("show", message)
    assert "Empty" in remarks and "Empty" not in patch


def test_a_repository_that_a_snapshot_did_not_read_was_neither_made_nor_deleted(scanned):
    story, shell = Story(scanned, "git init -q inner"), Shell(scanned.home, scanned.root)
    first = scanned.snapshot().id
    scanned.exclude("inner/")
    story.user("echo 1 > a")
    second = scanned.snapshot().id
    for start, stop in ((first, second), (second, first)):
        assert json.loads(shell.run_here("diff", start, "--to", stop, "--json")[1])["git"] == []


def test_a_snapshot_without_git_does_not_promise_that_git_is_left_alone(scanned, monkeypatch):
    story = Story(scanned)
    with monkeypatch.context() as older_release:
        older_release.setattr(Keeper, "attach", lambda self, pack, root, *_, **__: root)
        story.turn("echo 1 > a")
    old = story.message
    story.turn("git commit -q --allow-empty -m Empty")
    plan = scanned.propose(old, git="restore").plan
    assert [(move.name, move.fate) for move in plan.git] == [("main", "restore")]
    [said] = map(str, plan.notices)
    assert said.startswith("HEAD has moved") and "not touched" not in said
