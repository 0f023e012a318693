"""Ignore rules and exclusions: a restore never deletes what a snapshot could not see."""

import shutil

import pytest

from recall_tui.locations import Home
from recall_tui.recall import exclusions
from recall_tui.snapshots.model import SnapshotStatus
from tests.restore import disk
from tests.restore.disk import file, folder
from tests.restore.project import listed, lost


def test_an_ignored_file_survives_when_its_rule_is_removed(project, unguarded):
    snapshot = project.snapshot({".gitignore": ".env\n", ".env": "old"})
    assert snapshot.status is SnapshotStatus.EXACT
    project.put({".gitignore": "", ".env": "new"})
    plan = project.check_recall(snapshot, {".gitignore": file(".env\n"), ".env": file("new")})
    assert (listed(plan), lost(plan)) == ({}, {".env": "changed"})


def test_exclusions_hold_after_the_stores_temporary_files_were_cleared_away(project, unguarded):
    project.exclude("*.key\n")
    project.put({".gitignore": "*.tmp\n", "d/a": "a"})
    project.grow_old()
    project.snapshot()
    # This is what gc does on a machine or in a container that cannot see this process.
    for path in project.store.scratch.iterdir():
        shutil.rmtree(path, ignore_errors=True)

    later = project.snapshot({"e/b": "b", "e/secret.key": "secret", "e/c.tmp": "ignored"})

    assert sorted(project.stored(later)) == [".gitignore", "d/a", "e/b"]


def test_an_ignored_folder_survives_when_its_rule_is_removed(project, unguarded):
    snapshot = project.snapshot({"d/.gitignore": "data/\n", "d/data/old": "old"})
    project.put({"d/.gitignore": None, "d/data/new": "new"})
    plan = project.check_recall(snapshot, project.read() | {"d/.gitignore": file("data/\n")})
    assert listed(plan) == {"d/data": "ignored"}


def test_a_folder_filled_under_a_new_rule_survives_the_rule(project, unguarded):
    snapshot = project.snapshot({".gitignore": "*.log\n"})
    project.put({".gitignore": "*.log\ndata/\n", "data/results": "a week's work"})
    plan = project.check_recall(snapshot, project.read() | {".gitignore": file("*.log\n")})
    assert listed(plan) == {"data": "ignored"}


def test_files_that_the_snapshot_holds_go_back_although_they_are_ignored_now(project, unguarded):
    snapshot = project.snapshot({"a.log": "a", "b.log": "b", "data/x": "x", "data/y": "y"})
    original = project.read()
    project.put({".gitignore": "*.log\ndata/\n", "a.log": "edited", "b.log": None, "data/x": "edited"})
    project.put({"data/y": None, "data/new": "new"})
    assert listed(project.check_recall(snapshot, original | {"data/new": file("new")})) == {"data/new": "ignored"}
    assert set(project.stored(project.snapshot())) == {".gitignore"}


def test_an_ignored_file_keeps_a_new_folder_from_being_removed_or_replaced(project):
    snapshot = project.snapshot({".gitignore": "*.log\n", "was-a-file": "file"})
    project.put({"was-a-file": folder(), "was-a-file/a.log": "a", "new/in/b.log": "b"})
    expected = project.read()
    project.put({"was-a-file/x": "x", "new/x": "x"})
    assert {"was-a-file/a.log", "new/in/b.log"} <= set(listed(project.check_recall(snapshot, expected)))


def test_rules_follow_their_folder_when_it_moves_or_is_made_again(project, unguarded):
    project.snapshot({"a/.gitignore": "x\n", "a/x": "x", "b/x": "x"})
    (project.root / "a").rename(project.root / "c")
    assert set(project.stored(project.snapshot({"a/x": "x"}))) == {"a/x", "b/x", "c/.gitignore"}
    project.put({"c": None})
    assert set(project.stored(project.snapshot({"c/x": "x"}))) == {"a/x", "b/x", "c/x"}


def test_the_global_ignore_file_counts_as_soon_as_it_changes(project, unguarded):
    assert set(project.stored(project.snapshot({"a": "a", "b": "b"}))) == {"a", "b"}
    disk.put(project.user_home, {".config/git/ignore": "a\n"})
    assert set(project.stored(project.snapshot())) == {"b"}
    disk.put(project.user_home, {".gitconfig": "[core]\nexcludesFile = ~/mine\n", "mine": "b\n"})
    assert set(project.stored(project.snapshot())) == {"a"}


def test_exclusions_as_notepad_saves_them(project):
    project.put({"secret": "s", "a.tmp": "a", "cache/x": "x", "kept": "k"})
    project.exclude("secret\n*.tmp\ncache/\n")
    clean = project.stored(project.snapshot())
    project.exclude(b"\xef\xbb\xbfsecret\r\n\r\n*.tmp \r\n\r\ncache/\r\n\r\n")
    assert project.stored(project.snapshot()) == clean
    assert set(clean) == {"kept"}


@pytest.mark.parametrize("now", [{"secret": "edited", "cache/x": "edited"}, {"secret": None, "cache": None}])
def test_a_path_that_is_excluded_now_is_left_and_listed(project, now):
    snapshot = project.snapshot({"secret": "s", "cache/x": "x", "cache/in/y": "y", "a": "a"})
    project.exclude("secret\ncache/\n")
    project.put(now | {"a": "edited"})
    plan = project.check_recall(snapshot, project.read() | {"a": file("a")})
    assert listed(plan) == {"secret": "excluded", "cache": "excluded"}
    assert listed(project.check_recall(snapshot, project.read(), only=("cache/in/y",))).keys() <= {"cache/in/y"}


def test_exclusions_hold_in_a_deleted_workspace_too(scanned):
    snapshot = scanned.snapshot({"secret": "s", "a": "a"})
    scanned.exclude("secret\n")
    disk.remove(scanned.root)
    assert listed(scanned.recall(snapshot).plan) == {"secret": "excluded"}
    assert scanned.read() == {"a": file("a")}


def test_an_undo_leaves_what_has_been_excluded_since(scanned):
    snapshot = scanned.snapshot()
    scanned.put({"cache/x": "x", "a": "a"})
    outcome = scanned.recall(snapshot)
    scanned.exclude("cache/\n")
    assert listed(scanned.undo(outcome).plan) == {"cache": "excluded"}
    assert scanned.read() == {"a": file("a")}


def test_a_path_that_was_excluded_then_survives(project):
    project.exclude("cache/\n")
    snapshot = project.snapshot({"cache/x": "x", "node_modules/x": "x"})
    project.exclude("")
    project.put({"cache/y": "y", "node_modules/y": "y"})
    assert listed(project.check_recall(snapshot, project.read())) == {"cache": "excluded"}


def test_a_negated_exclusion_brings_in_what_git_ignores(project, unguarded):
    project.exclude("!.env\n!dist/\n!build/keep.txt\n")
    project.put({".gitignore": ".env\ndist/\nbuild/\n", ".env": "e", "dist/in/x": "x", "build/keep.txt": "k"})
    project.put({"build/other": "o"})
    with project.round_trip() as snapshot:
        project.put({".env": "edited", "dist/in/x": None, "dist/in/new": "new", "build/keep.txt": "edited"})
    assert set(project.stored(snapshot)) == {".gitignore", ".env", "dist/in/x", "build/keep.txt"}
    project.exclude("")
    assert set(project.stored(project.snapshot())) == {".gitignore"}


def test_a_workspaces_own_exclusions_outrank_the_shared_ones(project):
    project.exclude("*.bin\n")
    project.snapshot({"a.bin": "a", "b.bin": "b", "c": "c", "d": "d"})
    exclusions.add(project.context, str(project.root), ["!a.bin", "c"])
    assert set(project.stored(project.snapshot())) == {"a.bin", "d"}


def test_dsh_home_inside_the_workspace_is_neither_captured_nor_touched(project):
    project.home = Home(project.root / "tools" / "dsh")
    snapshot = project.snapshot({"a": "a", "tools/dsh/sessions/1": "one"})
    assert set(project.stored(snapshot)) == {"a"}
    project.put({"a": "edited", "tools/dsh/sessions/1": "longer", "tools/dsh/sessions/2": "two"})
    outcome = project.recall(snapshot)
    assert [change.path for change in outcome.plan.changes] == ["a"]
    assert disk.read(project.home.dsh / "sessions") == {"1": file("longer"), "2": file("two")}
    assert (project.root / "a").read_text() == "a"


def test_another_workspaces_store_keeps_its_folder(project):
    snapshot = project.snapshot()
    project.put({"inner/.recall-tui/catalog": "theirs"})
    expected = project.read()
    project.put({"inner/x": "x"})
    assert listed(project.check_recall(snapshot, expected)) == {"inner/.recall-tui": "protected"}
