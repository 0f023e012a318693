"""The user's git: it says what is tracked and ignored, and is never written to or run on our behalf."""

import pytest

from tests.restore import disk
from tests.restore.disk import file
from tests.restore.project import git, listed, lost, make_repository


def test_attributes_change_no_byte_and_no_filter_runs(project):
    attributes = "*.txt text eol=crlf ident filter=spy\n*.bat text eol=lf\nhidden export-ignore\n"
    project.put({"lf.txt": "$Id$\none\n", "crlf.bat": "one\r\ntwo\r\n", "hidden": "h"})
    make_repository(project.root)
    spy = f"touch {project.scratch}/ran"
    disk.put(project.user_home, {".gitconfig": f'[filter "spy"]\nclean = {spy}\nsmudge = {spy}\n'})
    project.put({".gitattributes": attributes})
    with project.round_trip():
        project.put({"lf.txt": "$Id: 1 $\r\nmixed\n", "crlf.bat": "two\n", "hidden": None})
    assert not (project.scratch / "ran").exists()


def test_a_tracked_file_is_in_although_a_rule_ignores_it(project, unguarded):
    project.put({".gitignore": "*.log\nbuild/\n", "a.log": "a", "b.log": "b", "build/in/x": "x", "build/y": "y"})
    make_repository(project.root)
    assert set(project.stored(project.snapshot())) == {".gitignore"}
    git(project.root, "add", "--force", "a.log", "build/in/x")
    with project.round_trip() as snapshot:
        project.put({"a.log": "edited", "build/in/x": "edited"})
    assert set(project.stored(snapshot)) == {".gitignore", "a.log", "build/in/x"}
    git(project.root, "rm", "--cached", "--force", "a.log")
    assert set(project.stored(project.snapshot())) == {".gitignore", "build/in/x"}


def test_a_tracked_file_does_not_shut_its_neighbours_out_of_a_folder_brought_in(project):
    project.put({"dist/in/tracked": "t"})
    make_repository(project.root)
    project.exclude("!dist/\n")
    snapshot = project.snapshot({".gitignore": "dist/\n", "dist/in/other": "o"})
    assert set(project.stored(snapshot)) == {".gitignore", "dist/in/tracked", "dist/in/other"}


def test_info_exclude_counts_as_soon_as_it_changes(project, unguarded):
    make_repository(project.root)
    snapshot = project.snapshot({"a": "a", "b": "b"})
    assert set(project.stored(project.snapshot({".git/info/exclude": "a\n"}))) == {"b"}
    assert project.stored(project.snapshot({".git": None})) == project.stored(snapshot)


def test_files_of_nested_repositories_are_ordinary_files(project):
    project.put({"a": "a", "lib/x": "x", "fresh/y": "y"})
    make_repository(project.root / "lib")
    make_repository(project.root / "fresh", commit=False)
    with project.round_trip() as snapshot:
        project.put({"lib/x": "edited", "fresh/y": None, "fresh/z": "z"})
    assert set(project.stored(snapshot)) == {"a", "lib/x", "fresh/y"}


def test_a_repository_made_since_keeps_its_history(project):
    snapshot = project.snapshot()
    project.put({"clone/x": "x"})
    make_repository(project.root / "clone")
    expected = {path: item for path, item in project.read().items() if path != "clone/x"}
    assert listed(project.check_recall(snapshot, expected)) == {"clone/.git": "protected"}


@pytest.mark.parametrize("successor", [None, file("a program", 0o755)])
def test_a_nested_repository_that_was_deleted_comes_back_whole(project, successor):
    project.put({"lib/kept.log": "k"})
    make_repository(project.root / "lib")
    snapshot = project.snapshot({"lib/.gitignore": "*.log\n"})
    expected = project.read()
    project.put({"lib": successor})
    changed, outcome = project.read(), project.recall(snapshot)
    assert project.read() | {"lib/.git/index": None} == expected | {"lib/.git/index": None}  # It holds file times.
    assert git(project.root / "lib", "status", "--porcelain") == b"?? .gitignore\n"
    assert (listed(outcome.plan), lost(outcome.plan)) == ({}, {})
    project.undo(outcome)
    assert project.read() == changed


def test_a_commit_stays_and_the_manifest_says_that_head_has_moved(project):
    project.put({"a": "a"})
    make_repository(project.root)
    snapshot = project.snapshot()
    assert project.propose(snapshot).plan.notices == ()
    project.put({"a": "edited"})
    git(project.root, "commit", "--quiet", "-am", "The agent's")
    project.snapshot()  # Linking the new objects moves their ctimes.
    identities = disk.identities(project.root / ".git")
    plan = project.check_recall(snapshot, project.read() | {"a": file("a")})
    assert any("has moved" in str(move.text) and move.fate == "keep" for move in plan.git)
    assert disk.identities(project.root / ".git") == identities


def test_git_variables_that_point_elsewhere(scanned, monkeypatch):
    other = scanned.scratch / "other"
    disk.put(other, {"theirs": "theirs"})
    make_repository(other)
    before = disk.read(other), disk.identities(other)
    places = {"DIR": ".git", "INDEX_FILE": ".git/index", "WORK_TREE": ".", "OBJECT_DIRECTORY": ".git/objects"}
    for name, place in (places | {"COMMON_DIR": ".git"}).items():
        monkeypatch.setenv(f"GIT_{name}", str(other / place))
    scanned.put({"a": "a"})
    name = scanned.run("snapshot").stdout.split()[0]
    scanned.put({"a": "edited"})
    assert scanned.run("recall", name, "--yes").returncode == 0
    assert scanned.read() == {"a": file("a")}
    assert [scanned.run(*words).returncode for words in (["store", "gc"], ["undo", "--yes"])] == [0, 0]
    assert scanned.read() == {"a": file("edited")}
    assert (disk.read(other), disk.identities(other)) == before


def test_nothing_of_the_users_git_configuration_runs(project, monkeypatch):
    project.put({"a": "a", "tracked.log": "t"})
    make_repository(project.root)
    spy, hooks = file(f"#!/bin/sh\ntouch {project.scratch}/ran\n", 0o755), project.user_home / "hooks"
    names = ["spy", "pre-commit", "post-checkout", "reference-transaction", "post-index-change", "pre-auto-gc"]
    disk.put(hooks, dict.fromkeys(names, spy))
    configuration = f"""
        [core]\nhooksPath = {hooks}\nfsmonitor = {hooks}/spy\npager = {hooks}/spy\nautocrlf = true
        [commit]\ngpgSign = true\n[tag]\ngpgSign = true\n[gpg]\nprogram = {hooks}/spy
        [init]\ntemplateDir = {project.user_home}\n[user]\nuseConfigOnly = true
    """
    disk.put(project.user_home, {".gitconfig": configuration})
    for name, value in {"LC_ALL": "de_DE.UTF-8", "LANGUAGE": "de"}.items():
        monkeypatch.setenv(name, value)
    project.put({".gitignore": "*.log\n"})
    with project.round_trip():
        project.put({"a": "edited\n", "tracked.log": "edited"})
    project.gc()
    assert not (project.scratch / "ran").exists()


def test_a_workspace_that_is_a_subfolder_of_a_repository(project, unguarded):
    top, project.root = project.root, project.root / "packages" / "app"
    disk.put(top, {"packages/app/tracked.log": "t", "packages/other": "o"})
    make_repository(top)
    disk.put(top, {".gitignore": "*.log\n/a\n/packages/app/b\n"})
    project.put({"a": "a", "b": "b", "c.log": "c"})
    with project.round_trip() as snapshot:
        project.put({"a": "edited", "tracked.log": None})
        disk.put(top, {"packages/other": "edited"})
    assert set(project.stored(snapshot)) == {"a", "tracked.log"}
    assert (top / "packages/other").read_text() == "edited"
    disk.put(top, {".gitignore": "a\n"})
    assert set(project.stored(project.snapshot())) == {"b", "c.log"}


@pytest.mark.parametrize("rule", ["scratch/", "/scratch/app", "*", "app"])
def test_a_rule_that_ignores_the_workspace_itself_does_not_count(project, rule, unguarded):
    top, project.root = project.root, project.root / "scratch" / "app"
    make_repository(top, commit=False)
    disk.put(top, {".gitignore": f"*.log\n{rule}\n"})
    project.put({"src/a": "a", "b.log": "b", ".gitignore": "c\n", "c": "c"})
    with project.round_trip() as snapshot:
        project.put({"src/a": "edited"})
    assert set(project.stored(snapshot)) == {"src/a", ".gitignore"}


def test_a_linked_worktree(project):
    main = project.scratch / "main"
    disk.put(main, {"a": "a", "tracked.log": "t"})
    make_repository(main)
    git(main, "worktree", "add", "--quiet", str(project.root))
    disk.put(main, {".git/info/exclude": "*.log\n"})
    project.put({"b.log": "b"})
    before = disk.read(main)
    with project.round_trip() as snapshot:
        project.put({"a": "edited", "tracked.log": "edited"})
    assert set(project.stored(snapshot)) == {"a", "tracked.log"}
    assert disk.read(main) == before
    git(project.root, "commit", "--quiet", "-am", "The agent's")
    assert any("has moved" in str(move.text) for move in project.propose(snapshot).plan.git)


def test_a_submodule(project):
    library = project.scratch / "library"
    disk.put(library, {"x": "x", "tracked.log": "t"})
    make_repository(library)
    make_repository(project.root)
    git(project.root, "submodule", "add", "--quiet", str(library), "lib")
    project.put({"lib/.gitignore": "*.log\n", "lib/other.log": "o"})
    with project.round_trip() as snapshot:
        project.put({"lib/x": "edited", "lib/tracked.log": None})
    assert set(project.stored(snapshot)) == {".gitmodules", "lib/.gitignore", "lib/x", "lib/tracked.log"}


@pytest.mark.parametrize("damage", [{".git/index": "nonsense"}, {".git/config": "["}, {".git": "gitdir: nowhere"}])
def test_a_broken_repository_does_not_stop_a_restore(project, damage):
    project.put({".gitignore": "*.log\n", "a": "a", "b.log": "b"})
    make_repository(project.root)
    project.put(damage)
    with project.round_trip():
        project.put({"a": "edited"})
