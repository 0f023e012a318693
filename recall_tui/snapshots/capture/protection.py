"""Recognises the entries of a workspace that are not the user's files."""

import re
import stat

from recall_tui.snapshots import version_control

OURS = re.compile(rb"\.recall-tui(-[0-9a-f]{12}(-spare|-git)?)?")  # These are our fallback store and staging folders.


def has_protected_name(name: bytes) -> bool:
    return version_control.is_reserved_name(name) or OURS.fullmatch(name) is not None


def holds_repository(location: bytes, mode: int, size: int) -> bool:
    """Tells by its content whether a file or folder is a repository."""
    if stat.S_ISDIR(mode):
        return version_control.is_repository(version_control.on_disk(location))
    return stat.S_ISREG(mode) and version_control.is_fossil_file(location, size)
