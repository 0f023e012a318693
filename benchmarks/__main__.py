"""Times recall-tui, plain git and the web plugin on the same real trees, checks each result and prints Markdown."""

import argparse
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks import downloads, report
from benchmarks.arena import Arena, Setup
from benchmarks.contents import fsck
from benchmarks.peers import Peer, PlainGit, WebPlugin
from benchmarks.programs import Failure
from benchmarks.results import Results
from benchmarks.sections import (
    built,
    bulk,
    commands,
    crowds,
    disk,
    history,
    resident,
    screen,
    snapshots,
    steps,
    tour,
    upgrade,
)
from recall_tui.errors import RecallError

# In this order: `commands` ends with the web plugin rewriting the working copy.
AFTER_FIRST = {
    "snapshot": snapshots.after_edits,
    "unchanged": steps.unchanged,
    "steps": steps.through_dsh,
    "resident": resident.measure,
    "screen": screen.measure,
    "bulk": bulk.measure,
    "tour": tour.measure,
    "migration": upgrade.migration,
    "import": upgrade.plugin_import,
    "commands": commands.measure,
}
PER_TREE = ("first", *AFTER_FIRST)
CROWDS = {name.split()[0]: partial(crowds.measure, name=name) for name in crowds.CROWDS}
ONCE = ("history", "timeline", "ignored", "built", "disk", *CROWDS)


def parse_arguments() -> argparse.Namespace:
    cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "recall-tui-benchmarks")
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("--trees", nargs="+", choices=downloads.TREES)
    parser.add_argument(
        "--sections",
        nargs="+",
        choices=(*PER_TREE, *ONCE),
        help=f"by default all; with --trees, those that run on each tree: {', '.join(PER_TREE)}",
    )
    parser.add_argument("--peers", nargs="*", choices=("git", "plugin"), default=["git", "plugin"])
    parser.add_argument("--repeats", type=int, default=5, help="of each quick measurement (5)")
    parser.add_argument("--slow-repeats", type=int, help="of first snapshots and the plugin (5, 3 or 1, by tree)")
    parser.add_argument("--scale", type=float, default=1, help=f"multiplies the sizes in: {', '.join(ONCE)}")
    parser.add_argument("--seed", type=int, default=1, help="picks the files to edit")
    parser.add_argument("--cache", type=Path, default=cache, help="for downloads and working copies (%(default)s)")
    arguments = parser.parse_args()
    if min(arguments.repeats, arguments.slow_repeats or 1) < 1:
        parser.error("repeats must be at least 1")
    arguments.sections = arguments.sections or (PER_TREE if arguments.trees else (*PER_TREE, *ONCE))
    arguments.trees = arguments.trees or list(downloads.TREES)
    return arguments


@contextmanager
def step(name: str) -> Iterator[None]:
    started = time.monotonic()
    yield
    print(f"{name}: {time.monotonic() - started:.0f} s", file=sys.stderr)


@contextmanager
def part(setup: Setup, name: str) -> Iterator[Setup]:
    """Has a scratch folder of its own. If it fails, the other parts still run."""
    try:
        with step(name), tempfile.TemporaryDirectory(prefix="scratch-", dir=setup.cache) as scratch:
            yield setup._replace(scratch=Path(scratch))
    except (Failure, RecallError) as error:
        setup.results.failures.append(f"{name}: {error}")


def measure_tree(setup: Setup, tree: str, sections: list[str]) -> None:
    with Arena(setup, tree) as arena:
        with step(f"{tree}, first"):
            snapshots.first(arena, arena.slow_repeats if "first" in sections else 1)
        for name, measure in AFTER_FIRST.items():
            if name in sections:
                with step(f"{tree}, {name}"):
                    measure(arena)
        arena.recorder.stop()
        fsck(arena.recorder.git_dir)


def main() -> int:
    arguments = parse_arguments()
    cache = arguments.cache.resolve()
    cache.mkdir(parents=True, exist_ok=True)
    peers: list[Peer] = [PlainGit] if "git" in arguments.peers else []
    trees = arguments.trees if set(PER_TREE) & set(arguments.sections) else []
    if trees and "plugin" in arguments.peers:
        peers.append(partial(WebPlugin, downloads.plugin(cache)))
    results = Results()
    setup = Setup(
        cache, cache, peers, arguments.repeats, arguments.slow_repeats, arguments.seed, arguments.scale, results
    )
    for tree in trees:
        with part(setup, tree) as own:
            measure_tree(own, tree, arguments.sections)
    once: dict[str, Callable[[Setup], None]] = {
        "history": partial(history.measure, tree="mid" if "mid" in arguments.trees else arguments.trees[0]),
        "timeline": steps.long_timeline,
        "ignored": resident.ignored_folder,
        "built": built.measure,
        "disk": disk.measure,
        **CROWDS,
    }
    for name in ONCE:
        if name in arguments.sections:
            with part(setup, name) as own:
                once[name](own)
    method = f"`{' '.join(['python -m benchmarks', *sys.argv[1:]])}` on {report.hardware(cache)}. Figures are medians."
    print(method, *report.paragraphs(results), sep="\n\n")
    return 1 if results.failures else 0


if __name__ == "__main__":
    sys.exit(main())
