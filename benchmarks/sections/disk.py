"""What small edits to one large file cost on the disk, and what gc takes to get there."""

import hashlib
import random
import subprocess
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks.arena import Setup
from benchmarks.contents import fsck
from benchmarks.product import COMMAND, Recorder, command, environment, family
from benchmarks.programs import require, run
from benchmarks.results import Figure, timing

_MIB = 1 << 20
_EDITS = 30


def measure(setup: Setup) -> None:
    """The snapshots are taken by hand, so that no gc runs until all the versions are there."""
    folder, chance, mib = setup.new_folder(), random.Random(setup.seed), setup.scaled(95)
    recorder, file = Recorder(folder, setup.new_folder()), folder / "large.bin"
    content, digests = bytearray(chance.randbytes(mib * _MIB)), {}
    for _ in range(_EDITS + 1):
        file.write_bytes(content)
        last = command(recorder.home, "snapshot", str(folder))["id"]
        digests[last] = hashlib.sha256(content).digest()
        place = chance.randrange(len(content) - 100)
        content[place : place + 100] = chance.randbytes(100)
    before, seconds, again, recall = _size(recorder.store), list[float](), list[float](), list[float]()
    with timing(seconds):
        memory, peak = _watch_gc(recorder)
    after, packs = _size(recorder.store), _packs(recorder)
    with timing(again):
        command(recorder.home, "store", "gc")
    require(_packs(recorder) == packs, "A second gc rewrote a pack.")
    fsck(recorder.git_dir)
    for snapshot, digest in digests.items():
        read = run("git", "cat-file", "blob", f"{snapshot}:large.bin", cwd=recorder.git_dir)
        require(hashlib.sha256(read).digest() == digest, f"Plain git reads the snapshot {snapshot} wrongly.")
    middle = list(digests)[_EDITS // 2]
    with timing(recall):
        recorder.restore(middle)
    require(hashlib.sha256(file.read_bytes()).digest() == digests[middle], "The recall wrote other bytes.")
    case = f"A file of {mib} MiB with {_EDITS} edits of 100 bytes"
    setup.results.figures += [
        Figure(f"{case}: store after gc", [after], "bytes", limit=250 * _MIB),
        Figure(f"{case}: store at its largest during gc, against before", [peak], "bytes", [before], limit=1.5),
        Figure(f"{case}: memory of gc and its children", [memory], "bytes", limit=500e6),
        Figure(f"{case}: gc", seconds),
        Figure(f"{case}: a second gc", again),
        Figure(f"{case}: a recall to one of the deltas", recall),
    ]


def _watch_gc(recorder: Recorder) -> tuple[int, int]:
    """Returns the most memory that gc had, and the largest size of the store."""
    memory = size = 0
    with psutil.Popen([*COMMAND, "store", "gc"], env=environment(recorder.home), stdout=subprocess.DEVNULL) as gc:
        while gc.poll() is None:
            with suppress(psutil.Error, FileNotFoundError):
                memory = max(memory, sum(process.memory_info().rss for process in family(gc)))
                size = max(size, _size(recorder.store))
            time.sleep(0.02)
    require(gc.returncode == 0, "gc failed.")
    return memory, size


def _size(store: Path) -> int:
    return sum(path.stat().st_size for path in store.rglob("*") if path.is_file())


def _packs(recorder: Recorder) -> dict[str, int]:
    return {path.name: path.stat().st_mtime_ns for path in recorder.git_dir.rglob("*.pack")}
