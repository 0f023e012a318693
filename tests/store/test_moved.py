"""A workspace is known by its identity, whatever path leads to it."""

import codecs
import shutil
import subprocess
from contextlib import closing
from pathlib import Path

import pytest

import recall_tui.dsh
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.exclusions import own_list
from recall_tui.snapshots.paths import overlap
from tests.restore.mounting import mounting
from tests.support.programs import program
from tests.support.shell import put, texts

RECALL = ("--yes", "--scope", "files", "--outside", "revert")


@pytest.fixture
def first(offline, workspace):
    put(workspace, {"a": "1", "sub/b": "1"})
    with offline.recorder() as recorder:
        recorder.ask("message", message="first")
    put(workspace, {"a": "2"})
    return "first"


@pytest.mark.parametrize(("name", "start"), [(".hidden/project", "inside"), ("archive/project", "elsewhere")])
def test_the_store_follows_a_renamed_project(offline, workspace, first, name, start):
    (moved := workspace.parent / name).parent.mkdir(exist_ok=True)
    workspace.rename(moved)

    offline.run("recall", first, *RECALL, cwd=moved / "sub" if start == "inside" else "/")

    assert not workspace.exists()
    assert texts(moved)["a"] == "1"
    offline.run("undo", "--yes", cwd=moved)
    assert texts(moved)["a"] == "2"
    assert [row["folder"] for row in offline.json("store", "usage", cwd="/")["workspaces"]] == [str(moved)]
    context = Context(offline.home)  # DSH's sessions still name the old path.
    assert list(context.queries.message_snapshots(str(workspace), [first])) == [first]
    assert context.queries.is_same(str(workspace), str(moved))
    context.close()


def test_a_link_left_at_the_old_path_leads_the_store_to_the_new_one(offline, workspace, first):
    workspace.symlink_to(workspace.rename(workspace.with_name("renamed")))

    offline.run("recall", first, *RECALL, cwd="/")

    assert texts(workspace.resolve())["a"] == "1"


def test_an_empty_folder_at_the_old_path_does_not_keep_the_store(offline, workspace, first):
    moved = workspace.rename(workspace.with_name("renamed"))
    workspace.mkdir()

    offline.run("recall", first, *RECALL, cwd=moved)

    assert (texts(workspace), texts(moved)["a"]) == ({}, "1")


def test_a_running_recorder_follows_it_there_and_back(offline, workspace, first):
    moved = workspace.with_name("renamed")
    with offline.recorder() as recorder:
        recorder.ask("message", message="before")
        workspace.rename(moved)
        put(moved, {"a": "3"})
        assert recorder.ask("message", message="away", cwd=str(moved))["status"] == "exact"
        moved.rename(workspace)
        put(workspace, {"a": "4"})
        assert recorder.ask("message", message="back")["status"] == "exact"

    for message, text in {"away": "3", first: "1", "back": "4"}.items():
        offline.run("recall", message, *RECALL)
        assert texts(workspace)["a"] == text
    assert not moved.exists()


def test_a_new_folder_with_the_same_inode_number_is_not_followed(offline, tmp_path):
    with mounting(tmp_path) as mounts:
        mounts.disk(disk := tmp_path / "disk", inode_size=256)
        put(disk, {"old/a": "1"})
        inode, name = (disk / "old").stat().st_ino, offline.json("snapshot", disk / "old")["id"]
        shutil.rmtree(disk / "old")
        put(disk, {"new/theirs": "theirs"})
        assert (disk / "new").stat().st_ino == inode

        done = offline.run("recall", name, "--yes", cwd=disk / "new")

        assert "will be made again" in done.out
        assert texts(disk) == {"old/a": "1", "new/theirs": "theirs"}


def test_a_project_that_moved_to_another_disk_is_not_made_again(offline, workspace, first, tmp_path):
    moved = shutil.copytree(workspace, tmp_path / "my $copy")
    shutil.rmtree(workspace)

    assert f"store move {workspace} '{moved}'" in offline.run("recall", first, *RECALL, cwd=moved, code=3).err
    offline.run("store", "move", workspace, ".", cwd=moved)
    offline.run("recall", first, *RECALL, cwd=moved)

    assert texts(moved)["a"] == "1"
    assert not workspace.exists()


def test_the_exclusions_of_both_places_hold_after_a_move(offline, workspace, first, tmp_path):
    moved = shutil.copytree(workspace, tmp_path / "copy")
    with closing(Context(offline.home)) as context:
        own_list(context.queries, str(workspace)).write_bytes(b"old.key")
        own_list(context.queries, str(moved)).write_bytes(codecs.BOM_UTF8 + b"new.key\n")
    shutil.rmtree(workspace)
    put(moved, {"old.key": "secret", "new.key": "secret"})

    offline.run("store", "move", workspace, ".", cwd=moved)
    name = offline.run("snapshot", cwd=moved).out[:12]

    with closing(Context(offline.home)) as context:
        assert [item.path for item in context.engine.left_out(context.queries.find(name))] == ["new.key", "old.key"]


def test_a_store_never_replaces_another_or_leaves_a_folder_that_exists(offline, workspace, first, tmp_path):
    put(tmp_path, {"other/a": "other"})
    offline.run("snapshot", other := tmp_path / "other")
    assert "still exists" in offline.run("store", "move", workspace, other, code=3).err
    shutil.rmtree(other)
    workspace.rename(other)

    assert "snapshots of its own" in offline.run("recall", first, *RECALL, cwd=other, code=3).err
    assert not workspace.exists()


def test_a_bind_mount_shares_the_store_of_its_folder(offline, workspace, first, tmp_path):
    with mounting(tmp_path) as mounts:
        mounts.bind(workspace, bound := tmp_path / "bound")
        offline.run("snapshot", bound)

    assert [(row["folder"], row["snapshots"]) for row in offline.json("store", "usage")["workspaces"]] == [
        (str(workspace), 2)
    ]


def test_the_engine_and_the_bridge_see_folders_overlap_through_mounts(tmp_path):
    put(tmp_path, {"project/sub/a": "", "project/other/a": "", "data/inner/a": "", "unrelated/a": ""})
    expected = {
        ("project", "whole"): True,
        ("project", "a part"): True,
        ("whole/sub", "project"): True,
        ("project", "data"): True,
        ("project/other", "a part"): False,
        ("project", "unrelated"): False,
    }
    pairs = [[str(tmp_path / name) for name in pair] for pair in expected]
    files = (Path(recall_tui.dsh.__file__).parent / "bridge" / "files.js").as_uri()
    script = f"""import {{ canonical, overlap }} from '{files}'
    for (const pair of {pairs}) console.log(overlap(...pair.map(canonical)))"""
    with mounting(tmp_path) as mounts:
        for source, point in {"project": "whole", "project/sub": "a part", "data/inner": "project/volume"}.items():
            mounts.bind(tmp_path / source, tmp_path / point)
        engine = [overlap(*pair) for pair in pairs]
        bridge = subprocess.check_output([program("node"), "--input-type=module", "-e", script], text=True).split()

    assert engine == [answer == "true" for answer in bridge] == list(expected.values())
