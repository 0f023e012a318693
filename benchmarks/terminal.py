"""A program in a pseudo-terminal, timed from a key to the moment that its answer is written to the screen."""

import fcntl
import os
import re
import select
import struct
import subprocess
import termios
import time
from collections.abc import Mapping, Sequence
from pathlib import Path

import psutil

from benchmarks.programs import Failure
from recall_tui.demo.watchdog import end_tree

COLUMNS, ROWS = 160, 50
UP, DOWN, PAGE_DOWN, ESCAPE = "\x1b[A", "\x1b[B", "\x1b[6~", "\x1b"
ESCAPE = "\x1b"
LIMIT_SECONDS = 60
_QUIET_SECONDS = 0.3
_CURSOR_MOVE = re.compile(rb"\x1b\[[\d;]*H")
_ESCAPE = re.compile(rb"\x1b\[[0-?]*[ -/]*[@-~]")


class Terminal:
    """Only what was drawn since the last key counts, so an old screen cannot pass for an answer."""

    def __init__(self, command: Sequence[str], folder: Path, environment: Mapping[str, str]) -> None:
        self._screen, device = os.openpty()
        fcntl.ioctl(device, termios.TIOCSWINSZ, struct.pack("4H", ROWS, COLUMNS, 0, 0))
        self._output = b""
        os.sync()
        self._since = self._last_drawn = time.perf_counter()
        self._child = subprocess.Popen(
            command,
            cwd=folder,
            env={**environment, "TERM": "xterm-256color", "COLORTERM": "truecolor"},
            stdin=device,
            stdout=device,
            stderr=device,
            start_new_session=True,
        )
        os.close(device)

    def shows(self, *patterns: str, limit: float = LIMIT_SECONDS) -> float:
        """Returns the seconds from the last key, or from the start, until all were drawn."""
        while not all(re.search(pattern, self._text()) for pattern in patterns):
            if time.perf_counter() - self._since > limit:
                raise Failure(f"The screen never showed {patterns}. It drew:\n{self._text()[-3000:]}")
            self._read(1)
        return self._last_drawn - self._since

    def press(self, keys: str, *patterns: str, limit: float = LIMIT_SECONDS) -> float:
        """Once the screen is at rest. Returns what `shows` does."""
        self.rest()
        os.sync()
        self._output = b""
        self._since = self._last_drawn = time.perf_counter()
        os.write(self._screen, keys.encode())
        return self.shows(*patterns, limit=limit)

    def rest(self) -> None:
        deadline = time.monotonic() + 5
        while self._read(_QUIET_SECONDS) and time.monotonic() < deadline:
            pass

    def close(self) -> None:
        end_tree(psutil.Process(self._child.pid), force=True)
        self._child.wait()
        os.close(self._screen)

    def _read(self, seconds: float) -> bool:
        """Takes all that waits before any of it is searched, which is slower."""
        before = len(self._output)
        while select.select([self._screen], [], [], seconds if len(self._output) == before else 0.001)[0]:
            try:
                self._output += os.read(self._screen, 1 << 16)
            except OSError as error:
                raise Failure(f"The program ended. It drew:\n{self._text()[-3000:]}") from error
            self._last_drawn = time.perf_counter()
        return len(self._output) > before

    def _text(self) -> str:
        lines = _ESCAPE.sub(b"", _CURSOR_MOVE.sub(b"\n", self._output))
        return re.sub(" +", " ", lines.decode(errors="replace"))
