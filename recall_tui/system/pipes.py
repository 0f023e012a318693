"""The channel on Windows: a named pipe that only its owner may open, and only from this machine.

The name is random, and the channel's file holds it. Names are shared by all users, and anyone can take one that a
dead process has left, so a client checks who owns the pipe before it says or believes anything.
"""

import _winapi
import io
import os
import re
import sys
import threading
import time
from pathlib import Path
from typing import Any, BinaryIO

from recall_tui.system import moving, sharing, windows_security

assert sys.platform == "win32"

_FOLDER = "\\\\.\\pipe\\"
_NAME = re.compile(rb"recall-tui-[0-9a-f]{32}")
_BUFFER_BYTES = 64 << 10
_PIPE_REJECT_REMOTE_CLIENTS = 0x8
_ANONYMOUS = 0x100000  # SECURITY_SQOS_PRESENT with no level keeps the server from acting as the client.


class Connection:
    """A read from `reader` or a `send` that outlasts the time limit raises `TimeoutError`."""

    def __init__(self, handle: int) -> None:
        self._handle, self._time_limit = handle, 0.0
        self._closing = threading.Lock()  # Windows gives a closed handle's number to the next one at once.
        self.reader: BinaryIO = io.BufferedReader(_Incoming(self), _BUFFER_BYTES)

    def set_time_limit(self, seconds: float) -> None:
        self._time_limit = seconds

    def send(self, data: bytes) -> None:
        self._finish(_winapi.WriteFile(self._handle, data, overlapped=True)[0])

    def receive(self, size: int) -> bytes:
        try:
            reading = _winapi.ReadFile(self._handle, size, overlapped=True)[0]
            self._finish(reading)
        except BrokenPipeError:
            return b""
        return reading.getbuffer() or b""

    def has_hung_up(self) -> bool:
        """It is for a peer that has nothing more to say, so data counts as a hang-up too. Any thread may ask."""
        with self._closing:
            try:
                return bool(_winapi.PeekNamedPipe(self._handle)[0])
            except OSError:
                return True

    def close(self) -> None:
        """The peer can still read what was sent, which `DisconnectNamedPipe` would throw away."""
        with self._closing:
            handle, self._handle = self._handle, _winapi.NULL
        if handle:
            _winapi.CloseHandle(handle)

    def _finish(self, transfer: "_winapi.Overlapped") -> None:
        try:
            # Ctrl+C can interrupt this kind of wait.
            _winapi.WaitForMultipleObjects([transfer.event], False, round(self._time_limit * 1000))
        finally:
            transfer.cancel()  # This does nothing to one that has finished.
            _, outcome = transfer.GetOverlappedResult(True)
        if outcome == _winapi.ERROR_OPERATION_ABORTED:
            raise TimeoutError


class _Incoming(io.RawIOBase):
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any, /) -> int:
        data = self._connection.receive(len(buffer))
        buffer[: len(data)] = data
        return len(data)


class Listener:
    def __init__(self, path: Path) -> None:
        name = f"recall-tui-{os.urandom(16).hex()}"
        self._pipe = _FOLDER + name
        self._waiting = self._new_instance(_winapi.FILE_FLAG_FIRST_PIPE_INSTANCE)
        starting = path.with_name(f"starting-{path.name}")
        starting.write_bytes(name.encode())
        moving.replace(starting, path)

    def accept(self) -> Connection:
        try:
            _winapi.ConnectNamedPipe(self._waiting, overlapped=True).GetOverlappedResult(True)
        except OSError as error:
            if error.winerror != _winapi.ERROR_NO_DATA:  # That client has left already, as its connection will show.
                raise
        # The next instance comes first, since the name exists only while one does.
        connected, self._waiting = self._waiting, self._new_instance(0)
        return Connection(connected)

    def _new_instance(self, flags: int) -> int:
        flags |= _winapi.PIPE_ACCESS_DUPLEX | _winapi.FILE_FLAG_OVERLAPPED
        limits = (_winapi.PIPE_UNLIMITED_INSTANCES, _BUFFER_BYTES, _BUFFER_BYTES, 0)
        with windows_security.for_this_user_alone() as security:
            return _winapi.CreateNamedPipe(self._pipe, flags, _PIPE_REJECT_REMOTE_CLIENTS, *limits, security)


def connect(path: Path, time_limit: float) -> Connection:
    handle = _open(_pipe_named_in(path), time.monotonic() + time_limit)
    connection = Connection(handle)
    try:
        if windows_security.owner_of(handle) != windows_security.this_user():
            raise ConnectionRefusedError("another user owns the pipe")
    except BaseException:
        connection.close()
        raise
    connection.set_time_limit(time_limit)
    return connection


def is_dead(path: Path) -> bool:
    """Says whether the listener has surely gone. It never waits."""
    try:
        connect(path, 0).close()
    except OSError as error:
        return isinstance(error, FileNotFoundError | ConnectionRefusedError)
    return False


def _pipe_named_in(path: Path) -> str:
    if not _NAME.fullmatch(name := sharing.read_bytes(path)):
        raise ConnectionRefusedError("the file names no pipe of ours")
    return _FOLDER + name.decode()


def _open(pipe: str, deadline: float) -> int:
    access, flags = _winapi.GENERIC_READ | _winapi.GENERIC_WRITE, _winapi.FILE_FLAG_OVERLAPPED | _ANONYMOUS
    while True:
        try:
            return _winapi.CreateFile(pipe, access, 0, _winapi.NULL, _winapi.OPEN_EXISTING, flags, _winapi.NULL)
        except OSError as error:
            if error.winerror != _winapi.ERROR_PIPE_BUSY:
                raise
        if time.monotonic() >= deadline:  # The listener has not come back for the last client.
            raise TimeoutError
        time.sleep(0.002)
