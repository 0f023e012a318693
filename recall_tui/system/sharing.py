"""Reads and appends to the files that several processes share. `moving.py` replaces and removes them."""

import os
import sys
import time
from pathlib import Path

from recall_tui.system.failures import is_in_use

_READ_SECONDS = 0.25  # A file that we may never read looks the same, and would cost every snapshot this long.
_APPEND_SECONDS = 2
_APPEND_ONLY, _NO_OTHER_WRITER, _OPEN_ALWAYS = 0x100004, 0x5, 4


def read_bytes(path: Path) -> bytes:
    """Windows refuses to open a file for the moment in which it is being replaced."""
    if sys.platform == "win32":
        deadline = time.monotonic() + _READ_SECONDS
        while time.monotonic() < deadline:
            try:
                return path.read_bytes()
            except PermissionError:
                time.sleep(0.005)
    return path.read_bytes()


def append(path: Path, data: bytes) -> None:
    """Adds to a private file in one write, which the writes of other processes cannot overlap."""
    if sys.platform == "win32":
        import _winapi

        # An append may be a seek and then a write, as it is under Wine, so the writers take turns.
        deadline = time.monotonic() + _APPEND_SECONDS
        while True:
            try:
                handle = _winapi.CreateFile(str(path), _APPEND_ONLY, _NO_OTHER_WRITER, 0, _OPEN_ALWAYS, 0, 0)
                break
            except OSError as error:
                if not is_in_use(error) or time.monotonic() > deadline:
                    raise
            time.sleep(0.001)
        try:
            _winapi.WriteFile(handle, data)
        finally:
            _winapi.CloseHandle(handle)
    else:
        with open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
