"""Keeps a program that rewrites guarded files all the time from filling the store.

A claim may change a few times with no step running. After that a large file in it is saved only once it has been
quiet, and each such save doubles the quiet that the next one needs.
"""

import time
from collections.abc import Hashable
from dataclasses import dataclass
from enum import Enum, auto

_FREE_VERSIONS = 3
_FREE_BYTES = 4 << 20
_SMALL_FILE = 64 << 10  # A file up to this size is always saved.
# These are in seconds.
_FIRST_QUIET, _LONGEST_QUIET, _MEMORY = 2, 600, 3600


class Occasion(Enum):
    """Why the workspace is read."""

    AFTER_WORK = auto()  # What has changed is an agent's work, or an operation's.
    IDLE = auto()  # It is a snapshot, and what has changed is somebody else's doing.
    PREVIEW = auto()  # No snapshot is taken, and a step may be running.


@dataclass
class _Record:
    versions: int = 0
    size: int = 0
    torn: int = 0  # So often a database changed under every attempt to read it.
    quiet: float = 0
    counted: int = -1  # This is the last refresh that counted as a version.
    seen: float = 0


class Churn:
    def __init__(self) -> None:
        # Previews have records of their own, so that watching a long command never costs its snapshot a file.
        self._records: dict[tuple[Hashable, bool], _Record] = {}
        self._occasion, self._refresh = Occasion.PREVIEW, 0

    def begin(self, occasion: Occasion) -> None:
        self._occasion, self._refresh = occasion, self._refresh + 1
        self._records = {key: record for key, record in self._records.items() if time.time() - record.seen < _MEMORY}

    def allows(self, claim: Hashable, size: int, written: float, *, is_held_back: bool) -> bool:
        """Decides on a changed file, and counts it if it is saved. `written` is its mtime."""
        if self._refresh == 1 or (not is_held_back and self._occasion is Occasion.AFTER_WORK):
            return True
        records = [record for key in {(claim, False), self._key(claim)} if (record := self._records.get(key))]
        for record in records:
            record.seen = time.time()
            if (size > _SMALL_FILE or record.torn >= _FREE_VERSIONS) and abs(time.time() - written) < record.quiet:
                return False
        if size > _SMALL_FILE and self._occasion is not Occasion.AFTER_WORK:
            self._count(claim, size)
        return True

    def note_torn(self, claim: Hashable) -> None:
        """Trying again at each step would hold every tool up."""
        self._count(claim, _FREE_BYTES).torn += 1

    def _key(self, claim: Hashable) -> tuple[Hashable, bool]:
        return claim, self._occasion is Occasion.PREVIEW

    def _count(self, claim: Hashable, size: int) -> _Record:
        record = self._records.setdefault(self._key(claim), _Record())
        record.size, record.seen = record.size + size, time.time()
        if record.counted != self._refresh:
            record.versions, record.counted = record.versions + 1, self._refresh
            if record.versions >= _FREE_VERSIONS and record.size >= _FREE_BYTES:
                record.quiet = min(record.quiet * 2 or _FIRST_QUIET, _LONGEST_QUIET)
        return record
