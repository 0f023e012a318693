"""What people type on Windows: backslashes, another case, and an editor in a folder with spaces."""

import os
import subprocess
import sys

import pytest

from recall_tui.recall.editor import run_editor
from tests.support.shell import COMMAND, put, texts


def test_a_reader_that_leaves_early_is_no_bug(offline, workspace):
    name = offline.json("snapshot")["id"]
    put(workspace, {"long": "a line\n" * 100_000})
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([*COMMAND, "diff", name], cwd=workspace, env=offline.env, **pipes) as command:
        command.stdout.read(1)
        command.stdout.close()
        assert command.stderr.read() == b""


if sys.platform == "win32":

    def test_a_path_may_have_backslashes_and_any_case_even_if_it_is_gone(offline, workspace):
        put(workspace, {"Sub/gone": "old", "Sub/a": "old", "Sub/b": "old"})
        name = offline.json("snapshot")["id"]
        put(workspace, {"Sub/a": "new", "Sub/b": "new"})
        (workspace / "Sub/gone").unlink()

        offline.run("recall", name, "--yes", "--path", r"SUB\A", "--path", rf"{workspace}\sub\GONE".lower())

        assert texts(workspace) == {"Sub/gone": "old", "Sub/a": "old", "Sub/b": "new"}

    def test_a_pattern_may_have_backslashes_and_keeps_its_escapes(offline, workspace):
        put(workspace, dict.fromkeys(["sub/b", "sub/c.log", "out/d", "#e", "[f]", "sub/kept", "sub/out/kept"], "1"))

        offline.run("exclude", "add", r"sub\b", r"sub\*.log", ".\\out\\", r"\#e", r"\[f]", r"sub\kept")
        offline.run("exclude", "remove", r"sub\kept")

        left_out = {item["path"] for item in offline.json("snapshot")["skipped"]}
        assert left_out == {"sub/b", "sub/c.log", "out", "#e", "[f]"}

    def test_names_that_the_code_page_lacks_stop_no_command(offline, workspace):
        name = offline.json("snapshot")["id"]
        put(workspace, {"名字": "1"})
        offline.env["PYTHONIOENCODING"] = "cp1252"
        assert offline.run("preview", name).out == "delete  \\u540d\\u5b57\n"

    @pytest.mark.parametrize("editor", ['"{path}" --wait', "'{path}' --wait", "{path}", "edit --wait"])
    def test_the_editor_is_found_as_it_is_usually_written_and_never_in_the_project(workspace, monkeypatch, editor):
        program = workspace.with_name("My Editor") / "edit.cmd"
        put(program.parent, {"edit.cmd": '@if "%~1"=="--wait" shift\r\n@echo edited> "%~1"\r\n'})
        put(workspace, {"edit.cmd": "@exit 1\r\n", "a draft": ""})
        monkeypatch.chdir(workspace)
        monkeypatch.setenv("PATH", f"{os.environ['PATH']};{program.parent}")
        monkeypatch.setenv("VISUAL", editor.format(path=program))

        run_editor(workspace / "a draft")

        assert texts(workspace)["a draft"] == "edited\n"
