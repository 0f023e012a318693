"""Bounds the SQLite connections of one process. Each takes three descriptors, and a user can have any number of stores.

The one that has gone unused for longest is closed first, and its database connects again when it is next used.
"""

import threading
from typing import Protocol
from weakref import WeakSet

MAX_OPEN = 32


class Connected(Protocol):
    last_used: float

    def disconnect_if_idle(self) -> bool: ...


class OpenConnections:
    def __init__(self) -> None:
        self._open: WeakSet[Connected] = WeakSet()
        self._mutex = threading.Lock()
        self.watched: Connected | None = None  # Its revision is being polled, and a new connection would change that.

    def add(self, new: Connected) -> None:
        with self._mutex:
            others = [other for other in self._open if other is not self.watched]
            self._open.add(new)
            surplus = len(self._open) - MAX_OPEN
        for other in sorted(others, key=lambda other: other.last_used) if surplus > 0 else ():
            if not (surplus := surplus - other.disconnect_if_idle()):
                break

    def remove(self, closed: Connected) -> None:
        with self._mutex:
            self._open.discard(closed)


OPEN_CONNECTIONS = OpenConnections()
