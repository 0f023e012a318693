"""Handles the signals that would otherwise end the process in the middle of its work."""

import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager

# Windows sends SIGBREAK for Ctrl+Break, and when the console is closed.
TERMINATING = tuple(number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP", "SIGBREAK"))
ENDING = (signal.SIGINT, *TERMINATING)


@contextmanager
def handled(numbers: Iterable[int], handler: Callable[[int], object]) -> Iterator[None]:
    """Only the main thread can set a handler, so on any other this does nothing."""
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread():
            for number in numbers:
                restore.callback(signal.signal, number, signal.signal(number, lambda caught, _: handler(caught)))
        yield


@contextmanager
def shielded(numbers: Iterable[int] = ENDING) -> Iterator[None]:
    """The signals do nothing here. A child process still gets them, which it would not under `SIG_IGN`."""
    with handled(numbers, lambda _: None):
        yield
