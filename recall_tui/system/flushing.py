"""Makes what was written survive a power cut."""

import errno
import os
import sys
from pathlib import Path

_CANNOT_FLUSH_FOLDERS = (errno.EINVAL, errno.ENOTSUP, errno.EOPNOTSUPP, errno.ENOSYS, errno.EBADF)


def sync_folder(folder: Path | bytes) -> None:
    """Make the names in a folder survive a power cut. Windows and some shared folders have no way to do that."""
    if sys.platform != "win32":
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            os.fsync(descriptor)
        except OSError as error:
            if error.errno not in _CANNOT_FLUSH_FOLDERS:
                raise
        finally:
            os.close(descriptor)
