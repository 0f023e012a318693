"""A partial clone and Git LFS leave content with a remote. A recall fetches none, and loses none that is here."""

import shutil

import pytest

from tests.repositories.story import WORK_IN_PROGRESS, Story, moves
from tests.repositories.test_disasters import round_trip

ORIGIN = f"mkdir ../origin; cd ../origin{WORK_IN_PROGRESS}git config uploadpack.allowFilter true; cd ../project\n"
CLONE = "git clone -q --template= --filter={} file://$PWD/../origin .; echo local > b; git commit -qam Local"
LFS = """
git init -q -b main --template=; git lfs install --local; git lfs track '*.bin'
echo one > a.bin; git add .; git commit -qm One; echo two > a.bin; git commit -qam Two
echo staged > b.bin; git add b.bin
"""


def packs(story):
    return {path.name for path in (story.root / ".git/objects/pack").glob("*.promisor")}


@pytest.mark.parametrize("kind", ["blob:none", "tree:0"])
@pytest.mark.parametrize(
    "script",
    [
        "rm -rf .git *",
        "git checkout -q side; git commit -qam More --allow-empty",
        "git reset -q --hard HEAD~1; git gc -q",
    ],
    ids=["deleted", "fetched more", "repacked"],
)
def test_a_partial_clone_goes_back_and_forth_without_its_remote(scanned, kind, script):
    story = Story(scanned, ORIGIN + CLONE.format(kind))
    before = story.look()
    story.turn(script)
    after, fetched = story.look(), packs(story)
    story.user("mv ../origin ../away")
    outcome = story.recall(git="restore")
    assert story.look() == before
    assert ({move.fate for move in outcome.plan.git}, outcome.plan.lost) == ({"restore"}, ())
    assert "objects" not in {move.kind for move in outcome.plan.git}
    assert packs(story) == fetched or not fetched
    scanned.undo(outcome)
    assert story.look() == after
    scanned.recall(story.message, git="restore")
    assert story.user("mv ../away ../origin; git show origin/side~1:a") == "1\n"


def test_a_sparse_partial_clone_that_was_repacked_has_lost_nothing(scanned):
    start = "cd ../origin; mkdir far; echo x > far/x; git add far; git commit -qm Far; cd ../project\n"
    story = Story(scanned, ORIGIN + start + CLONE.format("blob:none --sparse"))
    plan, after = round_trip(story, "git rm -q --sparse --cached far/x; git commit -qm Less; git gc -q")
    assert (moves(plan), story.look()) == ({"branch main has moved": "restore"}, after)


@pytest.mark.skipif(not shutil.which("git-lfs"), reason="It needs git-lfs.")
@pytest.mark.parametrize(
    "script",
    ["rm -rf .git *", "git reset -q --hard HEAD~1; rm -rf .git/lfs", "echo three > a.bin; git commit -qam Three"],
    ids=["deleted", "pruned", "committed"],
)
def test_large_file_storage_goes_back_with_its_objects(watched, script):
    story = Story(watched, LFS)
    before = story.look()
    story.turn(script)
    story.recall(git="restore")
    assert story.look() == before
    assert story.user("git show :b.bin").startswith("version https://git-lfs")
    shown = "for v in HEAD~1:a.bin HEAD:a.bin :b.bin; do git cat-file --filters $v; done"
    assert story.user(shown) == "one\ntwo\nstaged\n"
