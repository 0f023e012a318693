"""One session's turns, each with a copy of the folder from before it and from after it."""

import random
from typing import NamedTuple

from benchmarks.agent import Agent
from benchmarks.contents import Contents
from benchmarks.stress.workspace import SharedFolder, random_tool


class Turn(NamedTuple):
    text: str
    before: Contents
    after: Contents
    steps: list[tuple[Contents, Contents]]


class Player:
    def __init__(self, agent: Agent, folder: SharedFolder, name: str, seed: int) -> None:
        self.folder = folder
        self.session = agent.client.create(str(folder.path))
        self.turns: list[Turn] = []
        self._agent, self._name = agent, name
        self._chance = random.Random(f"{seed} {name}")

    def play_turn(self) -> None:
        text = f"{self._name}-{len(self.turns) + 1}"
        with self.folder.still() as before:
            self._agent.begin(self.session, text)
        steps = []
        for step in range(self._chance.randint(1, 2)):
            with self.folder.still() as before_step:
                self._agent.call(self.session, random_tool(self._chance, f"{text}-{step}"))
                steps.append((before_step, self.folder.copy()))
        with self.folder.still() as after:
            self._agent.finish(self.session)
        self.turns.append(Turn(text, before, after, steps))
