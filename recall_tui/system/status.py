"""A file's status."""

import os
import stat
import sys


def changed_at(status: os.stat_result) -> int:
    return status.st_mtime_ns if sys.platform == "win32" else status.st_ctime_ns


def mode_of(status: os.stat_result) -> int:
    if sys.platform == "win32" and status.st_reparse_tag == stat.IO_REPARSE_TAG_MOUNT_POINT:
        return 0  # A junction looks like a folder, but leads out of the workspace.
    return status.st_mode
