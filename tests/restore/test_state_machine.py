"""Random edits, snapshots, recalls, undos and gc against a model.

RECALL_TUI_EXAMPLES=5000 makes it a long run, and RECALL_TUI_SEED picks other examples.
"""

import os
import tempfile
from collections import Counter
from contextlib import suppress

import pytest
from hypothesis import HealthCheck, seed, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, precondition, rule, run_state_machine_as_test

from recall_tui.snapshots.model import SkipReason
from tests.restore import model
from tests.restore.disk import file, folder, link_or_file
from tests.restore.examples import examples
from tests.restore.project import Project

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


@pytest.mark.timeout(300 + 5 * EXAMPLES)
@pytest.mark.slow
def test_the_engine_agrees_with_a_simple_model(project):
    counts = Counter()
    options = settings(
        max_examples=EXAMPLES,
        stateful_step_count=40,
        deadline=None,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(seed(SEED)(lambda: Machine(project.scratch, project.watched, counts)), settings=options)
    print(dict(counts))
