"""Sockets that have a path for their address."""

import os
import socket
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_LONGEST_ADDRESS = 100


def new_socket() -> socket.socket:
    if sys.platform == "win32":
        raise OSError("Python has no Unix sockets on Windows")
    else:  # noqa: RET506  # mypy needs the branch.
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
