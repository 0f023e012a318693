"""The branches for macOS, run against a stand-in for the two requests of its fcntl(2) that other systems lack."""

import os
import runpy
import sys
from types import SimpleNamespace

import pytest

from recall_tui.system import flushing, names


@pytest.fixture
def flushed(monkeypatch):
    """Lists the inode of each file whose drive was flushed. To the stand-in, the disk spells each name in capitals."""
    inodes = []

    def fcntl(descriptor, request, buffer=b""):
        if request == "flush":
            return inodes.append(os.fstat(descriptor).st_ino)
        return os.readlink(b"/proc/self/fd/%d" % descriptor).upper().ljust(len(buffer), b"\0")

    monkeypatch.setitem(sys.modules, "fcntl", SimpleNamespace(fcntl=fcntl, F_FULLFSYNC="flush", F_GETPATH="path"))
    monkeypatch.setattr(flushing, "sys", SimpleNamespace(platform="darwin"))
    return inodes


def test_the_drive_is_flushed_for_a_pack_for_restored_files_and_then_for_their_folder(scanned, flushed):
    snapshot = scanned.snapshot(dict.fromkeys("abc", "then"))
    assert scanned.store.packs.stat().st_ino in flushed
    scanned.put(dict.fromkeys("abc", "now"))
    flushed.clear()
    scanned.recall(snapshot)
    files = {(scanned.root / name).stat().st_ino for name in "abc"}
    last_file = max(index for index, inode in enumerate(flushed) if inode in files)
    assert scanned.root.stat().st_ino in flushed[last_file:]
    assert scanned.store.catalog.database.value("PRAGMA fullfsync") == 1


@pytest.mark.skipif(sys.platform != "linux", reason="the stand-in reads /proc")
def test_folders_are_spelt_as_on_the_disk_and_the_rest_as_typed(tmp_path, monkeypatch, flushed):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        real_path = runpy.run_path(names.__file__)["real_path"]
    (tmp_path / "file").touch()
    spelt = str(tmp_path.resolve()).upper()
    for rest in ("", "/file", "/missing/too"):
        assert real_path(f"{tmp_path}{rest}") == spelt + rest
