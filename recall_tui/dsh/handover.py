"""Offers a draft to DSH's web page, through files that every bridge on this home serves.

Each session has a folder. We write its `offer.json`; beside it a bridge notes that a page has switched to the
session (`shown.json`), which revision a page holds (`taken.json`) and which was sent from there (`sent.json`).
"""

import contextlib
import json
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from recall_tui.errors import check_format
from recall_tui.files import write_atomically, writing_to
from recall_tui.ids import file_name
from recall_tui.locations import Home
from recall_tui.system import moving, sharing

FORMAT = 1


class OfferedImage(NamedTuple):
    """The page attaches anything that is not of an image's type as a file."""

    name: str
    media_type: str
    path: Path  # The file is read when a page takes the draft, so it must stay until the next offer or withdrawal.


def offer(home: Home, session: str, revision: str, text: str, images: Sequence[OfferedImage]) -> None:
    """The first offer makes a page switch to the session. A new `revision` replaces an untouched earlier one."""
    record = {
        "format": FORMAT,
        "session": session,
        "revision": revision,
        "time": time.time(),
        "text": text,
        "images": [
            {"name": image.name, "mediaType": image.media_type, "path": str(Path(image.path).absolute())}
            for image in images
        ],
    }
    with writing_to(_folder(home, session)):
        write_atomically(home.make(_folder(home, session)) / "offer.json", json.dumps(record).encode())


def withdraw(home: Home, session: str) -> None:
    """No page offers the draft again, and one that holds it untouched clears it. This also resets `sent_revision`."""
    with writing_to(_folder(home, session)), contextlib.suppress(FileNotFoundError, NotADirectoryError):
        # The offer goes first, or a page could find it without the note that it was sent.
        moving.remove_file(_folder(home, session) / "offer.json")
        moving.remove_folder(_folder(home, session))


def sent_revision(home: Home, session: str) -> str | None:
    """Return the revision that a page took and the user then sent from there, edited or not."""
    try:
        record = json.loads(sharing.read_bytes(_folder(home, session) / "sent.json"))
        check_format(record["format"], FORMAT, _folder(home, session))
        return str(record["revision"])
    except (OSError, ValueError, KeyError, TypeError):
        return None  # When in doubt, we keep the draft.


def _folder(home: Home, session: str) -> Path:
    return home.root / "handover" / file_name(session)
