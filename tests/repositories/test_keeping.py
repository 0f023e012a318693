"""Keeping a repository costs next to nothing, and deleting its snapshots lets go of it."""

import os
import subprocess

import pytest

from recall_tui.snapshots.repositories import index, reading
from recall_tui.snapshots.storage import kept_objects
from tests.repositories.story import WORK_IN_PROGRESS, Story, sh
from tests.restore.project import lost

LARGE = "head -c 3000000 /dev/urandom > big; git add big; git commit -qm Big; git rm -q big; git commit -qm Gone\n"


def kept(project):
    return [path for path in (project.store.kept / "objects").rglob("*") if path.is_file()]


def test_an_unchanged_repository_costs_no_process_and_no_look_at_each_ref(project, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")  # That file may have whole-second times, which are trusted late.
    story = Story(
        project, WORK_IN_PROGRESS + "seq 500 | sed 's|.*|create refs/heads/b& HEAD|' | git update-ref --stdin"
    )
    project.grow_old()
    first = project.snapshot()
    story.user("touch a; GIT_OPTIONAL_LOCKS=1 git status")
    project.grow_old()
    assert project.snapshot().root == first.root
    project.snapshot()
    packs, looks, lstat = project.packs(), [], reading.lstat
    with monkeypatch.context() as patch:
        patch.setattr(subprocess.Popen, "__init__", None)
        patch.setattr(reading, "lstat", lambda path: looks.append(os.fsdecode(path)) or lstat(path))
        project.snapshot()
    assert project.packs() == packs
    assert len([path for path in looks if "/.git/" in path]) <= (0 if project.watched else 30)


def test_each_nested_repository_adds_one_process_to_the_first_snapshot(scanned, monkeypatch):
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    Story(scanned, "for n in $(seq 8); do git init -q --template= $n; (cd $n; echo $n > a; git add a); done")
    scanned.grow_old()
    commands, start = [], subprocess.Popen.__init__
    monkeypatch.setattr(subprocess.Popen, "__init__", lambda *a, **k: commands.append(a[1]) or start(*a, **k))
    scanned.snapshot()
    assert len([words for words in commands if "check-ignore" not in words]) < 8


@pytest.mark.parametrize(
    ("script", "is_plain"),
    [
        ("git commit -qm x; git update-index --untracked-cache; git status", True),
        ("for n in 1 12 123 1234 12345 123456 1234567 'é\t'; do echo > \"$n\"; done; chmod +x 1; git add .", True),
        ("git update-index --add --cacheinfo 160000,$(git rev-parse HEAD),module", True),
        ("git rm -qrf .", True),
        ("git update-index --assume-unchanged a", False),
        ("git update-index --split-index", False),
        ("git checkout -qf; ! git merge side", False),
        ("printf X | dd of=.git/index bs=1 seek=60 conv=notrunc", False),
    ],
)
def test_an_index_that_is_read_without_git_is_listed_as_git_lists_it(tmp_path, script, is_plain):
    sh(tmp_path, WORK_IN_PROGRESS + script)
    data = (tmp_path / ".git/index").read_bytes()
    assert index.list_plain(data) == (index.list_entries(tmp_path / ".git", data[:8]) if is_plain else None)


def test_links_count_as_nothing_and_a_large_index_is_stored_in_part(scanned):
    entries = "seq 30000 | awk '{printf \"100644 %08x%032x\\tghost/%d\\n\", $1 * 2654435761 % 4294967296, $1, $1}'"
    story = Story(scanned, WORK_IN_PROGRESS + LARGE + f"{entries} | git update-index --index-info")
    scanned.snapshot()
    assert scanned.store.size() < 2_000_000
    packs = set(scanned.packs())
    story.user("git add b")
    scanned.snapshot()
    assert sum(path.stat().st_size for path in set(scanned.packs()) - packs) < 60_000


def test_deleting_snapshots_removes_the_objects_that_only_they_held(watched):
    story = Story(watched, WORK_IN_PROGRESS + LARGE)
    first = watched.snapshot()
    story.user("git reset -q --hard HEAD~2; git reflog expire --expire=now --all; git gc -q --prune=now")
    second = watched.snapshot()
    assert watched.store.size() > 3_000_000
    watched.delete_snapshots(first)
    assert watched.store.size() < 1_000_000
    story.user("rm -rf .git")
    watched.recall(second)
    story.user("git fsck")
    watched.delete_snapshots()
    assert not kept(watched)
    third = watched.snapshot()
    story.user("rm -rf .git")
    watched.recall(third)
    story.user("git fsck")


def test_without_links_objects_are_copied_up_to_a_limit(scanned, monkeypatch):
    def refuse(*_):
        raise OSError("cross-device link")

    monkeypatch.setattr(os, "link", refuse)
    monkeypatch.setattr(kept_objects, "MAX_COPIED", 1 << 20)
    story = Story(scanned)
    before = story.look()
    story.turn("rm -rf .git")
    story.recall()
    assert story.look() == before
    story.user(LARGE)
    story.turn("rm -rf .git")
    assert lost(story.recall().plan) == {".git": "gone"}
