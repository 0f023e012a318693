"""A recall makes the folder what it was, and an undo what it was just before the recall."""

import os
import socket
import sys

import pytest

from recall_tui.errors import Refused
from recall_tui.snapshots.model import SnapshotStatus
from tests.restore import disk
from tests.restore.children import before_each_step, in_child
from tests.restore.disk import file, folder, link, link_or_file
from tests.restore.project import actions, listed
from tests.support.skips import ON_WINDOWS

FILES = {"a.txt": "a", "b.txt": "b", "src/main.py": "main", "src/deep/util.py": "util"}
ODD_NAMES = ["文件.txt", 'a"b', "a'b", "back\\slash", "a\tb", "a\nb", "-rf", "[x]", "*", ":(top)x", " x ", "#x", "!x"]
ODD_NAMES += ["notes", "_notes", "git~1", ".gitmodules", "n" * 255]
if ON_WINDOWS:  # It forbids some characters, and reaches other names only by their literal path.
    ODD_NAMES = [name for name in ODD_NAMES if not set(name) & set('"\\\t\n*:')] + ["nul", "aux.c", "dot."]
ODD_NAMES += [os.fsdecode(b"\xff\xfe")] if sys.platform == "linux" else []


def test_edited_deleted_added_and_renamed_files(project):
    project.put(FILES)
    with project.round_trip() as snapshot:
        project.put({"a.txt": "edited", "b.txt": None, "new/c.txt": "c"})
        (project.root / "src/main.py").rename(project.root / "main.py")
        assert actions(project.propose(snapshot).plan) == {
            "a.txt": "modify",
            "b.txt": "restore",
            "main.py": "delete",
            "new/c.txt": "delete",
            "src/main.py": "restore",
        }


def test_every_file_deleted(project):
    project.put(FILES)
    with project.round_trip():
        disk.lay_out(project.root, {})


def test_files_added_to_an_empty_workspace(project):
    with project.round_trip():
        project.put(FILES)


def test_more_files_than_are_flushed_at_once(scanned):
    scanned.put({f"d{n % 40}/{n}": str(n) for n in range(300)})
    with scanned.round_trip():
        scanned.put({f"d{n % 40}/{n}": "edited" for n in range(300)})


def test_only_the_edited_file_is_written_and_it_looks_new_to_a_build(project):
    project.put(FILES)
    edited = project.root / "a.txt"
    os.utime(edited, (1, 1))
    snapshot = project.snapshot()
    project.put({"a.txt": "edited"})
    before = disk.identities(project.root)
    project.recall(snapshot)
    after = disk.identities(project.root)
    assert [path for path in before if before[path] != after[path]] == ["a.txt"]
    assert after["a.txt"][1] >= before["a.txt"][1]


def test_nothing_is_written_when_nothing_changed(project):
    snapshot = project.snapshot(FILES)
    before = disk.identities(project.root), project.root.stat().st_mtime_ns
    assert project.recall(snapshot).plan.changes == ()
    assert (disk.identities(project.root), project.root.stat().st_mtime_ns) == before


@pytest.mark.parametrize("umask", [0o000, 0o077])
def test_permission_bits_whatever_the_umask(project, umask):
    project.put({"key": file("k", 0o600), "private": folder(0o700), "private/x": "x", "run": file("r", 0o750)})
    project.put({"tmp": folder(0o1777), "frozen": file("f", 0o444), "shared": file("s", 0o666)})
    with project.round_trip():
        project.put({"key": None, "private": None, "run": file("r", 0o644), "tmp": folder(0o644), "frozen": None})
        project.put({"shared": None})
        os.umask(umask)


def test_a_secret_is_not_readable_by_others_for_a_moment(scanned):
    secrets = {"key": file("secret", 0o600), "gone": folder(0o700), "gone/x": "secret"}
    snapshot = scanned.snapshot(secrets | {"opened": folder(0o700), "opened/x": "secret"})
    original = scanned.read()
    scanned.put({"key": "public", "gone": None, "opened": folder(0o755), "opened/x": None})

    def nobody_else_can_read(*_):
        now = scanned.read()
        for path, item in now.items():
            if item.data == b"secret":
                assert any(path.startswith(way) and not now[way].mode & 0o077 for way in now), path

    def watch_a_recall():
        os.umask(0)
        before_each_step(nobody_else_can_read)
        scanned.recall(snapshot)

    in_child(scanned, watch_a_recall)
    assert scanned.read() == original


def test_files_folders_and_links_become_each_other(project):
    shapes = [lambda name: {name: name}, lambda name: {name: folder(), f"{name}/in/x": name}]
    shapes += [lambda name: {name: link_or_file(name)}, lambda name: {name: folder()}]
    pairs = {f"{m}-{n}": (one, other) for m, one in enumerate(shapes) for n, other in enumerate(shapes) if m != n}
    for name, (one, _) in pairs.items():
        project.put(one(name))
    with project.round_trip():
        for name, (_, other) in pairs.items():
            project.put({name: None})
            project.put(other(name))


def test_empty_folders_removed_filled_and_made(project):
    project.put({"removed/inner": folder(), "filled": folder(), "emptied/x": "x"})
    with project.round_trip():
        project.put({"removed": None, "filled/x": "x", "made/inner": folder(), "emptied/x": None})


def test_links_to_the_outside_are_replaced_and_never_followed(project):
    outside = project.scratch / "outside"
    disk.put(outside, {"a.txt": "theirs", "src/main.py": "theirs", "src/other": "theirs"})
    before = disk.read(outside), disk.identities(outside)
    project.put(FILES | {"was-a-link": link(outside / "src")})
    with project.round_trip():
        project.put({"a.txt": link(outside / "a.txt"), "src": link(outside / "src"), "was-a-link": folder()})
        project.put({"was-a-link/main.py": "ours"})
    assert (disk.read(outside), disk.identities(outside)) == before


def test_odd_names(project):
    project.put(dict.fromkeys(ODD_NAMES, "file") | {f"in/{name}/x": file("x", 0o600) for name in ODD_NAMES})
    with project.round_trip():
        project.put(dict.fromkeys(ODD_NAMES, "edited") | {"in": None})
        project.put({f"new/{name}": "new" for name in ODD_NAMES})


def test_an_edit_that_keeps_size_and_mtime(project):
    project.put({"a.txt": "one"})
    status = (project.root / "a.txt").stat()
    project.grow_old()
    with project.round_trip():
        project.put({"a.txt": "two"})
        os.utime(project.root / "a.txt", ns=(status.st_atime_ns, status.st_mtime_ns))


def test_edits_in_the_same_clock_tick_as_a_snapshot(project):
    snapshots = [project.snapshot({"a.txt": str(number)}) for number in range(10)]
    assert len({project.stored(snapshot)["a.txt"] for snapshot in snapshots}) == 10


def test_pipes_and_sockets_are_left_alone(project, monkeypatch):
    project.put(FILES)
    os.mkfifo(project.root / "pipe")
    monkeypatch.chdir(project.root)
    with socket.socket(socket.AF_UNIX) as listener:
        listener.bind("socket")
    with project.round_trip() as snapshot:
        project.put({"a.txt": "edited"})
    assert snapshot.status is SnapshotStatus.EXACT

    project.put({"a.txt": None, "new": folder()})
    for path in ("a.txt", "new/pipe"):
        os.mkfifo(path)
    plan = project.check_recall(snapshot, project.read())
    assert listed(plan) == dict.fromkeys(["a.txt", "new/pipe"], "not a regular file")


def test_a_pipe_as_an_ignore_file_is_refused(project):
    project.snapshot(FILES)
    os.mkfifo(project.root / "src/.gitignore")
    with pytest.raises(Refused, match="is a pipe"):
        project.snapshot({"src/new": "new"})


def test_a_restore_does_not_write_through_hard_links(project):
    project.put({"a.txt": "one"})
    os.link(project.root / "a.txt", project.root / "b.txt")
    os.link(project.root / "a.txt", elsewhere := project.scratch / "elsewhere")
    original, snapshot = project.read(), project.snapshot()
    elsewhere.write_text("two")
    assert actions(project.check_recall(snapshot, original)) == {"a.txt": "modify", "b.txt": "modify"}
    project.recall(snapshot)
    assert elsewhere.read_text() == "two"


def test_a_setgid_folder_keeps_its_bit_and_hands_on_its_group(project):
    group = 4321 if os.geteuid() == 0 else max(os.getgroups(), default=os.getegid())
    project.put({"team": folder()})
    os.chown(project.root / "team", -1, group)
    project.put({"team": folder(0o2775), "team/x": "x", "team/plain": folder(0o755), "team/sub": folder(0o2770)})
    with project.round_trip() as snapshot:
        project.put({"team/x": None, "team/plain": None, "team/sub": None})
    project.recall(snapshot)
    assert {path.stat().st_gid for path in (project.root / "team").iterdir()} == {group}


def test_files_keep_their_owner_and_a_replaced_one_its_attributes(scanned):
    owner = 4321 if os.geteuid() == 0 else os.geteuid()
    snapshot = scanned.snapshot(FILES | {"src/link": link("main.py")})
    scanned.put({"a.txt": "edited", "src": None})
    for path in (scanned.root, *scanned.root.iterdir()):
        os.chown(path, owner, -1)
    if sys.platform == "linux":
        os.setxattr(scanned.root / "a.txt", "user.colour", b"red")
    scanned.recall(snapshot)
    assert {path.lstat().st_uid for path in scanned.root.rglob("*")} == {owner}
    assert sys.platform != "linux" or os.getxattr(scanned.root / "a.txt", "user.colour") == b"red"


def test_a_deleted_workspace_is_made_again(project):
    project.root.chmod(0o775)
    snapshot, original = project.snapshot(FILES), project.read()
    disk.remove(project.root)
    outcome = project.recall(snapshot)
    assert project.read() == original
    assert project.root.stat().st_mode & 0o777 == folder(0o775).mode
    project.undo(outcome)
    assert project.read() == {}


def test_a_workspace_that_became_a_link_is_refused(project):
    snapshot = project.snapshot(FILES)
    disk.put(project.scratch, {"other/theirs": "theirs", "project": link("other")})
    with pytest.raises(Refused, match="leads through a link"):
        project.recall(snapshot)
    assert disk.read(project.scratch / "other") == {"theirs": file("theirs")}


def test_a_path_as_long_as_the_system_allows(project):
    longest = 1000 if ON_WINDOWS else os.pathconf(project.root, "PC_PATH_MAX")  # Its usual limit is 260.
    room = longest - len(str(project.root)) - len("//x\0")
    deep = "/".join(["d" * 99] * ((room - 1) // 100) + ["e" * ((room - 1) % 100 + 1)])
    project.put({f"{deep}/x": "one"})
    with project.round_trip():
        project.put({f"{deep}/x": "two"})


def test_an_undo_can_be_undone_after_a_restart_and_gc(project):
    snapshot, original = project.snapshot(FILES), project.read()
    project.put({"a.txt": "edited", "src": "a file"})
    changed, recall = project.read(), project.recall(snapshot)
    project.close()
    project.gc()
    undo = project.undo(recall)
    assert project.read() == changed
    project.undo(undo)
    assert project.read() == original
