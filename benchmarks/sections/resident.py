"""What the recorder costs while it waits, and after a restart."""

import os
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from threading import Event

import psutil
from inotify_simple import INotify, flags

from benchmarks.arena import Arena, Setup
from benchmarks.product import await_rest, cpu_seconds, family
from benchmarks.programs import require
from benchmarks.results import Figure, timing

IDLE_SECONDS = 5
MOST_MEMORY = 150e6
_QUIET_SECONDS = 2.5  # gc starts two seconds after a snapshot
_FILES_PER_PACKAGE = 10


def measure(arena: Arena) -> None:
    recorder, figures = arena.recorder, arena.setup.results.figures
    recorder.snapshot()
    await_rest(recorder.process, _QUIET_SECONDS)
    memory = sum(member.memory_info().rss for member in family(recorder.process))
    figures.append(Figure(f"{arena.tree}: recorder's memory, with its children", [memory], "bytes", limit=MOST_MEMORY))
    own = recorder.process.memory_info().rss
    figures.append(Figure(f"{arena.tree}: of that, without git's processes and the packs they map", [own], "bytes"))
    before = cpu_seconds(recorder.process)
    time.sleep(IDLE_SECONDS)
    used = cpu_seconds(recorder.process) - before
    figures.append(Figure(f"{arena.tree}: recorder's CPU time in {IDLE_SECONDS} idle seconds", [used], limit=0))
    _restart(arena)


def _restart(arena: Arena) -> None:
    recorder, project = arena.recorder, arena.project
    recorder.stop()
    written = {edit.path for edit in project.edit() if edit.after is not None}
    with _noting_opened_files(project.folder, {os.path.dirname(path) for path in project.expected}) as opened:
        recorder.start()
        snapshot = recorder.snapshot()
    arena.require_exact(recorder, snapshot)
    require(written <= opened, "The files edited while the recorder was down were not seen being read.")
    unchanged = [path for path in opened - written if os.path.basename(path) != ".gitignore"]
    times: list[float] = []
    for _ in range(3):
        recorder.stop()
        with timing(times):
            recorder.start()
            snapshot = recorder.snapshot()
        arena.require_exact(recorder, snapshot)
    arena.setup.results.figures += [
        Figure(f"{arena.tree}: restart of the recorder, with a snapshot", times),
        Figure(f"{arena.tree}: unchanged files that it opens, `.gitignore` aside", [len(unchanged)], "count", limit=0),
    ]


@contextmanager
def _noting_opened_files(root: Path, folders: set[str]) -> Iterator[set[str]]:
    opened: set[str] = set()
    done = Event()
    with INotify() as inotify, ThreadPoolExecutor(1) as pool:
        watched = {inotify.add_watch(root / folder, flags.OPEN): folder for folder in folders}

        def drain() -> None:
            while not done.is_set():
                note(inotify.read(timeout=20))
            note(inotify.read(timeout=0))

        def note(events: list[tuple[int, int, int, str]]) -> None:
            for watch, mask, _, name in events:
                require(not mask & flags.Q_OVERFLOW, "Files were opened faster than they could be counted.")
                if not mask & flags.ISDIR:
                    opened.add(os.path.join(watched[watch], name))

        draining = pool.submit(drain)
        try:
            yield opened
        finally:
            done.set()
        draining.result()


def ignored_folder(setup: Setup) -> None:
    """The small tree with and without a full `node_modules`."""
    count = setup.scaled(100_000)
    with Arena(setup, "small") as full, Arena(setup, "small") as bare:
        for number in range(count):
            package = full.project.folder / "node_modules" / f"package-{number // _FILES_PER_PACKAGE}"
            package.mkdir(parents=True, exist_ok=True)
            (package / f"{number}.js").write_text(f"export default {number}\n")
        times: dict[Arena, list[float]] = {full: [], bare: []}
        watches: dict[Arena, list[float]] = {full: [], bare: []}
        for arena in [full, bare] * setup.repeats:
            recorder = arena.new_recorder()
            recorder.start()
            with timing(times[arena]):
                snapshot = recorder.snapshot()
            arena.require_exact(recorder, snapshot)
            watches[arena].append(_count_watches(recorder.process))
            recorder.stop()
    require(all(watches[bare]), "The recorder watches nothing here, so there are no watches to compare.")
    case = f"{count:,} files in `node_modules`, against none"
    setup.results.figures += [
        Figure(f"{case}: watches", watches[full], "count", watches[bare], limit=1),
        Figure(f"{case}: first snapshot", times[full], baseline=times[bare]),
    ]


def _count_watches(process: psutil.Process) -> int:
    """By the kernel's word."""
    count = 0
    for descriptor in Path(f"/proc/{process.pid}/fdinfo").iterdir():
        with suppress(FileNotFoundError):
            count += descriptor.read_text().count("inotify wd:")
    return count
