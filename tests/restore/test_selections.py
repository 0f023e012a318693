"""Restoring only some paths, and undoing after later edits: what is not chosen stays, even if it is in the way."""

import pytest

from recall_tui.recall.perform import OutsideChanges
from tests.restore import disk
from tests.restore.disk import file, folder, link, link_or_file
from tests.restore.project import listed

BLOCKED = "something that stays is in the way"


def test_a_chosen_file_brings_back_its_folders_and_nothing_else(scanned):
    snapshot = scanned.snapshot({"d": folder(0o750), "d/x": "x", "d/y": "y", "dd": "dd"})
    scanned.put({"d": None, "dd": "edited"})
    scanned.check_recall(snapshot, {"d": folder(0o750), "d/x": file("x"), "dd": file("edited")}, only=("d/x",))


def test_a_chosen_folder_is_not_a_prefix_of_names(scanned):
    snapshot = scanned.snapshot({"d/x": "x", "dd": "dd"})
    scanned.put({"d": "a file", "dd": "edited"})
    scanned.check_recall(snapshot, {"d": folder(), "d/x": file("x"), "dd": file("edited")}, only=("d",))


@pytest.mark.parametrize("obstacle", [file("a file"), link("..")])
def test_a_chosen_file_does_not_replace_what_has_taken_its_folders_place(scanned, obstacle):
    snapshot = scanned.snapshot({"d/x": "x"})
    scanned.put({"d": obstacle})
    assert listed(scanned.check_recall(snapshot, {"d": obstacle}, only=("d/x",))) == {"d/x": BLOCKED}
    assert not (scanned.scratch / "x").exists()


def test_a_file_taken_out_of_the_manifest_keeps_its_folder(scanned):
    snapshot = scanned.snapshot({"was-a-file": "file"})
    scanned.put({"was-a-file": folder(), "was-a-file/x": "x", "was-a-file/y": "y", "new/in/x": "x", "new/y": "y"})
    expected = {path: item for path, item in scanned.read().items() if not path.endswith("y")}
    plan = scanned.check_recall(snapshot, expected, without=("was-a-file/x", "new/in/x"))
    assert listed(plan) == {"was-a-file": BLOCKED}


def test_a_folder_taken_out_of_the_manifest_stays_whole(scanned):
    snapshot = scanned.snapshot({"d/x": "x", "a": "a"})
    scanned.put({"d": "a file", "a": "edited"})
    scanned.check_recall(snapshot, {"d": file("a file"), "a": file("a")}, without=("d",))


def test_the_command_takes_paths(scanned):
    snapshot = scanned.snapshot({"a": "a", "b": "b", "link": link_or_file("b")})
    scanned.put({"a": "edited", "b": "edited", "link": link_or_file("a")})
    assert scanned.run("recall", snapshot.id, "--yes", "--path", "link", "--path", "./b").returncode == 0
    assert scanned.read() == {"a": file("edited"), "b": file("b"), "link": link_or_file("b")}


def test_an_undo_touches_only_its_own_paths_and_asks_about_later_edits(project):
    snapshot = project.snapshot({"a": "a", "b": "b", "d/x": "x"})
    project.put({"a": "agent", "d": None})
    outcome = project.recall(snapshot)
    project.put({"a": "later", "b": "later", "d/later": "later"})
    with pytest.raises(OutsideChanges):
        project.undo(outcome)
    project.undo(outcome, outside="revert")
    assert project.read() == {"a": file("agent"), "b": file("later"), "d": folder(), "d/later": file("later")}


def test_an_undo_does_not_write_through_a_later_link(project):
    snapshot = project.snapshot({"d/x": "x"})
    project.put({"d/x": "agent"})
    outcome = project.recall(snapshot)
    disk.put(project.scratch, {"outside/x": "x", "project/d": link("../outside")})
    assert listed(project.undo(outcome, outside="revert").plan) == {"d/x": BLOCKED}
    assert disk.read(project.scratch / "outside") == {"x": file("x")}


def test_a_merge_that_gc_has_pruned_since_the_preview_is_made_again(project):
    snapshot = project.snapshot({"a": "1\n2\n3\n4\n5\n"})
    project.put({"a": "agent\n2\n3\n4\n5\n"})
    outcome = project.recall(snapshot)
    project.snapshot({"a": "1\n2\n3\n4\nlater\n"})
    project.gc()
    project.gc()
    project.propose_undo(outcome, outside="keep")
    project.gc()
    project.undo(outcome, outside="keep")
    assert project.read() == {"a": file("agent\n2\n3\n4\nlater\n")}
