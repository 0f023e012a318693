"""Processes that an agent's shell started and that still run, such as `server &`. DSH neither lists nor stops them."""

import os
import sys
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

# DSH sets this for every shell command. It outlasts the shell, where the link to the parent process does not.
_SESSION_VARIABLE = "DSH_SESSION_ID"


class Survivor(NamedTuple):
    pid: int
    command: str
    session: str
    ancestors: tuple[int, ...]
    paths: tuple[str, ...]  # These are its current folder, its open files and the absolute paths in its arguments.


def survivors() -> list[Survivor]:
    """This process and its relatives are left out, since an agent may itself be running recall-tui."""
    if not (pids := set(_candidates()) - {os.getpid()}):
        return []
    import psutil

    me = psutil.Process()
    found = []
    for pid in sorted(pids - {relative.pid for relative in (*me.parents(), *me.children(recursive=True))}):
        with suppress(psutil.Error):  # It has just ended, or it belongs to another user.
            process = psutil.Process(pid)
            if session := process.environ().get(_SESSION_VARIABLE):
                arguments, ancestors = process.cmdline(), tuple(parent.pid for parent in process.parents())
                named = [path for word in arguments[1:] if os.path.isabs(path := word.rpartition("=")[2])]
                paths = (process.cwd(), *(file.path for file in process.open_files()), *named)
                found.append(Survivor(pid, " ".join(arguments), session, ancestors, paths))
    return found


if sys.platform == "linux":

    def _candidates() -> Iterator[int]:
        """There are usually none, and then this spares every recall the slow import of psutil."""
        for name in filter(str.isdigit, os.listdir("/proc")):
            with suppress(OSError), open(f"/proc/{name}/environ", "rb", buffering=0) as environment:
                if _SESSION_VARIABLE.encode() in environment.read():
                    yield int(name)

else:

    def _candidates() -> Iterator[int]:
        import psutil

        yield from psutil.pids()
