"""With no DSH running, the app starts the user's own, and never a second one."""

import json
import os
import shlex

import psutil
import pytest

from recall_tui.demo.watchdog import end_tree
from recall_tui.dsh import starting
from recall_tui.errors import RecallError, Refused


@pytest.fixture
def on_path(tmp_path, monkeypatch):
    """Puts a `dsh` with this shell code on the PATH."""

    def install(code):
        (program := tmp_path / "bin" / "dsh").parent.mkdir()
        program.write_text(f"#!/bin/sh\n{code}\n")
        program.chmod(0o755)
        monkeypatch.setenv("PATH", f"{program.parent}{os.pathsep}{os.environ['PATH']}")

    return install


def launching(rig):
    """The rig's DSH as the user's own. Its usual port is taken, as on a shared machine."""
    variables = [f"{name}={value}" for name, value in rig.process.environment.items() if name != "DSH_HOME"]
    (patch := rig.process.folder / "patch.yml").write_text(json.dumps(rig.process.patch))
    command = ["env", *variables, str(rig.process.runtime.executable), "web", "--patch", str(patch)]
    return f'case "$*" in *--port*) shift; exec {shlex.join(command)} "$@";; esac; echo EADDRINUSE; exit 1'


@pytest.mark.parametrize("bridge", [True, False], ids=["with the bridge", "without it"])
async def test_the_app_starts_dsh_on_loopback_and_only_once(start_dsh, on_path, workspace, tui, bridge):
    rig = start_dsh(start=False, bridge=bridge)
    on_path(launching(rig))
    try:
        async with tui(rig.home, (80, 24)) as user:
            if not bridge:
                await user.sees("Install the bridge?")
                await user.press("n")
            await user.sees("DSH is not running. Start it?")
            await user.press("y")
            await user.sees("DSH 0.2.1", "There is no session yet", "● recording" if bridge else "not recording")
        dsh = psutil.Process(starting.running_pid(rig.home))
        assert {c.laddr.ip for c in dsh.net_connections() if c.status == psutil.CONN_LISTEN} == {"127.0.0.1"}
        assert starting.output_file(rig.home).stat().st_mode & 0o077 == 0
        with pytest.raises(Refused, match=f"process {dsh.pid}"):
            starting.start(rig.home, str(workspace))
    finally:
        for child in psutil.Process().children():
            if child.status() != psutil.STATUS_ZOMBIE and str(rig.process.folder / "patch.yml") in child.cmdline():
                end_tree(child, force=True)


def test_a_dsh_that_fails_to_start_says_where_its_output_is(offline, on_path):
    on_path("echo no API key >&2; exit 1")
    with pytest.raises(RecallError, match="dsh-output"):
        starting.start(offline.home, str(offline.folder))
    assert starting.output_file(offline.home).read_text() == "no API key\n"
