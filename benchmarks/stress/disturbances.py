"""What is done to the recorder and its stores meanwhile."""

import random
from contextlib import suppress

import psutil

from benchmarks.agent import Agent
from benchmarks.product import command


class Killer:
    def __init__(self, agent: Agent, mean_seconds: float, seed: int) -> None:
        self.kills = 0
        self._agent, self._mean_seconds = agent, mean_seconds
        self._chance = random.Random(seed)

    def pause(self) -> float:
        """Often short enough to hit a recorder that is still starting."""
        return self._chance.expovariate(1 / self._mean_seconds)

    def kill(self) -> None:
        if recorder := self._agent.recorder():
            with suppress(psutil.NoSuchProcess):
                recorder.kill()
                self.kills += 1


class Collector:
    """The thorough gc, which prunes. The recorder starts the gentle one by itself."""

    def __init__(self, agent: Agent) -> None:
        self.runs = 0
        self._home = agent.home

    def collect(self) -> None:
        command(self._home, "store", "gc")
        self.runs += 1
