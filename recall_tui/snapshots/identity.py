"""Recognises a folder after it has been renamed, or through another of its names.

An inode number alone is given to the next folder once this one is deleted, and a device number can change at every
boot. So a folder is known by its inode number and the moment of its birth, which no later folder shares.
"""

import os
from typing import NamedTuple

from recall_tui.system.births import birth_ns


class Identity(NamedTuple):
    inode: int
    birth: int  # It counts nanoseconds.


def identify(folder: str) -> Identity | None:
    """Returns None if there is no such folder, or if its file system keeps no time of birth."""
    try:
        status = os.stat(folder)
    except OSError:
        return None
    birth = birth_ns(folder, follow_links=True) or 0
    # Whole seconds are too coarse, and a copied image often has one such time on everything.
    return Identity(status.st_ino, birth) if status.st_ino and birth % 1_000_000_000 else None
