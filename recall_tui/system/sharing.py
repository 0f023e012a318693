"""Reads and changes the files that several processes share.

Windows refuses to replace or remove a file that anyone has open, and to open one that is being replaced. The other side
may be a reader of ours, a virus scanner or an indexer, and it soon lets go.
"""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

Result = TypeVar("Result")

_CHANGE_SECONDS = 2
_READ_SECONDS = 0.25  # A file that we may never read looks the same, and would cost every snapshot this long.
_FILE_APPEND_DATA, _SYNCHRONIZE, _SHARE_ALL, _OPEN_ALWAYS = 0x4, 0x100000, 0x7, 4


def read_bytes(path: Path) -> bytes:
    return _patiently(path.read_bytes, _READ_SECONDS)


def replace(source: Path | str, destination: Path | str) -> None:
    _patiently(lambda: os.replace(source, destination), _CHANGE_SECONDS)


def remove(path: Path) -> None:
    """A missing file is no error."""
    _patiently(lambda: path.unlink(missing_ok=True), _CHANGE_SECONDS)


def append(path: Path, data: bytes) -> None:
    """Adds to a private file in one write, which the writes of other processes cannot overlap."""
    if sys.platform == "win32":
        import _winapi

        # The C library appends by a seek and then a write. A handle that may do nothing else appends in one step.
        handle = _winapi.CreateFile(str(path), _FILE_APPEND_DATA | _SYNCHRONIZE, _SHARE_ALL, 0, _OPEN_ALWAYS, 0, 0)
        try:
            _winapi.WriteFile(handle, data)
        finally:
            _winapi.CloseHandle(handle)
    else:
        with open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)


def _patiently(action: Callable[[], Result], seconds: float) -> Result:
    if sys.platform == "win32":
        deadline, pause = time.monotonic() + seconds, 0.001
        while time.monotonic() < deadline:
            try:
                return action()
            except PermissionError:
                time.sleep(pause)
                pause = min(2 * pause, 0.05)
    return action()
