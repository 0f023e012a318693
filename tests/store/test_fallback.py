"""While DSH's home cannot be written, the store is in the workspace."""

import shutil
import subprocess
from pathlib import Path

import pytest

from tests.support.shell import put, texts
from tests.support.skips import ON_WINDOWS


@pytest.fixture
def blocked(offline):
    """A file in the place of our folder stops root too."""
    offline.home.dsh.mkdir()
    offline.home.root.touch()
    return offline


def git(folder, *words):
    return subprocess.run(["git", *words], cwd=folder, check=True, capture_output=True, text=True).stdout


def test_the_store_stays_out_of_git_and_moves_home_with_its_history(blocked, workspace):
    git(workspace, "init")
    put(workspace, {"a": "1"})
    first = blocked.json("snapshot")["id"]
    put(workspace, {"a": "2"})
    assert blocked.actions("recall", first, "--yes") == {"a": "modify"}
    assert git(workspace, "status", "--porcelain") == "?? a\n"
    assert ON_WINDOWS or (workspace / ".recall-tui").stat().st_mode & 0o777 == 0o700
    assert "could not be written" in blocked.run("doctor", code=1).out

    blocked.home.root.unlink()
    blocked.run("undo", "--yes")

    assert not (workspace / ".recall-tui").exists()
    assert texts(workspace) == {"a": "2"}
    assert blocked.json("recall", first, "--yes", cwd="/")["changes"]
    assert blocked.json("store", "verify")["ok"]


def test_a_running_recorder_moves_it_home_too(blocked, workspace):
    with blocked.recorder() as recorder:
        put(workspace, {"a": "1"})
        assert recorder.ask("message", message="away")["status"] == "exact"
        blocked.home.root.unlink()
        put(workspace, {"b": "2"})
        assert recorder.ask("message", message="home")["status"] == "exact"

    assert sorted(path.name for path in workspace.iterdir()) == ["a", "b"]
    assert blocked.actions("preview", "away") == {"b": "delete"}


@pytest.mark.parametrize("flaw", ["open to others", "tracked"])
def test_a_store_that_may_have_come_with_the_project_is_not_adopted(blocked, workspace, flaw):
    name = blocked.json("snapshot")["id"]
    if flaw == "tracked":
        git(workspace, "init")
        git(workspace, "add", "--force", ".recall-tui/workspace")
    else:
        (workspace / ".recall-tui").chmod(0o755)

    blocked.run("preview", name, code=1)
    assert "not private" in blocked.run("snapshot", code=1).err


@pytest.mark.parametrize("stray", ["in a copied project", "in a copy of the store"])
def test_a_stray_restore_marker_does_not_hold_the_tools(offline, workspace, stray):
    offline.run("snapshot")
    [store] = offline.home.stores.iterdir()
    copy = shutil.copytree(store, workspace / ".recall-tui" if "project" in stray else f"{store}.bak")
    Path(copy).chmod(0o755)
    Path(copy, "restoring").touch()

    with offline.recorder() as recorder:
        try:
            assert recorder.ask("tool")["status"] == "ready"
        finally:
            recorder.process.kill()
