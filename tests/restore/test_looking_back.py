"""A look at a snapshot that was taken by hand leaves no trace once it is undone."""

from tests.repositories.story import Story


def test_an_undone_recall_of_a_snapshot_is_no_outside_change(scanned):
    story = Story(scanned, "echo 0 > log; echo 0 > mine")
    snapshot = scanned.snapshot()
    story.turn("echo 1 >> log")
    story.turn("echo 2 >> log")
    story.user("echo 1 >> mine")

    recalled = scanned.recall(snapshot)
    assert list(story.propose().plan.outside) == ["log"]
    scanned.undo(recalled)
    assert list(story.propose().plan.outside) == ["mine"]
    story.recall(outside="keep")
    assert [(scanned.root / name).read_text() for name in ("log", "mine")] == ["0\n1\n", "0\n1\n"]
