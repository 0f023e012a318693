"""What is easy on Linux, and goes wrong on Windows or macOS unless it is seen to."""

import os
import sqlite3
from contextlib import ExitStack, closing

import pytest

from recall_tui.snapshots import version_control
from recall_tui.snapshots.capture import read_pool
from recall_tui.snapshots.restore import staging
from tests.restore import disk
from tests.restore.disk import file
from tests.restore.model import blob_ids
from tests.restore.project import actions, git, make_repository


def is_seen_as_it_is(project):
    return project.stored(project.snapshot()) == blob_ids(project.read())


def keeping_times(path, change):
    status = path.stat()
    change()
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


def test_a_scan_misses_no_quiet_change(scanned):
    root, far = scanned.root, scanned.scratch / "far"
    scanned.put({"d/edited": "1", "d/linked": "1", "d/open": "1", "one/x": "1", "two/x": "2"})
    os.link(root / "d/linked", far)
    for twin in ("one/x", "two/x"):
        os.utime(root / twin, (1, 1))

    def swap_folders():
        for old, new in (("one", "spare"), ("two", "one"), ("spare", "two")):
            (root / old).rename(root / new)

    with open(root / "d/open", "ab", buffering=0) as held:
        for path, change in [
            ("d/edited", lambda: scanned.put({"d/edited": "2"})),
            ("d", lambda: scanned.put({"d/new": "new"})),
            ("d/linked", lambda: far.write_bytes(b"2")),
            ("d/open", lambda: held.write(b"more")),
            (".", swap_folders),
            (".", lambda: (scanned.close(), swap_folders())),
        ]:
            scanned.grow_old()
            scanned.snapshot()
            keeping_times(root / path, change)
            assert is_seen_as_it_is(scanned), path


def test_unchanged_files_are_not_read_again_even_programs_or_after_a_restart(scanned, monkeypatch):
    scanned.put({"a.txt": "a", "run.bat": "b", "d/tool.exe": "c", "frozen": file("d", 0o444), "pages": "p" * 65536})
    scanned.grow_old()
    first = scanned.snapshot()
    monkeypatch.setattr(read_pool, "read_file", lambda path, *_: pytest.fail(f"{path} was read again"))
    monkeypatch.setattr(version_control, "open_for_reading", lambda path, **_: pytest.fail(f"{path} was opened"))
    assert scanned.snapshot().root == first.root
    scanned.close()
    assert scanned.snapshot().root == first.root


def test_programs_and_read_only_things_go_back(scanned):
    scanned.put({"run.bat": "b", "tool.exe": file("c", 0o444)})
    with scanned.round_trip():
        scanned.put({"tool.exe": None})
        scanned.put({"run.bat": file("b", 0o444), "tool.exe": file("edited", 0o444), "new": disk.folder(0o555)})


def test_a_name_that_changed_only_in_case_goes_back(watched):
    watched.put({"readme": "r", "src/a": "a"})
    with watched.round_trip() as snapshot:
        for name in ("readme", "src"):
            (watched.root / name).rename(watched.root / "spare").rename(watched.root / name.upper())
        assert set(actions(watched.propose(snapshot).plan)) == {"readme", "README", "src/a", "SRC/a"}


def test_the_same_pack_can_be_written_again_while_it_is_being_read(watched):
    snapshot = watched.snapshot({"a": "first"})
    with ExitStack() as readers:
        for content in ("A", "B", "A"):
            watched.put({"a": content})
            watched.propose(snapshot)
            for pack in watched.packs():
                readers.enter_context(pack.open("rb"))
        assert len(watched.packs()) == 6
        watched.check_recall(snapshot, {"a": file("first")})


def test_a_running_engine_pins_no_folder_and_no_deleted_content(watched):
    watched.put({"secret": "secret", "inner/a": "a"})
    make_repository(watched.root / "inner")
    snapshot = watched.snapshot()
    watched.put({"secret": None})
    watched.propose(snapshot)
    watched.root.rename(away := watched.scratch / "away").rename(watched.root)
    (watched.root / "inner").rename(away)
    watched.snapshot()
    for arguments in (["gc"], ["gc"], ["delete", "--workspace", ".", "--yes"]):
        assert (done := watched.run("store", *arguments)).returncode == 0, done.stderr
    assert watched.packs() == []


def test_a_write_in_place_to_an_open_database_is_seen(scanned):
    with closing(sqlite3.connect(scanned.root / "data.db", isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = wal; PRAGMA synchronous = off; CREATE TABLE t (x)")
        saved = set()
        for number in range(3):
            database.executescript(f"PRAGMA wal_checkpoint; INSERT INTO t VALUES ({number})")
            scanned.grow_old()
            saved.add(scanned.stored(scanned.snapshot())["data.db-wal"])
    assert len(saved) == 3


@pytest.mark.usefixtures("unguarded")
@pytest.mark.parametrize(
    ("setting", "in_git", "on_disk"),
    [
        ("ignoreCase", "Out/Kept.log", "out/kept.LOG"),
        ("precomposeUnicode", "d\xe9/caf\xe9.log", "de\u0301/cafe\u0301.log"),
    ],
    ids=["case", "accents"],
)
def test_an_ignored_file_is_tracked_however_git_spells_it(watched, setting, in_git, on_disk):
    watched.put({".gitignore": "*.log\n", "other.log": "other"})
    make_repository(watched.root)
    git(watched.root, "config", f"core.{setting}", "true")
    watched.put({on_disk: "kept"})
    assert set(watched.stored(watched.snapshot())) == {".gitignore"}
    blob = git(watched.root, "hash-object", "-w", "other.log").decode().strip()
    git(watched.root, "update-index", "--add", "--cacheinfo", f"100644,{blob},{in_git}")
    assert set(watched.stored(watched.snapshot())) == {".gitignore", on_disk}
    git(watched.root, "read-tree", "HEAD")
    assert set(watched.stored(watched.snapshot())) == {".gitignore"}


def test_a_replaced_file_that_cannot_be_deleted_does_not_keep_the_restore_open(scanned, monkeypatch):
    def refuse(folder):
        raise PermissionError(folder)

    snapshot = scanned.snapshot({"mapped": "old"})
    scanned.put({"mapped": "new"})
    monkeypatch.setattr(staging, "remove_folder", refuse)
    monkeypatch.setattr(staging, "may_be_in_use", lambda error: True)

    scanned.recall(snapshot)

    assert not scanned.store.marker.exists()
    assert (scanned.root / "mapped").read_text() == "old"
    assert actions(scanned.propose(snapshot).plan) == {}
