"""Renames and removes files."""

import os
import shutil
import sys
from collections.abc import Callable
from contextlib import suppress
from errno import EEXIST
from functools import cache

_AT_FDCWD, _RENAME_NOREPLACE = -100, 1


def rename_if_free(source: bytes, destination: bytes) -> None:
    """Renames, but raises `FileExistsError` rather than replace something."""
    if _atomic_rename()(source, destination):
        return
    # The name is taken, or this system has no such call, or there is another error for `os.rename` to report.
    if os.path.lexists(destination):
        raise FileExistsError(EEXIST, os.strerror(EEXIST), destination)
    os.rename(source, destination)


def remove_folder(folder: bytes | os.PathLike[str]) -> None:
    shutil.rmtree(folder, onerror=_remove_read_only)


@cache
def _atomic_rename() -> Callable[[bytes, bytes], bool]:
    """It checks the name and renames in one system call, so that a file made in between is not lost."""
    if sys.platform == "linux":
        with suppress(ImportError, AttributeError, OSError):
            import ctypes

            rename = ctypes.CDLL(None).renameat2
            return lambda old, new: not rename(_AT_FDCWD, old, _AT_FDCWD, new, _RENAME_NOREPLACE)
    return lambda old, new: False


def _remove_read_only(remove: Callable[..., object], path: str, failure: tuple[object, BaseException, object]) -> None:
    if sys.platform != "win32" or not isinstance(failure[1], PermissionError):
        raise failure[1]
    os.chmod(path, 0o600)
    remove(path)
