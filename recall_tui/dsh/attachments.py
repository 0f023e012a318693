"""Files attached to a message. DSH serves none of them, but keeps each in its home, named by its digest."""

import re
from pathlib import Path

from recall_tui.dsh.model import File, FileRef
from recall_tui.locations import Home


def is_kept(home: Home, ref: FileRef) -> bool:
    return (path := _path(home, ref)) is not None and path.is_file()


def stored_file(home: Home, ref: FileRef) -> File | None:
    """Returns None unless this home has the very bytes that were sent."""
    import hashlib  # It is slow to import, and most commands never get here.

    if (path := _path(home, ref)) is None:
        return None
    try:
        with path.open("rb") as file:
            intact = hashlib.file_digest(file, "sha256").hexdigest() == path.name
    except OSError:
        return None
    return File(ref.name, str(path)) if intact else None


def _path(home: Home, ref: FileRef) -> Path | None:
    found = re.fullmatch("sha256:([0-9a-f]{64})", ref.handle)
    return found and home.dsh / "attachments" / "v1" / "file-objects" / found[1][:2] / found[1]
