"""Tells what a failed file operation means."""

import sys

# These are Windows' codes for a file that another program has open, has locked, or has mapped into memory.
_IN_USE = (32, 33, 1224)
_ACCESS_DENIED = 5


def is_in_use(error: OSError) -> bool:
    return sys.platform == "win32" and error.winerror in _IN_USE


def may_be_in_use(error: OSError) -> bool:
    """Windows only denies access if the open file is one to be replaced, or lies in a folder to be moved."""
    return sys.platform == "win32" and error.winerror in (*_IN_USE, _ACCESS_DENIED)
