"""Random edits, snapshots, recalls, undos and gc against a model, and a session and a user who take turns at git.

RECALL_TUI_EXAMPLES=5000 makes it a long run, and RECALL_TUI_SEED picks other examples.
"""

import os
import random
import tempfile
from collections import Counter
from contextlib import nullcontext, suppress

import pytest
from hypothesis import HealthCheck, Phase, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.repositories.ledger import Ledger
from tests.repositories.story import sh
from tests.restore import model, session_model
from tests.restore.disk import file, folder, link_or_file
from tests.restore.examples import IS_SHORT_RUN, examples
from tests.restore.project import Project
from tests.restore.session_model import Event, changed, read_git, staged, without_staged
from tests.restore.test_elsewhere import Agent

EXAMPLES = examples(30, on_windows=2)
SEED = int(os.environ.get("RECALL_TUI_SEED", "0"))

# Few names, so that they collide.
paths = st.lists(st.sampled_from(["a", "b", "x.log"]), min_size=1, max_size=3).map("/".join)
files = st.builds(file, st.sampled_from(["", "one", "two", "three\r\n"]), st.sampled_from([0o644, 0o600, 0o755]))
items = st.one_of(files, files, st.just(folder()), st.builds(link_or_file, st.sampled_from(["a", "..", "nowhere"])))
patterns = st.lists(st.sampled_from(["*.log", "b/", "a"]), unique=True, max_size=2).map("\n".join)
picks = st.integers(0, 20)


class Machine(RuleBasedStateMachine):
    def __init__(self, parent, watched, counts):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory(dir=parent)
        self.project, self.counts = Project(self.scratch.name, watched=watched), counts
        self.snapshots, self.operations = [], []

    def teardown(self):
        self.project.close()
        self.project.fsck()
        self.scratch.cleanup()

    def existing(self, pick, *kinds):
        found = [p for p, item in sorted(self.project.read().items()) if item.kind in kinds and ".gitignore" not in p]
        return found[pick % len(found)] if found else None

    def make_way(self, path):
        for above in model.lineage(path)[:-1]:
            if not model.is_folder(self.project.read().get(above)):
                self.project.put({above: folder()})

    @initialize(start=st.dictionaries(paths, items, min_size=2, max_size=6))
    def begin(self, start):
        self.counts["examples"] += 1
        self.edit(start)
        self.snapshot()

    @rule(edits=st.dictionaries(paths, items, min_size=1, max_size=3))
    def edit(self, edits):
        self.counts["edit"] += len(edits)
        for path, item in edits.items():
            self.make_way(path)
            self.project.put({path: item})

    @rule(pick=picks)
    def delete(self, pick):
        if path := self.existing(pick, "file", "folder", "link"):
            self.counts["delete"] += 1
            self.project.put({path: None})

    @rule(pick=picks, new=paths)
    def rename(self, pick, new):
        old = self.existing(pick, "file", "folder", "link")
        if old and not model.within(new, {old}) and not model.within(old, {new}):
            self.counts["rename"] += 1
            self.make_way(new)
            self.project.put({new: None})
            os.rename(self.project.root / old, self.project.root / new)

    @rule(pick=picks, mode=st.sampled_from([0o700, 0o750, 0o755, 0o777]))
    def chmod(self, pick, mode):
        if path := self.existing(pick, "file", "folder"):
            self.counts["chmod"] += 1
            os.chmod(self.project.root / path, mode)

    @rule(pick=picks, new=paths)
    def hard_link(self, pick, new):
        """The watcher learns of a link by seeing it at a snapshot, which it cannot inside an ignored folder."""
        if old := self.existing(pick, "file"):
            with suppress(FileExistsError):
                os.link(self.project.root / old, self.project.root / new.replace("/", "-"))
                self.counts["hard link"] += 1
                self.snapshot()

    @rule(pick=st.none() | picks, rules=patterns)
    def change_ignore_rules(self, pick, rules):
        self.counts["ignore rules"] += 1
        place = (pick is not None and self.existing(pick, "folder")) or "."
        self.project.put({f"{place}/.gitignore": rules or None})

    @rule(edits=st.dictionaries(paths, items, max_size=2))
    def edit_and_snapshot(self, edits):
        self.edit(edits)
        self.snapshot()

    def snapshot(self):
        self.counts["snapshot"] += 1
        snapshot, now = self.project.snapshot(), self.project.read()
        assert self.project.stored(snapshot) == model.blob_ids(model.visible(now))
        self.snapshots.append((snapshot, now))

    @rule(pick=picks, edits=st.dictionaries(paths, items, max_size=2))
    def edit_and_recall(self, pick, edits):
        self.edit(edits)
        self.recall_part(pick, [], [])

    @rule(pick=picks, only=st.lists(paths, max_size=2), without=st.lists(paths, max_size=1))
    def recall_part(self, pick, only, without):
        def chosen(path):
            return (not only or model.within(path, only)) and not model.within(path, without)

        def picked(path):
            return path in only or model.within(path, set(only) & ignored_folders)

        self.counts["recall"] += 1
        (snapshot, then), now = self.snapshots[pick % len(self.snapshots)], self.project.read()
        guarded = model.guarded(now, then)
        ignored_folders = {path for state in (now, then) for path in model.ignored(state) - model.unsaved(state)}
        outcome = self.project.recall(snapshot, only=tuple(only), without=tuple(without))
        # Only a snapshot that left something out can take a file for one that has moved.
        moved = {item.path for item in outcome.plan.skipped if item.reason is SkipReason.MOVED}
        assert not moved or model.unsaved(then)
        self.counts["left as moved"] += len(moved)
        self.counts["guarded files moved"] += sum(change.guarded for change in outcome.plan.changes)
        expected = model.recalled(now, then, lambda path: chosen(path) and path not in moved, picked)
        self.check(outcome, now, expected, guarded)

    @precondition(lambda self: self.operations)
    @rule(pick=picks)
    def undo(self, pick):
        self.counts["undo"] += 1
        (undone, before, after, guarded), now = self.operations[-1 - pick % len(self.operations)], self.project.read()
        expected = model.undone(now, before, after, guarded)
        assert now != after or expected == before
        self.check(self.project.undo(undone, outside="revert"), now, expected, guarded)

    @rule(pick=st.none() | picks)
    def gc(self, pick):
        self.counts["gc"] += 1
        if pick is not None and len(self.snapshots) > 1:
            self.project.delete_snapshots(self.snapshots.pop(pick % len(self.snapshots))[0])
        else:
            self.project.gc()

    @rule(pick=picks)
    def pause(self, pick):
        self.project.grow_old()
        if pick % 4 == 1:  # seldom, or the watcher would have nothing to do
            self.counts["restart"] += 1
            self.project.close()

    def check(self, outcome, before, expected, guarded):
        assert self.project.read() == expected
        old, new = model.blob_ids(before), model.blob_ids(expected)
        replaced = {path: old[path] for path in old if before[path] != expected.get(path)}
        safety = self.project.context.queries.find(outcome.operation.before)
        assert replaced.items() <= self.project.stored(safety).items()
        shown = {change.path for change in outcome.plan.changes if not change.is_folder}
        assert shown == {path for path in old | new if before.get(path) != expected.get(path)}
        self.counts["files moved"] += len(shown)
        self.operations.append((outcome, before, expected, guarded))


START = """
git init -q -b main --template=; git config user.name T; git config user.email t@example.com
echo .env > .gitignore; echo 0 > notes; git add .; git commit -qm First; git branch side
"""
GIT_MOVES = {
    "add": "echo {n} > f{n}; git add f{n}",
    "commit": "echo {n} > f{n}; git add f{n}; git commit -qm {n}",
    "branch": "git branch b{n}",
    "new branch": "git checkout -qb b{n}",
    "checkout": "git checkout -q {branch}",
    "delete branch": "git branch -qD {branch}",
    "stash": "echo {n} > notes; git stash push -qm {n} -- notes",
    "drop stash": "git stash drop -q",
}
REPOSITORIES = ("project", "other")
FILES = {"guarded": "project/.env", "elsewhere": "home/rc"}


class SessionMachine(RuleBasedStateMachine):
    """It has the workspace's repository, another folder's, a guarded file and a file elsewhere.

    Each step takes many processes, so there are few examples. Hypothesis would fill those with its simplest values, and
    so picks only the rules.
    """

    def __init__(self, parent, watched, counts):
        super().__init__()
        self.scratch = tempfile.TemporaryDirectory(dir=parent)
        self.project, self.counts = Project(self.scratch.name, watched=watched), counts
        self.top, self.agent = self.project.scratch, Agent(self.project)
        sh(self.top, f"cd project{START}cp -r . ../other; echo 0 | tee .env > ../home/rc")
        self.now = {place: self.read(place) for place in (*REPOSITORIES, "files")}
        self.trails = {place: [] for place in self.now}
        self.messages, self.operations, self.made = [], [], 0
        self.counts["examples"] += 1
        self.chance = random.Random(f"{SEED} {self.counts['examples']}")

    def teardown(self):
        self.project.close()
        self.project.fsck()
        assert not sh(self.top, "for r in project other; do git -C $r fsck --no-dangling --no-progress 2>&1; done")
        self.scratch.cleanup()

    def read(self, place):
        if place in REPOSITORIES:
            return read_git(self.top / place)
        return {name: file.read_text() for name, path in FILES.items() if (file := self.top / path).exists()}

    def note(self, place, *, is_own):
        self.trails[place].append(event := Event(is_own, self.now[place], self.read(place)))
        self.now[place] = event.after
        return event

    @initialize()
    def turn(self):
        with self.agent.turn() as message:
            self.messages.append((message, dict(self.now), {place: len(trail) for place, trail in self.trails.items()}))
            for place in self.chance.choices([*REPOSITORIES, "files"], [3, 2, 1], k=self.chance.randint(3, 8)):
                is_own, pick = self.chance.random() < 0.7, self.chance.randrange(100)
                move = self.chance.choice(list(FILES if place == "files" else GIT_MOVES))
                self.made += 1
                self.counts[f"{move} by {'agent' if is_own else 'user'}"] += 1
                self.agent.folders = (str(self.top / place),) * (place == "other")
                (self.move_file if place == "files" else self.move_git)(is_own, place, move, pick)
                self.note(place, is_own=is_own)

    def move_file(self, is_own, _place, name, pick):
        file, by_shell = self.top / FILES[name], name == "guarded" and pick % 2
        with self.agent.step(None if by_shell else file) if is_own else nullcontext():
            file.write_text(f"{self.made}\n")
            if is_own and by_shell and pick % 4 == 3:
                file.unlink()

    def move_git(self, is_own, place, move, pick):
        branches = [name.removeprefix("refs/heads/") for name in self.now[place] if name.startswith("refs/")]
        script = GIT_MOVES[move].format(n=self.made, branch=branches[pick % len(branches)])
        if move == "checkout" and not is_own:  # With no step in between, to go away and come back is not to move.
            self.write_in_git(place)
        with self.agent.step() if is_own else nullcontext():
            sh(self.top / place, script, check=False)
        if move == "checkout" and not is_own:
            self.write_in_git(place)

    def write_in_git(self, place):
        with self.agent.step():
            (self.top / place / ".git/COMMIT_EDITMSG").write_text(os.urandom(8).hex())

    def choose_git(self):
        return self.chance.choice(["restore", "restore", "restore", "keep"])

    @rule()
    def turn_and_recall(self):
        self.turn()
        self.recall()
        if self.chance.random() < 0.5:
            self.undo()

    @rule()
    def recall(self):
        git = self.choose_git()
        self.counts[f"recall, {git}"] += 1
        message, then, starts = self.chance.choice(self.messages)
        trails = {place: trail[starts[place] :] for place, trail in self.trails.items()}
        events = self.operate(self.project.recall(message, git=git, outside="revert"))
        for name in FILES:
            now, result = events["files"].before, events["files"].after.get(name)
            assert result == session_model.file_recalled(name, trails["files"], now, is_elsewhere=name == "elsewhere")
        for place in REPOSITORIES:
            (_, now, result), theirs = events[place], [event for event in trails[place] if not event.is_own]
            if git == "keep" or not any(map(changed, theirs)):
                assert list(result.items()) == list((now if git == "keep" else then[place]).items())
                continue
            assert without_staged(result) == session_model.git_recalled(then[place], trails[place], now)
            # What only the agent staged must not be left for the user's next commit.
            assert staged(result) <= staged(then[place]).union(*map(changed, theirs))

    @precondition(lambda self: self.operations)
    @rule()
    def undo(self):
        if self.chance.random() < 0.5:
            self.turn()
        git = self.choose_git()
        self.counts[f"undo, {git}"] += 1
        outcome, undone = self.chance.choice([*self.operations, *self.operations[-1:] * 3])
        events = self.operate(self.project.undo(outcome, git=git, outside="revert"))
        (_, now, result), (_, before, after) = events["files"], undone["files"]
        for name in FILES:
            is_as_left = now.get(name) == after.get(name) or name not in now
            assert result.get(name) in ({before.get(name), now.get(name)} if is_as_left else {now.get(name)})
        assert now != after or result == before
        for place in REPOSITORIES:
            (_, now, result), (_, before, after) = events[place], undone[place]
            if git == "keep" or now == after:
                assert list(result.items()) == list((now if git == "keep" else before).items())
            else:
                assert without_staged(result) == session_model.git_undone(undone[place], now)

    def operate(self, outcome):
        events = {place: self.note(place, is_own=True) for place in self.now}
        self.counts.update(f"went back in {place}" for place, event in events.items() if changed(event))
        self.operations.append((outcome, events))
        return events


def run(machine, project, examples, steps, **more):
    counts, quiet = Counter(), list(HealthCheck)
    options = settings(
        max_examples=examples,
        stateful_step_count=steps,
        deadline=None,
        database=None,
        suppress_health_check=quiet,
        **more,
    )
    run_state_machine_as_test(seed(SEED)(lambda: machine(project.scratch, project.watched, counts)), settings=options)
    print(dict(counts))
    return counts


@pytest.mark.timeout(300 + 5 * EXAMPLES)
@pytest.mark.slow
def test_the_engine_agrees_with_a_simple_model(project):
    run(Machine, project, EXAMPLES, 40)


@pytest.mark.timeout(300 + 5 * EXAMPLES)
@pytest.mark.slow
def test_git_guarded_files_and_files_elsewhere_agree_with_a_simple_model(watched):
    counts = run(SessionMachine, watched, max(EXAMPLES // 6, 2), 6, phases=[Phase.generate])
    assert IS_SHORT_RUN or all(counts[f"went back in {place}"] for place in (*REPOSITORIES, "files"))


def test_the_model_notices_if_the_users_moves_in_git_pass_for_the_sessions(watched, monkeypatch):
    monkeypatch.setattr(Ledger, "_give_away", lambda *_: None)
    with pytest.raises(AssertionError, match=r"refs/heads|stash/"):
        run(SessionMachine, watched, 30, 6, phases=[Phase.generate], report_multiple_bugs=False)
