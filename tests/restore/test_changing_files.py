"""Other programs write to files while we read them, and while the user reads the manifest."""

import os

import pytest

from recall_tui.snapshots.model import SnapshotStatus
from tests.restore.project import git


def rewrite_during_reads(monkeypatch, path, times):
    """Turns every byte of the file into the next letter, in the middle of each of our first reads of it."""
    size, inode, read, left = path.stat().st_size, path.stat().st_ino, os.read, [times]

    def torn_read(descriptor, count):
        if not left[0] or os.fstat(descriptor).st_ino != inode:
            return read(descriptor, count)
        left[0] -= 1
        start = read(descriptor, count // 2)
        with path.open("r+b") as file:
            file.write(bytes([left[0] % 256]) * size)
        return start + read(descriptor, count - len(start))

    monkeypatch.setattr(os, "read", torn_read)


@pytest.mark.parametrize("size", [1000, 3 << 20])
def test_a_file_that_changes_while_it_is_read_is_read_again(scanned, monkeypatch, size):
    scanned.put({"data": b"a" * size})
    rewrite_during_reads(monkeypatch, scanned.root / "data", 1)
    snapshot = scanned.snapshot()
    assert snapshot.status is SnapshotStatus.EXACT
    assert set(git(scanned.store.git_dir, "show", f"{snapshot.id}:data")) == {0}


@pytest.mark.parametrize("size", [1000, 3 << 20])
def test_a_file_that_never_holds_still_makes_the_snapshot_partial_until_it_does(project, monkeypatch, size):
    project.put({"data": b"a" * size, "other": "other"})
    with monkeypatch.context() as patch:
        rewrite_during_reads(patch, project.root / "data", 1000)
        snapshot = project.snapshot()
    assert (snapshot.status, dict(snapshot.missed)) == (SnapshotStatus.PARTIAL, {"data": "keeps changing"})
    assert set(project.stored(snapshot)) == {"other"}
    assert set(project.stored(project.snapshot())) == {"data", "other"}
