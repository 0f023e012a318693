"""`doctor --try` on the `dsh` that is on the PATH."""

import json
import os
import shlex
import signal
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import pytest

from recall_tui.locations import Home
from tests.support.programs import CACHE, NEWEST, dsh_runtime
from tests.support.shell import COMMAND, Shell
from tests.support.stand_ins import SKIPPING_HOOKS, plugin_rows
from tests.support.waiting import until

PARTS = ["start", "login", "turn", "step", "message", "undo", "hooks"]


@pytest.fixture
def user(tmp_path, workspace):
    """Returns a shell whose `dsh` is this program or this shell code. Afterwards, nothing may be left anywhere."""
    (programs := tmp_path / "bin").mkdir()
    with tempfile.TemporaryDirectory() as temporary:

        def with_dsh(dsh):
            if isinstance(dsh, Path):
                (programs / "dsh").symlink_to(dsh)
            elif dsh:
                (programs / "dsh").write_text(f"#!/bin/sh\n{dsh}\n")
                (programs / "dsh").chmod(0o755)
            return Shell(Home(tmp_path / "dsh"), workspace, PATH=f"{programs}:{os.defpath}", TMPDIR=temporary)

        yield with_dsh
        assert os.listdir(temporary) == []
        assert processes_of(temporary) == []
    assert not (tmp_path / "dsh").exists() and not (tmp_path / "home").exists() and not os.listdir(workspace)


def processes_of(folder):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("TMPDIR", "").startswith(folder):
                found.append(process.cmdline())
    return found


def installed(version):
    dsh_runtime(version)
    return Path(sys.executable).with_name("dsh") if version == NEWEST else CACHE / version / "bin" / "dsh"


def verdicts(report):
    assert [row["check"] for row in report["checks"]] == PARTS
    return [row["verdict"] for row in report["checks"]]


def test_every_part_passes_on_a_dsh_as_it_was_installed(user, dsh_version):
    report = user(installed(dsh_version)).json("doctor", "--try")

    assert report["ok"] and set(verdicts(report)) <= {"ok", "note"}
    assert all("archive" in row["text"] or "wheel" in row["text"] for row in report["checks"] if row["verdict"] != "ok")


def test_a_hook_that_never_fires_is_named(user, tmp_path):
    (skip := tmp_path / "skip").write_text("tools/pre-execute")
    (patch := tmp_path / "patch.yml").write_text(json.dumps(plugin_rows(tmp_path, SKIPPING_HOOKS)))
    command = shlex.join(["env", f"SKIPPED_HOOK={skip}", str(installed(NEWEST)), "--patch", str(patch)])

    report = user(f'exec {command} "$@"').json("doctor", "--try", code=1)

    assert verdicts(report) == ["ok", "ok", "problem", "skipped", "skipped", "skipped", "problem"]
    assert "late" in report["checks"][2]["text"] and "tools/pre-execute" in report["checks"][-1]["text"]


@pytest.mark.parametrize(("dsh", "words"), [("echo Node is too old; exit 1", "Node is too old"), ("", "no `dsh`")])
def test_a_dsh_that_cannot_start_is_reported_with_the_parts_left_untried(user, dsh, words):
    first, *rest = user(dsh).run("doctor", "--try", code=1).out.splitlines()

    assert first.split()[:2] == ["problem", "start"] and words in first
    assert [line.split()[:2] for line in rest] == [["skipped", part] for part in PARTS[1:]]


@pytest.mark.parametrize("ending", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_nothing_is_left_when_it_is_ended(user, tmp_path, ending):
    shell = user(f"sleep 600 & touch {shlex.quote(str(tmp_path / 'started'))}; wait")
    hear_ctrl_c = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)  # A background job inherits it as ignored.
    with subprocess.Popen(
        [*COMMAND, "doctor", "--try"], env=shell.env, cwd=shell.folder, preexec_fn=hear_ctrl_c
    ) as doctor:
        until(lambda: (tmp_path / "started").exists() and len(psutil.Process(doctor.pid).children()) == 2)
        doctor.send_signal(ending)
    assert doctor.returncode in (128 + ending, -ending)
    until(lambda: not processes_of(shell.env["TMPDIR"]))


def test_what_waits_to_be_put_right_in_the_users_home_is_left_alone(user, tmp_path):
    shell, home = user("exit 1"), Home(tmp_path / "theirs")
    shell.env["DSH_HOME"] = str(home.dsh)
    home.journal.mkdir(parents=True)
    (home.journal / "cut-short.json").write_text("{")
    before = set(home.dsh.rglob("*"))

    shell.run("doctor", "--try", code=1)
    assert set(home.dsh.rglob("*")) == before

    shell.run("doctor", code=None)
    assert set(home.dsh.rglob("*")) != before


def test_it_takes_no_address(user):
    assert "--url" in user("").run("doctor", "--try", "--url", "http://127.0.0.1:1/", code=2).err
