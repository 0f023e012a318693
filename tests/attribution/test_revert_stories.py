"""Random steps, then reverts of turns, steps and hunks, undos, and recalls of hunks, against the model."""

import itertools
import random
from collections import Counter
from contextlib import closing

import pytest

from recall_tui.recall import preview, targets
from recall_tui.snapshots.model import HunkChoice, Selection
from recall_tui.snapshots.restore import hunks, inverse
from tests.attribution import model, texts
from tests.attribution.story import FILES, Disagreement
from tests.attribution.test_step_stories import EXAMPLES, State, SteppedStory, owner
from tests.restore.project import Project
from tests.revert.turns import offer

pytestmark = pytest.mark.thorough

LATER = "conflicts with later work"


class RevertStory(SteppedStory):
    def __init__(self, project, chance):
        super().__init__(project, chance)
        self.members, self.operators = {}, {}  # These are the targets that a step is in, and who began an operation.

    def report(self, event, step):
        if event == "step-start":
            message = [
                name
                for name, (session, _) in self.targets.items()
                if session == step.session and name.startswith("message")
            ]
            self.members[step.id] = {step.id, *self.members.get(step.outer, message[-1:])}
        super().report(event, step)

    def edit(self, path, section):
        super().edit(path, section)
        if self.chance.random() < 0.4:
            super().edit(path, self.chance.randrange(texts.SECTIONS))

    def come_to_rest(self):
        for step in reversed(list(self.steps)):
            self.finish(step)
        for session in list(self.turns):
            self.capture("turn-end", session)
            del self.turns[session]
        self.product.publish([])

    def runs_of(self, name):
        """For each path, the versions before and after each unbroken run of the target's edits."""
        runs = {}
        for start, end in itertools.pairwise(self.states):
            for path in (path for path in FILES if start.files.get(path) != end.files.get(path)):
                if (step := owner(path, start, end)) and name in self.members[step.id]:
                    before, own = start.files.get(path), runs.setdefault(path, [])
                    own.append((own.pop()[0] if own and own[-1][1] == before else before, end.files.get(path)))
        return runs

    def revert(self):
        name = self.chance.choice([name for name in self.targets if self.runs_of(name)] or list(self.targets))
        runs, now, chosen = self.runs_of(name), self.project.read(), []
        if runs and self.chance.random() < 0.5:
            path, numbers, narrowed = self.chance.choice(sorted(runs)), itertools.count(1), []
            for before, after in runs[path]:
                own = {next(numbers): section for section in changed_sections(before, after)}
                taken = self.chance.sample(sorted(own), 1)
                chosen += [(path, number) for number in taken]
                narrowed.append((with_sections(after, before, [own[number] for number in taken]), after))
                self.counts["revert of some hunks"] += len(own) > 1
            runs = {path: narrowed}
        plan = model.Plan({}, {})
        for path, own in runs.items():
            wanted = now.get(path)
            try:
                for before, after in reversed(own):
                    wanted = texts.merge(wanted, after, before)
            except texts.Conflict:
                plan.left[path] = LATER
            else:
                plan.changes.update({path: (wanted, False)} if wanted != now.get(path) else {})
        proposal = offer(self.project, name, chosen, only=tuple(dict(chosen))).proposal
        operation = self.carry_out(proposal, self._compare(proposal, [plan], f"reverting {name} {chosen}"), name)
        if self.chance.random() < 0.3:
            self.carry_out(
                self.product.propose_undo(operation, None), model.plan(self.project.read(), now, {}, False), name
            )
            self.counts["undo"] += 1

    def recall(self):
        """Earlier reverts count as the work of the session whose turn they took out."""
        name, keep = self.chance.choice(list(self.targets)), self.chance.random() < 0.6
        (session, first), now = self.targets[name], self.project.read()
        states = [*self.states, State(now, [], True)]
        edits = {path: model.outside_edits(path, self.history(path, session, states, first)) for path in FILES}
        plan = model.plan(now, states[first].files, edits, keep)
        target = targets.find_target(self.project.context, name, ask_dsh=False)

        def propose(*choices):
            selection = Selection("keep" if keep else "revert", hunks=choices)
            return preview.propose_recall(self.project.context, target, "files", selection)

        self._compare(whole := propose(), [plan], f"recalling {name}")
        choices = []
        for row in whole.plan.changes:
            wanted, outside = plan.changes[row.path]
            sections = changed_sections(now.get(row.path), wanted)
            if len(sections) > 1:
                out = self.chance.randrange(len(sections))
                choices.append(HunkChoice(row, (out + 1,)))
                plan.changes[row.path] = with_sections(wanted, now[row.path], [sections[out]]), outside
                self.counts["recall of some hunks, with keep" if keep and outside else "recall of some hunks"] += 1
        self.carry_out(propose(*choices), plan, name)

    def history(self, path, session, states, first):
        for number, (start, end) in enumerate(itertools.pairwise(states[first:]), first):
            step, operator = owner(path, start, end), self.operators.get(number)
            working = (model.Work("operation", None),) if operator else ()
            is_own = session == (operator or (step and step.session))
            yield model.Moment(start.files, working), model.Moment(end.files, ()), is_own

    def carry_out(self, proposal, plan, name):
        before = self.project.read()
        operation, after = self.product.perform(proposal), self.project.read()
        if after != model.applied(plan, before):
            raise Disagreement(f"The files are\n  {after}\nand should be\n  {model.applied(plan, before)}")
        self.operators[len(self.states)] = self.targets[name][0]
        self.states += [State(before, [], True), State(after, [], True)]
        return operation

    def _new_line(self):
        """It is so long that no two files look like one that was renamed."""
        return b"%d " % next(self.numbers) * 20 + b"\n"


def changed_sections(before, after):
    """A file that comes or goes has one hunk, which is None here."""
    if before is None or after is None:
        return [None]
    return [n for n, (old, new) in enumerate(zip(texts.split(before), texts.split(after), strict=True)) if old != new]


def with_sections(item, other, sections):
    if sections == [None]:
        return other
    return texts.join([texts.split(other if n in sections else item)[n] for n in range(texts.SECTIONS)])


def play(tmp_path, seed):
    (scratch := tmp_path / str(seed)).mkdir()
    with closing(Project(scratch, watched=seed % 2 == 1)) as project:
        story = RevertStory(project, random.Random(seed))
        for _ in range(16):
            story.act()
        story.come_to_rest()
        for action in (story.revert, story.revert, story.recall, story.revert):
            action()
    return story.counts


def test_the_product_agrees_with_the_model_on_reverts_and_hunks(tmp_path):
    counts = sum((play(tmp_path, seed) for seed in range(EXAMPLES)), Counter())
    expected = [
        "revert of some hunks",
        "recall of some hunks",
        "recall of some hunks, with keep",
        "undo",
        "merged",
        LATER,
    ]
    assert [what for what in expected if not counts[what]] == []


@pytest.mark.parametrize(
    ("module", "name", "faulty"),
    [
        (inverse, "without", lambda merger, runs, entry: runs[0].before),
        (hunks, "_spliced", lambda old, new, taken: new),
    ],
    ids=["later work is overwritten", "every hunk is taken"],
)
def test_the_stories_catch_a_planted_fault(tmp_path, monkeypatch, module, name, faulty):
    monkeypatch.setattr(module, name, faulty)
    with pytest.raises(Disagreement):
        for seed in range(EXAMPLES):
            play(tmp_path, seed)
