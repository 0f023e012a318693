"""What only Windows has: files that cannot move while open, drive letters, junctions and access lists."""

import builtins
import ctypes
import errno
import os
import shutil
import stat
import struct
import subprocess
import tempfile
from contextlib import ExitStack
from pathlib import Path

import pytest

from recall_tui.errors import RecallError
from recall_tui.snapshots.api.maintenance import Maintenance
from recall_tui.snapshots.model import SnapshotRequest, SnapshotStatus
from recall_tui.system import moving, permissions
from recall_tui.system.names import usual
from recall_tui.system.opening import open_for_reading
from recall_tui.system.status import lstat
from tests.repositories.story import Story
from tests.restore import disk
from tests.restore.disk import file
from tests.restore.project import listed, lost, make_repository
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


def test_a_running_program_is_named_and_snapshots_go_on(scanned, monkeypatch):
    monkeypatch.setattr(moving, "PATIENCE", 0.05)
    snapshot = scanned.snapshot({"a": "a"})
    shutil.copyfile(os.environ["COMSPEC"], program := scanned.root / "server.exe")
    before = scanned.read()
    with subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as running:
        running.stdout.read(1)
        with pytest.raises(RecallError, match=r"server\.exe is open in another program"):
            scanned.recall(snapshot)
        assert (scanned.read(), scanned.snapshot().status) == (before, SnapshotStatus.EXACT)
        running.communicate(b"exit\r\n")
    scanned.check_recall(snapshot, {"a": file("a")})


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


def test_a_scratch_folder_that_cannot_be_removed_stops_nothing(scanned):
    scanned.snapshot({"a": "a"})
    with ExitStack() as scanner, scanned.store.scratch_folder() as scratch:
        disk.put(scratch, {"held": "held", "read-only": file("x", 0o444)})
        scanner.enter_context((scratch / "held").open("rb"))
    assert os.listdir(scratch) == ["held"]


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


def test_what_the_system_calls_a_junction_is_not_entered_and_a_cloud_file_is_read(scanned, monkeypatch):
    """Wine has no reparse points, so the system's answers about a plain folder and a plain file are changed."""
    from recall_tui.system import windows

    snapshot = scanned.snapshot({"d/x": "ours", "cloud": "old"})
    scanned.put({"d/x": "theirs", "cloud": "new"})
    tags = {lstat(scanned.root / "d").st_ino: 0xA0000003, lstat(scanned.root / "cloud").st_ino: 0x9000001A}
    information, ask = windows.information, windows._ask

    def marked(handle):
        attributes, file_id, *rest = information(handle)
        return attributes | stat.FILE_ATTRIBUTE_REPARSE_POINT * (file_id in tags), file_id, *rest

    def tagged(handle, kind, size):
        attributes, file_id, *_ = marked(handle)
        return struct.pack("<II", attributes, tags.get(file_id, 0)) if kind == 9 else ask(handle, kind, size)

    monkeypatch.setattr(windows, "information", marked)
    monkeypatch.setattr(windows, "_ask", tagged)
    os.utime(scanned.root / "d")
    assert set(scanned.stored(scanned.snapshot())) == {"cloud"}
    assert listed(scanned.recall(snapshot).plan)["d"] == "not a regular file"
    assert texts(scanned.root) == {"d/x": "theirs", "cloud": "old"}


def test_long_paths_go_back_where_only_their_literal_form_is_found(scanned, monkeypatch):
    """So it is on Windows unless a setting lifts the limit. Wine has no limit, so the test imposes it."""

    def limited(call, answer):
        def checked(*arguments, **options):
            paths = [os.fsdecode(path) for path in arguments[:2] if isinstance(path, str | bytes | Path)]
            if not any(len(path) >= 260 and not path.startswith("\\\\?\\") for path in paths):
                return call(*arguments, **options)
            if answer is None:
                raise FileNotFoundError(errno.ENOENT, "The system cannot find the path specified", paths[0])
            return answer

        return checked

    for owner, names, answer in [
        (os, "stat lstat open listdir scandir mkdir rmdir unlink rename replace chmod utime readlink", None),
        (builtins, "open", None),
        (os, "access", False),
        (os.path, "exists lexists isdir isfile islink", False),
    ]:
        for name in names.split():
            monkeypatch.setattr(owner, name, limited(getattr(owner, name), answer))
    make_repository(scanned.root)
    deep = "/".join(["d" * 90] * 3)
    start = {".gitignore": ".env\ndata/\n", ".env": "key", "data/a": "a", "edited": "1", "gone/b": "b"}
    scanned.put({f"{deep}/{name}": text for name, text in start.items()})
    with scanned.round_trip():
        later = {".env": None, "data": None, "edited": "2", "gone": None, "new/c": "c"}
        scanned.put({f"{deep}/{name}": text for name, text in later.items()})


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


def test_nothing_that_lasts_comes_from_a_folder_that_admits_only_its_owner(scanned, monkeypatch):
    """Python takes the mode 0o700 for that. It shuts out whoever shares the workspace, and the user too if an elevated
    shell made the folder. A file keeps that list when it moves out."""
    closed, moved = [], []

    def mkdir(path, mode=0o777, real=os.mkdir):
        closed.extend([Path(usual(os.fsdecode(path)))] * (mode == 0o700))
        real(path, mode)

    def noted(move):
        return lambda old, new: (moved.append(Path(usual(os.fsdecode(old)))), move(old, new))

    monkeypatch.setattr(os, "mkdir", mkdir)
    for name in ("rename", "replace"):
        monkeypatch.setattr(os, name, noted(getattr(os, name)))
    story = Story(scanned)
    story.turn("rm -rf $PWD")
    story.recall()
    scanned.gc()
    scanned.close()
    assert (scanned.root / ".git/index").exists()
    assert [folder for folder in closed if folder.exists() or any(folder in path.parents for path in moved)] == []


def test_our_folders_access_lists_name_the_user_and_not_the_owner(scanned):
    scanned.snapshot({"a": "a"})
    for folder in (scanned.home.root, scanned.store.folder):
        subprocess.run(["icacls", folder, "/save", saved := scanned.scratch / "list"], check=True)
        rules = saved.read_text("utf-16-le")
        assert ("D:P" in rules, rules.count("(A;OICI;FA;;;"), ";OW)" in rules) == (True, 3, False)


def test_a_replaced_file_keeps_its_alternate_data_streams(scanned):
    snapshot = scanned.snapshot({"a": "a"})
    scanned.put({"a": "edited"})
    (stream := Path(f"{scanned.root / 'a'}:notes")).write_bytes(b"mine")
    scanned.recall(snapshot)
    assert ((scanned.root / "a").read_bytes(), stream.read_bytes()) == (b"a", b"mine")


def test_each_stream_that_the_system_lists_is_copied(tmp_path, monkeypatch):
    """Wine has no streams, so files with longer names stand in for them."""
    from recall_tui.system import windows

    endings = [f"-流{number}" for number in range(40)]
    rows = [name.encode("utf-16-le") for name in ("::$DATA", *endings)]
    listing = b"".join(struct.pack("<II16x40s", 64 * (row != rows[-1]), len(row), row) for row in rows)

    def list_streams(handle, kind, result, size):
        ctypes.set_last_error(234)  # It asks for more room.
        return size >= len(listing) and ctypes.memmove(result, listing, len(listing))

    monkeypatch.setattr(windows, "_information_ex", list_streams)
    disk.put(tmp_path, {"old": "content"} | {f"old{ending}": ending for ending in endings})
    permissions.copy_attributes(bytes(tmp_path / "old"), bytes(tmp_path / "new"))
    assert [(tmp_path / f"new{ending}").read_text("utf-8") for ending in endings] == endings


def test_a_hidden_file_stays_hidden(scanned):
    snapshot = scanned.snapshot({"a": "a"})
    scanned.put({"a": "edited"})
    subprocess.run(["attrib", "+h", "a"], cwd=scanned.root, check=True)
    scanned.recall(snapshot)
    assert (scanned.root / "a").stat().st_file_attributes & stat.FILE_ATTRIBUTE_HIDDEN
