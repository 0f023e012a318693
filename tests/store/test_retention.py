"""What expires with age and near the store's cap, and what never does."""

import os
import random
import time
from collections import Counter
from contextlib import closing

import pytest

from recall_tui import settings
from recall_tui.errors import Refused
from recall_tui.recall import changes, maintenance, preview, targets
from recall_tui.recall.flow import Choices
from recall_tui.recall.revert import revert_goal
from recall_tui.snapshots.model import NotFound, Selection, SkipReason, SnapshotRequest, ToolCall, Trigger, new_id
from recall_tui.snapshots.storage import upkeep
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.timeline import expiry
from tests.attribution.story import FILES, Story
from tests.attribution.texts import SECTIONS
from tests.repositories.story import Story as GitStory
from tests.repositories.story import look, moves
from tests.restore.project import Project, actions, lost

EXAMPLES = int(os.environ.get("RECALL_TUI_EXAMPLES", "3"))
MIB, DAY = 1 << 20, 24 * 3600
REFUSED = "refused"


@pytest.fixture
def project(tmp_path, monkeypatch):
    project = Project(tmp_path, watched=True)
    for name, value in project.environment.items():
        monkeypatch.setenv(name, value)
    yield project
    project.close()


def later(monkeypatch, days):
    """The snapshots and the upkeep take their time from here."""
    now = time.time
    monkeypatch.setattr(time, "time", lambda: now() + days * DAY)


def find(project, name):
    return targets.find_target(project.context, name, ask_dsh=False)


class History(Story):
    """Two sessions take turns of several steps, with hand edits, subagents, recalls, reverts and undos among them."""

    def __init__(self, project, chance):
        super().__init__(project)
        self.chance, self.messages, self.steps, self.done = chance, [], [], []

    def turns(self, *sessions):
        """The sessions' turns overlap, and their steps alternate at random."""
        turns, chance = {session: f"{session}:{next(self.numbers)}" for session in sessions}, self.chance
        for session, turn in turns.items():
            self.product.capture("turn-start", session, turn=turn, with_steps=True)
            self.send_message(session, turn)
        for _ in range(chance.randint(3, 5)):
            self.step(session := chance.choice(sessions), turns[session])
            if chance.random() < 0.15:
                self.change()
            elif chance.random() < 0.1:
                self.send_message(session, turns[session])
        for session, turn in turns.items():
            self.product.capture("turn-end", session, turn=turn)

    def send_message(self, session, turn):
        self.messages.append(message := f"message-{next(self.numbers)}-")
        self.product.capture("message", session, turn=turn, message=message)

    def step(self, session, turn, outer=""):
        self.steps.append(name := f"step-{next(self.numbers)}-")
        self.product.capture("step-start", session, turn=turn, step=(call := ToolCall(name, "bash", None, outer)))
        if not outer and self.chance.random() < 0.15:
            self.step(session, turn, name)
        self.change()
        self.product.capture("step-end", session, turn=turn, step=call)

    def change(self):
        path, other = self.chance.choice([FILES[0], FILES[0], *FILES[:2]]), FILES[2]
        if self.chance.random() < 0.1:
            self.project.put({other: self.project.read().get(path)})
        else:
            self.edit(path, self.chance.randrange(SECTIONS))

    def operate(self):
        kind = self.chance.choice(["recall", "revert", "undo"] if self.done else ["recall", "revert"])
        name = self.chance.choice(self.done if kind == "undo" else [*self.messages[-2:], *self.steps[-3:]])
        self.done.append(self.product.perform(self.propose(kind, name, self.chance.choice(["keep", "revert"]))))

    def propose(self, kind, name, outside):
        if kind == "undo":
            return self.product.propose_undo(name, outside)
        target = find(self.project, name)
        if kind == "revert":
            return revert_goal(self.project.context, lambda: target)(Choices("files", Selection(outside)))
        return preview.propose_recall(self.project.context, target, "files", Selection(outside))

    def answers(self):
        """Returns what each recall, revert, undo and `show` would do, with every byte that it would write."""
        context, found = self.project.context, {}
        questions = [("undo", name, "keep") for name in self.done if self.project.store.catalog.operation(name).before]
        for name in (*self.messages, *self.steps):
            questions += [("recall", name, "keep"), ("revert", name, "revert"), ("show", name, "")]
        questions += [("recall", name, "revert") for name in self.messages]
        with closing(Objects(self.project.store.git_dir)) as objects:
            for kind, name, outside in questions:
                try:
                    if kind == "show":
                        rows = changes.work_at(context, find(self.project, name)).files
                    else:
                        plan = self.propose(kind, name, outside).plan
                        rows = (*plan.changes, *plan.skipped)
                except (Refused, NotFound):
                    found[kind, name, outside] = REFUSED
                    continue
                found[kind, name, outside] = [
                    (row, [objects.read(entry.oid) for entry in row[1:3] if getattr(entry, "oid", None)])
                    for row in rows
                ]
        return found

    def who_changed_what(self):
        works = changes.work_of_steps(self.project.context, self.product.folder, self.steps)
        summaries = changes.summaries(self.project.context, self.product.folder, works)
        return {step: (work.edits, summaries[step].files) for step, work in works.items()}


def _settled(answer, earlier):
    """A conflict may end: it can lie in an outside edit that a later one took back, and that has now expired."""
    if REFUSED in (answer, earlier):
        return answer
    conflicts = {row.path for row, _ in earlier if row[1] is SkipReason.CONFLICT}
    return [(row, contents) for row, contents in answer if row.path not in conflicts]


def play(tmp_path, seed, monkeypatch):
    """Odd seeds also drop the messages from before some moment."""
    (scratch := tmp_path / str(seed)).mkdir()
    monkeypatch.setattr(expiry, "SMALL_FILE", 0)
    monkeypatch.setattr(upkeep, "KEPT_SECONDS", 0)
    with closing(Project(scratch, watched=True)) as project:
        history = History(project, chance := random.Random(seed))
        for _ in range(3):
            history.turns(*chance.choice([["one"], ["two"], ["one", "two"]]))
            if chance.random() < 0.5:
                history.operate()
        before, attribution = history.answers(), history.who_changed_what()
        cutoff = chance.choice(project.store.catalog.since(0)).time if seed % 2 else 0
        times = {name: find(project, name).snapshot.time for name in history.messages}
        if cutoff:
            project.configure(keep_days=(time.time() - cutoff) / DAY)

        project.gc()

        after = history.answers()
        gone = {key for key, answer in after.items() if answer == REFUSED != before[key]}
        for key in after.keys() - gone:
            assert _settled(after[key], before[key]) == _settled(before[key], before[key]), (seed, key)
        assert not [key for key in gone if key[0] == "undo" or times.get(key[1], -1) > cutoff + 0.1 * bool(cutoff)]
        if not cutoff:
            project.close()
            (project.store.folder / "catalog.sqlite").unlink()  # It is rebuilt from the ledger and the trees.
            assert history.who_changed_what() == attribution
        assert maintenance.verify(project.context) == ([], [])
        project.fsck()
    return Counter(name.partition("-")[0] for _, name, _ in gone)


def test_expiry_takes_nothing_that_an_undo_or_a_remaining_snapshot_needs(tmp_path, monkeypatch):
    gone = sum((play(tmp_path, seed, monkeypatch) for seed in range(EXAMPLES)), Counter())
    assert gone["step"] >= EXAMPLES
    assert gone["message"]


def turn(project, *contents, session="s"):
    """Each step writes the file `large`. Returns the message's id and the steps'."""
    engine, name, steps = project.context.engine, f"{session}:{new_id()}", [new_id() for _ in contents]

    def capture(trigger, **fields):
        return engine.capture(SnapshotRequest(str(project.root), Trigger(trigger), session, turn=name, **fields))

    capture("turn-start", with_steps=True)
    capture("message", message=(message := new_id()))
    for step, content in zip(steps, contents, strict=True):
        capture("step-start", step=ToolCall(step, "bash"))
        (project.root / "large").write_bytes(content)
        capture("step-end", step=ToolCall(step, "bash"))
    capture("turn-end")
    return message, steps


def noise(count, mib=2, seed=0):
    return [random.Random(f"{seed} {number}").randbytes(int(mib * MIB)) for number in range(count)]


def content_at(project, name):
    project.perform(preview.propose_recall(project.context, find(project, name), "files", Selection("revert")))
    return (project.root / "large").read_bytes()


def test_after_30_days_only_the_passing_versions_of_large_files_go(project, monkeypatch):
    small, large = noise(3, 0.1), noise(3)
    (_, small_steps), (message, steps), (last, _) = turn(project, *small), turn(project, *large), turn(project)
    later(monkeypatch, 29)
    project.gc()
    assert project.store.size() > 6 * MIB

    later(monkeypatch, 2)
    project.gc()

    assert project.store.size() < 3 * MIB
    for command in (["recall", steps[1], "--yes", "--scope", "files"], ["show", steps[0]], ["revert", steps[0]]):
        refusal = project.run(*command)
        assert (refusal.returncode, "no longer kept" in refusal.stderr) == (3, True), refusal.stderr
    assert [content_at(project, name) for name in (small_steps[1], message, last)] == [small[0], small[2], large[2]]


def test_near_the_cap_recent_steps_are_thinned_before_anything_is_left_out(project):
    project.configure(max_store_gib=9 / 1024)
    versions = noise(4)
    _, steps = turn(project, *versions)
    assert maintenance.Maintenance(project.context.queries).is_gc_due(str(project.root), settings.load(project.home))

    project.gc()

    assert project.store.size() < 3 * MIB
    assert project.snapshot({"more": noise(1, seed=1)[0]}).status == "exact"
    with pytest.raises(Refused, match="no longer kept"):
        content_at(project, steps[2])


def test_at_the_cap_large_files_are_left_out_but_a_recall_still_saves_and_restores_them(project):
    project.configure(max_store_gib=5 / 1024)
    good, bad, new, worse = noise(4)
    first = project.snapshot({"large": good, "other": noise(1, seed=1)[0]})

    full = project.snapshot({"large": bad, "new": new, "small": noise(1, 0.9)[0]})

    assert (full.status, dict(full.missed)) == ("partial", dict.fromkeys(["large", "new"], "store at its cap"))
    assert "small" in project.stored(full)
    assert actions(project.propose(first).plan) == {"large": "modify", "new": "delete", "small": "delete"}
    assert project.snapshot().missed == full.missed  # What the preview stored does not get round the cap.
    project.put({"large": worse})
    project.gc()
    outcome = project.recall(first)
    assert ((project.root / "large").read_bytes(), (project.root / "new").exists()) == (good, False)
    project.gc()
    project.undo(outcome)
    assert [(project.root / name).read_bytes() for name in ("large", "new")] == [worse, new]
    assert lost(project.propose(full).plan) == {"large": "changed", "new": "changed"}
    project.put({"large": bad})
    assert project.snapshot().status == "partial"
    project.configure(max_store_gib=1)
    assert project.snapshot().status == "exact"


def test_messages_stay_for_ever_unless_keep_days_is_set_and_readable(project, monkeypatch):
    old, _ = turn(project, b"old")
    named = project.context.engine.capture(SnapshotRequest(str(project.root), name="release"))
    turn(project, b"only an undo has this")
    undone = project.recall(named)
    later(monkeypatch, 1000)
    recent, _ = turn(project, b"recent")
    for text in ({}, {"keep_days": '"a week"'}, {"keep_days": 7, "oops": "= ="}, {"keep_day": 7}):
        project.configure(**text)
        project.gc()
        assert find(project, old).snapshot.root

    project.configure(keep_days=7)
    project.gc()

    with pytest.raises(NotFound):
        find(project, old)
    assert [content_at(project, name) for name in (recent, named.id)] == [b"old", b"old"]
    project.undo(undone, outside="revert")
    assert (project.root / "large").read_bytes() == b"only an undo has this"


@pytest.mark.parametrize("keeper", [None, "name", "recent"])
def test_the_objects_of_a_deleted_repository_go_after_30_days(project, monkeypatch, keeper):
    story = GitStory(project)
    original = look(project.root)
    if keeper == "name":
        project.context.engine.capture(SnapshotRequest(str(project.root), name="with git"))
    story.turn("true")
    first = story.message
    if keeper != "recent":
        story.turn("rm -rf .git")
    later(monkeypatch, 31)
    story.turn("rm -rf .git")

    project.gc()

    outcome = project.recall(first, outside="revert")
    if keeper:
        assert look(project.root) == original
    else:
        assert project.store.size_of_kept() < 100
        assert moves(outcome.plan) == {"the repository was deleted": "leave"}
        assert not (project.root / ".git").exists()
