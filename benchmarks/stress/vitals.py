"""The memory, descriptors and child processes of the recorder and of DSH, over time."""

import statistics
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import psutil

from benchmarks.agent import Agent
from benchmarks.report import table

PERIODS = 10
FEWEST_SAMPLES = 12


class Vitals(NamedTuple):
    megabytes: float
    descriptors: float
    children: float


class Sample(NamedTuple):
    turns: int
    kills: int
    recorder: Vitals
    dsh: Vitals


# How much each may grow while nothing is killed. DSH keeps every conversation in memory, so its memory has no limit.
_SLACK = {"recorder": Vitals(10, 8, 2), "dsh": Vitals(float("inf"), 8, 2)}


def take_sample(agent: Agent, turns: int, kills: int) -> Sample | None:
    try:
        recorder = agent.recorder()
        return Sample(turns, kills, _vitals(recorder), _vitals(agent.process)) if recorder else None
    except (psutil.NoSuchProcess, psutil.AccessDenied):  # a dying process's descriptors are closed to us
        return None


def timeline(samples: Sequence[Sample]) -> str:
    rows = []
    for period in filter(None, _split(samples, PERIODS)):
        columns = zip(*((*sample.recorder, *sample.dsh) for sample in period), strict=True)
        rows.append([period[-1].turns, period[-1].kills, *(f"{statistics.median(column):.0f}" for column in columns)])
    measures = [f"{who} {what}" for who in ("recorder", "DSH") for what in ("MB", "descriptors", "children")]
    return table(["turns", "kills", *measures], rows)


def leaks(calm: Sequence[Sample]) -> Iterator[str]:
    """A leak lifts the floor, while work under way only makes peaks. The first quarter is for warming up."""
    _, early, _, late = _split(calm, 4)
    for who, slack in _SLACK.items():
        for what, allowed in slack._asdict().items():
            then, now = (min(getattr(getattr(sample, who), what) for sample in part) for part in (early, late))
            if now - then > allowed:
                yield f"With no kill, {who} {what} grew from {then:.0f} to {now:.0f}."


def _vitals(process: psutil.Process) -> Vitals:
    return Vitals(process.memory_info().rss / 1e6, process.num_fds(), len(process.children()))


def _split(samples: Sequence[Sample], parts: int) -> list[Sequence[Sample]]:
    return [samples[len(samples) * part // parts : len(samples) * (part + 1) // parts] for part in range(parts)]
