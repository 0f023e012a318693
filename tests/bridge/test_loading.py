"""What each DSH makes of the installer's work."""

import subprocess

from recall_tui.demo.script import Hold, write
from recall_tui.dsh.install import install, needs_restart, patch_path, uninstall
from recall_tui.dsh.presence import activity, bridges
from tests.bridge.recorded import snapshot_of
from tests.bridge.setups import (
    PATCH_FILES,
    change_settings,
    has_ended,
    recorder_of,
)
from tests.support.programs import OLDEST
from tests.support.waiting import until


def test_a_running_dsh_takes_the_bridge_up_and_lets_it_go(start_dsh, dsh_version, workspace):
    rig = start_dsh(dsh_version, bridge=False)
    session, hold = rig.session(workspace), Hold()
    rig.send(session, "Already running", hold)
    until(hold.reached.is_set)

    install(rig.home)
    until(lambda: any(bridge.url for bridge in bridges(rig.home)))
    assert [(work.kind, work.session) for work in activity(rig.home)] == [("turn", session)]
    hold.release.set()
    assert snapshot_of(rig, workspace, rig.turn(session, "Edit", write("a", "a"))).status == "exact"
    assert not needs_restart(rig.home)

    recorder = recorder_of(rig)
    uninstall(rig.home)
    until(lambda: has_ended(recorder) and not list(rig.home.run.glob("bridge-*")))
    rig.turn(session, "Edit again", write("b", "b"))
    assert (workspace / "b").exists()


def test_an_upgrade_needs_a_restart(start_dsh):
    rig = start_dsh(start=False)
    change_settings(rig.home, version="older")
    rig.start()
    assert install(rig.home) and needs_restart(rig.home)
    rig.restart()
    assert bridges(rig.home) and not needs_restart(rig.home)


def test_dshs_own_parser_finds_the_row_in_every_kind_of_patch_file(start_dsh):
    rig = start_dsh(OLDEST, bridge=False, start=False)  # the quickest to start; all use one YAML library
    command = [rig.process.runtime.executable, "--profile", "web", "--dump-config"]
    for name, text in PATCH_FILES.items():
        patch_path(rig.home).write_bytes(text.encode())
        install(rig.home)
        dump = subprocess.run(command, env=rig.process.environment, capture_output=True, text=True)
        assert "name: recall-tui-bridge" in dump.stdout, (name, dump.stderr)


def test_a_run_without_a_web_server_is_recorded_and_ends(start_dsh, workspace):
    rig = start_dsh(start=False)
    rig.model.on("Edit", write("a", "a"))
    command = [rig.process.runtime.executable, "--profile", "headless", "Edit"]
    subprocess.run(command, cwd=workspace, env=rig.process.environment, stdin=subprocess.DEVNULL, check=True)
    assert (workspace / "a").exists() and list(rig.home.stores.iterdir())
    assert not list(rig.home.run.glob("bridge-*"))
