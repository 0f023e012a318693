"""What holds for the command line as a whole."""

import json
import os
import subprocess
import sys

import pytest

from recall_tui.cli.main import COMMANDS
from tests.support.shell import put, texts
from tests.support.skips import ON_WINDOWS


def imported(shell, *words):
    shell.env["PYTHONPROFILEIMPORTTIME"] = "1"
    lines = shell.run(*words).err.splitlines()
    del shell.env["PYTHONPROFILEIMPORTTIME"]
    return {line.rpartition("|")[2].strip() for line in lines}


def test_help_and_the_recorder_stay_light(offline):
    for words in (["--help"], ["record"]):
        modules = imported(offline, *words)
        assert "argparse" in modules
        assert not modules & {"textual", "httpx"}


def test_with_a_recorder_running_preview_and_recall_are_thin_clients(offline, workspace):
    with offline.recorder() as recorder:
        recorder.ask("open")
        name = offline.json("snapshot")["id"]
        put(workspace, {"a": "1"})
        modules = imported(offline, "preview", name) | imported(offline, "recall", name, "--yes")

    assert texts(workspace) == {}
    assert not modules & {"git", "httpx", "textual"}


@pytest.mark.parametrize("command", COMMANDS)
def test_every_command_has_help(offline, command):
    assert "--json" in offline.run(command, "--help").out


@pytest.mark.parametrize(
    ("words", "code", "advice"),
    [
        (["sessions"], 1, "recall-tui install"),
        (["preview", "nothing"], 1, "recall-tui log"),
        (["undo"], 1, "recall-tui history"),
        (["snapshot", "missing"], 1, "Check the path"),
        (["store", "delete"], 2, "--session"),
        (["exclude", "add", "a\nb"], 2, "one line"),
        (["nonsense"], 2, "snapshot"),
        ([], 2, "terminal"),
    ],
)
def test_errors_go_to_stderr_with_a_next_step(offline, words, code, advice):
    done = offline.run(*words, code=code)
    assert advice in done.err
    assert done.out == ""


def test_without_git_it_says_so(offline, tmp_path):
    offline.env["PATH"] = str(tmp_path)
    assert "Install git" in offline.run("snapshot", code=1).err
    assert "Install git" in offline.run("doctor", code=1).out


def test_an_ambiguous_prefix_is_not_guessed(offline):
    with offline.recorder() as recorder:
        for message in ("same-1", "same-2", "same-22"):
            recorder.ask("message", message=message)

    assert "several" in offline.run("preview", "same", code=2).err
    offline.run("preview", "same-2")


def test_a_name_cannot_steer_the_terminal(offline, workspace):
    name = offline.json("snapshot")["id"]
    put(workspace, {"\x1b[2Jodd\nname": "1"})

    assert offline.run("preview", name).out == "delete  \\x1b[2Jodd\\nname\n"


def test_a_locale_that_is_not_utf8_reads_the_same_names(offline, workspace):
    name = offline.json("snapshot")["id"]
    put(workspace, {"输出": "1"})
    offline.run("recall", name, "--yes")
    offline.env |= {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}

    assert offline.actions("undo", "--yes") == {"输出": "restore"}
    assert texts(workspace) == {"输出": "1"}


def test_git_apply_accepts_the_diff(offline, workspace):
    before = {"text": "1\n2\n", "目录/gone": "x", "binary": "\0\1", "swap": "file", "mode": "#!"}
    put(workspace, before)
    name = offline.json("snapshot")["id"]
    for gone in ("目录/gone", "swap"):
        (workspace / gone).unlink()
    odd = "new 'one'" if ON_WINDOWS else 'new "one"'
    put(workspace, {"text": "1\n3", "binary": "\0\2", "swap/inside": "y", odd: "z"})
    (workspace / "mode").chmod(0o755)

    assert offline.run("diff", name, "text").out.count("diff --git") == 1
    subprocess.run(["git", "apply"], input=offline.run("diff", name).stdout, cwd=workspace, check=True)

    assert texts(workspace) == before
    assert not (workspace / "mode").stat().st_mode & 0o111


@pytest.mark.parametrize(
    ("typed", "code", "left"), [("\n", 3, {"a"}), ("y\n", 3, {"a"}), ("k\ny\n", 0, {"a"}), ("r\ny\n", 0, set())]
)
def test_on_a_terminal_the_user_chooses_and_nothing_is_preselected(offline, workspace, typed, code, left):
    with offline.recorder() as recorder:
        recorder.ask("message", message="first")
    put(workspace, {"a": "by hand"})
    keyboard, terminal = os.openpty()
    os.write(keyboard, typed.encode())

    assert "delete  a  (outside)" in offline.run("recall", "first", "--scope", "files", stdin=terminal, code=code).err

    assert set(texts(workspace)) == left
    os.close(keyboard)
    os.close(terminal)


def test_the_recorder_answers_bad_lines_and_goes_on(offline):
    with offline.recorder() as recorder:
        for line in (b"not json", b"[]", b"\xff", json.dumps({"id": 7, "event": "message", "cwd": "/x"}).encode()):
            recorder.send(line)
            assert recorder.reply()["status"] == "failed"
        assert recorder.ask("message", message="fine")["status"] == "exact"
    assert recorder.process.returncode == 0


def test_install_and_doctor_work_before_dsh_has_ever_run(offline):
    assert offline.json("install")["changed"]
    assert not offline.json("install")["changed"]
    assert offline.json("doctor")["ok"]
    assert offline.json("uninstall")["changed"]
    assert not offline.json("doctor", code=1)["ok"]


def test_the_editor_works_on_a_copy_of_the_exclusions(offline):
    offline.env["VISUAL"] = f"""{sys.executable} -c "import sys; open(sys.argv[1], 'a').write('dist/')" """
    assert offline.json("exclude", "edit")["patterns"] == ["dist/"]


@pytest.mark.parametrize("before", [[], ["sessions"], ["--ur"], ["recall", "x", "--scope"]])
def test_a_misplaced_login_url_is_not_repeated_with_its_token(offline, before):
    assert "SECRET" not in offline.run(*before, "http://127.0.0.1:1/?token=SECRET", *["x"] * len(before), code=2).err


@pytest.mark.parametrize("option", ["--url", "--ur", "--u"])
def test_the_command_may_follow_an_abbreviated_option(offline, option):
    assert offline.json(option, "http://127.0.0.1:1/", "history") == {"operations": []}


def test_an_empty_path_does_not_mean_everything(offline, workspace):
    name = offline.json("snapshot")["id"]
    put(workspace, {"a": "1"})

    offline.run("recall", name, "--yes", "--path", "", code=2)
    offline.run("store", "delete", "--yes", "--workspace", "", code=2)

    assert offline.actions("preview", name) == {"a": "delete"}


def test_dsh_home_is_resolved_as_dsh_does_it(offline, workspace, tmp_path):
    (tmp_path / "far" / "away").mkdir(parents=True)
    (tmp_path / "link").symlink_to(tmp_path / "far" / "away")

    offline.run("snapshot", env=offline.env | {"DSH_HOME": "../link/../dsh"})

    assert offline.home.stores.is_dir()


@pytest.mark.parametrize(
    ("words", "home"), [(["undo"], None), (["store", "gc", "--workspace", "."], None), (["history"], "relative")]
)
def test_a_deleted_current_folder_is_named_as_the_cause(offline, workspace, words, home):
    offline.env |= {"DSH_HOME": home} if home else {}

    assert "current folder" in offline.run(*words, code=1, preexec_fn=workspace.rmdir).err
