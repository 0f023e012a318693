"""Who owns a file, and what we may do with it."""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from pathlib import Path

# A folder that is not finished, or lies in a store, is made with this mode. On Windows, 0o700 would cut it and all that
# passes through it off from the access list that they should inherit, and no later mode would bring that back.
UNFINISHED_FOLDER = 0o777 if sys.platform == "win32" else 0o700
_XATTR_NOFOLLOW = 1


def make_own_folder(folder: Path, *, parents: bool = False) -> None:
    """Makes a folder that is closed to other users, unless it is there already."""
    if sys.platform != "win32":
        folder.mkdir(mode=0o700, parents=parents, exist_ok=True)
    elif not folder.is_dir():
        from recall_tui.system import windows_security

        if parents:
            folder.parent.mkdir(parents=True, exist_ok=True)
        try:
            windows_security.make_folder(str(folder))
        except FileExistsError:
            if not folder.is_dir():
                raise


def make_scratch_folder(parent: Path, prefix: str = "") -> Path:
    """Unlike one from `tempfile`, it gives its files the parent's access list, which they keep when they move out."""
    (folder := parent / f"{prefix}{os.urandom(5).hex()}").mkdir(UNFINISHED_FOLDER)
    return folder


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
    elif sys.platform == "darwin":
        _copy_attributes_on_macos(source, destination)
    elif sys.platform == "win32":
        from recall_tui.system import windows

        windows.copy_streams(source, destination)
        windows.copy_access_list_and_attributes(source, destination)


def _copy_attributes_on_macos(source: bytes, destination: bytes) -> None:
    """Finder's tags and a resource fork are among them. Python's `os` lacks these calls there."""
    import ctypes

    library = ctypes.CDLL(None)
    library.listxattr.restype = library.getxattr.restype = ctypes.c_ssize_t

    def fetch(call: Callable[..., int], subject: tuple[bytes, ...], options: tuple[int, ...]) -> bytes | None:
        if (size := call(*subject, None, ctypes.c_size_t(0), *options)) <= 0:
            return None if size else b""
        size = call(*subject, result := ctypes.create_string_buffer(size), ctypes.c_size_t(size), *options)
        return result.raw[:size] if size >= 0 else None

    for name in (fetch(library.listxattr, (source,), (_XATTR_NOFOLLOW,)) or b"").split(b"\0")[:-1]:
        if (value := fetch(library.getxattr, (source, name), (0, _XATTR_NOFOLLOW))) is not None:
            library.setxattr(destination, name, value, ctypes.c_size_t(len(value)), 0, _XATTR_NOFOLLOW)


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
