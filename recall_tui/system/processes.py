"""Finds, weighs and ends processes."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Any

if TYPE_CHECKING:
    from subprocess import Popen

_ENDING_SECONDS = 5


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def lower_own_priority() -> None:
    if sys.platform == "win32":
        import psutil

        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(10)


def detached() -> dict[str, Any]:
    """Returns the options of `Popen` for a process that Ctrl+C in our terminal, or its closing, must not reach."""
    if sys.platform == "win32":
        import subprocess

        return {"creationflags": subprocess.CREATE_NEW_PROCESS_GROUP | subprocess.CREATE_NO_WINDOW}
    return {"start_new_session": True}


def kill_with_children(pid: int) -> None:
    """The process must be a `detached` one."""
    if sys.platform == "win32":
        import psutil

        with suppress(psutil.Error):
            family = [top := psutil.Process(pid), *top.children(recursive=True)]
            for process in family:
                with suppress(psutil.Error):
                    process.kill()
    else:
        with suppress(OSError):
            os.killpg(pid, signal.SIGKILL)


def widen_pipe(pipe: IO[bytes]) -> None:
    """Lets the writer get 1 MiB ahead of the reader, which is the most that Linux grants a user by default."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError):
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)


def end_filter(process: "Popen[bytes]") -> None:
    """Ends a program that answers what it reads, and returns once it has let go of its files."""
    if sys.platform == "win32":
        # Git for Windows and a venv put a launcher on PATH. Killing that would leave the program itself running,
        # whereas it ends when its pipes close, and the launcher waits for it. Its output goes first, since a thread
        # of ours may be stuck feeding it.
        from subprocess import TimeoutExpired

        for stream in filter(None, (process.stdout, process.stdin)):
            with suppress(OSError):
                stream.close()
        try:
            process.wait(_ENDING_SECONDS)
        except TimeoutExpired:
            kill_with_children(process.pid)
    else:
        process.kill()
    process.wait()


if sys.platform == "linux":

    def is_alive(pid: int, birth: str | None, seen: float) -> bool:
        """Tells whether the process that ran at the time `seen` still does. `birth` is its boot id and start tick,
        which are compared because psutil's start times move when the clock is set and its import is slow."""
        try:
            with open(f"/proc/{pid}/stat", "rb") as status, open("/proc/sys/kernel/random/boot_id") as boot:
                state, *fields = status.read().rpartition(b")")[2].decode().split()
                return state != "Z" and birth == f"{boot.read().strip()} {fields[18]}"
        except OSError:
            return False

    def may_have_variable(variable: str) -> Iterator[int]:
        """Yields the processes whose environment may hold it. With none, the caller need not import psutil."""
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError), open(f"/proc/{name}/environ", "rb", buffering=0) as environment:
                if variable.encode() in environment.read():
                    yield int(name)

else:

    def is_alive(pid: int, birth: str | None, seen: float) -> bool:
        import psutil

        try:
            process = psutil.Process(pid)
            return bool(process.status() != psutil.STATUS_ZOMBIE and process.create_time() <= seen)
        except psutil.Error:
            return False

    def may_have_variable(variable: str) -> Iterator[int]:
        import psutil

        yield from psutil.pids()
