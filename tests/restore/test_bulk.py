"""A large restore is flushed and cleared up wholesale, and keeps every promise of a small one."""

import errno
import os
import threading
from types import SimpleNamespace

import pytest

from recall_tui.errors import RecallError
from recall_tui.snapshots import diffs
from recall_tui.snapshots.capture import read_pool
from recall_tui.snapshots.restore import swap, writing
from recall_tui.snapshots.stamps import is_trusted, stamp_after_move, stamp_of
from recall_tui.system.flushing import FileSystems
from recall_tui.system.traits import HAS_LATE_TIMESTAMPS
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


@pytest.mark.parametrize("is_whole", [True, False])
def test_the_renames_are_flushed_before_the_restore_counts_as_done(scanned, monkeypatch, is_whole):
    snapshot = scanned.snapshot(MANY)
    reformat(scanned)
    flushed = []

    def note(what):
        if (scanned.root / "part3/3.txt").exists():
            flushed.append((what, scanned.store.catalog.operations()[-1].state))

    monkeypatch.setattr(FileSystems, "covers", lambda *_: is_whole)
    monkeypatch.setattr(FileSystems, "flush", lambda _: is_whole and note("all"))
    monkeypatch.setattr(swap, "sync_folder", lambda folder: note(os.path.basename(os.fsdecode(folder))))
    scanned.recall(snapshot)
    expected = {"all"} if is_whole else {scanned.root.name, *(f"part{number}" for number in range(7))}
    assert set(flushed) == {(what, "moving") for what in expected}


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


@pytest.fixture
def slow_staging(monkeypatch):
    """The staged files grow older than a tick of the clock, as they do in any large restore."""

    def stage(self, progress, stage=swap.Swap.stage):
        stage(self, progress)
        slots = [slot for folder in self._staging.folders for slot in os.scandir(folder)]
        until(lambda: all(is_trusted(stamp_of(os.lstat(slot))) for slot in slots))

    monkeypatch.setattr(swap.Swap, "stage", stage)


@pytest.mark.skipif(HAS_LATE_TIMESTAMPS, reason="A file's timestamps may lag behind a write.")
def test_what_a_restore_has_written_is_not_read_again(project, slow_staging, monkeypatch):
    snapshot = project.snapshot({"a": file("old a"), "sub/b": file("old b", 0o755), "c": file("old c")})
    project.put({"a": file("new a"), "sub/b": file("new b")})
    disk.remove(project.root / "c")
    read = []

    def read_file(path, *rest, read_file=read_pool.read_file):
        read.append(os.path.basename(path))
        return read_file(path, *rest)

    monkeypatch.setattr(read_pool, "read_file", read_file)
    monkeypatch.setattr(swap.Swap, "_flush_folders", lambda *_: read.clear())

    project.recall(snapshot)

    assert read == []
    assert project.snapshot().root == snapshot.root


@pytest.mark.parametrize("moment", ["staged", "just moved", "moved", "moved, with its old mtime"])
def test_a_write_to_a_restored_file_is_in_the_next_snapshot(project, slow_staging, monkeypatch, moment):
    snapshot = project.snapshot({"a": file("old")})
    project.put({"a": file("new")})

    def overwrite(path):
        status = os.stat(path)
        with open(path, "r+b") as opened:
            opened.write(b"own")
        if "mtime" in moment:
            until(lambda: os.utime(path, ns=(0, status.st_mtime_ns)) or os.stat(path).st_ctime_ns > status.st_ctime_ns)

    def move(source, destination, move=writing.move):
        if moment == "staged":
            overwrite(source)
            until(lambda: is_trusted(stamp_of(os.lstat(source))))
        move(source, destination)
        if moment == "just moved":
            overwrite(destination)

    monkeypatch.setattr(writing, "move", move)
    if moment.startswith("moved"):
        monkeypatch.setattr(swap.Swap, "_flush_folders", lambda *_: overwrite(project.root / "a"))

    project.recall(snapshot)

    assert git(project.store.git_dir, "show", f"{project.snapshot().id}:a") == b"own"


@pytest.mark.parametrize(("mtime", "ctime"), [(5_000_000_001, 5_004_000_001), (5_000_000_000, 6_000_000_000)])
def test_a_file_that_moves_within_a_tick_of_its_writing_is_not_trusted(mtime, ctime):
    status = SimpleNamespace(st_size=1, st_mtime_ns=mtime, st_ctime_ns=ctime, st_ino=1, st_mode=0o100644, st_dev=0)
    assert stamp_after_move(status, status) is None
