"""Keeps previews from piling up copies of large files.

A preview stores the present files, since its diff reads them and the next snapshot reuses them. Once a large file has
changed again, its earlier copy serves nobody. The store's file `previews` names the state that was last previewed, and
the packs in which previews stored large files.
"""

from collections.abc import Collection
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from recall_tui.snapshots.model import Entry
from recall_tui.snapshots.storage import large_records
from recall_tui.snapshots.storage.store import Store

_LARGE = 1 << 20
_REMEMBERED = 32


class Previews(NamedTuple):
    trees: list[bytes]
    packs: list[str]  # The oldest comes first.


def note(store: Store, new_packs: Collection[str], state: Entry) -> bool:
    """Call it under the store's lock. Returns whether an earlier preview's copies may now be obsolete."""
    if not (large := [name for name in new_packs if _has_large_file(store.packs / name)]):
        return False
    earlier = noted(store).packs[-_REMEMBERED:]
    with suppress(OSError):  # The daily gc finds them all the same.
        _path(store).write_text(" ".join([state.oid.hex(), state.notes.hex(), *earlier, *large]))
    return bool(earlier)


def noted(store: Store) -> Previews:
    """It leaves out the packs that have gone."""
    with suppress(FileNotFoundError, ValueError):
        tree, notes, *packs = _path(store).read_text().split(" ")
        present = store.pack_names()
        return Previews([bytes.fromhex(oid) for oid in (tree, notes) if oid], [p for p in packs if p in present])
    return Previews([], [])


def are_noted(store: Store) -> bool:
    return _path(store).exists()


def forget(store: Store) -> None:
    _path(store).unlink(missing_ok=True)


def _has_large_file(pair: Path) -> bool:
    if Path(f"{pair}.pack").stat().st_size < _LARGE:
        return False
    return any(stop - start >= _LARGE for start, stop in large_records.extents(pair).values())


def _path(store: Store) -> Path:
    return store.folder / "previews"
