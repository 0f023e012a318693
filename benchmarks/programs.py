"""Running other programs, and waiting for them within a time limit."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import TypeVar

Value = TypeVar("Value")

LIMIT_SECONDS = 600
# The user's git settings and our own variables would make two machines measure different things.
ENVIRONMENT = {
    "PATH": os.environ["PATH"],
    "LANG": "C.UTF-8",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_CONFIG_NOSYSTEM": "1",
}


class Failure(Exception):
    """A result was wrong, or never came. Its time does not count."""


def require(condition: object, complaint: str) -> None:
    if not condition:
        raise Failure(complaint)


def run(
    *command: str | Path, cwd: Path | None = None, env: Mapping[str, str] = ENVIRONMENT, feed: bytes = b""
) -> bytes:
    shown = " ".join(map(str, command))[:200]
    try:
        done = subprocess.run(command, cwd=cwd, env=env, input=feed, capture_output=True, timeout=LIMIT_SECONDS)
    except (OSError, subprocess.TimeoutExpired) as error:
        raise Failure(f"`{shown}` did not run to its end: {error}") from error
    complaint = (done.stderr or done.stdout)[-2000:].decode(errors="replace")
    require(done.returncode == 0, f"`{shown}` exited with {done.returncode}: {complaint}")
    return done.stdout


def until(condition: Callable[[], Value | None], what: str, seconds: float = 120) -> Value:
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        require(time.monotonic() < deadline, f"Waited {seconds} s in vain for {what}.")
        time.sleep(0.01)
    return value
