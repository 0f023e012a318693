"""The stat cache: the workspace's tree as it was last seen, kept in the catalog so that a new process need not read
every file. It is only a cache, so one that is damaged in any way is dropped."""

import zlib
from collections.abc import Iterable
from typing import Any

from recall_tui.errors import RecallError
from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.model import new_id

_FORMAT = 2

Rows = Iterable[tuple[bytes, bytes]]  # Each is a folder's path and its dump.


class StatCache:
    """Several processes share the cache. Each save leaves a new token in it, so a process that finds its own token
    knows that nobody has written since, and that it only has to save the folders that it changed."""

    def __init__(self, catalog: Catalog) -> None:
        self.catalog = catalog
        self._token = ""

    def load(self) -> tuple[dict[bytes, bytes], set[str]]:
        """Returns the dumps by path, and the packs that hold the objects that they name."""
        header = _header(self.catalog)
        try:
            rows = self.catalog.cached_folders() if header else {}
            if not header or any(row != _with_checksum(path, row[4:]) for path, row in rows.items()):
                return {}, set()
        except (RecallError, TypeError):
            return {}, set()
        self._token = header["token"]
        return {path: row[4:] for path, row in rows.items()}, set(header["packs"])

    def distrust(self) -> None:
        """The next save replaces every row."""
        self._token = ""

    def save(self, changed: Rows, gone: list[bytes], everything: Rows, packs: set[str]) -> None:
        """Only one of `changed` and `everything` is consumed."""
        with self.catalog.transaction():
            header = _header(self.catalog)
            is_ours = bool(header) and header["token"] == self._token
            rows = changed if is_ours else everything
            if is_ours and not (rows := list(rows)) and not gone and set(header["packs"]) == packs:
                return
            self.catalog.cache_folders(
                ((path, _with_checksum(path, dump)) for path, dump in rows), gone if is_ours else None
            )
            token = new_id()
            self.catalog.set_meta("cache", {"format": _FORMAT, "token": token, "packs": sorted(packs)})
        self._token = token
        if not is_ours:
            self.catalog.checkpoint()


def cached_packs(catalog: Catalog) -> set[str]:
    return set(_header(catalog).get("packs", ()))


def clear(catalog: Catalog) -> None:
    with catalog.transaction():
        catalog.cache_folders((), None)
        catalog.set_meta("cache", {})


def _header(catalog: Catalog) -> dict[str, Any]:
    """It is empty unless there is a cache that we can use."""
    try:
        header = catalog.meta("cache", {})
    except ValueError:
        return {}
    match header:
        case {"format": version, "token": str(), "packs": [*packs]} if version == _FORMAT:
            return dict(header) if all(isinstance(name, str) for name in packs) else {}
    return {}


def _with_checksum(path: bytes, dump: bytes) -> bytes:
    """One flipped bit in an object id would otherwise spread to every later snapshot."""
    return zlib.crc32(dump, zlib.crc32(path)).to_bytes(4) + dump
