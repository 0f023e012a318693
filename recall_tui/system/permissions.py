"""Who owns a file, and what we may do with it."""

import os
import sys
from contextlib import suppress
from functools import cache

# In a workspace, a folder that is not finished is made with this mode. On Windows, 0o700 would cut it and all that
# passes through it off from the access list that they should inherit, and no later mode would bring that back.
UNFINISHED_FOLDER = 0o777 if sys.platform == "win32" else 0o700


def is_private_folder(status: os.stat_result) -> bool:
    return sys.platform == "win32" or (status.st_mode & 0o170777 == 0o040700 and status.st_uid == os.geteuid())


def give_to_owner(path: bytes, model: bytes, *, keep_group: bool = False) -> None:
    """Root must not take a user's files over, and a file that a group may read must stay that group's."""
    if sys.platform != "win32" and (keep_group or os.geteuid() == 0):
        with suppress(OSError):
            status = os.lstat(model)
            os.lchown(path, status.st_uid if os.geteuid() == 0 else -1, status.st_gid)


def copy_attributes(source: bytes, destination: bytes) -> None:
    """Snapshots do not hold extended attributes and access lists, so a replaced file keeps those that it has."""
    if sys.platform == "linux":
        with suppress(OSError):
            for name in os.listxattr(source, follow_symlinks=False):
                if name != "security.capability":  # Any write to a file drops this one.
                    with suppress(OSError):  # If we may not set one, the others are still copied.
                        os.setxattr(destination, name, os.getxattr(source, name, follow_symlinks=False))
    elif sys.platform == "win32":
        from recall_tui.system import windows

        windows.copy_access_list_and_attributes(source, destination)


def can_change_mode(path: str) -> bool:
    return sys.platform == "win32" or (
        os.geteuid() in (0, os.lstat(path).st_uid) and not os.statvfs(path).f_flag & os.ST_RDONLY
    )


@cache
def can_link() -> bool:
    """Windows lets only some users make links."""
    if sys.platform == "win32":
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            try:
                os.symlink("target", os.path.join(folder, "link"))
            except OSError:
                return False
    return True
