"""The channel on Linux and macOS: a Unix socket that only its owner may open."""

import os
import selectors
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

assert sys.platform != "win32"

_LONGEST_ADDRESS = 100


class Connection:
    """A read from `reader` or a `send` that outlasts the time limit raises `TimeoutError`."""

    def __init__(self, connected: socket.socket) -> None:
        self._socket = connected
        self.reader: BinaryIO = connected.makefile("rb")

    def set_time_limit(self, seconds: float) -> None:
        self._socket.settimeout(seconds)

    def send(self, data: bytes) -> None:
        self._socket.sendall(data)

    def has_hung_up(self) -> bool:
        """It is for a peer that has nothing more to say, so data counts as a hang-up too. Any thread may ask."""
        with suppress(OSError, ValueError), selectors.DefaultSelector() as selector:
            selector.register(self._socket, selectors.EVENT_READ)
            return bool(selector.select(0))
        return True

    def close(self) -> None:
        self.reader.close()
        self._socket.close()


class Listener:
    def __init__(self, path: Path) -> None:
        self._socket = socket.socket(socket.AF_UNIX)
        # Under its real name, another process would take it for dead until it listens.
        starting = path.with_name(f"starting-{path.name}")
        starting.unlink(missing_ok=True)
        with _address(starting) as address:
            self._socket.bind(address)
        starting.chmod(0o600)
        self._socket.listen()
        starting.replace(path)

    def accept(self) -> Connection:
        return Connection(self._socket.accept()[0])


def connect(path: Path, time_limit: float) -> Connection:
    with socket.socket(socket.AF_UNIX) as connecting, _address(path) as address:
        connecting.settimeout(time_limit)
        try:
            connecting.connect(address)
        except BlockingIOError as error:  # A stopped listener's backlog of connections is full.
            raise TimeoutError from error
        return Connection(connecting.dup())


def is_dead(path: Path) -> bool:
    """Says whether the listener has surely gone. It never waits."""
    try:
        connect(path, 0).close()
    except OSError as error:
        return isinstance(error, ConnectionRefusedError)
    return False


@contextmanager
def _address(path: Path) -> Iterator[str]:
    """A socket's path is limited to about a hundred bytes. Linux can reach a deeper one through its open folder."""
    if sys.platform != "linux" or len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)
