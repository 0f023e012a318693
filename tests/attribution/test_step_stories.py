"""Random steps of two sessions, with approvals and hand edits between them, against the rule in docs/safety.md."""

import itertools
import random
from collections import Counter
from dataclasses import dataclass

import pytest

from recall_tui.recall import preview, targets
from recall_tui.snapshots.model import Selection, ToolCall
from recall_tui.snapshots.timeline import ownership
from tests.attribution import model
from tests.attribution.story import FILES, Disagreement, Story
from tests.attribution.texts import SECTIONS
from tests.restore.examples import IS_SHORT_RUN, examples
from tests.restore.project import Project

pytestmark = pytest.mark.thorough

EXAMPLES = examples(25)
SESSIONS = ("one", "two")


@dataclass(eq=False)
class Step:
    id: str
    session: str
    path: str | None  # It is None for a command.
    outer: str
    waiting: bool = False


@dataclass
class State:
    files: dict
    running: list  # These steps run until the next state.
    punctual: bool


class SteppedStory(Story):
    def __init__(self, project, chance):
        super().__init__(project)
        self.chance, self.states, self.steps, self.turns, self.targets = chance, [], [], {}, {}

    def act(self):
        chance = self.chance
        session, step = chance.choice([SESSIONS[0], *SESSIONS]), chance.choice(self.steps[-2:] or [None])
        if session not in self.turns:
            self.turns[session] = f"{session}:{next(self.numbers)}"
            self.capture("turn-start", session, with_steps=True)
            self.capture("message", session, message=(message := f"message-{next(self.numbers)}-"))
            self.targets[message] = session, len(self.states) - 1
        elif step is None and chance.random() < 0.15:
            self.capture("turn-end", session)
            del self.turns[session]
        elif step is None or chance.random() < (0.4 if step.path is None else 0.15):
            outer = step.id if step and step.session == session and step.path is None else ""
            self.steps.append(
                step := Step(f"step-{next(self.numbers)}-", session, chance.choice([None, None, *FILES[:2]]), outer)
            )
            self.report("step-start", step)
        elif step.waiting or chance.random() < (0.8 if step.outer else 0.15):
            step.waiting = not step.waiting
            self.report("wait-start" if step.waiting else "wait-end", step)
        else:
            self.finish(step)
        for step in self.running():
            if chance.random() < 0.6:
                self.edit(step.path or chance.choice(FILES), chance.randrange(SECTIONS))
        if chance.random() < (0.5 if any(step.waiting for step in self.steps) else 0.1):  # The user edits.
            self.edit(chance.choice(FILES), chance.randrange(SECTIONS))

    def running(self):
        paused = {step.outer for step in self.steps if step.waiting}
        return [step for step in self.steps if not step.waiting and step.id not in paused]

    def finish(self, step):
        if step.waiting:
            step.waiting = False
            self.report("wait-end", step)
        self.steps.remove(step)
        self.report("step-end", step)

    def report(self, event, step):
        if event == "wait-end":
            self.steps.sort(key=lambda other: other is step)
        self.capture(event, step.session, step=ToolCall(step.id, "tool", step.path, step.outer))
        if event in ("step-start", "wait-end"):
            self.targets[step.id] = step.session, len(self.states) - 1
        if event == "wait-end":  # The step begins anew, so what changed before the wait is no longer its work.
            for state in self.states[:-1]:
                state.running = [other for other in state.running if other is not step]

    def capture(self, event, session, **fields):
        late = self.chance.random() < 0.03
        self.product.publish([("turn", name) for name in self.turns])
        self.product.capture(event, session, turn=self.turns[session], late=late, **fields)
        self.states.append(State(self.project.read(), self.running(), not late))
        self.counts["late" if late else event] += 1

    def audit(self):
        for step in list(self.steps):
            self.finish(step)
        self.product.publish([])
        states = [*self.states, State(self.project.read(), [], True)]
        for (name, (session, first)), keep in itertools.product(self.targets.items(), (False, True)):
            edits, by = {}, {}
            for start, end in itertools.pairwise(states[first:]):
                for path in (path for path in FILES if start.files.get(path) != end.files.get(path)):
                    step = owner(path, start, end)
                    by[path] = step.id if step else by.get(path, "")
                    if step is None or step.session != session:
                        edits.setdefault(path, []).append((start.files.get(path), end.files.get(path)))
            target = targets.find_target(self.project.context, name, ask_dsh=False)
            proposal = preview.propose_recall(
                self.project.context, target, "files", Selection("keep" if keep else "revert")
            )
            self._compare(proposal, [model.plan(states[-1].files, states[first].files, edits, keep)], name)
            if wrong := [change for change in proposal.plan.changes if change.by != by.get(change.path, "")]:
                raise Disagreement(f"For {name}, {wrong} should be by {by}")


def owner(path, start, end):
    suspects = [step for step in start.running if step.path == path] or [s for s in start.running if s.path is None]
    sure = start.punctual and end.punctual and len({step.session for step in suspects}) == 1
    return suspects[-1] if sure else None


def play(tmp_path, seed):
    (scratch := tmp_path / str(seed)).mkdir()
    project = Project(scratch, watched=seed % 2 == 1)
    try:
        story = SteppedStory(project, random.Random(seed))
        for _ in range(24):
            story.act()
        story.audit()
    finally:
        project.close()
    return story.counts


def test_the_product_agrees_with_the_model_on_which_step_changed_what(tmp_path):
    counts = sum((play(tmp_path, seed) for seed in range(EXAMPLES)), Counter())
    assert (
        IS_SHORT_RUN
        or [what for what in ("late", "wait-end", "own", "outside", "merged", model.CONFLICT) if not counts[what]] == []
    )


@pytest.mark.parametrize(
    ("function", "faulty"),
    [
        ("_running_steps", lambda active: [span for span in active if span.kind == "step"]),
        ("_writes", lambda step, change: True),
        ("_UNSURE", ()),
    ],
    ids=["a wait counts as work", "a file tool owns every path", "a late snapshot is trusted"],
)
def test_the_stories_catch_a_planted_fault(tmp_path, monkeypatch, function, faulty):
    monkeypatch.setattr(ownership, function, faulty)
    with pytest.raises(Disagreement):
        for seed in range(EXAMPLES):
            play(tmp_path, seed)
