"""Asks a process that serves its input to finish its work and end. Windows has no SIGTERM, so there it is an event."""

import sys
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    import psutil

if sys.platform == "win32":
    import ctypes
    import os
    import threading
    from ctypes import c_void_p
    from queue import SimpleQueue

    _EVENT_MODIFY_STATE, _FOR_EVER = 0x2, -1
    _kernel32 = ctypes.WinDLL("kernel32")
    _kernel32.CreateEventW.restype = _kernel32.OpenEventW.restype = c_void_p

    def ask_to_end(process: "psutil.Process") -> None:
        """One that does not listen, or runs in another logon session, is left alone."""
        if event := _kernel32.OpenEventW(_EVENT_MODIFY_STATE, False, _event_name(process.pid)):
            _kernel32.SetEvent(c_void_p(event))
            _kernel32.CloseHandle(c_void_p(event))

    def until_asked_to_end(lines: Iterable[bytes]) -> Iterator[bytes]:
        """A read cannot be interrupted here, so a thread does it."""
        arrived = SimpleQueue[bytes | None]()
        event = c_void_p(_kernel32.CreateEventW(None, True, False, _event_name(os.getpid())))

        def read() -> None:
            try:
                for line in lines:
                    arrived.put(line)
            finally:
                arrived.put(None)

        def listen() -> None:
            if _kernel32.WaitForSingleObject(event, _FOR_EVER) == 0:
                arrived.put(None)

        for work in (read, listen):
            threading.Thread(target=work, daemon=True).start()
        return iter(arrived.get, None)

    def _event_name(pid: int) -> str:
        return f"Local\\recall-tui-end-{pid}"

else:

    def ask_to_end(process: "psutil.Process") -> None:
        process.terminate()  # psutil first checks that the process id has not been reused.

    def until_asked_to_end(lines: Iterable[bytes]) -> Iterator[bytes]:
        """The caller's handler of SIGTERM interrupts the read."""
        return iter(lines)
