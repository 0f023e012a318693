"""When a file was made and written. A rename keeps both, so they tell a moved file from a new one."""

from recall_tui.system.births import birth_ns
from recall_tui.system.names import literal
from recall_tui.system.status import lstat

CLOCK_TICK = 0.02  # A file's times can lag behind our clock by this many seconds.


def born(place: str) -> float | None:
    """Returns None if nothing is there, or if the file system does not record it."""
    return birth / 1e9 if (birth := birth_ns(literal(place))) else None


def modified(place: str) -> float | None:
    try:
        return lstat(place).st_mtime_ns / 1e9
    except OSError:
        return None


def is_before(moment: float | None, other: float) -> bool:
    return moment is not None and moment < other


def is_after(moment: float | None, other: float) -> bool:
    return moment is not None and moment > other
