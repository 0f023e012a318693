"""The package as users get it, in a clean environment outside the checkout. It needs a package index, so it runs only
when asked for: `pytest tests/release`."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from recall_tui.demo.script import write
from recall_tui.dsh.presence import bridges
from tests.support.shell import Shell, texts
from tests.support.terminal import has_ended
from tests.support.waiting import until

CHECKOUT = Path(__file__).parents[2]


@pytest.fixture(params=["wheel", "git"])
def installed(request, tmp_path):
    """The command."""
    subprocess.run([sys.executable, "-m", "venv", tmp_path / "venv"], check=True)
    pip, source = [tmp_path / "venv/bin/pip", "--quiet"], f"git+file://localhost{CHECKOUT}"
    if request.param == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, CHECKOUT], check=True)
        source = next(tmp_path.glob("*.whl")).as_uri()
    subprocess.run([*pip, "install", f"recall-tui[demo] @ {source}"], check=True)
    return tmp_path / "venv/bin/recall-tui"


def test_the_demo_and_a_recall_on_a_dsh_of_ones_own(installed, tmux, start_dsh, workspace):
    demo = tmux.open(["env", "-C", workspace, "LC_ALL=C.UTF-8", installed, "demo"])
    tmux.sees("Recalling #4 changes 5 files")
    started = demo.children(recursive=True)
    tmux.press("r", "y")
    tmux.sees("Recalled, 5 files changed")
    tmux.press(" Keep print.css.", "C-s")
    tmux.sees("NOTES.md")
    tmux.press("C-q")
    until(lambda: all(map(has_ended, [demo, *started])))

    dsh = start_dsh(bridge=False)

    def run(*words):
        options = {"cwd": workspace, "env": Shell(dsh.home, workspace).env, "check": True, "stdout": subprocess.PIPE}
        return json.loads(subprocess.run([installed, *words, "--json"], **options).stdout)

    run("install")
    until(lambda: any(bridge.url for bridge in bridges(dsh.home)))
    message = dsh.turn(dsh.session(workspace), "Add a file", write("a.txt", "1"))
    assert run("doctor")["ok"]
    assert run("recall", message.id, "--yes")["draft"]["text"] == "Add a file"
    assert texts(workspace) == {}
