"""Records what became of removed packs, so that a process with object ids can tell whether they still exist."""

from collections.abc import Collection
from typing import NamedTuple

from recall_tui.snapshots.storage.store import Store

_FACT = "removed packs"
_REMEMBERED = 256  # A pack that has been forgotten counts as lost, which only costs a check.


class Fate(NamedTuple):
    moved: bool  # Some of the packs are gone.
    complete: bool  # Every object of the packs is still in the store.
    lost: set[str]  # These packs are gone, and we did not remove them.


def record(store: Store, names: Collection[str], *, merged_into: str = "") -> None:
    """Call it under the store's lock. Without `merged_into`, some objects of those packs may be gone."""
    heirs: dict[str, str] = store.catalog.meta(_FACT, {})
    heirs = {old: merged_into if heir in names else heir for old, heir in heirs.items() if old not in names}
    heirs |= dict.fromkeys(names, merged_into)
    store.catalog.set_meta(_FACT, dict(list(heirs.items())[-max(_REMEMBERED, len(names)) :]))


def fate(store: Store, names: set[str], present: set[str]) -> Fate:
    if names <= present:
        return Fate(False, True, set())
    heirs: dict[str, str] = store.catalog.meta(_FACT, {})
    absent = {heirs.get(name, name) for name in names - present} - present
    return Fate(True, not absent, absent - {""})
