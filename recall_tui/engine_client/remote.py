"""One call to a recorder over its socket."""

import time
from contextlib import closing
from pathlib import Path
from typing import Any

from recall_tui import waiting
from recall_tui.engine_client import codec, wire
from recall_tui.errors import RecallError, notice
from recall_tui.snapshots.model import Progress
from recall_tui.system import channel


class Unanswered(Exception):
    """The recorder gave no result."""

    def __init__(self, path: Path, *, sent: bool, silent: bool) -> None:
        self.path = path
        self.sent = sent  # It had the request, and may have acted on it.
        self.silent = silent  # It has not hung up, so it may still wake.


def ask(path: Path, method: str, folder: str, arguments: object, progress: Progress, patience: float) -> Any:
    """Returns the result as parsed JSON. The request waits for the greeting, so a stopped recorder never holds one."""
    sent = False
    try:
        with closing(channel.connect(path, patience)) as connection:
            if wire.receive(connection).get("version") != wire.VERSION:
                raise EOFError
            connection.set_time_limit(wire.SILENCE_SECONDS)
            sent = True
            wire.send(connection, version=wire.VERSION, method=method, folder=folder, arguments=arguments)
            frame = _last_frame(connection, path, folder, progress)
    except (OSError, EOFError, ValueError) as error:
        raise Unanswered(path, sent=sent, silent=isinstance(error, TimeoutError)) from error
    if "error" in frame:
        raise codec.decode(RecallError, frame["error"])
    return frame["result"]


def _last_frame(connection: channel.Connection, path: Path, folder: str, progress: Progress) -> dict[str, Any]:
    announce_at = time.monotonic() + waiting.ANNOUNCE_AFTER
    while (frame := wire.receive(connection)).keys().isdisjoint(("result", "error")):
        if "progress" in frame:
            progress(*frame["progress"])
            announce_at = float("inf")
        elif time.monotonic() > announce_at:
            announce_at = float("inf")
            pid, folder = wire.pid_of(path), folder or "…"
            waiting.announce(
                notice("Waiting for the recorder (process {pid}), which is busy with {folder}.", pid=pid, folder=folder)
            )
    return frame
