"""Renames, replaces and removes files.

Windows refuses these while a program has the file open, and a virus scanner or one of our own readers often has for a
moment. So there they are tried again for a while. It also refuses to remove what is read-only, as git's files are.
"""

import os
import stat
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from errno import EEXIST
from functools import cache

from recall_tui.system.failures import is_in_use, may_be_in_use
from recall_tui.system.names import literal

AnyPath = str | bytes | os.PathLike[str]

PATIENCE = 2.0  # It counts seconds.
_AT_FDCWD, _RENAME_NOREPLACE, _RENAME_EXCL = -100, 1, 4
_PROGRAMS = (".exe", ".dll", ".pyd", ".node", ".com", ".scr", ".ocx")


def rename(source: AnyPath, destination: AnyPath) -> None:
    """The caller knows that the destination is free."""
    _insist(_refuse_if_running, source)
    _insist(os.rename, source, destination)


def rename_if_free(source: bytes, destination: bytes) -> None:
    """Renames, but raises `FileExistsError` rather than replace something."""
    if _atomic_rename()(source, destination):
        return
    # The name is taken, or this system has no such call, or there is another error for `rename` to report.
    if os.path.lexists(literal(destination)):
        raise FileExistsError(EEXIST, os.strerror(EEXIST), destination)
    _insist(os.rename, source, destination)


def replace(source: AnyPath, destination: AnyPath) -> None:
    _insist(os.replace, source, destination, removing=True)


def remove_file(path: AnyPath) -> None:
    """It need not be there."""
    with suppress(FileNotFoundError):
        _insist(os.unlink, path, removing=True)


def remove_empty_folder(folder: AnyPath) -> None:
    _insist(os.rmdir, folder, removing=True)


def remove_folder(folder: AnyPath, *, ignore_errors: bool = False) -> None:
    """Removes all that is in it too, and enters no link or junction."""
    import shutil

    def retry(call: Callable[..., object], path: str, failure: tuple[object, BaseException, object]) -> None:
        with suppress(*[OSError] * ignore_errors):
            if not (call in (os.unlink, os.rmdir) and isinstance(failure[1], OSError) and may_be_in_use(failure[1])):
                raise failure[1]
            _insist(call, path, removing=True, patient=not ignore_errors)

    shutil.rmtree(literal(os.fsdecode(folder)), onerror=retry)


if sys.platform == "win32":

    def _insist(call: Callable[..., object], *paths: AnyPath, removing: bool = False, patient: bool = True) -> None:
        """With `removing`, the call removes what is at the last path."""
        names, pause = [literal(os.fsdecode(path)) for path in paths], 0.001
        deadline = time.monotonic() + PATIENCE * patient
        while True:
            try:
                call(*names)
                return
            except OSError as error:
                if may_be_in_use(error) and removing and _make_writable(names[-1]):
                    removing = False
                elif may_be_in_use(error) and time.monotonic() < deadline:
                    time.sleep(pause := min(2 * pause, 0.1))
                else:
                    error.filename = paths[0]
                    if len(paths) > 1:
                        error.filename2 = paths[1]
                    raise

    def _make_writable(path: str) -> bool:
        """Returns whether it was not."""
        with suppress(OSError):
            if os.lstat(path).st_file_attributes & stat.FILE_ATTRIBUTE_READONLY:
                os.chmod(path, stat.S_IWRITE)
                return True
        return False

else:

    def _insist(call: Callable[..., object], *paths: AnyPath, removing: bool = False, patient: bool = True) -> None:
        call(*paths)


def _refuse_if_running(path: AnyPath) -> None:
    """Windows lets a running program or a loaded library move, but not be removed afterwards. It cannot be opened for
    writing either, which gives it away."""
    if sys.platform == "win32" and os.fsdecode(path).lower().endswith(_PROGRAMS):
        from recall_tui.system import windows

        try:
            windows.close(windows.open_handle(os.fsdecode(path), windows.WRITE))
        except OSError as error:
            if is_in_use(error):
                raise


@cache
def _atomic_rename() -> Callable[[bytes, bytes], bool]:
    """It checks the name and renames in one system call, so that a file made in between is not lost."""
    if sys.platform != "win32":  # There a plain rename never replaces.
        with suppress(ImportError, AttributeError, OSError):
            import ctypes

            if sys.platform == "darwin":
                exclusive = ctypes.CDLL(None).renamex_np
                return lambda old, new: not exclusive(old, new, _RENAME_EXCL)
            rename = ctypes.CDLL(None).renameat2
            return lambda old, new: not rename(_AT_FDCWD, old, _AT_FDCWD, new, _RENAME_NOREPLACE)
    return lambda old, new: False
