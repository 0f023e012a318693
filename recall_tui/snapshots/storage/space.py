"""Limits how much of a disk we use. The last 5% of it, and at most 1 GiB, is a reserve that belongs to the user."""

import os
from contextlib import suppress
from pathlib import Path

from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.storage.store import Store

_MAX_RESERVE = 1 << 30
SMALL_FILE = 1 << 20
_BALLAST = 1 << 20


class NoRoom(RecallError):
    """The work was not started, since it would have reached into the reserve."""


def room(folder: Path) -> int:
    """Returns the bytes that can be written there before the reserve begins."""
    total, free = _disk(folder)
    return free - min(total // 20, _MAX_RESERVE)


def require(folder: Path, size: int) -> None:
    if (lacking := size - room(folder)) > 0:
        raise NoRoom(
            "There is no room to rewrite the store in {path}, so what it no longer needs stays on the disk.",
            "Free {mib} MiB there, or delete all of a workspace's snapshots, then run `recall-tui store gc`.",
            path=str(folder),
            mib=(lacking >> 20) + 1,
        )


class Budget:
    """What one snapshot may store.

    The store's cap stops only files above 1 MiB. At the disk's reserve a snapshot still takes 1 MiB of small files,
    which covers ordinary edits.
    """

    def __init__(self, store: Store, cap: int) -> None:
        self._store, self._folder, self._cap = store, store.packs, cap
        self._room: int | None = None
        self._allowance = SMALL_FILE
        self._stored: int | None = None

    def fits_the_cap(self, size: int) -> bool:
        if size <= SMALL_FILE:
            return True
        if self._stored is None:
            self._stored = self._store.size()
        return self._stored + size <= self._cap

    def refusal(self, size: int, *, capped: bool = True) -> SkipReason | None:
        """Returns why a file cannot be stored. Otherwise its size counts as spent."""
        if not self.fits_the_cap(size) and capped:
            return SkipReason.STORE_FULL
        if not self._take_from_disk(size):
            return SkipReason.NO_ROOM
        if self._stored is not None:
            self._stored += size
        return None

    def _take_from_disk(self, size: int) -> bool:
        if size <= self._allowance and self._room is None:  # Most snapshots never need to ask the disk.
            self._allowance -= size
            return True
        if self._room is None:
            self._room = room(self._folder) - (SMALL_FILE - self._allowance)
        if size <= self._room:
            self._room -= size
        elif size <= self._allowance:
            self._allowance -= size
        else:
            return False
        return True


def keep_ballast(home: Home) -> None:
    """Even a deletion has to write to the catalog first, so we hold a little space that a full disk can get back."""
    with suppress(OSError):
        if not _ballast(home).exists() and room(home.root) > _BALLAST:
            _ballast(home).write_bytes(os.urandom(_BALLAST))  # A file system cannot compress random bytes.


def release_ballast(home: Home) -> None:
    """It does nothing unless the disk is full."""
    with suppress(OSError):
        if _disk(home.root)[1] < _BALLAST:
            _ballast(home).unlink()


def _disk(folder: Path) -> tuple[int, int]:
    import shutil  # It is slow to import, and most commands never get here.

    total, _, free = shutil.disk_usage(folder)
    return total, free


def _ballast(home: Home) -> Path:
    return home.root / "ballast"
