"""Snapshots fail with nobody watching, so the recent failures are kept for `doctor` and the storage screen."""

import json
import time
from contextlib import suppress
from typing import NamedTuple

from recall_tui import log
from recall_tui.errors import RecallError
from recall_tui.files import write_atomically
from recall_tui.locations import Home
from recall_tui.system import sharing

_KEPT = 50


class ErrorRecord(NamedTuple):
    time: float
    folder: str
    error: RecallError


def recent(home: Home) -> list[ErrorRecord]:
    """The newest comes first."""
    try:
        stored = json.loads(sharing.read_bytes(home.root / "errors.json"))["errors"]
        return [ErrorRecord(when, folder, RecallError.load(error)) for when, folder, error in stored]
    except (OSError, ValueError, LookupError, TypeError):
        return []


def note(home: Home, folder: str, error: Exception) -> None:
    log.failure(home, f"work in {folder}" if folder else "background work", error)
    newest = [folder, RecallError.of(error).dump()]
    older = [[record.time, record.folder, record.error.dump()] for record in recent(home)]
    records = [[time.time(), *newest], *(record for record in older if record[1:] != newest)][:_KEPT]
    with suppress(OSError):
        write_atomically(home.make(home.root) / "errors.json", json.dumps({"version": 1, "errors": records}).encode())
