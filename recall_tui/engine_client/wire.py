"""The recorder's private socket: its address, and the frames that cross it."""

import copyreg
import io
import os
import pickle
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, BinaryIO

from recall_tui import __version__
from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.snapshots.model import SkipReason, SnapshotStatus, Trigger

_PREFIX = f"recorder-{__version__}-"  # after an upgrade, an older recorder is not asked
_LONGEST_ADDRESS = 100

for _enum in (Trigger, SkipReason, SnapshotStatus):  # early 3.11 releases pickle a member as a call to `getattr`
    copyreg.pickle(_enum, lambda member: (type(member), (member.value,)))


def socket_path(home: Home) -> Path:
    return home.run / f"{_PREFIX}{os.getpid()}.sock"


def socket_paths(home: Home) -> list[Path]:
    try:
        return [home.run / name for name in sorted(os.listdir(home.run)) if name.startswith(_PREFIX)]
    except OSError:
        return []


def new_socket() -> socket.socket:
    if sys.platform == "win32":
        raise OSError("Python has no Unix sockets on Windows")
    else:  # noqa: RET506  # mypy needs the branch
        return socket.socket(socket.AF_UNIX)


@contextmanager
def address(path: Path) -> Iterator[str]:
    """A socket's path is limited to about a hundred bytes. Linux can reach a deeper one through its open folder."""
    if sys.platform != "linux" or len(os.fsencode(path)) <= _LONGEST_ADDRESS:
        yield str(path)
        return
    folder = os.open(path.parent, os.O_RDONLY)
    try:
        yield f"/proc/self/fd/{folder}/{path.name}"
    finally:
        os.close(folder)


def send(connection: socket.socket, frame: object) -> None:
    data = pickle.dumps(frame)
    connection.sendall(len(data).to_bytes(8) + data)


def receive(stream: BinaryIO) -> Any:
    size = int.from_bytes(stream.read(8))
    if not size or len(data := stream.read(size)) < size:
        raise EOFError
    return _Unpickler(io.BytesIO(data)).load()


class _Unpickler(pickle.Unpickler):
    """Builds our own values and errors, and runs nothing else."""

    def find_class(self, module: str, name: str) -> type:
        if module.startswith("recall_tui.") and "." not in name:
            found = super().find_class(module, name)
            if isinstance(found, type) and issubclass(found, tuple | str | RecallError):
                return found
        raise pickle.UnpicklingError(f"{module}.{name} may not cross the recorder's socket")
