"""No version control system's own data is captured or rolled back, whatever its name."""

import os
import subprocess

import pytest

from recall_tui.snapshots.capture import scan
from tests.restore import disk
from tests.restore.disk import file
from tests.restore.project import actions, git, listed, make_repository
from tests.support.programs import program


def run(folder, name, *arguments):
    environment = os.environ | {"HGUSER": "Test", "USER": "test"}
    subprocess.run([program(name), *arguments], cwd=folder, env=environment, check=True, capture_output=True)


def assert_only_the_file_goes_back(project, snapshot, path="a"):
    plan = project.check_recall(snapshot, project.read() | {path: file("a")})
    assert actions(plan) == {path: "modify"}
    return plan


@pytest.mark.parametrize("top", ["", "inner/"])
@pytest.mark.parametrize("name", [".bare", "deep/er/history"])
def test_a_separate_git_directory(project, top, name):
    project.put({f"{top}a": "a", "deep/er": disk.folder()})
    git(project.root / top, "init", "--quiet", "--separate-git-dir", str(project.root / name))
    git(project.root / top, "add", "a")
    git(project.root / top, "commit", "--quiet", "-m", "First")
    snapshot = project.snapshot()
    assert set(project.stored(snapshot)) == {f"{top}a"}
    project.put({f"{top}a": "edited"})
    git(project.root / top, "commit", "--quiet", "-am", "The agent's")
    assert_only_the_file_goes_back(project, snapshot, f"{top}a")


def test_damaged_git_directories_are_known_by_the_files_that_lead_to_them(project):
    project.put({"x/y/.git": "gitdir: ../../own\n", "own/commondir": "../common\n", "common/config": "c", "a": "a"})
    assert set(project.stored(project.snapshot())) == {"a"}
    assert set(project.stored(project.snapshot({"x": None}))) == {"a", "own/commondir", "common/config"}


@pytest.mark.parametrize("name", ["remote.git", "."])
def test_a_bare_repository_that_is_pushed_to(project, name):
    disk.put(clone := project.scratch / "clone", {"x": "x"})
    make_repository(clone)
    git(project.root, "init", "--quiet", "--bare", name)
    snapshot = project.snapshot({"a": "a"})
    assert set(project.stored(snapshot)) == {"a"}
    git(clone, "push", "--quiet", str(project.root / name), "HEAD:refs/heads/work")
    project.put({"a": "edited"})
    assert_only_the_file_goes_back(project, snapshot)


@pytest.mark.parametrize("name", ["new", "was-empty", "."])
def test_a_bare_repository_that_has_appeared_since(project, name):
    snapshot = project.snapshot({"a": "a", "was-empty": disk.folder()})
    git(project.root, "init", "--quiet", "--bare", name)
    project.put({"a": "edited"})
    assert set(listed(assert_only_the_file_goes_back(project, snapshot)).values()) == {"protected"}


def test_a_folder_that_is_no_repository_any_more_is_captured_again(project):
    git(project.root, "init", "--quiet", "--bare", "d")
    assert project.stored(project.snapshot()) == {}
    disk.lay_out(project.root / "d", {"HEAD": "a head", "objects/x": "x"})
    assert set(project.stored(project.snapshot())) == {"d/HEAD", "d/objects/x"}


def test_mercurial(scanned):
    scanned.put({"a": "a"})
    run(scanned.root, "hg", "init")
    snapshot = scanned.snapshot()
    scanned.put({"a": "edited"})
    run(scanned.root, "hg", "commit", "-Am", "The agent's")
    assert_only_the_file_goes_back(scanned, snapshot)


def test_a_subversion_repository_and_its_checkout(scanned):
    run(scanned.root, "svnadmin", "create", "server")
    run(scanned.root, "svn", "checkout", (scanned.root / "server").as_uri(), "work")
    snapshot = scanned.snapshot({"work/a": "a"})
    scanned.put({"work/a": "edited"})
    run(scanned.root / "work", "svn", "add", "a")
    run(scanned.root / "work", "svn", "commit", "-m", "The agent's")
    assert_only_the_file_goes_back(scanned, snapshot, "work/a")


@pytest.mark.parametrize("name", ["history", "project.fossil"])
def test_fossil(scanned, name):
    run(scanned.root, "fossil", "init", name)
    run(scanned.root, "fossil", "open", "--force", name)
    snapshot = scanned.snapshot({"a": "a"})
    scanned.put({"a": "edited"})
    run(scanned.root, "fossil", "add", "a")
    run(scanned.root, "fossil", "commit", "-m", "The agent's")
    assert_only_the_file_goes_back(scanned, snapshot)


def test_other_systems_by_their_names_even_if_an_exclusion_brings_them_in(project):
    theirs = [".bzr/x", ".jj/x", ".pijul/x", "_darcs/x", ".sl/x", "_MTN/x", "d/.HG/x", "_FOSSIL_", ".fslckout-wal"]
    theirs += ["CVS/Root", "CVS/Repository", "CVS/Entries"]
    users = [".hgignore", ".github/x", "fossil", "cvs/Root", "docs/HEAD", "docs/refs/x"]
    project.exclude("!*\n")
    assert set(project.stored(project.snapshot(dict.fromkeys(theirs + users, "x")))) == set(users)


def test_a_workspace_inside_such_a_folder_is_refused(scanned):
    scanned.root = scanned.root / ".hg" / "store"
    scanned.put({"a": "a"})
    assert "never touched" in scanned.run("snapshot").stderr


@pytest.mark.parametrize("name", [".hg", "d/remote.git"])
@pytest.mark.parametrize("since", ["changed", "deleted", "gutted"])
def test_a_repository_in_a_snapshot_of_the_first_release(project, monkeypatch, name, since):
    git(project.root, "init", "--quiet", "--bare", "--template=", name)
    with monkeypatch.context() as patch:  # That release knew only `.git`.
        patch.setattr(scan, "has_protected_name", lambda name: name == b".git")
        patch.setattr(scan, "holds_repository", lambda *_: False)
        snapshot = project.snapshot({"a": "a"})
        project.close()
    assert f"{name}/HEAD" in project.stored(snapshot)
    project.put({"a": "edited", f"{name}/refs/heads/work": "new", f"{name}/config": "edited"})
    project.put({"changed": {}, "deleted": {name: None}, "gutted": {f"{name}/HEAD": None}}[since])
    assert listed(assert_only_the_file_goes_back(project, snapshot)) == {name: "protected"}
