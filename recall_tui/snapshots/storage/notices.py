"""Notices wait in a store until a person has seen them. Reading them removes nothing."""

from collections.abc import Collection

from recall_tui.errors import Notice
from recall_tui.snapshots.storage.store import Store

_KEY = "news"  # This names both the catalog's entry and the flag file that spares start-up from opening the catalog.


def add_notices(store: Store, notices: list[Notice]) -> None:
    with store.catalog.transaction():
        waiting = _stored(store)  # A recovery that was itself cut short has already said some of it.
        store.catalog.set_meta(_KEY, [*waiting, *(item for item in notices if item not in waiting)])
        (store.folder / _KEY).touch()


def unseen_notices(store: Store) -> list[Notice]:
    return _stored(store) if (store.folder / _KEY).exists() else []


def mark_seen(store: Store, seen: Collection[Notice]) -> None:
    if not (store.folder / _KEY).exists():
        return
    with store.catalog.transaction():
        left = [item for item in _stored(store) if item not in seen]
        store.catalog.set_meta(_KEY, left)
        if not left:
            (store.folder / _KEY).unlink(missing_ok=True)


def _stored(store: Store) -> list[Notice]:
    return [Notice(*item) for item in store.catalog.meta(_KEY, [])]
