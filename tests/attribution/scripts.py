"""Makes up scripts for `story.play`, and cuts a failing one down to what matters."""

import random

from tests.attribution.story import FILES, Disagreement, play
from tests.attribution.texts import SECTIONS

TURNS = 5
USUAL_RUN = 60  # stories
WHO = [0, 0, 0, 1, -1, -1, -1, -2]  # The newest fork is the likeliest to go on.
WHICH = [-1, -1, -1, -2, -2, -3, 0, 1]
FATE = ["exact"] * 20 + ["late", "late", "failed"]
OUTSIDE = ["revert", "keep"]
PATH = [FILES[0], *FILES]

# Each row has a weight, an action, and the choices for each of its arguments.
CHANGES = [
    (40, "edit", PATH, range(SECTIONS), [1, 1, 1, 2, 0]),
    (2, "edit", PATH, range(SECTIONS), [1], [True]),
    (3, "remove", PATH),
    (5, "chmod", PATH),
]
DURING_A_TURN = [
    (3, "send", WHO, FATE),  # It is steered, or it starts a turn that overlaps.
    (4, "delegate", WHICH, FATE),
    (2, "delegate", WHICH, ["exact"], ["job"]),
    (4, "end", WHICH, [*FATE, "lost"]),
    (1, "snapshot"),
]
BETWEEN_TURNS = [
    (5, "fork_in_dsh", WHO, WHICH),
    (10, "recall", WHO, WHICH, OUTSIDE, ["both", "both", "both", "files", "files", "chat"]),
    (6, "undo", WHICH, OUTSIDE, ["both", "both", "files"]),
    (2, "delete", range(-8, 4)),
    (1, "restart"),
]


def made_up(seed):
    chance, script = random.Random(seed), []

    def add(rows, *counts):
        for _, action, *choices in chance.choices(rows, [row[0] for row in rows], k=chance.choice(counts)):
            script.append((action, *map(chance.choice, choices)))

    who = 0
    for _ in range(TURNS):
        who = chance.choice([who, who, *WHO])
        script.append(("send", who, chance.choice(FATE)))
        add(CHANGES, 1, 1, 2)
        for _ in range(chance.choice([0, 0, 0, 1, 2, 3])):
            add(DURING_A_TURN, 1)
            add(CHANGES, 0, 1, 1)
        script += [("end", 0, chance.choice([*FATE, "lost"])), ("rest", *chance.choice([[], ["job"], ["job"]]))]
        for _ in range(chance.choice([1, 1, 2])):
            add(CHANGES, 0, 0, 1)
            add(BETWEEN_TURNS, 0, 1, 1)
    return script


def shortest(parent, script, **options):
    """Takes out actions for as long as the script still fails."""
    for size in (8, 4, 2, 1, 1):
        for start in reversed(range(0, len(script), size)):
            shorter = script[:start] + script[start + size :]
            try:
                play(parent, shorter, **options)
            except Disagreement:
                script = shorter
    return script
