"""Damage to packs and to the stat cache is healed, and does not spread to later snapshots."""

import os
import random
import sqlite3
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from threading import Event
from unittest.mock import Mock

import pytest

from recall_tui import waiting
from recall_tui.recall import maintenance
from recall_tui.snapshots.model import Damaged, SnapshotRequest, Trigger
from recall_tui.snapshots.storage import healing, stat_cache, upkeep
from recall_tui.snapshots.storage.large_records import LARGE, extents
from recall_tui.snapshots.storage.objects import Objects
from tests.restore.project import git
from tests.support.waiting import until

FILES = {name: random.Random(name).randbytes(20_000) for name in "abcde"}


def overwrite(path, offset):
    path.chmod(0o600)
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"rot!")


def rot_silently(path, offset):
    status = path.stat()
    overwrite(path, offset)
    os.utime(path, ns=(status.st_atime_ns, status.st_mtime_ns))


PACK_DAMAGE = {
    "truncated": lambda pack: os.truncate(pack, 50_000),
    "emptied": lambda pack: os.truncate(pack, 0),
    "overwritten": lambda pack: overwrite(pack, 30_000),
    "deleted": lambda pack: pack.unlink(),
    "deleted with its index": lambda pack: (pack.unlink(), pack.with_suffix(".idx").unlink()),
    "truncated without an index": lambda pack: (os.truncate(pack, 50_000), pack.with_suffix(".idx").unlink()),
}
INDEX_DAMAGE = {
    "deleted": lambda index: index.unlink(),
    "truncated": lambda index: os.truncate(index, 500),
    "overwritten": lambda index: overwrite(index, 1040),
}


def only_pack(project):
    [pack] = project.store.packs.glob("*.pack")
    return pack


def readable(project, snapshot):
    """These are the files that plain git can get out of the store."""
    command = ["git", "--git-dir", project.store.git_dir, "show"]
    shown = {name: subprocess.run([*command, f"{snapshot.id}:{name}"], capture_output=True) for name in FILES}
    return {name: done.stdout for name, done in shown.items() if done.returncode == 0}


def at_message(project, message):
    return project.context.engine.capture(SnapshotRequest(str(project.root), Trigger.MESSAGE, "s", message))


def status_of(project, message):
    return project.context.queries.message_snapshots(str(project.root), [message])[message].status


@pytest.mark.parametrize("damage", PACK_DAMAGE)
def test_the_next_snapshot_stores_again_what_a_pack_has_lost(project, damage):
    project.put(FILES)
    project.grow_old()
    first = project.snapshot()
    if not project.watched:
        project.close()
    PACK_DAMAGE[damage](only_pack(project))

    later = project.snapshot({"new": "new"})

    assert readable(project, later) == FILES
    project.put({"new": None})
    project.snapshot()
    assert readable(project, first) == FILES
    assert maintenance.verify(project.context) == ([], [])


def test_a_running_recorder_notices_a_lost_pack_even_after_a_merge(watched):
    watched.put(FILES)
    with watched.recorder() as snapshot:
        snapshot()
        large = only_pack(watched)
        for number in range(3):
            watched.put({"new": str(number)})
            snapshot()
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(upkeep, "MAX_PACKS", 2)
            upkeep.merge(watched.store)
        assert len(watched.store.pack_names()) == 2
        PACK_DAMAGE["deleted with its index"](large)

        assert readable(watched, snapshot()) == FILES
    watched.delete_snapshots()


@pytest.mark.parametrize("damage", INDEX_DAMAGE)
@pytest.mark.parametrize("upkeep", ["gc", "snapshot"])
def test_an_index_is_rebuilt(scanned, damage, upkeep):
    first = scanned.snapshot(FILES)
    pack = only_pack(scanned)
    scanned.put(dict.fromkeys(FILES))
    INDEX_DAMAGE[damage](pack.with_suffix(".idx"))

    getattr(scanned, upkeep)()

    assert readable(scanned, first) == FILES


def test_a_broken_snapshot_says_so_until_its_file_is_saved_again(scanned):
    scanned.put(FILES)
    broken = at_message(scanned, "broken")
    pack = only_pack(scanned)
    scanned.put(dict.fromkeys(FILES, "edited"))
    at_message(scanned, "whole")
    overwrite(pack, pack.read_bytes().index(FILES["c"][5000:5020]))
    damaged_bytes = pack.read_bytes()

    assert (status_of(scanned, "broken"), status_of(scanned, "whole")) == ("damaged", "exact")
    assert "leave them out to restore the rest: c\n" in scanned.run("preview", "broken").stdout
    scanned.gc()
    assert [path.read_bytes() for path in scanned.store.folder.glob("damaged/*/*.pack")] == [damaged_bytes]
    scanned.recall(broken, outside="revert", without=("c",))
    assert {name: (scanned.root / name).read_bytes() for name in FILES} == FILES | {"c": b"edited"}

    scanned.snapshot({"copy": FILES["c"]})

    assert status_of(scanned, "broken") == "exact"
    assert readable(scanned, broken) == FILES


def lose_a_file(project):
    project.put(FILES)
    at_message(project, "broken")
    pack = only_pack(project)
    project.put({"c": None})
    overwrite(pack, pack.read_bytes().index(FILES["c"][5000:5020]))


def test_a_broken_snapshot_says_so_while_the_store_is_in_use(scanned, monkeypatch):
    monkeypatch.setattr(waiting, "ANNOUNCE_AFTER", 1)
    lose_a_file(scanned)
    with ThreadPoolExecutor(1) as pool:
        is_waiting = Event()
        with waiting.announced_to(lambda cause: is_waiting.set()), scanned.store.lock():
            status = pool.submit(status_of, scanned, "broken")
            until(lambda: is_waiting.is_set() or status.done())

        assert status.result() == "damaged"
    scanned.delete_snapshots()


def test_a_broken_snapshot_says_so_though_its_healing_was_cut_short(scanned, monkeypatch):
    lose_a_file(scanned)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt), scanned.store.lock():
        patch.setattr(healing.damage, "assess", Mock(side_effect=KeyboardInterrupt))
        healing.heal(scanned.store, set())
    monkeypatch.setattr(stat_cache, "cached_packs", lambda catalog: set())  # It is saved a second after a snapshot.

    assert status_of(scanned, "broken") == "damaged"
    scanned.delete_snapshots()


def test_deltas_are_salvaged_from_a_pack_that_gc_wrote(scanned):
    versions = [FILES["a"] + b"%d" % number for number in range(4)]
    snapshots = [scanned.snapshot(FILES | {"a": version}) for version in versions]
    scanned.gc()
    pack = only_pack(scanned)
    assert b"chain length = 1" in git(scanned.store.git_dir, "verify-pack", "-s", pack)
    rot_silently(pack, pack.read_bytes().index(FILES["c"][5000:5020]))

    assert len(maintenance.verify(scanned.context).repairs) == 1

    assert [readable(scanned, snapshot)["a"] for snapshot in snapshots] == versions
    scanned.snapshot()
    assert maintenance.verify(scanned.context) == ([], [])


@pytest.mark.parametrize("found_by", ["gc", "a merge", "a recall"])
def test_rot_that_changes_no_timestamp_is_healed_once_it_is_met(watched, monkeypatch, found_by):
    first = watched.snapshot(FILES)
    pack = only_pack(watched)
    watched.snapshot({"large": random.Random(0).randbytes(200_000)})
    rot_silently(pack, pack.read_bytes().index(FILES["c"][5000:5020]))

    if found_by == "gc":
        watched.gc()
    elif found_by == "a merge":
        watched.snapshot({"larger": random.Random(1).randbytes(200_000)})
        monkeypatch.setattr(upkeep, "MAX_PACKS", 2)
        upkeep.merge(watched.store)
        assert len(watched.store.pack_names()) == 1
    else:
        (watched.root / "c").rename(watched.scratch / "c")
        with pytest.raises(Damaged):
            watched.recall(first)
        watched.snapshot()
        assert first.id in watched.store.damaged_snapshots()
        (watched.scratch / "c").rename(watched.root / "c")

    assert readable(watched, watched.snapshot()) == FILES
    assert readable(watched, first) == FILES


def test_rot_is_reported_as_damage_when_git_meets_it_while_reading_ahead(scanned):
    contents = {f"{number:03}": random.Random(number).randbytes(40) for number in range(200)}
    ids = [bytes.fromhex(oid) for oid in scanned.stored(scanned.snapshot(contents)).values()]
    pack = only_pack(scanned)
    rot_silently(pack, extents(pack.with_suffix(""))[ids[60]][0] + 20)

    with pytest.raises(Damaged), closing(Objects(scanned.store.git_dir)) as objects:
        objects.read(ids[0])
        process = objects._process
        for number, stream in enumerate(objects.streams(ids)):
            assert b"".join(stream) == contents[f"{number:03}"]
            if number == 10:
                until(lambda: not process.alive)

    scanned.snapshot()
    assert maintenance.verify(scanned.context) == ([], [])


def test_a_safety_copy_is_not_dropped_for_an_earlier_copy_that_has_rotted(scanned):
    large = random.Random(0).randbytes(LARGE)
    empty = scanned.snapshot()
    scanned.snapshot(FILES | {"large": large})
    pack = max(scanned.store.packs.glob("*.pack"), key=lambda pack: pack.stat().st_size)
    scanned.grow_old()
    scanned.close()
    outcome = scanned.recall(empty, only=("large",))
    rot_silently(pack, LARGE // 2)

    maintenance.gc(scanned.context, thorough=False)

    scanned.undo(outcome)
    assert (scanned.root / "large").read_bytes() == large


def flip_an_id(catalog, project):
    oid = bytes.fromhex(git(project.root, "hash-object", "a").decode())
    [(dump,)] = catalog.execute("SELECT dump FROM folders WHERE path = x''")
    assert oid in dump
    catalog.execute("UPDATE folders SET dump = ? WHERE path = x''", [dump.replace(oid, oid[::-1])])


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE folders SET dump = x'00ff'",
        "UPDATE folders SET dump = 'text'",
        "DELETE FROM folders WHERE path != x''",
        "UPDATE meta SET value = '{' WHERE name = 'cache'",
        "UPDATE meta SET value = '[]' WHERE name = 'cache'",
        flip_an_id,
    ],
)
def test_a_damaged_stat_cache_is_dropped(scanned, damage):
    scanned.put(FILES | {"folder/f": "f"})
    scanned.grow_old()
    scanned.snapshot()
    path = scanned.store.folder / "catalog.sqlite"
    scanned.close()
    with closing(sqlite3.connect(path)) as catalog, catalog:
        if isinstance(damage, str):
            assert catalog.execute(damage).rowcount
        else:
            damage(catalog, scanned)

    assert readable(scanned, scanned.snapshot({"new": "new"})) == FILES

    scanned.close()
    packs = scanned.packs()
    scanned.context.engine.warm(str(scanned.root))
    assert scanned.packs() == packs


def test_verify_does_not_judge_the_users_files(offline, workspace):
    (workspace / ".gitattributes").write_text("a" * 2100 + " text\n")
    offline.run("snapshot")

    assert offline.json("store", "verify")["ok"]
