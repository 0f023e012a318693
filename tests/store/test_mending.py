"""The store is the truth: a catalog that is behind, damaged or gone is mended from it."""

import os
import subprocess
from pathlib import Path

import pytest

from recall_tui.locations import Home
from tests.support.programs import program
from tests.support.shell import Shell, put, texts


def store_folder(shell):
    [folder] = shell.home.stores.iterdir()
    return folder


def play(recorder, workspace, number):
    """A turn that rewrites `a`. Returns its message's snapshot."""
    recorder.ask("turn-start", turn=str(number))
    snapshot = recorder.ask("message", message=f"m{number}")["snapshot"]
    put(workspace, {"a": f"after {number}"})
    recorder.ask("turn-end", turn=str(number))
    return snapshot


@pytest.fixture
def lost_wal(offline, workspace):
    """The snapshots of three turns that only the catalog's WAL knew of."""
    put(workspace, {"a": "start"})
    offline.run("snapshot")
    with offline.recorder() as recorder:
        before = (store_folder(offline) / "catalog.sqlite").read_bytes()
        snapshots = [play(recorder, workspace, number) for number in range(3)]
    (store_folder(offline) / "catalog.sqlite").write_bytes(before)
    return snapshots


def test_turns_that_the_catalog_lost_come_back_whole(offline, workspace, lost_wal):
    assert offline.json("store", "verify")["ok"]
    offline.run("store", "gc")

    offline.run("recall", "m1", "--yes", "--scope", "files")  # It would refuse if it took the edits for outside ones.
    assert texts(workspace) == {"a": "after 0"}


@pytest.mark.parametrize("upkeep", [["verify", "gc"], ["gc"]])
def test_with_the_ledger_gone_too_the_tags_keep_the_files(offline, workspace, lost_wal, upkeep):
    (store_folder(offline) / "ledger.jsonl").unlink(missing_ok=True)
    for action in upkeep:
        offline.run("store", action)

    for snapshot, text in zip(lost_wal, ("start", "after 0", "after 1"), strict=True):
        offline.run("recall", snapshot, "--yes", "--scope", "files", "--outside", "revert")
        assert texts(workspace) == {"a": text}


def scribble(path):
    """Over the pages of the first tables, where opening the file does not look."""
    with path.open("r+b") as file:
        file.seek(4096)
        file.write(b"\xff" * 4096)


@pytest.mark.parametrize(
    "damage",
    [
        Path.unlink,
        scribble,
        lambda path: path.write_bytes(b"garbage" * 1000),
        lambda path: os.truncate(path, 0),
        lambda path: os.truncate(path, 6000),
    ],
    ids=["deleted", "scribbled on", "garbage", "emptied", "cut short"],
)
def test_a_damaged_catalog_is_set_aside_and_rebuilt(offline, workspace, damage):
    put(workspace, {"a": "start"})
    with offline.recorder() as recorder:
        play(recorder, workspace, 0)
        deleted = play(recorder, workspace, 1)
    offline.run("store", "delete", deleted, "--yes")
    offline.run("recall", "m0", "--yes", "--scope", "files", "--outside", "revert")
    damage(catalog := store_folder(offline) / "catalog.sqlite")
    remains = catalog.read_bytes() if catalog.exists() else b""

    with offline.recorder() as recorder:
        assert recorder.ask("message", message="next")["status"] == "exact"

    offline.run("undo", "--yes")
    assert texts(workspace) == {"a": "after 1"}
    assert offline.actions("preview", "m0") == {"a": "modify"}
    offline.run("preview", deleted, code=1)
    assert offline.json("store", "verify")["ok"]
    assert [path.read_bytes() for path in catalog.parent.glob("damaged-catalog-*.sqlite")] == [remains] * bool(remains)


def test_deleting_all_snapshots_leaves_no_name_or_label_behind(offline, workspace):
    with offline.recorder() as recorder:
        recorder.ask("message", message="first")
        put(workspace, {"a-telling-name": "1"})
        recorder.ask("message", message="second")
    offline.run("recall", "first", "--yes", "--scope", "files", "--outside", "revert")
    (store_folder(offline) / "catalog.sqlite").rename(store_folder(offline) / "damaged-catalog-1.sqlite")

    offline.run("store", "delete", "--workspace", workspace, "--yes")

    files = [path for path in store_folder(offline).rglob("*") if path.is_file()]
    assert [path.name for path in files if b"a-telling-name" in path.read_bytes()] == []


def test_a_tag_of_the_users_own_survives_upkeep(offline, workspace):
    put(workspace, {"a": "1"})
    name = offline.json("snapshot")["id"]
    git = ["git", "--git-dir", store_folder(offline) / "git"]
    subprocess.run([*git, "tag", "mine", name], check=True)

    offline.run("store", "verify")
    offline.run("store", "gc")

    assert subprocess.check_output([*git, "show", "mine:a"]) == b"1"


def journal_mode(shell):
    """From the file's header, since opening it is what a network file system may not bear."""
    return {1: "rollback", 2: "wal"}[(store_folder(shell) / "catalog.sqlite").read_bytes()[18]]


def test_a_home_that_moves_to_a_share_gives_up_the_wal(offline, workspace, tmp_path):
    bindfs, share = program("bindfs"), tmp_path / "share"
    put(workspace, {"a": "1"})
    name = offline.json("snapshot")["id"]
    assert journal_mode(offline) == "wal"
    share.mkdir()
    if subprocess.run([bindfs, offline.home.dsh, share]).returncode:
        pytest.skip("FUSE cannot be mounted here")
    try:
        shared = Shell(Home(share), workspace)
        with shared.recorder() as recorder:
            put(workspace, {"a": "2"})
            assert recorder.ask("message", message="m")["status"] == "exact"
            assert not list(store_folder(shared).glob("*-shm"))
        assert journal_mode(shared) == "rollback"
        shared.run("recall", name, "--yes")
        assert texts(workspace) == {"a": "1"}
    finally:
        subprocess.run([program("fusermount3", "fusermount"), "-uz", share], check=True)
