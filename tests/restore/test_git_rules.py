"""Inside each repository, its own ignore rules apply exactly as git applies them."""

import os
import random
import subprocess
import sys
from contextlib import closing

import psutil
import pytest

from recall_tui.recall import exclusions
from recall_tui.snapshots.capture.matching import Matcher, takes_out
from recall_tui.snapshots.git import GitError
from tests.restore import disk
from tests.restore.disk import file
from tests.restore.project import git, make_repository

FOLDERS = ["", "lib/", "in/", "in/lib/", "in/deep/", "in/deep/lib/", "two/"]
NAMES = ["x", "X", "y.log", "z.env"]
PATTERNS = ["lib/", "/lib", "x", "/x", "!x", "*.log", "!y.log", "lib/x", "**/lib/*.env", "deep/", "!lib/", "*.ENV"]

pytestmark = pytest.mark.usefixtures("unguarded")


def seen_by_git(top):
    """Asks each repository for the files that it tracks or would add."""
    found = set()
    for path in map(os.fsdecode, git(top, "ls-files", "-zco", "--exclude-standard").split(b"\0")[:-1]):
        found |= {path + below for below in seen_by_git(top / path)} if path.endswith("/") else {path}
    return found


@pytest.mark.parametrize("seed", range(2))
def test_random_rules_in_nested_repositories_agree_with_git(project, seed):
    chance, tops = random.Random(seed), [""]
    project.put({folder + name: "" for folder in FOLDERS for name in NAMES})
    make_repository(project.root, commit=False)
    for _ in range(30):
        top, folder = chance.choice(tops), chance.choice(FOLDERS)
        rules = "\n".join(chance.sample(PATTERNS, chance.randint(0, 3)))
        match chance.randrange(8):
            case 0 | 1 if folder in tops[1:]:
                tops.remove(folder)
                project.put({f"{folder}.git": None})
            case 0 | 1 if folder:
                tops.append(folder)
                make_repository(project.root / folder, commit=False)
            case 2:
                project.put({f"{top}.git/info/exclude": rules})
            case 3:
                project.put({f"{top}rules": rules})
                git(project.root / top, "config", "core.excludesFile", chance.choice(["rules", "missing", ""]))
            case 4:
                git(project.root / top, "config", "core.ignoreCase", chance.choice(["yes", "off"]))
            case 5:
                project.close()
            case _:
                project.put({f"{folder}.gitignore": rules})
        assert set(project.stored(project.snapshot())) == seen_by_git(project.root)


def test_a_file_that_a_relative_excludes_file_ignores_is_not_deleted(project):
    make_repository(project.root)
    git(project.root, "config", "core.excludesFile", "my/rules")
    snapshot = project.snapshot({"my/rules": "*.env\n", "a": "a"})
    project.put({"secret.env": "s", "a": "edited"})
    project.check_recall(snapshot, project.read() | {"a": file("a")})


def test_a_nested_repository_has_its_own_rules_and_not_the_outer_ones(project):
    project.put({".gitignore": "lib/\n", "inner/.git/info/exclude": "*.env\n"})
    make_repository(project.root / "inner")
    snapshot = project.snapshot()
    project.put({"inner/secret.env": "s", "lib/x": "x"})
    expected = project.read()
    project.put({"inner/lib/x": "x"})
    project.check_recall(snapshot, expected)


def test_an_included_configuration_file_counts_as_soon_as_it_is_there(project):
    project.put({"in/a": "a", "in/b": "b"})
    make_repository(project.root / "in", commit=False)
    git(project.root / "in", "config", "include.path", "more")
    disk.put(project.user_home, {"rules": "a\n"})
    project.grow_old()
    assert set(project.stored(project.snapshot())) == {"in/a", "in/b"}
    assert set(project.stored(project.snapshot({"in/.git/more": "[core]\nexcludesFile = ~/rules\n"}))) == {"in/b"}


def test_a_folder_whose_git_is_no_repository_follows_the_outer_rules(project):
    project.put({".gitignore": "*.log\n", "in/.git": disk.folder(), "in/a.log": "a"})
    project.grow_old()
    assert set(project.stored(project.snapshot())) == {".gitignore"}
    make_repository(project.root / "in", commit=False)
    assert set(project.stored(project.snapshot())) == {".gitignore", "in/a.log"}


def test_a_new_file_stays_in_a_nested_repository_that_is_ignored_now(project):
    project.put({"in/d/a": "a", ".gitignore": ""})
    make_repository(project.root / "in")
    snapshot = project.snapshot()
    project.put({".gitignore": "in/\n", "in/d/a": "edited", "in/d/new": "new"})
    project.check_recall(snapshot, project.read() | {".gitignore": file(""), "in/d/a": file("a")})


def test_many_nested_repositories_do_not_keep_a_process_each(watched):
    for number in range(20):
        watched.put({f"{number}/d/kept": "k", f"{number}/d/out": "o", f"{number}/.git/info/exclude": "out\n"})
        make_repository(watched.root / str(number), commit=False)
    before = len(psutil.Process().children())
    assert set(watched.stored(watched.snapshot())) == {f"{number}/d/kept" for number in range(20)}
    assert len(psutil.Process().children()) - before < 8


def test_the_preview_of_exclusions_counts_what_a_snapshot_would_hold(scanned):
    scanned.put({".gitignore": "build/\n*.log\n", "build/a.o": "1", "build/keep": "12", "in/b.log": "123"})
    scanned.put({".hg/c.log": "1234"})
    make_repository(scanned.root / "in", commit=False)
    survey = exclusions.survey(scanned.context, str(scanned.root))
    assert survey.effects("!*.o\n*.log") == {0: (0, 0), 1: (1, 3)}
    assert survey.effects("!build/keep") == {0: (1, 2)}


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux enforces the cap on memory")
@pytest.mark.parametrize("path", [".gitignore", "d/.gitignore", ".git/info/exclude", "../home/.config/git/ignore"])
def test_a_huge_ignore_file_is_refused_without_being_read(scanned, path):
    import resource

    make_repository(scanned.root)
    scanned.put({"d/a": "a", path: ""})
    os.truncate(scanned.root / path, 2 << 30)
    capped = {"preexec_fn": lambda: resource.setrlimit(resource.RLIMIT_AS, (1 << 30, 1 << 30))}
    result = scanned.run("snapshot", stdin=subprocess.DEVNULL, **capped)
    assert result.returncode != 0
    assert f"{os.path.basename(path)} is larger than 10 MiB" in result.stderr
    scanned.put({path: None})
    assert scanned.run("snapshot", **capped).returncode == 0


def test_a_folder_with_a_huge_ignore_file_can_be_excluded(scanned):
    scanned.put({"a": "a", "d/.gitignore": "", "d/b": "b"})
    os.truncate(scanned.root / "d/.gitignore", 11 << 20)
    assert exclusions.survey(scanned.context, str(scanned.root)).effects("a") == {0: (1, 1)}
    scanned.exclude("d/\n")
    assert set(scanned.stored(scanned.snapshot())) == {"a"}


@pytest.mark.parametrize("rules", ["*7\n!*77\n", "nothing\n"])
def test_many_paths_at_once_get_the_answers_that_each_gets_alone(scanned, rules):
    scanned.snapshot({".gitignore": rules})
    paths = [b":%d" % number for number in range(1200)]
    with closing(Matcher(scanned.store.git_dir, scanned.root, scanned.scratch / "none")) as matcher:
        alone = [matcher.match([path])[0] for path in paths]
        assert matcher.match(paths) == alone
        assert sum(map(takes_out, alone)) == (0 if rules == "nothing\n" else 108)
        with pytest.raises(GitError):
            matcher.match([*paths, b"../outside"])
