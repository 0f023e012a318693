"""Lends the recorder's warm engine to the TUI and the command line."""

import threading
import time
from collections.abc import Callable
from contextlib import closing, suppress
from functools import cache, partial
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, get_type_hints

from recall_tui import log
from recall_tui.engine_client import codec, wire
from recall_tui.engine_client.client import CATCH_UP, EngineClient
from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.service.queues import FolderQueues
from recall_tui.snapshots.api import error_log
from recall_tui.snapshots.api.engine import Engine
from recall_tui.snapshots.model import Progress
from recall_tui.system import channel, moving

METHODS = {name for name in vars(EngineClient).keys() & vars(Engine).keys() if not name.startswith("_")} - {"close"}
_LONGEST_REQUEST = 256 << 20  # A selection can name every path of a workspace.
_Frame = dict[str, Any]


class Server:
    """Without a socket, as in a home that cannot be written, clients run their own engine."""

    def __init__(self, home: Home, engine: Engine, queues: FolderQueues) -> None:
        self._home, self._engine, self._queues = home, engine, queues
        self._path = wire.socket_path(home)
        with suppress(OSError):
            home.make(home.run)
            for path in filter(channel.is_dead, wire.socket_paths(home)):
                _remove(path)
            threading.Thread(target=self._accept, args=[channel.Listener(self._path)], daemon=True).start()

    def close(self) -> None:
        _remove(self._path)

    def _accept(self, listener: channel.Listener) -> None:
        while True:
            try:
                threading.Thread(target=self._serve, args=[listener.accept()], daemon=True).start()
            except (OSError, RuntimeError) as error:  # Descriptors or threads have run out, perhaps only for now.
                log.failure(self._home, "accepting a client", error)
                time.sleep(wire.HEARTBEAT_SECONDS)

    def _serve(self, connection: channel.Connection) -> None:
        # If the client hangs up or stalls, a restore that has begun goes on all the same.
        with closing(connection), suppress(OSError, EOFError):
            connection.set_time_limit(wire.SILENCE_SECONDS)
            wire.send(connection, version=wire.VERSION)
            frames = SimpleQueue[_Frame]()
            try:
                request = wire.receive(connection, _LONGEST_REQUEST)
                self._queues.submit(request["folder"], partial(self._run, self._parse(request), connection, frames))
            except (ValueError, TypeError, LookupError, AttributeError, RuntimeError) as error:
                log.failure(self._home, "reading a client's request", error)
                frames.put({"error": RecallError.of(error)})
            frame: _Frame = {}
            while frame.keys().isdisjoint(("result", "error")):
                try:
                    frame = frames.get(timeout=wire.HEARTBEAT_SECONDS)
                except Empty:
                    frame = {"heartbeat": True}
                wire.send(connection, **frame)

    def _parse(self, request: _Frame) -> Callable[[Progress], object]:
        if request["version"] != wire.VERSION:
            raise ValueError("the client has another version")
        if request["method"] == CATCH_UP:
            return lambda _: None
        hints = zip(parameter_hints(request["method"]), request["arguments"], strict=True)
        return partial(getattr(self._engine, request["method"]), *(codec.decode(*pair) for pair in hints))

    def _run(
        self, call: Callable[[Progress], object], client: channel.Connection, frames: "SimpleQueue[_Frame]"
    ) -> None:
        try:
            # The next run may already have taken back the operation of a client that died while it was queued.
            if client.has_hung_up():
                frames.put({"result": None})
            else:
                frames.put({"result": call(lambda *step: frames.put({"progress": step}))})
        except RecallError as error:
            if error.__cause__ is not None:  # The cause does not cross the socket, so the client cannot log it.
                log.failure(self._home, "a client's request", error)
            frames.put({"error": error})
        except Exception as error:
            error_log.note(self._home, "", error)
            frames.put({"error": RecallError.of(error)})


def _remove(path: Path) -> None:
    with suppress(OSError):
        moving.remove_file(path)


@cache
def parameter_hints(method: str) -> list[object]:
    if method not in METHODS:
        raise ValueError("the method is not served")
    hints = get_type_hints(getattr(Engine, method))
    return [hint for name, hint in hints.items() if name not in ("progress", "return")]
