"""Nothing waits in silence: a long wait names its cause, and a wait for a stopped process ends."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from recall_tui.errors import Notice, RecallError, notice
from recall_tui.file_lock import ReentrantFileLock

ANNOUNCE_AFTER = 5  # seconds
_LOOK_EVERY = 1
_listeners: list[Callable[[Notice], object]] = []


class Stalled(RecallError):
    """A process that we need is stopped or does not answer."""


@contextmanager
def announced_to(listener: Callable[[Notice], object]) -> Iterator[None]:
    """The front end hears of every long wait in this process, on the thread that waits."""
    _listeners.append(listener)
    try:
        yield
    finally:
        _listeners.remove(listener)


def announce(cause: Notice) -> None:
    for listener in _listeners[-1:]:
        listener(cause)


@contextmanager
def holding(lock: ReentrantFileLock, folder: str) -> Iterator[None]:
    """Takes a lock on that folder's snapshots. It waits as long as the holder runs, and raises `Stalled` otherwise."""
    waited, stopped = 0, set[int]()
    while not lock.acquire(_LOOK_EVERY):
        waited += _LOOK_EVERY
        # A process counts as stopped only at the second look, since a debugger stops one for a moment at a time.
        earlier, stopped = stopped, _stopped_with_open(lock.path)
        if earlier & stopped:
            raise Stalled(
                "Process {pid} is stopped while it holds the snapshots of {folder}.",
                "Let it go on (`fg`, or `kill -CONT {pid}`) or end it, then try again.",
                pid=min(earlier & stopped),
                folder=folder,
            )
        if waited == ANNOUNCE_AFTER:
            announce(notice("Waiting for another recall-tui that is using the snapshots of {folder}.", folder=folder))
    try:
        yield
    finally:
        lock.release()


def _stopped_with_open(path: str) -> set[int]:
    """Asking the system costs nothing until somebody waits, whereas writing the holder down would cost every time."""
    import psutil

    path, found = os.path.realpath(path), set()
    for process in psutil.process_iter():
        with suppress(psutil.Error, OSError):
            stopped = process.status() in (psutil.STATUS_STOPPED, psutil.STATUS_TRACING_STOP)
            if stopped and any(file.path == path for file in process.open_files()):
                found.add(process.pid)
    return found
