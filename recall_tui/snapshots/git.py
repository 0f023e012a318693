"""The one module that runs git. git does not see the user's configuration unless that is asked for."""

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
from recall_tui.system.processes import end_filter
from recall_tui.system.traits import PINS_OPEN_FILES

OLDEST = (2, 32)  # It brought `pack-objects --stdin-packs` and GIT_CONFIG_GLOBAL.
_HARMLESS = ("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "GIT_CONFIG_NOSYSTEM", "GIT_EXEC_PATH")
_IN_ENGLISH = {"LANGUAGE": "C", "LC_ALL": "C"}
_ISOLATED = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1", "GIT_ATTR_NOSYSTEM": "1"}
_ALWAYS = ("-c", "core.fsmonitor=", "-c", "core.longpaths=true", "-c", f"core.attributesFile={os.devnull}")
_importing = threading.Lock()
_running: set["Process"] = set()  # Only on Windows does it matter, and only there is it filled.


class GitError(RecallError):
    """A git command failed."""


def version() -> tuple[int, ...]:
    """It also imports GitPython, which takes a while and fails without git."""
    with _importing:  # Without it, a second thread could get a module whose import is failing.
        return _checked_version()


@cache
def _checked_version() -> tuple[int, ...]:
    missing = RecallError("git is not installed, or not on PATH.", "Install git 2.32 or later.")
    try:
        import git
    except ImportError as error:
        raise missing from error
    if not git.GIT_OK:  # With GIT_PYTHON_REFRESH set, the import succeeds without git.
        raise missing
    found = tuple(git.Git().version_info)
    if found < OLDEST:
        raise RecallError("git {found} is too old.", "Install git 2.32 or later.", found=".".join(map(str, found)))
    return found


class Process:
    """A git command that answers request after request. Only one thread at a time may use it."""

    def __init__(self, handle: Any, folder: Path, lasting: bool) -> None:
        self.folder, self.lasting, self.thread = folder, lasting, threading.get_ident()
        self._handle = handle  # GitPython ends the process when this is dropped.
        self.input: IO[bytes] = handle.proc.stdin
        self.output: IO[bytes] = handle.proc.stdout
        self._errors: deque[bytes] = deque(maxlen=3)
        # Unread warnings would fill the pipe and stall git.
        self._listener = threading.Thread(target=_listen, args=[handle.proc.stderr, self._errors], daemon=True)
        handle.proc.stderr = None  # If GitPython closed it under the listener as Python ends, Python would abort.
        self._listener.start()
        if PINS_OPEN_FILES:
            _running.add(self)

    @property
    def alive(self) -> bool:
        return self._handle.proc.poll() is None

    def close(self) -> str:
        """Ends the process, and returns the last lines of its error output."""
        _running.discard(self)
        process = self._handle.proc
        end_filter(process)
        self._listener.join()
        for stream in (process.stdin, process.stdout):
            with suppress(OSError):
                stream.close()
        return b"".join(self._errors).decode(errors="replace").strip()


def _listen(stream: IO[bytes], lines: deque[bytes]) -> None:
    with stream:
        lines.extend(stream)


def let_go() -> None:
    """On Windows nobody can move or remove a folder that git runs in, or a pack that it has read. So there this ends
    the processes that the calling thread has started. Their owners start others when they next ask something."""
    for process in _running.copy():
        if process.thread == threading.get_ident() and not process.lasting:
            process.close()


def let_go_of(folder: Path) -> None:
    """On Windows, it ends the lasting processes that run in a store's folder. The caller holds that store's lock."""
    for process in _running.copy():
        if process.lasting and process.folder.is_relative_to(folder):
            process.close()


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

    def run(self, *args: str, feed: bytes = b"", detached: bool = True, accepted: tuple[int, ...] = (0,)) -> bytes:
        handle = self._spawn(args, detached)
        output, errors = handle.proc.communicate(feed)
        if handle.proc.returncode not in accepted:
            raise failure(errors.decode(errors="replace").strip() or f"exit code {handle.proc.returncode}")
        return bytes(output)

    def attempt(self, *args: str, feed: bytes = b"") -> tuple[int, bytes]:
        """Runs a command whose exit code is an answer, not a failure."""
        handle = self._spawn(args, True)
        output, _ = handle.proc.communicate(feed)
        return handle.proc.returncode, output

    def start(self, *args: str, lasting: bool = False) -> Process:
        """A `lasting` one reads no pack and runs in a folder of ours, so `let_go` can spare it."""
        return Process(self._spawn(args, True), self._folder, lasting)

    def _spawn(self, args: tuple[str, ...], detached: bool) -> Any:
        """A detached command survives a hang-up or Ctrl+C in our terminal, as a restore must."""
        version()
        import git.cmd

        # `Git.execute` cannot leave a variable out, and one like GIT_INDEX_FILE would send git to the user's files.
        inherited = {k: v for k, v in os.environ.items() if not k.startswith("GIT_") or k in _HARMLESS}
        command, pipe = [str(git.Git.GIT_PYTHON_GIT_EXECUTABLE), *_ALWAYS, *args], subprocess.PIPE
        try:
            process = git.cmd.safer_popen(
                command,
                env=inherited | _IN_ENGLISH | self._env,
                cwd=self._folder if os.path.isdir(self._folder) and os.access(self._folder, os.X_OK) else None,
                stdin=pipe,
                stdout=pipe,
                stderr=pipe,
                start_new_session=detached,
            )
        except (FileNotFoundError, NotADirectoryError) as error:
            raise failure(str(error)) from error
        return git.Git.AutoInterrupt(process, command)


def failure(cause: str) -> GitError:
    return GitError("git failed: {cause}", "`recall-tui doctor` checks the set-up.", cause=cause)
