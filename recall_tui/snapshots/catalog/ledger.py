"""A plain copy of the catalog's facts, one JSON line each, from which a lost or damaged catalog is rebuilt.

It is never flushed: it is there for the day when SQLite's files fail, and a second file is unlikely to fail with them.
"""

import json
import os
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal

from recall_tui.files import write_atomically

Kind = Literal["snapshot", "late", "folders", "deleted", "thinned", "operation", "state", "cleared", "meta"]

_BINARY = ("tree", "notes", "git_commit", "path")


def line(kind: Kind, columns: Mapping[str, Any]) -> bytes:
    """It starts with the line break, so that a torn line cannot spoil the next."""
    kept = {name: value for name, value in columns.items() if value is not None}
    return b"\n" + json.dumps([kind, kept], separators=(",", ":"), default=bytes.hex).encode()


class Ledger:
    def __init__(self, path: Path) -> None:
        self._path = str(path)

    def size(self) -> int:
        try:
            return os.stat(self._path).st_size
        except FileNotFoundError:
            return 0

    def append(self, data: bytes) -> None:
        """The catalog has these facts already, so a full disk is no reason to fail."""
        with suppress(OSError), open(self._path, "ab", buffering=0) as file:
            file.write(data)

    def rewrite(self, lines: Iterable[bytes]) -> None:
        write_atomically(Path(self._path), b"".join(lines))

    def read(self, offset: int) -> Iterator[tuple[Kind, dict[str, Any]]]:
        with suppress(FileNotFoundError), open(self._path, "rb") as file:
            file.seek(offset)
            for text in file:
                try:
                    kind, columns = json.loads(text)
                    columns |= {name: bytes.fromhex(columns[name]) for name in _BINARY if name in columns}
                except (ValueError, TypeError):
                    continue
                yield kind, columns
