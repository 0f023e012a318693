"""Taking times, and keeping them until the report."""

import os
import statistics
import time
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Literal, NamedTuple, TypeVar

Item = TypeVar("Item")
Unit = Literal["seconds", "bytes", "count"]


class Race(NamedTuple):
    """A row that we and the peers all run."""

    title: str
    targets: Mapping[str, float]  # by tree: the least that plain git's figure divided by ours may be
    unit: Unit = "seconds"


class Figure(NamedTuple):
    """One of our own, alone or beside a baseline."""

    title: str
    samples: Sequence[float]
    unit: Unit = "seconds"
    baseline: Sequence[float] = ()
    limit: float | None = None  # the most that it may be, or its ratio to the baseline if there is one


class Results:
    def __init__(self) -> None:
        self.trees: dict[str, str] = {}  # each one's description
        self.figures: list[Figure] = []
        self.failures: list[str] = []
        self._samples: dict[tuple[str, str, str], list[float]] = defaultdict(list)

    def samples(self, tree: str, race: Race, contender: str) -> list[float]:
        """The list itself, to add to."""
        return self._samples[tree, race.title, contender]

    def median(self, tree: str, race: Race, contender: str) -> float | None:
        samples = self.samples(tree, race, contender)
        return statistics.median(samples) if samples else None


@contextmanager
def timing(*samples: list[float]) -> Iterator[None]:
    """Adds the block's time to each list. Dirty pages go first, or one contender's fsync would pay for another's."""
    os.sync()
    started = time.perf_counter()
    yield
    elapsed = time.perf_counter() - started
    for collected in samples:
        collected.append(elapsed)


def in_turn(items: Sequence[Item], round_number: int) -> list[Item]:
    """A different one goes first in each round."""
    first = round_number % len(items)
    return [*items[first:], *items[:first]]
