"""Finds damaged packs, sets them aside in `damaged/`, and takes back what can be read. It never deletes one."""

import os
from contextlib import suppress
from pathlib import Path

from recall_tui.errors import Notice, notice
from recall_tui.snapshots.git import Git, GitError
from recall_tui.snapshots.storage import damage, pack_files, pack_history, space
from recall_tui.snapshots.storage.store import Store
from recall_tui.system import moving
from recall_tui.system.flushing import sync_folder


def heal(store: Store, expected: set[str]) -> set[str]:
    """Check the packs whose seal is broken, and that no `expected` one has vanished. Returns the sound ones.

    The caller holds the store's lock. On a sound store this costs two `stat` calls for each pack.
    """
    suspects = pack_files.unsealed(store.packs)
    repaired = [name for name in suspects if _check(store, name)]
    present = store.pack_names()
    lost = pack_history.fate(store, expected, present).lost
    if repaired or lost or os.access(store.unassessed, os.F_OK):
        _salvage_waiting(store)
        damage.assess(store)
        pack_history.record(store, lost)
        return store.pack_names()
    if suspects:  # The user may have put a lost pack back.
        damage.note_new_packs(store, suspects)
    return present


def scrub(store: Store, *, deep: bool = False) -> list[Notice]:
    """Read every pack whole, which also finds the rot that no `stat` shows. Returns what was done about it.

    If it is `deep`, git also computes every object's id again. The caller holds the upkeep lock, and snapshots go on
    while the packs are read.
    """
    with store.lock():
        names = pack_files.every_name(store.packs)
    git = Git(store.git_dir)
    faulty = {name for name in names if deep and git.attempt("verify-pack", f"{store.packs / name}.idx")[0]}
    suspects = {name for name in names - faulty if not is_intact(store.packs / name)}
    with store.lock():
        faulty &= pack_files.every_name(store.packs)
        done = [_mend(store, name) for name in faulty]
        done += filter(None, (_check(store, name) for name in {*suspects, *pack_files.unsealed(store.packs)}))
        _salvage_waiting(store)
        damage.assess(store)
    return list({str(what): what for what in done}.values())


def install(store: Store, pair: Path) -> None:
    """Move a finished pack into the store, under its lock."""
    pack_files.seal(pair)
    for suffix in (".pack", ".idx"):
        pack_files.put_in_place(f"{pair}{suffix}", f"{store.packs / pair.name}{suffix}")
    sync_folder(store.packs)


def is_intact(pair: Path) -> bool:
    index = pack_files.Index.read(pair)
    return index is not None and index.pack_checksum == pack_files.checksum(pair)


def _check(store: Store, name: str) -> Notice | None:
    """Returns None if nothing was wrong with the pack."""
    pair = store.packs / name
    if is_intact(pair):
        pack_files.seal(pair)
        return None
    return _mend(store, name) if name in pack_files.every_name(store.packs) else None


def _mend(store: Store, name: str) -> Notice:
    pair = store.packs / name
    if pack_files.checksum(pair) is not None:
        with suppress(GitError), store.scratch_folder() as scratch:
            _index(store, Path(f"{pair}.pack"), scratch / "new.idx")
            moving.replace(scratch / "new.idx", f"{pair}.idx")
            pack_files.seal(pair)
            return notice(
                "A pack of {folder} had a missing or damaged index, which was rebuilt.", folder=store.workspace
            )
    # The same objects make a pack of the same name again, so each casualty gets a folder of its own.
    aside = store.damaged / f"{os.urandom(4).hex()}.unread"
    aside.mkdir(parents=True)
    store.unassessed.touch()
    for suffix in (".pack", ".idx"):
        with suppress(FileNotFoundError):
            moving.replace(f"{pair}{suffix}", aside / (name + suffix))
    return notice(
        "A pack of {folder} was damaged or lost. What is left of it is in {path}.",
        folder=store.workspace,
        path=str(store.damaged),
    )


def _salvage_waiting(store: Store) -> None:
    """A folder is named `.unread` until its pack has been salvaged, so a crash or a full disk only delays that."""
    from recall_tui.snapshots.storage import salvage

    for aside in store.damaged.glob("*.unread"):
        with suppress(OSError, GitError, space.NoRoom), store.scratch_folder() as scratch:
            for pack in aside.glob("*.pack"):
                space.require(store.folder, sum(file.stat().st_size for file in aside.iterdir()))
                if salvage.copy_readable(pack.with_suffix(""), copy := scratch / "copy.pack"):
                    name = _index(store, copy, scratch / "copy.idx")
                    with copy.open("rb+") as file:
                        os.fsync(file.fileno())
                    for suffix in (".pack", ".idx"):
                        moving.rename(scratch / f"copy{suffix}", scratch / (name + suffix))
                    install(store, scratch / name)
            moving.rename(aside, aside.with_suffix(""))


def _index(store: Store, pack: Path, index: Path) -> str:
    """Returns the name that the pack should have."""
    options = ("-c", "core.fsync=pack-metadata", "-c", "pack.writeReverseIndex=false")
    return "pack-" + Git(store.git_dir).run(*options, "index-pack", "-o", str(index), str(pack)).decode().strip()
