"""The recorder's private socket: its address, and its frames. `docs/architecture.md` describes the exchange."""

import json
import os
import zlib
from pathlib import Path
from typing import Any

from recall_tui import __version__
from recall_tui.engine_client import codec
from recall_tui.locations import Home
from recall_tui.snapshots import model
from recall_tui.system.channel import Connection

PROTOCOL = 1
HEARTBEAT_SECONDS = 0.5
SILENCE_SECONDS = 5  # A peer that sends nothing for this long counts as stalled.

# Records cross by position, and two commits can share a release number, so the version also covers their fields.
_FIELDS = [(name, value._fields) for name, value in vars(model).items() if hasattr(value, "_fields")]
VERSION = f"{zlib.crc32(repr((PROTOCOL, __version__, _FIELDS)).encode()):08x}"

_PREFIX = f"recorder-{VERSION}-"  # A recorder of another version has another name, so it is never asked.


def pid_of(path: Path) -> str:
    return path.stem.rpartition("-")[2]


def socket_path(home: Home) -> Path:
    return home.run / f"{_PREFIX}{os.getpid()}.sock"


def socket_paths(home: Home) -> list[Path]:
    return [path for path in _all_sockets(home) if path.name.startswith(_PREFIX)]


def other_versions(home: Home) -> list[Path]:
    return [path for path in _all_sockets(home) if not path.name.startswith(_PREFIX)]


def _all_sockets(home: Home) -> list[Path]:
    try:
        return [home.run / name for name in sorted(os.listdir(home.run)) if name.startswith("recorder-")]
    except OSError:
        return []


def send(connection: Connection, **frame: object) -> None:
    connection.send(codec.encode(frame) + b"\n")


def receive(connection: Connection, limit: int = -1) -> dict[str, Any]:
    """Raises `EOFError` if the peer has gone, and `ValueError` for a line that is not a JSON object."""
    if not (line := connection.reader.readline(limit)).endswith(b"\n"):
        raise EOFError
    if not isinstance(frame := json.loads(line), dict):
        raise ValueError("a frame must be an object")
    return frame
