"""What is too much is refused before anything is stored, and a large file never has to fit in memory."""

import os
import tracemalloc

import pytest

from recall_tui.errors import Refused
from recall_tui.snapshots.capture.policy import MAX_DEPTH
from recall_tui.snapshots.model import SnapshotRequest, SnapshotStatus
from tests.restore.disk import file
from tests.restore.project import listed, lost

MIB = 1 << 20


def test_a_file_that_grew_past_the_cap_is_left_and_listed(project):
    project.configure(max_file_mib=0.001)
    snapshot = project.snapshot({"a": "a", "grows": "small"})
    project.put({"a": "edited", "grows": bytes(2000), "new/large": bytes(2000)})
    plan = project.check_recall(snapshot, project.read() | {"a": file("a")})
    assert listed(plan) == {"grows": "too large", "new/large": "too large"}


def test_a_file_that_was_past_the_cap_is_never_deleted(project):
    project.configure(max_file_mib=0.001)
    snapshot = project.snapshot({"shrinks": bytes(2000), "stays": bytes(2000)})
    assert snapshot.status is SnapshotStatus.PARTIAL
    project.put({"shrinks": "small"})
    project.configure(max_file_mib=1)
    plan = project.check_recall(snapshot, project.read())
    assert (listed(plan), lost(plan)) == ({"stays": "too large"}, {"shrinks": "changed"})
    assert project.snapshot().status is SnapshotStatus.EXACT


@pytest.mark.parametrize("place", ["home", "above home", "/", "a link to home"])
def test_the_home_folder_and_the_root_are_refused(scanned, place):
    (scanned.root / "link").symlink_to(scanned.user_home)
    places = {"home": scanned.user_home, "above home": scanned.scratch, "a link to home": scanned.root / "link"}
    with pytest.raises(Refused, match="home folder"):
        scanned.context.engine.capture(SnapshotRequest(str(places.get(place, place))))
    assert not scanned.home.stores.exists()


def test_the_command_exits_3_with_the_reason(scanned):
    result = scanned.run("snapshot", str(scanned.user_home))
    assert (result.returncode, result.stdout) == (3, "")
    assert "home folder" in result.stderr


@pytest.mark.parametrize(
    ("settings", "excess", "reason"),
    [
        ({"max_files": 3}, {f"more/{n}": "x" for n in range(3)}, "more than 3 files"),
        ({"max_workspace_gib": 0.000001}, {"more/x": bytes(2000)}, "GiB"),
        ({}, {"more/" + "d/" * MAX_DEPTH + "x": "x"}, "nested"),
    ],
    ids=["files", "bytes", "depth"],
)
def test_past_a_limit_nothing_is_stored(project, settings, excess, reason):
    project.configure(**settings)
    first = project.snapshot({"a": "a"})
    packs = project.packs()
    with pytest.raises(Refused, match=reason):
        project.snapshot(excess)
    assert project.packs() == packs
    project.exclude("more/\n")
    assert project.stored(project.snapshot()) == project.stored(first)


def test_the_deepest_folder_allowed(scanned):
    scanned.put({"d/" * MAX_DEPTH + "x": "x"})
    with scanned.round_trip():
        scanned.put({"d": None})


def test_memory_does_not_grow_with_file_size(scanned):
    scanned.snapshot()
    large, block = scanned.root / "large", os.urandom(MIB)
    with large.open("wb") as stream:
        stream.writelines([block] * 24)
    tracemalloc.start()
    try:
        snapshot = scanned.snapshot()
        with large.open("ab") as stream:
            stream.write(b"more")
        scanned.recall(snapshot)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert large.read_bytes() == block * 24
    assert peak < 8 * MIB
