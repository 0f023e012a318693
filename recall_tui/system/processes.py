"""Finds, weighs and ends processes."""

import os
import signal
import sys
from collections.abc import Iterator
from contextlib import suppress


def usable_cores() -> int:
    if sys.platform == "linux":
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def lower_own_priority() -> None:
    if sys.platform != "win32":
        os.nice(10)


def kill_with_children(pid: int) -> None:
    """The process must have been started with `start_new_session`."""
    with suppress(OSError):
        if sys.platform == "win32":
            os.kill(pid, signal.SIGTERM)
        else:
            os.killpg(pid, signal.SIGKILL)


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
