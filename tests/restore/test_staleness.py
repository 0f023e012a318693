"""Changes that move no timestamp, or raise no event where we listen, still reach the next snapshot."""

import mmap
import os
import sys
import time

import pytest

from recall_tui.snapshots.capture import read_pool
from tests.restore import disk
from tests.restore.model import blob_ids


def assert_exact(project):
    assert project.stored(project.snapshot()) == blob_ids(project.read())


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the watcher")
@pytest.mark.parametrize("afterwards", ["nothing", "its folder moves", "it has a second name"])
def test_a_second_write_to_a_mapped_page(watched, afterwards):
    watched.put({"d/data": b"0" * 4096})
    if afterwards == "it has a second name":
        os.link(watched.root / "d/data", watched.root / "twin")
    with open(watched.root / "d/data", "r+b") as file, mmap.mmap(file.fileno(), 0) as page:
        page[:1] = b"1"
        watched.grow_old()
        watched.snapshot()
        page[:1] = b"2"
    if afterwards == "its folder moves":
        (watched.root / "d").rename(watched.root / "e")
    assert_exact(watched)


def test_whole_seconds_from_a_clock_that_is_behind_ours(project, mounts, monkeypatch):
    mounts.disk(project.root)
    monkeypatch.setattr(time, "time_ns", lambda real=time.time_ns: real() + 5_000_000_000)
    for number in range(12):
        project.put({"a": f"{number:02}", f"d/{number}": "new"})
        assert_exact(project)
        if number % 4 == 3:
            project.close()


def test_files_with_whole_seconds_are_not_read_for_ever(scanned, mounts, monkeypatch):
    mounts.disk(scanned.root)
    scanned.put({"a": "a", "d/b": "b"})
    scanned.grow_old()
    scanned.snapshot()
    monkeypatch.setattr(read_pool, "read_file", lambda path, *_: pytest.fail(f"{path} was read again"))
    assert_exact(scanned)


def test_a_volume_is_seen_as_it_comes_and_goes(project, mounts):
    source, point = project.scratch / "source", project.root / "my vol"
    disk.put(source, {"in/x": "x"})
    project.snapshot({"my vol/hidden": "h"})
    mounts.bind(source, point)
    assert_exact(project)
    disk.put(source, {"in/x": "edited"})
    assert_exact(project)
    mounts.tmpfs(point)
    project.put({"my vol/y": "y"})
    for _ in range(2):
        assert_exact(project)
        mounts.unmount(point)
    assert_exact(project)


def test_a_share_that_is_mounted_later_is_scanned(watched, mounts):
    disk.put(source := watched.scratch / "source", {"x": "x"})
    watched.snapshot({"share": disk.folder()})
    mounts.fuse(source, watched.root / "share")
    for text in ("edited elsewhere", "and again"):
        assert_exact(watched)
        disk.put(source, {"x": text})
    assert_exact(watched)


def test_a_folder_that_is_bound_twice_is_fresh_under_both_names(watched, mounts):
    watched.put({"a/in/x": "x"})
    mounts.bind(watched.root / "a", watched.root / "b")
    watched.snapshot()
    for path in ("a/in/x", "b/in/x", "b/new"):
        watched.put({path: path})
        assert_exact(watched)
    mounts.unmount(watched.root / "b")
    assert_exact(watched)
    watched.put({"a/in/x": "last"})
    assert_exact(watched)


def test_a_mounted_file_that_is_written_through_its_source(watched, mounts):
    disk.put(watched.scratch, {"source": "one"})
    mounts.bind(watched.scratch / "source", watched.root / "file")
    watched.grow_old()
    watched.snapshot()
    disk.put(watched.scratch, {"source": "two"})
    assert_exact(watched)


def test_the_permissions_of_a_mount_point(watched, mounts):
    mounts.tmpfs(watched.root / "vol")
    with watched.round_trip():
        os.chmod(watched.root / "vol", 0o700)
