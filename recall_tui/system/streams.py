"""The standard streams."""

import errno
import os
import sys
from typing import IO, Any, BinaryIO


def is_terminal(stream: IO[Any]) -> bool:
    """On Windows `isatty` is also true of NUL, which is what a script's input often is."""
    if sys.platform == "win32" and stream.isatty():
        import ctypes
        import msvcrt

        handle = ctypes.c_void_p(msvcrt.get_osfhandle(stream.fileno()))
        return bool(ctypes.windll.kernel32.GetConsoleMode(handle, ctypes.byref(ctypes.c_ulong())))
    return stream.isatty()


def goes_nowhere(stream: IO[Any]) -> bool:
    """On Windows no pipe, console or device has an inode, so `samestat` takes each of them for NUL."""
    if sys.platform == "win32":
        return stream.isatty() and not is_terminal(stream)
    return os.path.samestat(os.fstat(stream.fileno()), os.stat(os.devnull))


def has_lost_its_reader(error: OSError) -> bool:
    """Windows' C library reports a write to a closed pipe as an invalid argument."""
    return isinstance(error, BrokenPipeError) or (sys.platform == "win32" and error.errno == errno.EINVAL)


def take_input() -> BinaryIO:
    """Returns the standard input, and puts an empty one in its place.

    On Windows, whoever so much as looks at a pipe waits for the read that is under way on it. A library that is being
    loaded does, and so does a child that inherits it.
    """
    taken, empty = os.dup(0), os.open(os.devnull, os.O_RDONLY)
    os.dup2(empty, 0)
    os.close(empty)
    return open(taken, "rb")
