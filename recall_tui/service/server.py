"""Lends the recorder's warm engine to the TUI and the command line."""

import selectors
import socket
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import cache, partial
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
from recall_tui.system import sockets

METHODS = {name for name in vars(EngineClient).keys() & vars(Engine).keys() if not name.startswith("_")} - {"close"}
_LONGEST_REQUEST = 256 << 20  # A selection can name every path of a workspace.
_Frame = dict[str, Any]


class Server:
    """Without a socket, as on Windows or in a home that cannot be written, clients run their own engine."""

    def __init__(self, home: Home, engine: Engine, queues: FolderQueues) -> None:
        self._home, self._engine, self._queues = home, engine, queues
        self._path = wire.socket_path(home)
        with suppress(OSError):
            home.make(home.run)
            self._remove_dead_sockets()
            listener = sockets.new_socket()
            # Under its real name, another recorder would take it for dead until it listens.
            starting = self._path.with_name(f"starting-{self._path.name}")
            starting.unlink(missing_ok=True)
            with sockets.address(starting) as address:
                listener.bind(address)
            starting.chmod(0o600)
            listener.listen()
            starting.replace(self._path)
            threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def close(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _remove_dead_sockets(self) -> None:
        for path in wire.socket_paths(self._home):
            with suppress(OSError), sockets.new_socket() as probe, sockets.address(path) as address:
                probe.setblocking(False)  # A stopped recorder with a full backlog would block us.
                try:
                    probe.connect(address)
                except ConnectionRefusedError:
                    path.unlink()

    def _accept(self, listener: socket.socket) -> None:
        while True:
            try:
                threading.Thread(target=self._serve, args=[listener.accept()[0]], daemon=True).start()
            except (OSError, RuntimeError) as error:  # Descriptors or threads have run out, perhaps only for now.
                log.failure(self._home, "accepting a client", error)
                time.sleep(wire.HEARTBEAT_SECONDS)

    def _serve(self, connection: socket.socket) -> None:
        # If the client hangs up or stalls, a restore that has begun goes on all the same.
        with connection, suppress(OSError, EOFError):
            connection.settimeout(wire.SILENCE_SECONDS)
            wire.send(connection, version=wire.VERSION)
            frames = SimpleQueue[_Frame]()
            try:
                with connection.makefile("rb") as stream:
                    request = wire.receive(stream, _LONGEST_REQUEST)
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

    def _run(self, call: Callable[[Progress], object], client: socket.socket, frames: "SimpleQueue[_Frame]") -> None:
        try:
            # The next run may already have taken back the operation of a client that died while it was queued.
            if _has_hung_up(client):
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


def _has_hung_up(client: socket.socket) -> bool:
    """A client sends nothing after its request, so its socket becomes readable only when it is closed."""
    with suppress(OSError, ValueError), selectors.DefaultSelector() as selector:
        selector.register(client, selectors.EVENT_READ)
        return bool(selector.select(0))
    return True


@cache
def parameter_hints(method: str) -> list[object]:
    if method not in METHODS:
        raise ValueError("the method is not served")
    hints = get_type_hints(getattr(Engine, method))
    return [hint for name, hint in hints.items() if name not in ("progress", "return")]
