"""gc, merging, deleting and verifying."""

import random
import shutil
import sqlite3
from contextlib import closing

import pytest

from recall_tui.demo.script import write
from recall_tui.snapshots.storage.locator import StoreLocator
from recall_tui.snapshots.storage.upkeep import MAX_PACKS
from tests.support.shell import Shell, put, texts
from tests.support.waiting import until


def store_of(shell):
    return StoreLocator(shell.home).existing(str(shell.folder))


def test_small_edits_to_a_large_text_file_end_under_twice_its_first_size(offline, workspace):
    chance = random.Random(1)
    words = [chance.randbytes(4).hex() for _ in range(5000)]
    lines = [" ".join(chance.choices(words, k=11)) + "\n" for _ in range(45_000)]
    (workspace / "large.txt").write_text(original := "".join(lines))
    with offline.recorder() as recorder:
        recorder.ask("message", message="first")
        first = sum(path.stat().st_size for path in store_of(offline).packs.iterdir())
        for number in range(MAX_PACKS + 8):
            with (workspace / "large.txt").open("r+b") as file:
                file.seek(chance.randrange(len(original) - 20))
                file.write(b"edit %d" % number)
            assert recorder.ask("message", message=f"edit-{number}")["status"] == "exact"
        offline.run("store", "gc")

    assert len(original) == 4_455_000
    assert store_of(offline).size() < 2 * first
    offline.run("recall", "first", "--yes", "--scope", "files", "--outside", "revert")
    assert (workspace / "large.txt").read_text() == original


def test_packs_are_merged_in_the_background_and_the_large_one_stays(offline, workspace):
    (workspace / "large.bin").write_bytes(random.Random(1).randbytes(1 << 20))
    with offline.recorder() as recorder:
        recorder.ask("message", message="first")
        [large] = store_of(offline).pack_names()
        for number in range(MAX_PACKS + 3):
            put(workspace, {"a": str(number)})
            recorder.ask("message", message=f"m{number}.")
        until(lambda: len(store_of(offline).pack_names()) < MAX_PACKS / 2)

    assert large in store_of(offline).pack_names()
    offline.run("recall", "m7.", "--yes", "--scope", "files", "--outside", "revert")
    assert (workspace / "a").read_text() == "7"


@pytest.mark.parametrize("due", [{"DSH_RECALL_GC_SNAPS": "3"}, {"DSH_RECALL_GC_HOURS": "0.0001"}])
def test_the_recorder_runs_gc_when_it_is_due_and_sweeps_up(offline, workspace, due):
    offline.env |= due
    with offline.recorder() as recorder:
        for number in range(3):
            put(workspace, {"a": str(number)})
            recorder.ask("message", message=f"m{number}")
            (leftover := store_of(offline).packs / "tmp_pack_crashed").touch()
        until(lambda: not leftover.exists() and len(store_of(offline).pack_names()) == 1)

    assert len(store_of(offline).pack_names()) == 1
    assert offline.json("store", "usage")["workspaces"][0]["snapshots"] == 3


def test_deleting_asks_first_and_then_takes_the_bytes_off_the_disk(offline, workspace):
    kept = offline.json("snapshot")["id"]
    (workspace / "secret").write_bytes(random.Random(1).randbytes(1 << 20))
    to_delete = offline.json("snapshot")["id"]

    offline.run("store", "delete", to_delete, code=3)
    assert store_of(offline).size() > 1 << 20
    assert offline.json("store", "delete", to_delete, "--yes") == {"deleted": 1}

    assert store_of(offline).size() < 1 << 19
    offline.run("preview", to_delete, code=1)
    assert offline.actions("preview", kept) == {"secret": "delete"}


def test_an_operation_keeps_its_snapshots_alive(offline, workspace):
    with offline.recorder() as recorder:
        recorder.ask("message", message="first")
    put(workspace, {"a": "only copy"})
    offline.run("recall", "first", "--yes", "--scope", "files", "--outside", "revert")

    offline.run("store", "delete", offline.json("history")["operations"][0]["before"], "--yes", code=3)
    offline.run("store", "delete", "--session", "s", "--yes")

    offline.run("undo", "--yes")
    assert texts(workspace) == {"a": "only copy"}


def test_verify_names_the_snapshots_that_lost_objects(offline, workspace):
    whole = offline.json("snapshot")["id"]
    before = store_of(offline).pack_names()
    put(workspace, {"a": "1"})
    broken = offline.json("snapshot")["id"]
    assert offline.json("store", "verify")["ok"]

    [name] = store_of(offline).pack_names() - before
    (store_of(offline).packs / f"{name}.pack").unlink()

    report = offline.run("store", "verify", code=1).out
    assert broken in report
    assert whole not in report


def test_a_store_from_a_newer_release_is_refused(offline):
    name = offline.json("snapshot")["id"]
    with closing(sqlite3.connect(store_of(offline).folder / "catalog.sqlite")) as catalog:
        catalog.execute("PRAGMA user_version = 1000")

    for command in (["snapshot"], ["preview", name], ["store", "gc"]):
        assert "newer recall-tui" in offline.run(*command, code=1).err


def test_only_a_session_that_is_proved_deleted_loses_its_snapshots(start_dsh, dsh_version, workspace):
    dsh = start_dsh(dsh_version)
    shell, session, archived = Shell(dsh.home, workspace), dsh.session(workspace), dsh.session(workspace)
    held, dropped = (dsh.turn(session, text, write(f"{text}.txt", text)) for text in ("held", "dropped"))
    dsh.client.fork(dsh.client.cut_before(session, dropped.id))
    hidden = dsh.turn(archived, "archived")
    dsh.client.archive(archived)
    put(dsh.home.drafts, {f"{session}/draft.json": "{}", "of-another-home/draft.json": "{}"})
    dsh.stop()
    shutil.rmtree(next(dsh.home.dsh.glob(f"sessions/*/{session}")))

    shell.run("store", "gc")
    assert shell.actions("preview", dropped.id) == {"dropped.txt": "delete"}

    dsh.start()
    shell.run("store", "gc")
    shell.run("preview", dropped.id, code=1)
    assert [draft.name for draft in dsh.home.drafts.iterdir()] == ["of-another-home"]
    assert set(shell.actions("preview", held.id)) == {"held.txt", "dropped.txt"}
    assert shell.actions("preview", hidden.id) == {}


def test_a_fork_keeps_its_messages_while_the_link_to_its_folder_is_gone(private_dsh, workspace, tmp_path):
    (link := tmp_path / "link").symlink_to(workspace)
    shell = Shell(private_dsh.home, workspace)
    dialect = private_dsh.client.dialect_for("")
    session = dialect.request("session/create", cwd=str(link))["sessionId"]
    held, dropped = (private_dsh.turn(session, text, write(text, text)) for text in ("held", "dropped"))
    private_dsh.client.fork(private_dsh.client.cut_before(session, dropped.id))
    private_dsh.stop()
    shutil.rmtree(next(private_dsh.home.dsh.glob(f"sessions/*/{session}")))
    link.unlink()
    private_dsh.start()

    shell.run("store", "gc")

    shell.run("preview", dropped.id, code=1)
    assert set(shell.actions("preview", held.id)) == {"held", "dropped"}


@pytest.mark.parametrize("part", ["catalog.sqlite", "git/objects/pack"])
def test_one_damaged_store_does_not_stop_the_upkeep_of_the_others(offline, workspace, tmp_path, part):
    others = [tmp_path / name for name in ("one", "two")]
    for folder in (others[0], workspace, others[1]):
        for text in "12":
            put(folder, {"a": text})
            assert offline.run_here("snapshot", str(folder))[0] == 0
    path = store_of(offline).folder / part
    shutil.rmtree(path) if path.is_dir() else (path.unlink(), path.mkdir())

    usage = {row["folder"]: row for row in offline.json("store", "usage")["workspaces"]}
    assert [(usage[str(folder)]["snapshots"], usage[str(folder)]["problem"]) for folder in others] == [(2, None)] * 2
    assert usage[str(workspace)]["problem"]
    [problem] = offline.json("store", "verify", code=1)["problems"]
    assert str(workspace) in problem
    assert "4 snapshots of 2 workspaces" in offline.run("doctor", code=1).out
    assert str(path) in offline.run("store", "gc", code=1).err
    assert [len(StoreLocator(offline.home).existing(str(folder)).pack_names()) for folder in others] == [1, 1]


def test_an_unknown_target_names_the_commands_that_list_targets(offline):
    offline.run("snapshot")
    said = offline.run("preview", "nothing-like-it", code=1).err
    assert all(command in said for command in ("sessions`", "log SESSION --steps`", "snapshots --all`"))
