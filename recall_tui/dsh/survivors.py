"""Processes that an agent's shell started and that still run, such as `server &`. DSH neither lists nor stops them."""

import os
from contextlib import suppress
from typing import NamedTuple

from recall_tui.system.processes import may_have_variable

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
    if not (pids := set(may_have_variable(_SESSION_VARIABLE)) - {os.getpid()}):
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
