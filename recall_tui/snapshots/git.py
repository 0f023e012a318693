"""The one module that runs git. Only plumbing, and nothing of the user's configuration unless asked for."""

import os
import subprocess
import threading
from collections import deque
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import IO, Any

from recall_tui.errors import RecallError

OLDEST = (2, 32)  # `pack-objects --stdin-packs` and GIT_CONFIG_GLOBAL
_HARMLESS = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH", "GIT_PYTHON_")
_ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
_ALWAYS = ("-c", "core.fsmonitor=", "-c", f"core.attributesFile={os.devnull}")
_importing = threading.Lock()


class GitError(RecallError):
    """A git command failed."""


def version() -> tuple[int, ...]:
    """Also imports GitPython, which takes a while and fails without git."""
    with _importing:  # a second thread would be handed the module that failed
        return _checked_version()


@cache
def _checked_version() -> tuple[int, ...]:
    os.environ["GIT_PYTHON_REFRESH"] = "raise"
    try:
        import git
    except ImportError as error:
        raise RecallError("git is not installed, or not on PATH.", "Install git 2.32 or later.") from error
    finally:
        os.environ.pop("GIT_PYTHON_REFRESH", None)
    found = tuple(git.Git().version_info)
    if found < OLDEST:
        raise RecallError("git {found} is too old.", "Install git 2.32 or later.", found=".".join(map(str, found)))
    return found


class Process:
    """A git command that answers request after request. For one thread at a time."""

    def __init__(self, handle: Any) -> None:
        self._handle = handle  # GitPython ends the process when this is dropped
        self.input: IO[bytes] = handle.proc.stdin
        self.output: IO[bytes] = handle.proc.stdout
        self._complaints: deque[bytes] = deque(maxlen=3)
        # Unread warnings would fill the pipe and stall git.
        self._listener = threading.Thread(target=self._complaints.extend, args=[handle.proc.stderr], daemon=True)
        self._listener.start()

    @property
    def alive(self) -> bool:
        return self._handle.proc.poll() is None

    def close(self) -> str:
        """End it, and return the last that it complained of."""
        process = self._handle.proc
        process.kill()
        process.wait()
        self._listener.join()
        for stream in (process.stdin, process.stdout, process.stderr):
            with suppress(OSError):
                stream.close()
        return b"".join(self._complaints).decode(errors="replace").strip()


class Git:
    def __init__(
        self,
        git_dir: Path,
        work_tree: Path | None = None,
        *,
        user_config: bool = False,
        env: Mapping[str, str] | None = None,
    ) -> None:
        self._folder = work_tree or git_dir
        self._env = {"GIT_DIR": str(git_dir), "GIT_OPTIONAL_LOCKS": "0", "GIT_NO_REPLACE_OBJECTS": "1", **(env or {})}
        if work_tree is not None:
            self._env["GIT_WORK_TREE"] = str(work_tree)
        if not user_config:
            self._env |= _ISOLATED

    def run(self, *args: str, feed: bytes = b"", detached: bool = True) -> bytes:
        handle = self._spawn(args, detached)
        output, complaints = handle.proc.communicate(feed)
        if handle.proc.returncode:
            raise failure(complaints.decode(errors="replace").strip() or f"exit code {handle.proc.returncode}")
        return bytes(output)

    def attempt(self, *args: str) -> tuple[int, bytes]:
        """For commands whose exit code is an answer."""
        handle = self._spawn(args, True)
        output, _ = handle.proc.communicate()
        return handle.proc.returncode, output

    def start(self, *args: str) -> Process:
        return Process(self._spawn(args, True))

    def _spawn(self, args: tuple[str, ...], detached: bool) -> Any:
        """A detached command survives a hang-up or Ctrl+C in our terminal, as a restore must."""
        # GitPython passes our environment on and cannot unset a variable; GIT_INDEX_FILE and the like must not arrive.
        for name in [name for name in os.environ if name.startswith("GIT_") and not name.startswith(_HARMLESS)]:
            os.environ.pop(name, None)
        version()
        import git

        runner: Any = git.Git(self._folder)
        try:
            return runner.execute(
                [runner.GIT_PYTHON_GIT_EXECUTABLE, *_ALWAYS, *args],
                istream=subprocess.PIPE,
                as_process=True,
                env=self._env,
                start_new_session=detached,
            )
        except git.GitCommandNotFound as error:
            raise failure(str(error.__cause__)) from error


def failure(cause: str) -> GitError:
    return GitError("git failed: {cause}", "`recall-tui doctor` checks the set-up.", cause=cause)
