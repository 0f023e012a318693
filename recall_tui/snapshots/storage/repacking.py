"""Rewrites packs: merging small ones, and pruning what no snapshot needs. The caller holds the upkeep lock."""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from recall_tui.snapshots.git import Git
from recall_tui.snapshots.storage import damage, healing, pack_files, pack_history, space
from recall_tui.snapshots.storage.store import Store

_PACKING = (
    "-c", "core.fsync=pack,pack-metadata", "-c", "pack.writeReverseIndex=false",
    # A delta takes several times its file's size in memory, so larger files are only copied.
    "-c", "core.bigFileThreshold=32m", "-c", "core.packedGitWindowSize=8m", "-c", "core.packedGitLimit=32m",
    "pack-objects", "--quiet", "--delta-base-offset", "--threads=1", "--window-memory=256m", "--depth=250",
)  # fmt: skip
_PER_OBJECT = 64  # An object's entry in the index and the header of its record take at most this many bytes.


def merge_small(store: Store, small: int) -> None:
    """Merge the packs that fit in the free space into one.

    A pack above `small` bytes that is larger than all the smaller ones together stays as it is, so that a byte is
    rewritten only a few times as the store grows. Every object is kept, since a running recorder may rely on it.
    """
    with store.lock():
        sized = sorted((_size(store, name), name) for name in healing.heal(store, set()))
    total, room = sum(size for size, _ in sized), space.room(store.folder)
    while sized and (total > room or sized[-1][0] > max(small, total - sized[-1][0])):
        total -= sized.pop()[0]
    if len(sized) < 2:
        return
    feed = "".join(f"{name}.pack\n" for _, name in sized).encode()
    with _new_pack(store, feed, "--window=5", "--stdin-packs") as merged, store.lock():
        healing.install(store, merged)
        remove(store, {name for _, name in sized} - {merged.name}, merged_into=merged.name)


def prune(store: Store) -> None:
    """Drop the objects that no snapshot needs. The caller holds the store's lock too.

    Packs that hold nothing else go first, which takes no space. The rest are rewritten one at a time, smallest first,
    so each makes room for the next. `NoRoom` is raised at the first that does not fit.
    """
    unplaced, mixed = damage.needed(store).present, []
    for name in sorted(store.pack_names(), key=lambda name: -_size(store, name)):
        held = pack_files.ids_in(store.packs / name)
        kept = held & unplaced
        unplaced -= kept
        if held and not kept:
            remove(store, {name})
        elif kept != held:
            mixed.append((name, kept))
    for name, kept in reversed(mixed):
        space.require(store.folder, _packed_size(store, kept))
        with _new_pack(store, damage.id_lines(kept), "--window=0") as pruned:
            healing.install(store, pruned)
        remove(store, {name} - {pruned.name})


def remove(store: Store, names: Collection[str], *, merged_into: str = "") -> None:
    """The caller holds the store's lock."""
    for name in names:
        with suppress(PermissionError):  # Windows refuses while another process reads it. The next gc tries again.
            pack_files.remove(store.packs / name)
    pack_history.record(store, names, merged_into=merged_into)


@contextmanager
def _new_pack(store: Store, feed: bytes, *options: str) -> Iterator[Path]:
    """git writes in a scratch folder, so a failure leaves nothing behind and no snapshot sees half of a pair."""
    with store.scratch_folder() as scratch:
        (scratch / "pack").mkdir()
        stored = os.path.relpath(store.packs.parent, store.git_dir)  # An absolute path could hold a separator.
        git = Git(store.git_dir, env={"GIT_OBJECT_DIRECTORY": str(scratch), "GIT_ALTERNATE_OBJECT_DIRECTORIES": stored})
        checksum = git.run(*_PACKING, *options, str(scratch / "pack" / "pack"), feed=feed, detached=False)
        yield scratch / "pack" / f"pack-{checksum.decode().strip()}"


def _size(store: Store, name: str) -> int:
    return sum((store.packs / (name + suffix)).stat().st_size for suffix in (".pack", ".idx"))


def _packed_size(store: Store, oids: set[bytes]) -> int:
    """Records are copied as they are, except that a delta whose base is dropped is stored whole."""
    shape = "--batch-check=%(deltabase) %(objectsize:disk) %(objectsize)"
    lines = Git(store.git_dir).run("cat-file", shape, "--buffer", feed=damage.id_lines(oids)).decode().splitlines()
    return sum(
        _PER_OBJECT + int(on_disk if not int(base, 16) or bytes.fromhex(base) in oids else whole)
        for base, on_disk, whole in map(str.split, lines)
    )
