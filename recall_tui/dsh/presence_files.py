"""Reads the file in which each bridge publishes its state.

A bridge writes a temporary file and renames it. Windows refuses the rename while anyone has the old file open, and a
full disk refuses the write. So a temporary file is the newer of the two, and one that is not whole leaves us in doubt.
"""

import json
import os
import time
from contextlib import suppress
from pathlib import Path
from typing import Any

from recall_tui.errors import Refused
from recall_tui.locations import Home
from recall_tui.system import sharing
from recall_tui.system.processes import is_alive

FORMAT = 1
# A process in another container looks dead from here, so its file is not removed at first sight.
STALE_SECONDS = 24 * 3600
_GLANCE_SECONDS, _PATIENCE_SECONDS = 0.01, 2

Record = dict[str, Any]


def live_records(home: Home, *, certain: bool = False) -> list[Record]:
    """The newest comes first. A bridge in doubt counts with its last known state, unless we must be `certain`."""
    records = []
    for path, pending in _files(home).items():
        record, doubtful = _newest(path, pending, _PATIENCE_SECONDS if certain else _GLANCE_SECONDS)
        if doubtful and certain:
            raise Refused(
                "There is no telling what DSH (process {pid}) is doing, since {path} is unfinished or unreadable.",
                "Check the free space and that no other program holds the file, or stop DSH.",
                pid=_pid_of(path),
                path=str(doubtful),
            )
        if record is None:
            for left in filter(None, (path, pending)):
                _remove_if_stale(left)
        elif record["format"] > FORMAT:
            raise Refused(
                "DSH (process {pid}) runs the bridge of a newer recall-tui.",
                "Upgrade recall-tui, or run `recall-tui install` and restart DSH.",
                pid=record["pid"],
            )
        else:
            records.append(record)
    return sorted(records, key=lambda record: record["loaded"], reverse=True)


def _files(home: Home) -> dict[Path, Path | None]:
    """Maps each bridge's file to its temporary one. Every snapshot asks, and `glob` takes several times as long."""
    try:
        names = os.listdir(home.run)
    except OSError:
        return {}
    files: dict[Path, Path | None] = {}
    for name in sorted(names):
        stem, extension, temporary = name.partition(".json")
        if extension and stem.startswith("bridge-") and (not temporary or temporary.endswith(".tmp")):
            files[home.run / (stem + extension)] = home.run / name if temporary else None
    return files


def _newest(path: Path, pending: Path | None, patience: float) -> tuple[Record | None, Path | None]:
    """Returns the record of a live bridge, and the file, if any, that may hold a newer one."""
    deadline, doubtful = time.monotonic() + patience, None
    while pending:
        try:
            return _read_if_alive(pending), None
        except FileNotFoundError:  # It has just been renamed.
            break
        except (OSError, ValueError):
            if time.monotonic() > deadline or not _may_run(path):
                doubtful = pending
                break
            time.sleep(0.001)
    try:
        record = _read_if_alive(path)
    except (FileNotFoundError, ValueError):  # It was just removed, or torn by a power cut.
        return None, None
    except OSError:
        return None, path if _may_run(path) else None
    return record, doubtful if record else None


def _read_if_alive(path: Path) -> Record | None:
    record: Record = json.loads(sharing.read_bytes(path))
    with suppress(KeyError, TypeError):
        if isinstance(record["format"], int) and is_alive(record["pid"], record.get("birth"), record["loaded"]):
            return record
    return None


def _pid_of(path: Path) -> int:
    digits = path.name.split("-")[1]
    return int(digits) if digits.isdecimal() else 0


def _may_run(path: Path) -> bool:
    import psutil

    return (pid := _pid_of(path)) > 0 and psutil.pid_exists(pid)


def _remove_if_stale(path: Path) -> None:
    with suppress(OSError):
        if time.time() - path.stat().st_mtime > STALE_SECONDS:
            path.unlink()
