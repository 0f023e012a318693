"""A notice stays until a person has seen it."""

import subprocess
import sys

import pytest

from tests.support.shell import COMMAND

SAID = "was cut short, and has been rolled back"


@pytest.fixture
def crashed(offline):
    """A restore died just after it had set its marker."""
    offline.run("snapshot")
    [store] = offline.home.stores.iterdir()
    (store / "restoring").write_text("0123456789ab")
    return store


def test_background_gc_and_discarded_output_swallow_nothing(offline, workspace, crashed):
    subprocess.run([sys.executable, "-m", "recall_tui.service.gc_process", workspace], env=offline.env, check=True)
    assert not (crashed / "restoring").exists()
    subprocess.run([*COMMAND, "snapshot"], cwd=workspace, env=offline.env, stderr=subprocess.DEVNULL, check=True)

    assert SAID in offline.run("history").err
    assert SAID not in offline.run("history").err


def test_the_page_is_told_that_git_is_missing(offline, tmp_path):
    offline.env["PATH"] = str(tmp_path)

    with offline.recorder() as recorder:
        reply = recorder.ask("page-settings", request={"action": "warn", "session": "s"})

    [warning] = reply["view"]["warnings"]
    assert "takes no snapshots" in warning
    assert "Install git" in warning
