"""Keeps a store small and quick: merging packs, gc, deleting and verifying. Only a deletion ever drops a snapshot."""

import os
import shutil
import time
from collections.abc import Collection, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from recall_tui.errors import Notice, notice
from recall_tui.files import sync_folder
from recall_tui.settings import Settings
from recall_tui.snapshots.git import Git, GitError
from recall_tui.snapshots.model import Snapshot
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.trees import compare

MAX_PACKS = 32
_LARGE = 32 << 20  # gc does not rewrite a pack above this for the sake of much smaller ones
_DAY = 24 * 3600
_PACKING = (
    "-c", "core.fsync=pack,pack-metadata", "-c", "pack.writeReverseIndex=false",
    # A delta takes several times its file's size in memory, so larger files are only copied.
    "-c", "core.bigFileThreshold=32m", "-c", "core.packedGitWindowSize=8m", "-c", "core.packedGitLimit=32m",
    "pack-objects", "--quiet", "--delta-base-offset", "--threads=1", "--window-memory=256m", "--depth=250",
)  # fmt: skip


def merge(store: Store) -> None:
    """If there are many packs, join the small ones. Snapshots go on meanwhile."""
    if len(store.pack_names()) > MAX_PACKS:
        with suppress(Timeout), _upkeep_lock(store, wait=False):
            _join(store, _small_packs(store, 0))


def is_due(store: Store, settings: Settings) -> bool:
    order, when = store.catalog.fact("last gc", [0, None])
    snapshots = store.catalog.last_order() - order
    return snapshots >= settings.gc_snapshots or time.time() - (when or store.born()) >= settings.gc_hours * 3600


def collect(store: Store, *, thorough: bool) -> None:
    """gc. What no snapshot needs goes if it is `thorough`, after a deletion, and otherwise once a day: previews
    store files too."""
    with _upkeep_lock(store, wait=True):
        store.catalog.set_fact("last gc", [store.catalog.last_order(), time.time()])
        # With no snapshot left there is nothing to join, and a damaged pack must not stop the deletion.
        small = _small_packs(store, _LARGE) if store.catalog.commits() else []
        _join(store, small)
        overdue = len(small) > 1 and time.time() - store.catalog.fact("last prune", store.born()) > _DAY
        with store.lock():
            store.set_tags(store.catalog.commits())
            _sweep(store)
            if (thorough or overdue or store.catalog.fact("needs pruning")) and not store.marker.exists():
                _prune(store)


def delete(store: Store, snapshots: Collection[str], *, operations: bool = False) -> None:
    """Their files leave the disk with the next `collect`."""
    with store.lock():
        with store.catalog.transaction():
            store.catalog.delete(snapshots)
            if operations:
                store.catalog.delete_operations()
                store.catalog.cache_folders((), None)
                store.catalog.set_fact("cache", {})
        store.set_tags(store.catalog.commits())


def verify(store: Store) -> list[Notice]:
    git, problems = Git(store.git_dir), []
    with _upkeep_lock(store, wait=True):
        with store.lock():
            store.set_tags(commits := store.catalog.commits())
        try:
            git.run("fsck", "--full", "--no-dangling", "--no-progress")
        except GitError as error:
            cause = str(error.problem.values["cause"]).partition("\n")[0]
            problems.append(notice("The store of {folder} is damaged: {cause}", folder=store.workspace, cause=cause))
            broken = {c for c in set(commits.values()) if git.attempt("rev-list", "--objects", "--quiet", c.hex())[0]}
            problems += [
                notice("The snapshot {name} is incomplete.", name=n) for n, c in commits.items() if c in broken
            ]
    return problems


def first_stored(store: Store, snapshots: Sequence[Snapshot]) -> list[int]:
    """For each snapshot in turn, the disk space of the files that no earlier one had."""
    seen, added, previous = set[bytes](), [], None
    with closing(Objects(store.git_dir)) as objects:
        for snapshot in snapshots:
            changes = compare(objects, previous, snapshot.root) if snapshot.root != previous else ()
            added.append({change.after.oid for change in changes if change.after and change.after.oid} - seen)
            seen |= added[-1]
            previous = snapshot.root
        sizes = objects.sizes(seen, on_disk=True)
    return [sum(sizes.get(oid, 0) for oid in oids) for oids in added]


@contextmanager
def _upkeep_lock(store: Store, *, wait: bool) -> Iterator[None]:
    with FileLock(store.folder / "upkeep.lock").acquire(timeout=-1 if wait else 0):
        yield


def _small_packs(store: Store, small: int) -> list[str]:
    """All but those that dwarf the rest, so that a byte is rewritten only a few times as the store grows."""
    sized = sorted(((store.packs / f"{name}.pack").stat().st_size, name) for name in store.pack_names())
    total = sum(size for size, _ in sized)
    while sized and sized[-1][0] > max(small, total - sized[-1][0]):
        total -= sized.pop()[0]
    return [name for _, name in sized]


def _join(store: Store, names: list[str]) -> None:
    """Keeps every object, also those that only a running recorder knows of."""
    if len(names) > 1:
        feed = "".join(f"{name}.pack\n" for name in names).encode()
        made = _pack(store, feed, "--window=5", "--stdin-packs")
        with store.lock():
            _retire(store, set(names) - made, pruned=False)


def _prune(store: Store) -> None:
    feed = "".join(f"{commit.hex()}\n" for commit in set(store.catalog.commits().values())).encode()
    names = store.pack_names()
    made = _pack(store, feed, "--window=0", "--revs") if feed else set()
    _retire(store, names - made, pruned=True)
    store.catalog.set_fact("needs pruning", False)
    store.catalog.set_fact("last prune", time.time())
    store.catalog.shrink()


def _pack(store: Store, feed: bytes, *options: str) -> set[str]:
    output = Git(store.git_dir).run(*_PACKING, *options, str(store.packs / "pack"), feed=feed, detached=False)
    sync_folder(store.packs)
    return {f"pack-{name}" for name in output.decode().split()}


def _retire(store: Store, names: set[str], *, pruned: bool) -> None:
    """The count tells every process that holds object ids whether those still stand."""
    merges, prunes = store.catalog.fact("upkeep", [0, 0])
    store.catalog.set_fact("upkeep", [merges + (not pruned), prunes + pruned])
    for name in names:
        with suppress(PermissionError):  # Windows, while another process reads it; the next gc gets it
            for suffix in (".idx", ".pack", ".rev", ".bitmap"):
                _unlink(store.packs / (name + suffix))


def _sweep(store: Store) -> None:
    """What a crash left. Nobody else is writing packs: they would hold one of our two locks."""
    import psutil

    indexed = store.pack_names()
    for path in store.packs.iterdir():
        if path.stem not in indexed:
            _unlink(path)
    for path in store.scratch.iterdir():
        owner = path.name.partition("-")[0]
        with suppress(FileNotFoundError):  # a diff takes no lock, and has just cleared up after itself
            old = time.time() - path.lstat().st_mtime > _DAY
            if not psutil.pid_exists(int(owner)) if owner.isdecimal() else old:
                shutil.rmtree(path, ignore_errors=True)


def _unlink(path: Path) -> None:
    with suppress(FileNotFoundError):
        os.chmod(path, 0o600)  # git makes its packs read-only, which stops Windows
        path.unlink()
