"""Stores that the real web plugin wrote."""

import shutil
import subprocess

import pytest

from recall_tui.demo.script import Hold, bash
from tests.support.programs import OLDEST, web_plugin
from tests.support.rig import Rig
from tests.support.shell import Shell, put, texts
from tests.support.waiting import until

THEN = {"a.txt": "1", "private.txt": "1", "deleted.txt": "1", ".gitignore": ".env\n", ".env": "key", "inner/x": "1"}


def start_with_plugin(folder, *, bridge):
    rig = Rig(OLDEST, folder, bridge=bridge, patch=[{"insert": [{"id": "recall", "name": "dsh-recall-plugin"}]}])
    shutil.copytree(web_plugin(), rig.home.dsh / "node_modules" / "dsh-recall-plugin")
    return rig.start()


def play(rig, workspace, text, command):
    """The plugin holds no tool back, so the model waits for its snapshot."""
    session, hold = rig.session(workspace), Hold()
    message = rig.message(session, rig.send(session, text, hold, bash(command)))
    until(lambda: any(message.id in index.read_text() for index in rig.home.exclusions.parent.glob("*/index.json")))
    hold.release.set()
    rig.idle(session)
    return session, message


@pytest.fixture
def rig(tmp_path, request):
    rig = start_with_plugin(tmp_path / "rig", bridge=getattr(request, "param", False))
    yield rig
    rig.close()


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def test_its_snapshot_is_imported_on_first_use_and_restored_with_care(rig, workspace):
    put(workspace, THEN)
    (workspace / "private.txt").chmod(0o600)
    (workspace / "empty").mkdir()
    git = ["git", "-c", "user.name=x", "-c", "user.email=x@example.com", "-C", workspace / "inner"]
    for words in (["init"], ["add", "."], ["commit", "-m", "x"]):
        subprocess.run([*git, *words], check=True, capture_output=True)
    command = "echo 2 | tee a.txt private.txt new.txt; rm deleted.txt; : > .gitignore"
    session, message = play(rig, workspace, "with the plugin", command)
    theirs, shell = contents(rig.home.exclusions.parent), Shell(rig.home, workspace)

    assert shell.json("log", session, "--url", rig.url)["messages"][0]["status"] == "late"
    result = shell.json("recall", message.id, "--yes", "--outside", "revert", "--scope", "files")

    assert texts(workspace) == THEN
    assert (workspace / "empty").is_dir()
    assert {item["path"] for item in result["skipped"]} >= {".env", "inner/x"}
    assert [(workspace / name).stat().st_mode & 0o777 for name in ("private.txt", "deleted.txt")] == [0o600, 0o600]
    assert contents(rig.home.exclusions.parent) == theirs
    assert shell.json("store", "import") == {"imported": 0}


def test_its_stores_are_found_in_every_place_and_then_stand_alone(rig, workspace, tmp_path):
    put(workspace, {"a.txt": "1"})
    _, message = play(rig, workspace, "anywhere", "echo 2 > a.txt")
    [original] = (path.parent for path in rig.home.exclusions.parent.glob("*/root.txt"))

    for number, place in enumerate(["home/dsh-recall-snapshots/x", "home/.dsh/dsh-recall-snapshots/x", None]):
        shell = Shell(rig.home._replace(dsh=tmp_path / str(number) / "dsh"), workspace)
        copy = tmp_path / str(number) / place if place else workspace / ".dsh-recall-snapshots"
        shutil.copytree(original, copy)
        (copy / "root.txt").write_text(str(workspace), encoding="utf-8-sig")

        assert shell.json("store", "import") == {"imported": 1}
        shutil.rmtree(copy)
        shell.run("store", "gc")
        assert shell.actions("preview", message.id) == {"a.txt": "modify"}


@pytest.mark.parametrize("rig", [True], indirect=True)
def test_side_by_side_our_own_snapshot_is_the_one_used(rig, workspace):
    session, message = play(rig, workspace, "both installed", "echo 1 > a.txt")
    shell = Shell(rig.home, workspace)

    assert shell.json("store", "import") == {"imported": 0}
    assert shell.json("log", session)["messages"][0]["status"] == "exact"
    assert shell.actions("recall", message.id, "--yes") == {"a.txt": "delete"}


@pytest.mark.parametrize("place", ["dsh/", "home/", "home/.dsh/", "project/."])
def test_its_exclusions_hold_from_the_first_capture(offline, workspace, tmp_path, place):
    put(tmp_path, {f"{place}dsh-recall-snapshots/exclude.txt": "*.key\n", "project/a.key": "secret"})

    assert offline.json("snapshot")["skipped"] == [{"path": "a.key", "reason": "excluded"}]


def test_a_damaged_store_stops_neither_the_others_nor_the_chat(rig, workspace, tmp_path):
    put(tmp_path, {"project/a.txt": "1", "other/b.txt": "2"})
    session, lost = play(rig, workspace, "damaged", "echo 2 > a.txt")
    [damaged] = rig.home.exclusions.parent.glob("*/git/.git")
    _, whole = play(rig, tmp_path / "other", "whole", "echo 3 > b.txt")
    (damaged / "HEAD").write_text("")
    shell = Shell(rig.home, workspace)

    assert shell.actions("preview", whole.id) == {"b.txt": "modify"}
    assert shell.json("log", session, "--url", rig.url)["messages"][0]["status"] == "none"
    assert shell.json("recall", lost.id, "--yes", "--scope", "chat", "--url", rig.url)["draft"]["text"] == "damaged"
    assert str(damaged.parent.parent) in shell.run("store", "import", code=1).err


def test_what_it_excluded_is_still_spared_after_our_store_has_moved_home(rig, workspace):
    put(rig.home.exclusions.parent, {"exclude.txt": "*.key\n"})
    put(workspace, {"a.txt": "1", "my.key": "only copy"})
    _, message = play(rig, workspace, "excluded", "echo 2 > a.txt")
    shell = Shell(rig.home, workspace)
    rig.home.root.touch()
    assert shell.json("store", "import") == {"imported": 1}
    rig.home.root.unlink()
    rig.home.exclusions.unlink()

    assert shell.actions("preview", message.id) == {"a.txt": "modify"}
