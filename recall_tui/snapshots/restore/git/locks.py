"""git's own lock files. Ours name their operation, so that a recovery removes no lock but these."""

import os
import time
from contextlib import suppress
from pathlib import Path

from recall_tui.errors import Refused
from recall_tui.snapshots.restore import writing
from recall_tui.system import moving

_PATIENCE = 1  # An editor's `git status` holds the index for fewer seconds than this.


class GitBusy(Refused):
    """Another git command holds a lock that the restore needs."""


def take(file: Path, staging: Path) -> None:
    """The lock arrives by a rename, so that no kill can leave an empty one."""
    lock, deadline = Path(f"{file}.lock"), time.monotonic() + _PATIENCE
    if _is_ours(lock, staging):
        return None
    (staging / "locking").write_bytes(_text(staging))
    while True:
        try:
            return writing.move(os.fsencode(staging / "locking"), os.fsencode(lock))
        except FileExistsError:
            if time.monotonic() > deadline:
                raise GitBusy(
                    "git holds the lock {path}. Nothing was written.",
                    "Let that git command end. If none is running, delete the file.",
                    path=str(lock),
                ) from None
            time.sleep(0.05)


def release(file: Path, staging: Path) -> None:
    if _is_ours(lock := Path(f"{file}.lock"), staging):
        moving.remove_file(lock)


def _text(staging: Path) -> bytes:
    return b"%s holds this lock. After a crash, any recall-tui command frees it.\n" % os.fsencode(staging.name[1:])


def _is_ours(lock: Path, staging: Path) -> bool:
    with suppress(OSError), open(lock, "rb") as file:
        return file.read(200) == _text(staging)
    return False
