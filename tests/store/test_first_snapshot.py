"""A workspace with enough in it to be read by several processes."""

import random
import subprocess

import pytest

from recall_tui.snapshots.storage.locator import StoreLocator


@pytest.fixture
def files(workspace):
    chance = random.Random(1)
    contents = {f"{number % 30}/{number}": chance.randbytes(20_000) for number in range(3000)}
    for name, data in contents.items():
        (workspace / name).parent.mkdir(exist_ok=True)
        (workspace / name).write_bytes(data)
    return contents


def store_of(shell):
    return StoreLocator(shell.home).existing(str(shell.folder))


def test_its_tree_is_the_one_that_git_makes(offline, workspace, tmp_path, files):
    name = offline.json("snapshot")["id"]

    theirs = ["git", "--git-dir", tmp_path / "git", "--work-tree", workspace]
    for words in (["init"], ["add", "--all"]):
        subprocess.run([*theirs, *words], check=True, capture_output=True, cwd=workspace)
    ours = subprocess.check_output(["git", "--git-dir", store_of(offline).git_dir, "rev-parse", name + "^{tree}"])
    assert ours == subprocess.check_output([*theirs, "write-tree"])
    assert offline.json("store", "verify")["ok"]


def test_past_a_limit_what_was_read_meanwhile_is_not_kept(offline, files):
    offline.home.make(offline.home.root)
    offline.home.config.write_text("max_workspace_gib = 0.05")

    assert "max_workspace_gib" in offline.run("snapshot", code=3).err
    assert list(store_of(offline).packs.iterdir()) == []


def test_when_the_packs_cannot_be_written_it_fails_and_leaves_none(offline, files):
    import resource

    def limit_file_size():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20))

    assert "File too large" in offline.run("snapshot", code=1, preexec_fn=limit_file_size).err
    assert list(store_of(offline).packs.iterdir()) == []
    assert offline.json("snapshot")["status"] == "exact"
