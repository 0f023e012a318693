"""Notices that wait in a store until a front end shows them."""

from recall_tui.errors import Notice
from recall_tui.snapshots.storage.store import Store


def add_notices(store: Store, news: list[Notice]) -> None:
    with store.catalog.transaction():
        waiting = store.catalog.fact("news", [])  # a recovery that was itself cut short has said some of it
        store.catalog.set_fact("news", [*waiting, *(item for item in news if list(item) not in waiting)])
        (store.folder / "news").touch()  # so that starting up opens no catalog


def take_notices(store: Store) -> list[Notice]:
    if not (store.folder / "news").exists():
        return []
    with store.catalog.transaction():
        news = [Notice(*item) for item in store.catalog.fact("news", [])]
        store.catalog.set_fact("news", [])
        (store.folder / "news").unlink(missing_ok=True)
    return news
