"""A mount point never fails a recall, and a volume goes back only to a snapshot that saw it."""

import os

import pytest

from tests.restore import disk
from tests.restore.disk import file, folder
from tests.restore.project import listed


@pytest.mark.parametrize("before", [{}, {"d/vol": folder()}, {"d/vol/hidden": "h"}, {"d/vol": "a file"}])
def test_a_volume_that_was_mounted_since_is_left_whole(project, mounts, before):
    snapshot = project.snapshot({"a": "a", ".gitignore": "*.log\n"} | before)
    project.put({"a": "edited", "d/vol": folder()})
    mounts.tmpfs(project.root / "d/vol")
    project.put({"d/vol/in/data": "a week's work", "d/vol/b.log": "b"})
    assert listed(project.check_recall(snapshot, project.read() | {"a": file("a")})) == {"d/vol": "mount point"}
    assert listed(project.propose(snapshot, only=("d/vol/in",)).plan) == {"d/vol": "mount point"}


@pytest.mark.parametrize("successor", [None, "another volume"])
def test_the_files_of_a_volume_that_has_gone_are_written_nowhere_else(project, mounts, successor):
    mounts.tmpfs(project.root / "vol")
    snapshot = project.snapshot({"a": "a", "vol/x": "x"})
    mounts.unmount(project.root / "vol")
    if successor:
        mounts.disk(project.root / "vol")
    project.put({"a": "edited", "vol/y": "y"})
    assert listed(project.check_recall(snapshot, project.read() | {"a": file("a")})) == {"vol": "mount point"}


def test_a_volume_that_the_snapshot_saw_goes_back_even_after_it_was_mounted_again(project, mounts):
    mounts.disk(project.root / "vol")
    project.put({"vol/x": "x", "vol/d/y": "y"})
    with project.round_trip():
        project.put({"vol/x": "edited", "vol/d": None, "vol/new/z": "z", "vol": folder(0o700)})
        project.close()
        mounts.unmount(project.root / "vol")
        mounts.disk(project.root / "vol")


def test_an_undo_leaves_a_volume_that_was_mounted_since(project, mounts):
    snapshot = project.snapshot({"a": "a", "vol/x": "x"})
    project.put({"a": "edited", "vol": None})
    outcome = project.recall(snapshot)
    mounts.tmpfs(project.root / "vol")
    project.put({"vol/x": "x"})
    expected = project.read() | {"a": file("edited")}
    assert listed(project.undo(outcome).plan) == {"vol": "mount point"}
    assert project.read() == expected


def test_a_mounted_file_is_left_and_listed(project, mounts):
    disk.put(project.scratch, {"source": "one"})
    mounts.bind(project.scratch / "source", project.root / "file")
    snapshot = project.snapshot({"a": "a"})
    project.put({"a": "edited", "file": "two"})
    assert listed(project.check_recall(snapshot, project.read() | {"a": file("a")})) == {"file": "mount point"}


def test_a_read_only_volume_is_left_and_listed(project, mounts):
    disk.put(source := project.scratch / "source", {"x": "x"})
    mounts.bind(source, project.root / "vol", "-o", "ro")
    snapshot = project.snapshot({"a": "a"})
    disk.put(source, {"x": "edited"})
    os.chmod(source, 0o700)
    project.put({"a": "edited"})
    assert listed(project.check_recall(snapshot, project.read() | {"a": file("a")})) == {"vol/x": "read-only folder"}


@pytest.mark.parametrize("second", ["0", "z/in"])
def test_a_folder_that_is_bound_twice_goes_back_under_both_names(project, mounts, second):
    project.put({"a/x": "x", "a/old/y": "y", "a/in/z": "z"})
    mounts.bind(project.root / "a", project.root / second)
    with project.round_trip():
        project.put({"a/x": "edited", "a/old": None, "a/new/deep/w": "w", "a/in/z": None})
