"""A revert says what its turn did in git, and leaves what has moved there since."""

from tests.repositories.story import Story, moves
from tests.revert.turns import offer, revert


def test_a_repository_that_the_turn_deleted_comes_back_beside_later_work(scanned):
    story = Story(scanned)
    before = story.look()
    story.turn("rm -rf .git")
    deleting = story.message.message
    story.turn("echo later > later; git init -q inner")
    after = story.look()

    outcome = revert(scanned, deleting)

    assert (moves(outcome.plan), outcome.plan.lost) == ({"the repository was deleted": "restore"}, ())
    scanned.undo(outcome)
    assert story.look() == after
    revert(scanned, deleting)
    story.user("rm -r later inner")
    assert story.look() == before


def test_only_the_turns_own_moves_are_listed_and_only_those_that_nobody_built_on_go_back(scanned):
    story = Story(scanned)
    story.turn("echo n > n; git add n; git commit -qm Mine n; git tag mine")
    first = story.message.message
    assert moves(offer(scanned, first).proposal.plan) == {"branch main has moved": "keep", "new tag mine": "keep"}
    story.turn("git commit -qam Later; git tag later")
    head = story.user("git rev-parse HEAD")

    outcome = revert(scanned, first, git="restore")

    assert moves(outcome.plan) == {"branch main has moved": "leave", "new tag mine": "restore"}
    assert story.user("git rev-parse HEAD; git tag; git status --short") == f"{head}later\nv1\n D n\n"


def test_a_repository_that_later_work_deleted_is_not_brought_back(scanned):
    story = Story(scanned)
    story.turn("git commit -qam Mine")
    first = story.message.message
    story.turn("rm -rf .git")
    plan = offer(scanned, first, git="restore", outside="revert").proposal.plan
    assert moves(plan) == {"the repository was deleted": "leave"}
