"""Starts the user's own `dsh web`. Two processes on one home can corrupt a session's log, so it is never the second."""

import os
import re
import subprocess
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recall_tui.dsh.presence import bridges
from recall_tui.errors import RecallError, Refused, explained
from recall_tui.locations import Home
from recall_tui.system.processes import detached
from recall_tui.system.shell import find_program

START_SECONDS = 120
_PROGRAM = re.compile(r"(^|[\\/])(dsh(\.\w+)?|deepseek-harness[^\\/]*)$|@deepseek-ai[\\/]dsh[\\/]")


class Started(NamedTuple):
    pid: int
    url: str  # It holds the login token.


def executable() -> str | None:
    return find_program("dsh")


def running_pid(home: Home) -> int | None:
    """A DSH without the bridge, or one that is still starting, publishes nothing, so the processes are searched too."""
    import psutil

    for bridge in bridges(home):
        return bridge.pid
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            # An interpreter comes first if the program is a script.
            if any(_PROGRAM.search(word) for word in process.cmdline()[:2]):
                variables = process.environ()
                user_home = variables.get("HOME") or variables.get("USERPROFILE", "")
                theirs = variables.get("DSH_HOME", "").strip() or "~/.dsh"
                theirs = user_home + theirs[1:] if theirs.startswith("~") else theirs
                if os.path.realpath(os.path.join(process.cwd(), theirs)) == os.path.realpath(home.dsh):
                    return process.pid
    return None


def start(home: Home, folder: str) -> Started:
    """It listens on loopback, and outlives us, so that a lost SSH connection does not end a turn."""
    from filelock import FileLock

    if (program := executable()) is None:
        raise RecallError("There is no `dsh` on the PATH.", "Install DSH, or start it yourself.")
    with explained(), FileLock(home.make(home.run) / "starting.lock"):
        if pid := running_pid(home):
            raise Refused(
                "DSH is already running on this home, as process {pid}.",
                "Wait for it, or pass its address with --url.",
                pid=pid,
            )
        for port in ([], ["--port", "0"]):  # On a shared machine, someone else may have the usual port.
            process = _spawn(home, folder, [program, "web", "--no-open", "--host", "127.0.0.1", *port])
            if url := await_url(process, output_file(home)):
                return Started(process.pid, url)
            if process.poll() is None or "EADDRINUSE" not in output_file(home).read_text(errors="replace"):
                break
    raise RecallError("DSH did not start.", "What it printed is in {path}.", path=str(output_file(home)))


def output_file(home: Home) -> Path:
    return home.run / "dsh-output.txt"


def await_url(process: subprocess.Popen[bytes], output: Path) -> str | None:
    """The address that DSH prints once it serves, or None if it ends or takes too long."""
    deadline = time.monotonic() + START_SECONDS
    while not (announced := re.search(r"dsh web: (http\S+)\s", output.read_text(encoding="utf-8", errors="replace"))):
        if process.poll() is not None or time.monotonic() > deadline:
            return None
        time.sleep(0.02)
    return announced[1]


def _spawn(home: Home, folder: str, command: list[str]) -> subprocess.Popen[bytes]:
    with open(output_file(home), "wb", opener=lambda name, flags: os.open(name, flags, 0o600)) as output:
        return subprocess.Popen(
            command,
            cwd=folder,
            env={**os.environ, "DSH_HOME": str(home.dsh)},
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=output,
            **detached(),
        )
