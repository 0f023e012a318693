"""Brings a store home from its workspace. The source goes last, so a move that was cut short can be repeated."""

import os
import shutil
from contextlib import suppress

from recall_tui.files import replacing
from recall_tui.snapshots.storage import damage, healing
from recall_tui.snapshots.storage.store import Store
from recall_tui.system import moving
from recall_tui.system.flushing import sync_folder


def move(source: Store, home: Store) -> None:
    """The caller holds both locks. The home may have snapshots of its own, from before it became unwritable."""
    if not source.exists():
        return
    healing.heal(source, set())
    for name in source.pack_names() - home.pack_names():
        for suffix in (".pack", ".idx"):
            with (
                (source.packs / (name + suffix)).open("rb") as original,
                replacing(home.packs / (name + suffix), home.packs / "tmp_moving") as copy,
            ):
                shutil.copyfileobj(original, copy)
    sync_folder(home.packs)
    old, new = source.catalog, home.catalog
    commits, known = old.commits(), {operation.id for operation in new.operations()}
    with new.transaction():
        for snapshot in old.since(0):
            if new.snapshot(snapshot.id) is None:
                new.add(snapshot, commits.get(snapshot.id))
        for operation in old.operations():
            if operation.id not in known:
                new.add_operation(operation, old.changes_of(operation.id))
        new.set_meta("concluded", old.meta("concluded", new.meta("concluded")))
        new.set_meta("plugin exclusions", new.meta("plugin exclusions", []) + old.meta("plugin exclusions", []))
    home.sync_tags()
    if source.damaged.exists():
        shutil.copytree(source.damaged, home.damaged, dirs_exist_ok=True)
        damage.assess(home)
    source.close()
    moving.remove_file(source.folder / "workspace")
    moving.remove_folder(source.folder, ignore_errors=True)


def clear_away(source: Store) -> None:
    """Call it once the source's lock is released, since Windows keeps a file that is open, and so its folder."""
    with suppress(OSError):
        if os.listdir(source.folder) == ["lock"]:
            moving.remove_folder(source.folder, ignore_errors=True)
