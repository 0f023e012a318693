"""Opens files as bytes, and asks who else has them open."""

import errno
import os
import stat
import struct
import sys
from collections.abc import Collection
from contextlib import suppress

if sys.platform == "win32":
    from recall_tui.system import windows
    from recall_tui.system.names import literal

    def open_for_reading(path: bytes, *, follow_links: bool = False) -> int:
        handle = windows.open_handle(path, windows.READ, follow_links=follow_links)
        try:
            if follow_links or not windows.information(handle)[0] & stat.FILE_ATTRIBUTE_REPARSE_POINT:
                return windows.descriptor_of(handle)
            is_link = windows.reparse_tag(handle)
        except OSError:
            windows.close(handle)
            raise
        windows.close(handle)
        if is_link:
            raise OSError(errno.ELOOP, os.strerror(errno.ELOOP), path)
        return open_for_reading(path, follow_links=True)  # A cloud drive supplies the content only in this way.

    def create_private_file(path: bytes) -> int:
        return os.open(literal(path), os.O_WRONLY | os.O_CREAT | os.O_EXCL | os.O_BINARY, 0o600)

    def open_in_any_process(places: Collection[str]) -> dict[str, bool]:
        """Windows refuses to open a file on terms that its other users have not allowed for, which gives them away."""
        held = (place for place in places if _is_refused(place, 0))
        return {place: _is_refused(place, windows.SHARE_READ | windows.SHARE_DELETE) for place in held}

    def _is_refused(place: str, share: int) -> bool:
        try:
            windows.close(windows.open_handle(place, windows.READ, share=share))
        except OSError as error:
            return error.winerror == windows.SHARING_VIOLATION
        return False

else:
    _READ = os.O_RDONLY | os.O_NONBLOCK

    def open_for_reading(path: bytes, *, follow_links: bool = False) -> int:
        """It does not wait on a pipe that has taken the file's place."""
        return os.open(path, _READ if follow_links else _READ | os.O_NOFOLLOW)

    def create_private_file(path: bytes) -> int:
        return os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)

    def open_in_any_process(places: Collection[str]) -> dict[str, bool]:
        """Returns those that a process has open, each with whether it may write. Other users' processes are hidden."""
        import psutil

        found: dict[str, bool] = {}
        for process in psutil.process_iter(["open_files"]):
            for file in process.info["open_files"] or ():
                if file.path in places:
                    found[file.path] = found.get(file.path, False) or getattr(file, "mode", "w") != "r"
        return found


def is_locked(place: str) -> bool:
    """SQLite's locks also show the connections of other users and of containers. This asks, and takes no lock."""
    if sys.platform == "linux":
        import fcntl

        with suppress(OSError), open(open_for_reading(os.fsencode(place)), "rb", buffering=0) as file:
            if stat.S_ISREG(os.fstat(file.fileno()).st_mode):
                answer = fcntl.fcntl(file, fcntl.F_GETLK, struct.pack("hhqqi4x", fcntl.F_WRLCK, os.SEEK_SET, 0, 0, 0))
                return bool(struct.unpack_from("h", answer)[0] != fcntl.F_UNLCK)
    return False
