"""The journal of an operation's steps in DSH and its notes. Each step is written down before it is taken.

An open operation has a file in `journal/`, and its owner holds the lock beside it. The system frees that lock when the
owner dies, which is how the next run tells an abandoned operation from one that is under way.
"""

import json
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, NamedTuple

from recall_tui import log
from recall_tui.errors import RecallError, check_format
from recall_tui.files import write_atomically
from recall_tui.locations import Home
from recall_tui.system import moving, sharing

VERSION = 1


class Entry(NamedTuple):
    """It holds only ids and a digest, never a message's text. Its fields are stored by name."""

    operation: str
    workspace: str
    session: str  # The operation was made in this session.
    moves_chat: bool
    time: float  # This is when the last step began.
    stopping: bool = False  # DSH was asked to stop the session's work, which it does by archiving the session.
    source: str = ""  # DSH was asked to fork this session, or to bring it back.
    recalled: str = ""  # A recall's fork lacks this message or step.
    starts_empty: bool = False  # That fork holds no message at all.
    sessions: tuple[str, ...] = ()  # These were in the folder before that request.
    messages: tuple[str, ...] = ()  # These were in `session` and `source` then. Any other message is later work.
    new_session: str = ""  # The conversation goes on in this one. It is empty until DSH's reply is in.
    draft: str = ""  # This is the digest of the text that goes into the new session's draft.
    archived: tuple[str, ...] = ()  # These sessions are archived at the end.
    also_revived: tuple[str, ...] = ()  # These come back at the end, besides `source`.
    reported: bool = False  # The user has been told that the operation was taken back.
    told: tuple[str, ...] = ()  # A note about the operation has been left for the models of these sessions.
    unsent: str = ""  # DSH was asked to take this message out of the queue, and it belongs in the session's draft.


class Journal:
    """The journal of one operation. If the home cannot be written, it is kept in memory only."""

    def __init__(self, home: Home, entry: Entry) -> None:
        self.entry = entry
        self._home = home
        self._path = home.journal / f"{entry.operation}.json"
        self._held: ExitStack | None = None

    def note(self, entry: Entry) -> bool:
        """Returns whether it is on the disk."""
        self.entry = entry
        try:
            if self._held is None:
                self._home.make(self._home.journal)
                self._lock()
            write_atomically(self._path, json.dumps({"version": VERSION, **entry._asdict()}).encode())
        except OSError as error:
            log.failure(self._home, "writing the journal", error)
            return False
        return True

    def remove(self) -> None:
        """The operation is over, one way or the other."""
        if self._held is not None:
            with suppress(OSError):
                moving.remove_file(self._path)
                self.close()
                self._path.with_suffix(".lock").unlink(missing_ok=True)

    def close(self) -> None:
        """Whatever is still open is left to the next run."""
        held, self._held = self._held, None
        if held is not None:
            held.close()

    def _lock(self) -> None:
        from filelock import FileLock

        held = ExitStack()
        held.enter_context(FileLock(self._path.with_suffix(".lock")).acquire(timeout=0))
        self._held = held

    @classmethod
    @contextmanager
    def adopt(cls, home: Home, operation: str) -> Iterator["Journal | None"]:
        """Takes over from a dead owner. It yields None while the owner lives, or if the operation has just ended."""
        journal = cls(home, Entry(operation, "", "", False, 0))
        try:
            try:
                journal._lock()
                journal.entry = _read(home, operation)
            except (TimeoutError, FileNotFoundError):
                journal.remove()
                yield None
            else:
                yield journal
        finally:
            journal.close()


def open_entries(home: Home) -> list[Entry]:
    """Returns those that can be read, whether their owners live or not."""
    entries = []
    for operation in home.open_operations():
        with suppress(OSError, RecallError):
            entries.append(_read(home, operation))
    return entries


def _read(home: Home, operation: str) -> Entry:
    path = home.journal / f"{operation}.json"
    try:
        stored = json.loads(sharing.read_bytes(path))
        check_format(stored.pop("version"), VERSION, path)
        fields: dict[str, Any] = {name: tuple(v) if isinstance(v, list) else v for name, v in stored.items()}
        return Entry(**fields)
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise RecallError(
            "The journal {path} is damaged.", "Archive any spare session in DSH, then delete it.", path=str(path)
        ) from error
