"""No mistake in the settings or in an exclusion file stops a snapshot or an undo, or lets more into the store."""

import os

import pytest

from tests.support.shell import Shell, put, texts

FILES = {"a.txt": "one", "secret.key": "private", "秘密/b": "private", "build/c": "made"}


def stored(shell):
    """The files of a new snapshot, taken by a new process, and what that process complained of."""
    done = shell.run("snapshot")
    for name in FILES:
        (shell.folder / name).write_text(os.urandom(8).hex())
    return set(shell.actions("preview", done.out.split()[0])), done.err


@pytest.fixture
def shell(offline, workspace):
    put(workspace, FILES)
    offline.home.make(offline.home.root)
    offline.home.exclusions.parent.mkdir()
    return offline


def test_a_recall_and_its_undo_work_with_mistakes_everywhere(shell, workspace):
    shell.home.config.write_text('language = "klingon"\ncolour = 1\nmax_files = -1\n')
    shell.home.exclusions.write_bytes(b"\xff\xfe\xfd")
    shell.env["DSH_RECALL_GC_HOURS"] = "soon"
    with shell.recorder() as recorder:
        assert recorder.ask("message", message="m")["status"] == "exact"
    put(workspace, {"a.txt": "two"})
    shell.run("recall", "m", "--yes", "--scope", "files", "--outside", "revert")
    assert texts(workspace) == FILES
    complaints = shell.run("undo", "--yes").err
    assert texts(workspace)["a.txt"] == "two"
    for output in (complaints, shell.run("doctor", code=1).out):
        for cause in ("`language`", "`colour`", "`max_files`", "DSH_RECALL_GC_HOURS", "not UTF-8"):
            assert cause in output


def test_doctor_names_a_bad_variable_that_only_the_recorder_has(shell):
    with Shell(shell.home, shell.folder, DSH_RECALL_GC_SNAPS="many").recorder() as recorder:
        recorder.ask("open")
    assert "DSH_RECALL_GC_SNAPS" in shell.run("doctor", code=1).out


@pytest.mark.parametrize(("line", "cause"), [('theme = "nope"', "no theme `nope`"), ('keymap.fly = "z"', "`fly`")])
def test_doctor_names_a_mistake_that_only_the_screen_would_meet(shell, line, cause):
    shell.home.config.write_text(line)
    assert cause in shell.run("doctor", code=1).out


DAMAGE = {
    "garbage": lambda path: path.write_bytes(b"\xff\x00\xfe"),
    "folder": lambda path: path.mkdir(),
    "broken link": lambda path: path.symlink_to("unmounted/exclude.txt"),
    "huge": lambda path: (path.touch(), os.truncate(path, 1 << 31)),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_an_unreadable_list_keeps_its_last_good_version_across_a_restart(shell, damage):
    shell.run("exclude", "add", "*.key", "秘密/")
    shell.home.exclusions.unlink()
    DAMAGE[damage](shell.home.exclusions)
    files, complaint = stored(shell)
    assert files == {"a.txt", "build/c"}
    assert "exclude.txt" in complaint and "last readable version" in complaint


def test_a_workspaces_own_list_is_kept_and_reported_until_it_is_mended(shell):
    shell.run("exclude", "add", "--here", "*.key")
    [own] = shell.home.stores.glob("*/exclude.txt")
    own.write_bytes(b"\xff\x00\xfe")
    files, complaint = stored(shell)
    assert files == FILES.keys() - {"secret.key"} and str(own) in complaint
    assert str(own) in shell.run("doctor", code=1, cwd="/").out
    own.write_text("build/\n")
    assert stored(shell) == (FILES.keys() - {"build/c"}, "")


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gbk"])
def test_a_list_that_was_never_readable_takes_out_what_it_can_and_brings_nothing_in(shell, workspace, encoding):
    put(workspace, {".gitignore": "build/\n"})
    shell.home.exclusions.write_bytes("*.key\r\n秘密/\r\n!build/\r\n".encode(encoding))
    files, complaint = stored(shell)
    assert files == {"a.txt"}
    assert "not UTF-8" in complaint and "may be stored" in complaint


def test_a_store_in_the_workspace_keeps_its_last_good_list_and_takes_it_home(offline, workspace):
    put(workspace, FILES)
    offline.home.dsh.mkdir()
    offline.home.root.touch()
    offline.run("exclude", "add", "--here", "*.key")
    offline.run("snapshot")
    (workspace / ".recall-tui/exclude.txt").write_bytes(b"\xff\x00\xfe")
    assert stored(offline)[0] == FILES.keys() - {"secret.key"}
    offline.home.root.unlink()
    assert stored(offline)[0] == FILES.keys() - {"secret.key"}
    assert not (workspace / ".recall-tui").exists()
    assert [path.read_bytes() for path in offline.home.stores.glob("*/exclude.unreadable*")] == [b"\xff\x00\xfe"]


@pytest.mark.parametrize(
    ("line", "is_said"),
    [
        ('guard_ignored = "yes"', True),
        ("guard_ignored = yes", True),
        ('ignore = ["dist"]', True),
        ("guard_ignored = false\ncolour = 1", False),
        ("colour = 1", False),
    ],
)
def test_a_mistake_that_turns_guarding_off_says_so(shell, line, is_said):
    shell.home.config.write_text(line)
    assert ("`.env` are not saved" in shell.run("snapshot").err) == is_said
