"""Reads and appends to the files that several processes share. `moving.py` replaces and removes them."""

import os
import sys
import time
from pathlib import Path

_READ_SECONDS = 0.25  # A file that we may never read looks the same, and would cost every snapshot this long.
_FILE_APPEND_DATA, _SYNCHRONIZE, _SHARE_ALL, _OPEN_ALWAYS = 0x4, 0x100000, 0x7, 4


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

        # The C library appends by a seek and then a write. A handle that may do nothing else appends in one step.
        handle = _winapi.CreateFile(str(path), _FILE_APPEND_DATA | _SYNCHRONIZE, _SHARE_ALL, 0, _OPEN_ALWAYS, 0, 0)
        try:
            _winapi.WriteFile(handle, data)
        finally:
            _winapi.CloseHandle(handle)
    else:
        with open(path, "ab", buffering=0, opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(data)
