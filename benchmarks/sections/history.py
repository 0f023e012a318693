"""Whether a long history slows a workspace down."""

import statistics
import time
from contextlib import closing
from typing import NamedTuple

from benchmarks.arena import Arena, Setup
from benchmarks.contents import fsck
from benchmarks.product import await_rest
from benchmarks.project import require_manifest
from benchmarks.results import Figure, in_turn, timing
from recall_tui.recall import preview, targets
from recall_tui.recall.context import Context

YOUNG = 10


class Times(NamedTuple):
    snapshots: list[float]
    previews: list[float]


def measure(setup: Setup, tree: str) -> None:
    """Two copies of the tree, so that the young store and the old one are timed in turns."""
    count = setup.scaled(2000)
    with Arena(setup, tree) as old, Arena(setup, tree) as young:
        on_the_way = _grow(old, count - 1)
        _grow(young, YOUNG - 1)
        await_rest(old.recorder.process, 2.5)  # gc starts two seconds after a snapshot
        times = {old: Times([], []), young: Times([], [])}
        for round_number in range(setup.repeats):
            for arena in in_turn([old, young], round_number):
                _round(arena, times[arena])
        fsck(old.recorder.git_dir)
    case = f"{tree}: snapshot {count:,} against snapshot {YOUNG}"
    slow = statistics.quantiles(on_the_way, n=100, method="inclusive")[-1]
    setup.results.figures += [
        Figure(case, times[old].snapshots, baseline=times[young].snapshots, limit=1.5),
        Figure(f"{case}, its preview", times[old].previews, baseline=times[young].previews, limit=1.5),
        Figure(
            f"{tree}: on the way, beside merges and gc: 99th percentile against median", [slow], baseline=on_the_way
        ),
        Figure(f"{tree}: on the way, the slowest snapshot", [max(on_the_way)]),
    ]


def _grow(arena: Arena, snapshots: int) -> list[float]:
    """Returns the times of all but the first."""
    arena.recorder.start()
    arena.recorder.snapshot()
    times = []
    for _ in range(snapshots - 1):
        arena.project.edit()
        started = time.perf_counter()
        arena.recorder.snapshot()
        times.append(time.perf_counter() - started)
    return times


def _round(arena: Arena, times: Times) -> None:
    """The preview goes through the recorder's socket, as the TUI's does: a command's start-up would hide a change."""
    arena.project.edit()
    with timing(times.snapshots):
        snapshot = arena.recorder.snapshot()
    arena.require_exact(arena.recorder, snapshot)
    with closing(Context(arena.recorder.home)) as context:
        target = targets.find_target(context, snapshot, ask_dsh=False)
        edits = arena.project.edit()
        with timing(times.previews):
            plan = preview.manifest(context, target)
    require_manifest({change.path: change.action for change in plan.changes}, edits, arena.recorder.name)
