"""The branches for macOS, run against stand-ins for the calls of its C library that other systems lack."""

import ctypes
import os
import runpy
import sys
from types import SimpleNamespace

import filelock  # noqa: F401  It must find the real fcntl when it is first imported.
import pytest

from recall_tui.system import flushing, moving, names, permissions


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


def as_on_macos(monkeypatch, module, **calls):
    monkeypatch.setattr(module, "sys", SimpleNamespace(platform="darwin"))
    monkeypatch.setattr(ctypes, "CDLL", lambda _: SimpleNamespace(**calls))


def test_a_file_that_appears_just_before_a_rename_is_not_replaced(tmp_path, monkeypatch):
    ours, theirs = tmp_path / "ours", tmp_path / "theirs"
    ours.write_text("ours")

    def renamex_np(source, destination, flags):
        theirs.write_text("theirs")
        return -1 if flags == 4 else os.rename(source, destination)

    as_on_macos(monkeypatch, moving, renamex_np=renamex_np)
    monkeypatch.setattr(moving, "_atomic_rename", moving._atomic_rename.__wrapped__)
    with pytest.raises(FileExistsError):
        moving.rename_if_free(bytes(ours), bytes(theirs))
    assert (ours.read_text(), theirs.read_text()) == ("ours", "theirs")


def test_a_replaced_file_keeps_its_tags_and_its_resource_fork(monkeypatch):
    readable = {b"com.apple.ResourceFork": b"\0fork\0" * 999, b"empty": b"", b"tags": b"Red"}
    files = {b"old": {b"closed to us": None} | readable, b"new": {}}

    def answer(value, buffer, size):
        if value is not None and buffer is not None:
            ctypes.memmove(buffer, value, min(len(value), size.value))
        return -1 if value is None else len(value)

    def listxattr(path, buffer, size, options):
        return answer(b"".join(name + b"\0" for name in files[path]), buffer, size)

    def getxattr(path, name, buffer, size, position, options):
        return answer(files[path][name], buffer, size)

    def setxattr(path, name, value, size, position, options):
        files[path][name] = value[position : size.value]

    as_on_macos(monkeypatch, permissions, listxattr=listxattr, getxattr=getxattr, setxattr=setxattr)
    permissions.copy_attributes(b"old", b"new")
    assert files[b"new"] == readable
