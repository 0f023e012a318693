"""A large restore is flushed and cleared up wholesale, and keeps every promise of a small one."""

import errno
import os
import threading

import pytest

from recall_tui.errors import RecallError
from recall_tui.snapshots import diffs
from recall_tui.snapshots.restore import swap
from recall_tui.system.flushing import FileSystems
from tests.restore import disk
from tests.restore.disk import file
from tests.restore.project import git
from tests.support.waiting import until

MANY = {f"part{number % 7}/{number}.txt": file(f"line {number}\n" * number) for number in range(swap.BULK + 50)}


def reformat(project):
    project.put({path: file(f"new {path}\n") for path in MANY})
    disk.remove(project.root / "part3")


def discarding_is_over():
    return all(thread.name != "discarding" for thread in threading.enumerate())


def test_it_goes_back_and_forth_and_leaves_no_old_copy(project):
    project.put(MANY)
    with project.round_trip():
        reformat(project)

    until(discarding_is_over)
    assert list(project.store.scratch.rglob("*.old")) == []


def test_old_copies_that_cannot_move_to_the_store_are_deleted_in_place(scanned, monkeypatch):
    def rename(source, destination, rename=os.rename):
        if os.path.basename(os.fsdecode(source)).startswith(".recall-tui-"):
            raise OSError(errno.EXDEV, os.strerror(errno.EXDEV))
        rename(source, destination)

    monkeypatch.setattr(os, "rename", rename)
    scanned.put(MANY)
    with scanned.round_trip():
        reformat(scanned)


def test_a_failed_flush_changes_nothing(scanned, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, os.strerror(errno.EIO))

    snapshot = scanned.snapshot(MANY)
    reformat(scanned)
    before = scanned.read()
    monkeypatch.setattr(FileSystems, "__bool__", lambda _: True)  # The test's folder may be on any file system.
    monkeypatch.setattr(FileSystems, "flush", fail)

    with pytest.raises(RecallError):
        scanned.recall(snapshot)
    assert scanned.read() == before


def test_a_patch_and_counts_made_in_parts_are_those_that_git_makes_whole(scanned, monkeypatch):
    snapshot = scanned.snapshot(MANY | {"part1.txt": file("a"), "part1-a": file("b"), "part5/turns": file("c")})
    reformat(scanned)
    for name in ("part1.txt", "part1-a", "part5/turns"):
        disk.remove(scanned.root / name)
    now = scanned.snapshot({"part5/turns/folder": file("d")})
    monkeypatch.setattr(diffs, "_FILES_PER_PART", 10)
    monkeypatch.setattr(diffs, "usable_cores", lambda: 4)

    changes = scanned.propose(snapshot).plan.changes
    patch = diffs.patch(scanned.store, changes, binary=True)
    few, counts, last = diffs.line_counts(scanned.store, [changes[:3], changes, changes[-3:]], sizes=False)

    whole = git(scanned.store.git_dir, "diff-tree", "-r", "--patch", "--binary", now.id, snapshot.id)
    assert sorted(patch.split(b"diff --git ")) == sorted(whole.split(b"diff --git "))
    numbers = git(scanned.store.git_dir, "diff-tree", "-r", "--numstat", now.id, snapshot.id).decode().splitlines()
    assert sorted(f"{count.added}\t{count.removed}\t{path}" for path, count in counts.items()) == sorted(numbers)
    for found, asked in ((few, changes[:3]), (last, changes[-3:])):
        assert found == {change.path: counts[change.path] for change in asked if not change.is_folder}
    (scanned.scratch / "patch").write_bytes(patch)
    git(scanned.root, "apply", "--check", scanned.scratch / "patch")
