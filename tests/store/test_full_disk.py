"""The store on a real small file system."""

import random
import shutil
from contextlib import suppress

import pytest

from recall_tui.locations import Home
from tests.restore.mounting import mounting
from tests.support.shell import Shell

MIB = 1 << 20
SIZE = 40 * MIB
RESERVE = SIZE // 20


@pytest.fixture
def disk(tmp_path):
    with mounting(tmp_path) as mounts:
        mounts.tmpfs(folder := tmp_path / "disk", "-o", f"size={SIZE}")
        yield folder


@pytest.fixture
def shell(disk, workspace):
    return Shell(Home(disk / "dsh"), workspace)


def free(disk):
    return shutil.disk_usage(disk).free


def fill(disk, *, leaving=0):
    with suppress(OSError), (disk / "filler").open("ab", buffering=0) as filler:
        filler.write(bytes(free(disk) - leaving))
    assert free(disk) <= leaving


def snapshot(shell, name, mib):
    (shell.folder / name).write_bytes(random.Random(f"{name}{mib}").randbytes(int(mib * MIB)))
    return shell.json("snapshot")


def test_gc_merges_only_what_fits(shell, disk):
    for name in "abcd":
        snapshot(shell, name, 6)
    before = free(disk)

    shell.run("store", "gc")

    assert free(disk) > before - MIB
    assert len(list(disk.rglob("*.pack"))) == 3
    assert snapshot(shell, "e", 1)["status"] == "exact"


def test_snapshots_leave_the_reserve_free_and_say_what_they_left_out(shell, disk):
    first = snapshot(shell, "a", 3)["id"]
    fill(disk, leaving=RESERVE + 2 * MIB)
    (shell.folder / "small").write_text("small")

    taken = snapshot(shell, "a", 3.5)

    assert (taken["status"], taken["skipped"]) == ("partial", [{"path": "a", "reason": "disk nearly full"}])
    assert free(disk) > RESERVE
    assert shell.actions("preview", first) == {"small": "delete"}
    fill(disk, leaving=RESERVE // 2)
    (shell.folder / "small").write_text("edited")
    assert shell.json("snapshot")["skipped"] == taken["skipped"]
    (disk / "filler").unlink()
    assert shell.json("snapshot")["status"] == "exact"


def test_many_small_files_do_not_fill_the_disk_either(shell, disk):
    shell.run("snapshot")
    fill(disk, leaving=RESERVE + MIB)
    for number in range(20):
        (shell.folder / str(number)).write_bytes(random.Random(number).randbytes(MIB // 4))

    assert shell.json("snapshot")["status"] == "partial"
    assert free(disk) > RESERVE / 2


@pytest.mark.parametrize("what", ["snapshot", "workspace"])
def test_deleting_works_on_a_full_disk(shell, disk, what):
    kept, unwanted = (snapshot(shell, "a", mib)["id"] for mib in (3, 8))
    fill(disk)

    shell.run("store", "delete", "--yes", *([unwanted] if what == "snapshot" else ["--workspace", shell.folder]))

    assert free(disk) > 7 * MIB
    shell.run("preview", unwanted, code=1)
    shell.run("preview", kept, code=0 if what == "snapshot" else 1)
    assert shell.json("store", "verify")["ok"]


def test_a_deletion_says_when_its_files_cannot_leave_the_disk_yet(shell, disk):
    (shell.folder / "stays").write_bytes(random.Random(0).randbytes(5 * MIB))
    unwanted, _ = (snapshot(shell, "a", mib)["id"] for mib in (3, 0))
    fill(disk, leaving=RESERVE + MIB)

    assert "stays on the disk" in shell.run("store", "delete", unwanted, "--yes").out
    assert free(disk) > RESERVE

    (disk / "filler").unlink()
    assert shell.json("store", "gc")["freed"] > 2.5 * MIB
