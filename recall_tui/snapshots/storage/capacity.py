"""How full a store is against `max_store_gib`, and what fills it."""

import os
from collections import Counter
from contextlib import closing, suppress
from typing import NamedTuple

from recall_tui.settings import Settings
from recall_tui.snapshots.catalog.spans import last_with_files
from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.storage.store import Store

_WARN_AT, _THIN_AT = 0.8, 0.9
_GROWTH = 20  # gc is due once the packs have grown by this fraction of the cap.
_AT_LAST_GC = "size at last gc"
KEPT_OBJECTS = ".git"  # Among the costliest paths, this stands for the kept objects of the user's repositories.


class Fullness(NamedTuple):
    size: int
    cap: int
    is_refusing: bool  # The newest snapshot left files out, and they still do not fit.

    @property
    def is_near(self) -> bool:
        return self.is_refusing or self.size >= _WARN_AT * self.cap

    @property
    def needs_room(self) -> bool:
        return self.is_refusing or self.size >= _THIN_AT * self.cap


def cap_of(settings: Settings) -> int:
    return int(settings.max_store_gib * 2**30)


def measure(store: Store, settings: Settings) -> Fullness:
    size, cap, wanted = store.size(), cap_of(settings), 0
    for path in refused(store):
        with suppress(OSError):
            wanted += os.lstat(os.path.join(store.workspace, path)).st_size
    return Fullness(size, cap, wanted > 0 and size + wanted > cap)


def refused(store: Store) -> list[str]:
    """Returns the files that the cap kept out of the newest snapshot."""
    last = last_with_files(store.catalog.database)
    newest = store.catalog.at(last["position"]) if last else None
    return [path for path, reason in newest.missed if reason is SkipReason.STORE_FULL] if newest else []


def pack_bytes(store: Store) -> int:
    """Unlike the store's whole size, this takes only a few system calls."""
    total = 0
    with suppress(FileNotFoundError), os.scandir(store.packs) as entries:
        for entry in entries:
            with suppress(FileNotFoundError):
                total += entry.stat().st_size
    return total


def needs_gc(store: Store, settings: Settings) -> bool:
    """A turn can store a large file hundreds of times, long before enough messages have come for a gc."""
    size, was_refusing, position = store.catalog.meta(_AT_LAST_GC, [0, False, 0])
    if pack_bytes(store) - size > cap_of(settings) // _GROWTH:
        return True
    # The end of a turn frees its steps for thinning.
    has_ended = "SELECT 1 FROM snapshots WHERE position > ? AND trigger = 'turn-end' LIMIT 1"
    return bool(refused(store)) and (not was_refusing or bool(store.catalog.database.run(has_ended, position)))


def note_gc(store: Store) -> None:
    store.catalog.set_meta(_AT_LAST_GC, [pack_bytes(store), bool(refused(store)), store.catalog.last_position()])


def costliest(store: Store, count: int) -> list[tuple[str, int]]:
    """Returns the paths whose versions take most space together, each with that space."""
    from recall_tui.snapshots.storage import damage, previews  # It brings in git, which is slow to import.
    from recall_tui.snapshots.storage.objects import Objects

    trees = [snapshot.root.oid for snapshot in store.catalog.since(0) if snapshot.root]
    paths = damage.paths_of_files(store, [*trees, *previews.noted(store).trees[:1]])
    with closing(Objects(store.git_dir)) as objects:
        sizes = objects.sizes(paths, on_disk=True)
    costs = Counter({KEPT_OBJECTS: store.size_of_kept()})
    for oid, size in sizes.items():
        costs[os.fsdecode(paths[oid])] += size
    return [(path, size) for path, size in costs.most_common(count) if size]
