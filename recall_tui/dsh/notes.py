"""Leaves a note for a session's model, in a file that any bridge on this home delivers, now or after a restart.

A session has at most one waiting note. The bridge puts it before the next message, and then moves its file to `sent/`,
under the name of that message.
"""

import json
import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from recall_tui.files import write_atomically
from recall_tui.ids import file_name
from recall_tui.locations import Home
from recall_tui.system import moving, sharing

FORMAT = 1

Facts = list[Any]  # A note was worded from these, and a later one is merged with them. The bridge never reads them.


@contextmanager
def locked(home: Home) -> Iterator[None]:
    """Whoever rewrites a waiting note holds this, so that two operations cannot drop each other's facts."""
    from filelock import FileLock

    with FileLock(home.make(_folder(home)) / "lock", timeout=10):
        yield


def waiting(home: Home, session: str) -> Facts:
    return list(_read(_path(_folder(home), session))["facts"])


def leave(home: Home, session: str, facts: Facts, text: str, summary: str) -> None:
    """This replaces the waiting note. DSH's page shows `summary`, and a note with no `text` is not delivered."""
    record = {"format": FORMAT, "id": os.urandom(8).hex(), "session": session, "text": text, "summary": summary}
    record["facts"] = facts
    write_atomically(_path(_folder(home), session), json.dumps(record).encode())


def withdraw(home: Home, session: str) -> None:
    moving.remove_file(_path(_folder(home), session))


def sent_with(home: Home, message: str) -> Facts:
    """Returns the facts of the note that the model got just before this message."""
    return list(_read(_path(_folder(home) / "sent", message))["facts"])


def sent_to(home: Home, session: str) -> Facts:
    """Returns the facts of every note that the session has got. This reads all sent notes."""
    records = map(_read, (_folder(home) / "sent").glob("*.json"))
    return [fact for record in records if record.get("session") == session for fact in record["facts"]]


def forget_sent(home: Home, sessions: Collection[str]) -> None:
    """Notes name files, so they go when the snapshots that they would serve are deleted."""
    for path in (_folder(home) / "sent").glob("*.json"):
        if _read(path).get("session") in sessions:
            moving.remove_file(path)


def _read(path: Path) -> dict[str, Any]:
    """The bridge passes over a note that it cannot read, and so do we."""
    with suppress(OSError, ValueError, LookupError, TypeError):
        if (record := json.loads(sharing.read_bytes(path)))["format"] == FORMAT:
            return {**record, "facts": list(record["facts"])}
    return {"facts": []}


def _folder(home: Home) -> Path:
    return home.root / "notes"


def _path(folder: Path, name: str) -> Path:
    return folder / f"{file_name(name)}.json"
