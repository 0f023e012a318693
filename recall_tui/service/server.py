"""Lends the recorder's warm engine to the TUI and the command line."""

import pickle
import socket
import threading
from contextlib import suppress
from functools import partial

from recall_tui.engine_client import wire
from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.service.queues import FolderQueues
from recall_tui.snapshots import error_log
from recall_tui.snapshots.engine import Engine

_METHODS = ("capture", "left_out", "warm", "plan", "restore", "recover")


class Server:
    """Without a socket, as on Windows or in a home that cannot be written, clients run their own engine."""

    def __init__(self, home: Home, engine: Engine, queues: FolderQueues) -> None:
        self._home, self._engine, self._queues = home, engine, queues
        self._path = wire.socket_path(home)
        with suppress(OSError):
            home.make(home.run)
            self._remove_dead_sockets()
            listener = wire.new_socket()
            starting = self._path.with_name(f"starting-{self._path.name}")  # or another recorder takes it for dead
            starting.unlink(missing_ok=True)
            with wire.address(starting) as address:
                listener.bind(address)
            starting.chmod(0o600)
            listener.listen()
            starting.replace(self._path)
            threading.Thread(target=self._accept, args=[listener], daemon=True).start()

    def close(self) -> None:
        with suppress(OSError):
            self._path.unlink()

    def _remove_dead_sockets(self) -> None:
        for path in self._home.run.glob("recorder-*.sock"):
            with suppress(OSError), wire.new_socket() as probe, wire.address(path) as address:
                try:
                    probe.connect(address)
                except ConnectionRefusedError:
                    path.unlink()

    def _accept(self, listener: socket.socket) -> None:
        while True:
            connection = listener.accept()[0]
            try:
                connection.settimeout(5)
                with connection.makefile("rb") as stream:
                    method, folder, arguments = wire.receive(stream)
                self._queues.submit(folder, partial(self._serve, connection, method, arguments))
            except (OSError, EOFError, ValueError, TypeError, RuntimeError, pickle.UnpicklingError):
                connection.close()

    def _serve(self, connection: socket.socket, method: str, arguments: tuple[object, ...]) -> None:
        def tell(kind: str, value: object) -> None:
            try:
                wire.send(connection, (kind, value))
            except OSError:  # the client has hung up, or stalls; a restore goes on all the same
                connection.close()

        with connection:
            try:
                call = getattr(self._engine, method) if method in _METHODS else lambda *_: None
                tell("result", call(*arguments, lambda *step: tell("progress", step)))
            except RecallError as error:
                tell("error", error)
            except Exception as error:
                error_log.note(self._home, "", error)
                tell("error", RecallError.of(error))
