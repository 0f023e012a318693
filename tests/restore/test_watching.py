"""The watcher and the cache only make a snapshot cheap: it holds what a first scan would."""

import errno
import os
import random
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path

import pytest

from recall_tui.snapshots.capture import read_pool
from recall_tui.snapshots.capture.rules import Rules
from recall_tui.snapshots.model import PlanChanged, SnapshotRequest, Trigger
from tests.restore import disk
from tests.restore.model import blob_ids

FILES = {"a/x": "ax", "a/in/y": "ay", "b/x": "bx", "b/in/y": "by", "top": "top"}
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has the watcher")


def assert_exact(project):
    assert project.stored(project.snapshot()) == blob_ids(project.read())


def assert_follows_every_file(project):
    assert_exact(project)
    for path in blob_ids(project.read()):
        project.put({path: os.urandom(4)})
        assert_exact(project)


@pytest.mark.parametrize(
    "renames",
    [
        [("a", "c")],
        [("a", "c"), ("b", "a"), ("c", "b")],
        [("a", "b/in/a")],
        [("a/in", "in"), ("a", "in/a"), ("in", "a")],
        [("a", "../away"), ("b", "a")],
        [("a", "../away"), ("../away", "a")],
        [("top", "c"), ("a", "top"), ("c", "a")],
    ],
    ids=["renamed", "swapped", "moved down", "inside out", "replaced", "away and back", "swapped with a file"],
)
def test_folders_that_move(watched, renames):
    watched.snapshot(FILES)
    for old, new in renames:
        os.rename(watched.root / old, watched.root / new)
    assert_follows_every_file(watched)


@pytest.mark.parametrize("path", ["a", "."])
@pytest.mark.parametrize("how", ["deleted", "moved away"])
def test_a_folder_made_again_under_the_same_name(watched, path, how):
    watched.snapshot(FILES | {".gitignore": "a/fresh\n"} if path == "." else FILES)
    if how == "deleted":
        disk.remove(watched.root / path)
    else:
        (watched.root / path).rename(watched.scratch / "away")
    watched.put({"a/in/y": "other", "a/fresh": "fresh"})
    assert_follows_every_file(watched)


def test_a_folder_that_became_a_link_is_not_entered(project):
    disk.put(project.scratch / "outside", {"x": "theirs", "in/y": "theirs", "more": "theirs"})
    project.snapshot(FILES)
    project.put({"a/x": "edited", "a": disk.link("../outside")})
    assert_exact(project)


def test_snapshots_taken_while_files_churn_leave_nothing_stale(project):
    chance = random.Random(0)

    def churn():
        for _ in range(3000):
            path, other = ("/".join(chance.choices("abc", k=chance.randint(1, 3))) for _ in range(2))
            with suppress(OSError):
                if chance.random() < 0.3:
                    os.rename(project.root / path, project.root / other)
                else:
                    project.put({path: chance.choice([None, disk.folder(), disk.link("x"), chance.randbytes(4)])})

    project.snapshot()
    with ThreadPoolExecutor(1) as pool:
        churning = pool.submit(churn)
        while not churning.done():
            project.snapshot()
        churning.result()
    assert_follows_every_file(project)


@pytest.mark.parametrize("moment", [(read_pool, "read_file"), (Rules, "judge")], ids=["being read", "being judged"])
def test_files_that_were_away_for_a_moment_are_found_again(project, monkeypatch, moment):
    project.snapshot(FILES)
    project.put({"a/in/new": "new"})
    project.grow_old()

    work, away = getattr(*moment), project.scratch / "away"

    def once_a_link_stands_in(*arguments):
        if "a/in/new" in repr(arguments) and not away.exists():
            (project.root / "a").rename(away)
            project.put({"a": disk.link("nowhere")})
        return work(*arguments)

    with monkeypatch.context() as patch:
        patch.setattr(*moment, once_a_link_stands_in)
        project.snapshot()
    project.put({"a": None})
    away.rename(project.root / "a")
    assert_exact(project)


def test_a_write_through_a_new_hard_link(watched):
    watched.snapshot(FILES)
    for original in ("a/x", "b/x"):
        watched.put({"link": None})
        os.link(watched.root / original, watched.root / "link")
        watched.put({"link": f"through the link to {original}"})
        assert_exact(watched)


def test_a_write_through_a_hard_link_that_is_ignored(watched):
    watched.snapshot({".gitignore": "*.bak\n", "a": "a"})
    os.link(watched.root / "a", watched.root / "a.bak")
    watched.put({"a.bak": "edited"})
    assert watched.stored(watched.snapshot())["a"] == blob_ids(watched.read())["a"]


@linux_only
def test_after_the_watchers_queue_overflows(watched):
    watched.snapshot(FILES)
    for number in range(int(Path("/proc/sys/fs/inotify/max_queued_events").read_text()) + 1):
        os.utime(watched.root / "ab"[number % 2] / "x")  # by turns, since the kernel merges repeats
    watched.put({"top": "edited", "a/in": None, "new/z": "z"})
    assert_follows_every_file(watched)


@linux_only
@pytest.mark.parametrize("call", ["add_watch", "__init__"])
def test_when_the_user_is_out_of_watches(watched, monkeypatch, call):
    def refuse(*_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    if call == "add_watch":
        watched.snapshot(FILES)
    monkeypatch.setattr(f"inotify_simple.INotify.{call}", refuse)
    watched.put({"new/z": "z"})
    assert_follows_every_file(watched)


@linux_only
def test_a_restore_saves_a_write_that_raised_no_event(watched):
    snapshot = watched.snapshot({"a": "old"})
    watched.snapshot({"a": "agent"})
    os.link(watched.root / "a", elsewhere := watched.scratch / "elsewhere")
    elsewhere.write_text("unseen")
    with pytest.raises(PlanChanged):
        watched.recall(snapshot)
    watched.check_recall(snapshot, {"a": disk.file("old")})


def test_after_a_restart_only_changed_files_are_read(project, monkeypatch):
    project.put(FILES)
    project.grow_old()
    project.snapshot()
    project.close()
    project.put({"a/x": "AX", "b/in": None, "new/z": "z"})
    read, read_file = [], read_pool.read_file

    def spy(path, *more):
        read.append(os.path.relpath(os.fsdecode(path), project.root))
        return read_file(path, *more)

    monkeypatch.setattr(read_pool, "read_file", spy)
    assert_exact(project)
    assert sorted(read) == ["a/x", "new/z"]


def test_a_restart_finds_rules_that_changed_meanwhile(project, unguarded):
    project.put(FILES | {".gitignore": "a/\n"})
    project.grow_old()
    project.snapshot()
    project.close()
    assert set(project.stored(project.snapshot({".gitignore": "b/\n"}))) == {".gitignore", "a/x", "a/in/y", "top"}


def test_a_cache_does_not_outlive_the_objects_that_it_names(project):
    project.put(FILES)
    project.grow_old()
    only = project.snapshot()
    project.close()
    project.delete_snapshots(only)
    project.close()
    with project.round_trip():
        disk.lay_out(project.root, {})


def test_ten_sessions_in_one_unchanged_folder_store_one_copy(project):
    project.put(FILES)
    project.grow_old()
    project.snapshot()
    packs = project.packs()
    for number in range(10):
        project.context.engine.capture(
            SnapshotRequest(str(project.root), Trigger.MESSAGE, f"session-{number}", f"m{number}")
        )
    assert project.packs() == packs
