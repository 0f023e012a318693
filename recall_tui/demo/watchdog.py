"""Ends a process with everything that it started.

Run as a program with a process id, it does so when its stdin closes: that is, when its parent dies in any way.
It then removes the folder that a second argument names.
"""

import shutil
import sys
import time
from contextlib import suppress

import psutil

GRACE_SECONDS = 8


def end_tree(process: psutil.Process, *, force: bool = False) -> None:
    # DSH gives each shell command a process group of its own, so signalling DSH's group would miss them.
    family = [process]
    with suppress(psutil.NoSuchProcess, psutil.TimeoutExpired):
        family += process.children(recursive=True)
        if not force:
            process.terminate()
            process.wait(GRACE_SECONDS)
    for member in family:
        with suppress(psutil.NoSuchProcess):
            member.kill()
    # We wait so that none still writes when the caller removes their folder. An orphan may stay a zombie.
    deadline = time.monotonic() + GRACE_SECONDS
    for member in family:
        with suppress(psutil.NoSuchProcess):
            while member.status() != psutil.STATUS_ZOMBIE and time.monotonic() < deadline:
                time.sleep(0.01)


if __name__ == "__main__":
    with suppress(psutil.NoSuchProcess):
        watched = psutil.Process(int(sys.argv[1]))
        sys.stdin.read()
        end_tree(watched)
        for folder in sys.argv[2:]:
            shutil.rmtree(folder, ignore_errors=True)
