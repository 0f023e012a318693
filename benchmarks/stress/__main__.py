"""Plays four sessions in two workspaces of a real DSH, kills the recorder, runs gc, and checks every snapshot."""

import argparse
import random
import shutil
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from pathlib import Path
from threading import Event

from benchmarks.agent import Agent
from benchmarks.programs import Failure
from benchmarks.report import hardware
from benchmarks.stress import vitals
from benchmarks.stress.audit import Audit
from benchmarks.stress.disturbances import Collector, Killer
from benchmarks.stress.sessions import Player
from benchmarks.stress.workspace import SharedFolder
from recall_tui.errors import RecallError
from recall_tui.snapshots.api import error_log

SESSIONS = "abcd"
SAMPLE_SECONDS = 0.5
MOST_PROBLEMS_SHOWN = 30


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.stress", description=__doc__)
    parser.add_argument("--turns", type=int, default=1000, help="of all sessions together (1000)")
    parser.add_argument("--calm", type=float, default=0.4, help="the share of turns, at the end, with no kill (0.4)")
    parser.add_argument("--kill-every", type=float, default=2, metavar="SECONDS", help="on average (2)")
    parser.add_argument("--gc-every", type=float, default=3, metavar="SECONDS", help="between runs of `store gc` (3)")
    parser.add_argument("--minutes", type=float, default=60, help="give up after so long (60)")
    parser.add_argument("--seed", type=int, default=1, help="picks the tools, and the pauses between kills")
    parser.add_argument(
        "--hold-ms",
        type=int,
        help="the longest that the bridge holds a tool; with 1, late snapshots show that the comparison sees a race",
    )
    return parser.parse_args()


class Run:
    def __init__(self, agent: Agent, scratch: Path, arguments: argparse.Namespace) -> None:
        self._agent, self._arguments = agent, arguments
        chance = random.Random(arguments.seed)
        folders = [SharedFolder(scratch / name, chance) for name in ("first", "second")]
        self.players = [Player(agent, folders[at % 2], name, arguments.seed) for at, name in enumerate(SESSIONS)]
        self.killer, self.collector = Killer(agent, arguments.kill_every, arguments.seed), Collector(agent)
        self.samples: list[vitals.Sample] = []
        self.calm_from = round(arguments.turns * (1 - arguments.calm))
        self._over = Event()

    @property
    def turns(self) -> int:
        return sum(len(player.turns) for player in self.players)

    def play(self) -> None:
        chores: list[tuple[Callable[[], float], Callable[[], None]]] = [
            (self.killer.pause, self._kill),
            (lambda: self._arguments.gc_every, self.collector.collect),
            (lambda: SAMPLE_SECONDS, self._sample),
        ]
        with ThreadPoolExecutor(len(self.players) + len(chores)) as pool:
            try:
                sessions = [pool.submit(self._play_session, at) for at in range(len(self.players))]
                background = [pool.submit(self._repeat, pause, chore) for pause, chore in chores]
                wait(sessions, self._arguments.minutes * 60, FIRST_EXCEPTION)
            finally:
                self._over.set()
        for job in (*background, *sessions):
            job.result()

    def _play_session(self, place: int) -> None:
        for _ in range(place, self._arguments.turns, len(self.players)):
            if not self._over.is_set():
                self.players[place].play_turn()

    def _repeat(self, pause: Callable[[], float], chore: Callable[[], None]) -> None:
        try:
            while not self._over.wait(pause()):
                chore()
        finally:
            self._over.set()

    def _kill(self) -> None:
        if self.turns < self.calm_from:
            self.killer.kill()

    def _sample(self) -> None:
        if sample := vitals.take_sample(self._agent, self.turns, self.killer.kills):
            if self.samples and sample.turns // 100 > self.samples[-1].turns // 100:
                print(f"{sample.turns} turns, {sample.kills} kills", file=sys.stderr)
            self.samples.append(sample)


def stress(scratch: Path, arguments: argparse.Namespace) -> list[str]:
    """Prints the report, and returns the problems."""
    environment = {"DSH_RECALL_GC_SNAPS": "20", "DSH_RECALL_TIMEOUT_MS": str(arguments.hold_ms or "")}
    with Agent(scratch / "agent", environment) as agent:
        run, started = Run(agent, scratch, arguments), time.monotonic()
        run.play()
        seconds = time.monotonic() - started
        audit = Audit(agent, run.players)
        problems = audit.problems + [f"The recorder noted: {error.error}" for error in error_log.recent(agent.home)]
    if run.turns < arguments.turns:
        problems.append(f"Time ran out after {run.turns} turns.")
    calm = [sample for sample in run.samples if sample.turns > run.calm_from]
    if len(calm) >= vitals.FEWEST_SAMPLES:
        problems += vitals.leaks(calm)
    print(
        f"`{' '.join(['python -m benchmarks.stress', *sys.argv[1:]])}` on {hardware(scratch)}.",
        f"{run.turns:,} turns in {seconds:.0f} s, with {run.killer.kills} kills and {run.collector.runs} runs of "
        f"`store gc`. No kill after turn {run.calm_from:,}"
        + ("." if len(calm) >= vitals.FEWEST_SAMPLES else ", which is too short a stretch to look for leaks."),
        audit.summary(),
        vitals.timeline(run.samples),
        sep="\n\n",
    )
    return problems


def main() -> int:
    arguments = parse_arguments()
    scratch = Path(tempfile.mkdtemp(prefix="recall-tui-stress-")).resolve()
    try:
        problems = stress(scratch, arguments)
    except (Failure, RecallError) as error:
        problems = [str(error)]
    for problem in problems[:MOST_PROBLEMS_SHOWN]:
        print(f"\n**FAILED** {problem}")
    if problems:
        print(f"\nProblems in all: {len(problems)}. The stores and DSH's log are kept in {scratch}")
        return 1
    print("\nEvery exact snapshot equals its copy, every message and turn has its snapshots, and fsck passes.")
    shutil.rmtree(scratch)
    return 0


if __name__ == "__main__":
    sys.exit(main())
