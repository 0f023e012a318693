"""What only Windows has: files that cannot move while open, drive letters, junctions and access lists."""

import os
import stat
import subprocess
import tempfile
from pathlib import Path

import pytest

from recall_tui.errors import RecallError
from recall_tui.snapshots.api.maintenance import Maintenance
from recall_tui.snapshots.model import SnapshotRequest, SnapshotStatus
from recall_tui.system import moving
from recall_tui.system.opening import open_for_reading
from tests.restore import disk
from tests.restore.disk import file
from tests.restore.project import listed, lost
from tests.restore.test_elsewhere import Agent
from tests.support.shell import texts
from tests.support.skips import ON_WINDOWS, ON_WINE

__test__ = ON_WINDOWS


def test_a_file_that_is_held_open_is_named_and_nothing_changes(scanned, monkeypatch):
    monkeypatch.setattr(moving, "PATIENCE", 0.05)
    snapshot, original = scanned.snapshot({"a": "a", "d/held": "held", "z": "z"}), scanned.read()
    scanned.put(dict.fromkeys(["a", "d/held", "z"], "edited"))
    before = scanned.read()
    with open(scanned.root / "d/held", "rb"), pytest.raises(RecallError) as raised:
        scanned.recall(snapshot)
    assert str(raised.value.problem) == f"{scanned.root / 'd/held'} is open in another program."
    assert scanned.read() == before
    scanned.check_recall(snapshot, original)


def test_a_file_that_is_open_for_a_moment_is_waited_for(scanned, monkeypatch):
    snapshot = scanned.snapshot({"a": "a"})
    scanned.put({"a": "edited"})
    with open(scanned.root / "a", "rb") as scanner:
        monkeypatch.setattr(moving, "may_be_in_use", lambda error: scanner.close() or error.winerror == 32)
        scanned.recall(snapshot)
        assert scanner.closed
    assert scanned.read() == {"a": file("a")}


def test_a_file_that_we_are_reading_can_be_renamed_and_deleted(tmp_path):
    disk.put(tmp_path, {"a": "a"})
    with open(open_for_reading(os.fsencode(tmp_path / "a")), "rb") as reading:
        (tmp_path / "a").rename(tmp_path / "b").unlink()
        assert reading.read() == b"a"


def test_a_deletion_that_cannot_remove_a_pack_says_so_and_the_next_gc_does(scanned, monkeypatch):
    monkeypatch.setattr(moving, "PATIENCE", 0.05)
    scanned.snapshot({"secret": "secret"})
    with scanned.packs()[0].open("rb"), pytest.raises(RecallError, match="is open in another program"):
        scanned.delete_snapshots()
    scanned.gc()
    assert scanned.packs() == []


def test_a_store_moves_with_its_workspace(watched):
    snapshot = watched.snapshot({"a": "a"})
    old, watched.root = watched.root, watched.root.rename(watched.scratch / "renamed")
    Maintenance(watched.context.queries).move(str(old), str(watched.root))
    watched.put({"a": "edited"})
    watched.check_recall(snapshot, {"a": file("a")})


def test_a_workspace_has_one_store_in_any_case(scanned):
    scanned.snapshot({"a": "a"})
    for name in (str(scanned.root).swapcase(), scanned.root.as_posix()):
        assert scanned.context.engine.capture(SnapshotRequest(name)).workspace == str(scanned.root)
    assert len(scanned.context.queries.places()) == 1


@pytest.mark.parametrize(
    "top", [os.environ.get("SYSTEMDRIVE", "") + "/", "Z:/tmp" if ON_WINE else Path(__file__).anchor]
)
def test_work_at_the_top_of_a_drive_or_on_another_goes_back(scanned, top):
    scanned.exclude("*.key\n")
    with tempfile.TemporaryDirectory(dir=top) as name:
        other, agent = Path(name).resolve(), Agent(scanned)
        disk.put(other, {"a": "a", "sub/b": "b", "sub/c.key": "c"})
        with agent.turn(other) as message, agent.step():
            disk.remove(other)
        plan = scanned.recall(message).plan
        assert (texts(other), lost(plan)) == ({"a": "a", "sub/b": "b"}, {f"{other.as_posix()}/sub/c.key": "gone"})


def test_a_junction_is_never_entered(scanned):
    import _winapi

    disk.put(outside := scanned.scratch / "outside", {"x": "theirs"})
    snapshot = scanned.snapshot({"d/x": "ours"})
    scanned.put({"d": None})
    _winapi.CreateJunction(str(outside), str(scanned.root / "d"))
    later = scanned.snapshot()
    assert (later.status, scanned.stored(later)) == (SnapshotStatus.EXACT, {})
    assert listed(scanned.recall(snapshot).plan)["d"] == "not a regular file"
    assert disk.read(outside) == {"x": file("theirs")}


def test_a_link_to_a_folder_that_comes_back_with_it_can_be_entered(scanned):
    scanned.put({"d/x": "x"})
    (scanned.root / "link").symlink_to("d", target_is_directory=True)
    snapshot = scanned.snapshot()
    disk.lay_out(scanned.root, {})
    scanned.recall(snapshot)
    assert os.listdir(scanned.root / "link") == ["x"]


def test_restored_things_inherit_their_access_lists_and_a_replaced_file_keeps_its_own(scanned):
    def access_lists():
        return {name: icacls(name) for name in ("d", "d/x", "secret")}

    def icacls(*words):
        return subprocess.check_output(["icacls", *words], cwd=scanned.root)

    icacls(".", "/grant", "*S-1-1-0:(OI)(CI)R")
    snapshot = scanned.snapshot({"d/x": "x", "secret": "secret"})
    icacls("secret", "/inheritance:d")
    icacls("secret", "/remove", "*S-1-1-0")
    before = access_lists()
    scanned.put({"d": None, "secret": "edited"})
    scanned.recall(snapshot)
    assert access_lists() == before


def test_a_hidden_file_stays_hidden(scanned):
    snapshot = scanned.snapshot({"a": "a"})
    scanned.put({"a": "edited"})
    subprocess.run(["attrib", "+h", "a"], cwd=scanned.root, check=True)
    scanned.recall(snapshot)
    assert (scanned.root / "a").stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN
