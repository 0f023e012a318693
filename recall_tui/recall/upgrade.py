"""Replaces the recorders of other versions. DSH keeps its recorder, and an old one cannot use a migrated catalog."""

import json
import subprocess
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import FileLock

from recall_tui import log
from recall_tui.dsh import install, presence
from recall_tui.engine_client import wire
from recall_tui.errors import Notice, RecallError, notice
from recall_tui.locations import Home
from recall_tui.system.ending import ask_to_end

_PATIENCE_SECONDS = 5
_PRINT_VERSION = "from recall_tui.engine_client.wire import VERSION; print(VERSION)"


def replace_other_recorders(home: Home) -> list[Notice]:
    """Call it before any catalog is opened. It returns what the user must do about the recorders that stay."""
    with suppress(OSError, ValueError, KeyError, RecallError, psutil.Error, subprocess.SubprocessError):
        if _other_recorders(home) and _bridge_starts_ours(home):
            # A second signal would cut the work of a recorder that is ending short, so only one process sends any.
            with FileLock(home.run / "upgrade.lock", timeout=2 * _PATIENCE_SECONDS):
                bridges = _end_recorders(home)
            _wait(lambda: bridges <= {_starter(process) for process in _recorders(wire.socket_paths(home))})
    return what_remains(home)


def what_remains(home: Home) -> list[Notice]:
    return [
        notice(
            "The recorder (process {pid}) is from another version of recall-tui, and may no longer take snapshots. "
            "Run `recall-tui install`, then restart DSH.",
            pid=process.pid,
        )
        for process in _other_recorders(home)
    ]


def _end_recorders(home: Home) -> set[int]:
    """Returns the ids of their DSH processes. A recorder finishes its work, and its bridge sends the rest again."""
    live = {bridge.pid for bridge in presence.bridges(home)}
    parents = {process: _starter(process) for process in _other_recorders(home)}
    ending = [process for process, parent in parents.items() if parent in live]
    for process in ending:
        ask_to_end(process)
        log.event(home, f"recorder {process.pid} is from another version, so it is replaced")
    ending = [process for process in ending if _status(process) != psutil.STATUS_STOPPED]
    _wait(lambda: all(_status(process) in (psutil.STATUS_DEAD, psutil.STATUS_ZOMBIE) for process in ending))
    return {parents[process] for process in ending}


def _other_recorders(home: Home) -> list[psutil.Process]:
    """A socket that a crash left behind is removed, so that later commands need not look into it."""
    found = []
    for path in wire.other_versions(home):
        found += (running := _recorders([path]))
        if not running:
            with suppress(OSError):
                path.unlink()
    return found


def _recorders(sockets: list[Path]) -> list[psutil.Process]:
    """Only a socket's name is used. Nothing connects to it, since another version speaks another protocol."""
    found = []
    for path in sockets:
        with suppress(psutil.Error, ValueError):
            process = psutil.Process(int(wire.pid_of(path)))
            if _is_recorder(process):
                found.append(process)
    return found


def _is_recorder(process: psutil.Process) -> bool:
    return process.cmdline()[-3:] == ["-m", "recall_tui", "record"]


def _starter(recorder: psutil.Process) -> int:
    """On Windows a virtual environment's Python is a launcher, which stands in between with the same arguments."""
    with suppress(psutil.Error):
        # `Process.parent` takes the lowest process id for the system's own, and under Wine that can be the recorder's.
        if _is_recorder(parent := psutil.Process(recorder.ppid())):
            return parent.ppid()
    return recorder.ppid()


def _bridge_starts_ours(home: Home) -> bool:
    """The bridge's Python may belong to another installation, so it is asked, with the bridge's own flags."""
    python = json.loads((install.package_folder(home) / install.SETTINGS).read_bytes())["python"]
    command = [python, "-E", "-P", "-c", _PRINT_VERSION]
    answer = subprocess.run(command, stdin=subprocess.DEVNULL, capture_output=True, timeout=2 * _PATIENCE_SECONDS)
    return answer.stdout.strip() == wire.VERSION.encode()


def _status(process: psutil.Process) -> str:
    try:
        return process.status()
    except psutil.NoSuchProcess:
        return psutil.STATUS_DEAD


def _wait(condition: Callable[[], bool]) -> None:
    deadline = time.monotonic() + _PATIENCE_SECONDS
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
