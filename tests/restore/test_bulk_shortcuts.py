"""A large restore skips work that it has just done. No shortcut may lose a byte or hide a change."""

import errno
import mmap
import os
import random
import threading
from contextlib import ExitStack

import pytest

from recall_tui.errors import RecallError
from recall_tui.snapshots.capture import read_pool
from recall_tui.snapshots.model import PlanChanged
from recall_tui.snapshots.restore import fresh_plans, goals, swap, writers, writing
from recall_tui.snapshots.storage import checked_copies
from recall_tui.snapshots.storage.large_records import extents
from tests.repositories.story import Story
from tests.restore.disk import file
from tests.restore.project import git
from tests.restore.test_healing import only_pack, rot_silently
from tests.support.waiting import until

PATHS = [f"part{number % 7}/{number}" for number in range(swap.BULK + 50)]
OLD = {path: file(f"old {path}") for path in PATHS}
NOISE = {path: random.Random(path).randbytes(100) for path in PATHS}


@pytest.fixture(autouse=True)
def no_hurry(monkeypatch):
    """A plan stays fresh on a slow machine too, and a refusal does not watch its files."""
    monkeypatch.setattr(fresh_plans, "FRESH_SECONDS", 3600)
    monkeypatch.setattr(writers, "_QUIET", 0)


@pytest.fixture
def plans(monkeypatch):
    made = []

    def plan(*arguments, plan=goals.plan, **options):
        made.append(plan(*arguments, **options))
        return made[-1]

    monkeypatch.setattr(goals, "plan", plan)
    return made


def rewritten(project):
    """Returns a snapshot since which every file has changed. The store has the new versions."""
    snapshot = project.snapshot(OLD)
    project.put(NOISE)
    project.grow_old()
    project.snapshot()
    return snapshot


def test_only_the_file_whose_copy_has_rotted_is_saved_again(project, monkeypatch):
    snapshot, read = rewritten(project), []
    oid = bytes.fromhex(git(project.root, "hash-object", PATHS[9]).decode())
    [pack] = [pack for pack in project.store.packs.glob("*.pack") if oid in extents(pack.with_suffix(""))]
    rot_silently(pack, extents(pack.with_suffix(""))[oid][0] + 50)
    before, proposal = project.read(), project.propose(snapshot)

    def read_file(path, *rest, read_file=read_pool.read_file):
        read.append(os.path.basename(os.fsdecode(path)))
        return read_file(path, *rest)

    def stage(self, progress, stage=swap.Swap.stage):
        saved.extend(read)
        stage(self, progress)

    saved = []
    monkeypatch.setattr(read_pool, "read_file", read_file)
    monkeypatch.setattr(swap.Swap, "stage", stage)
    outcome = project.perform(proposal)

    assert set(saved) == {"9"}
    project.undo(outcome)
    assert project.read() == before
    project.gc()


def test_a_delta_does_not_count_as_an_intact_copy(scanned):
    versions = [random.Random(0).randbytes(20_000) + b"%d" % number for number in range(4)]
    ids = {bytes.fromhex(scanned.stored(scanned.snapshot({"a": version}))["a"]) for version in versions}
    assert checked_copies.intact(scanned.store, ids) == ids

    scanned.gc()

    rows = [row.split() for row in git(scanned.store.git_dir, "verify-pack", "-v", only_pack(scanned)).splitlines()]
    whole = {bytes.fromhex(row[0].decode()) for row in rows if len(row) == 5 and row[1] == b"blob"}
    assert checked_copies.intact(scanned.store, ids) == ids & whole != ids


def test_writes_that_no_timestamp_shows_are_refused_once_and_then_saved(scanned):
    snapshot, paths = rewritten(scanned), ["part0/0", "part0/7"]
    with ExitStack() as stack:
        files = [stack.enter_context(open(scanned.root / path, "r+b")) for path in paths]
        pages = [stack.enter_context(mmap.mmap(opened.fileno(), 0)) for opened in files]
        for page in pages:
            page[:5] = b"first"  # Only the first write to a page moves the timestamps.
        scanned.grow_old()
        proposal = scanned.propose(snapshot)
        for page in pages:
            page[:5] = b"later"
    before = scanned.read()

    with pytest.raises(PlanChanged, match="part0/7"):
        scanned.perform(proposal)
    assert scanned.read() == before

    outcome = scanned.recall(snapshot)
    assert [(scanned.root / path).read_text() for path in paths] == [f"old {path}" for path in paths]
    scanned.undo(outcome)
    assert scanned.read() == before


def test_a_plan_that_is_confirmed_at_once_is_not_made_again(scanned, plans):
    scanned.recall(rewritten(scanned))

    assert len(plans) == 1
    assert {path: (scanned.root / path).read_text() for path in PATHS} == {path: f"old {path}" for path in PATHS}


@pytest.mark.parametrize("meanwhile", ["time passes", "a snapshot is taken", "another manifest is made"])
def test_any_other_plan_is_made_again(scanned, plans, monkeypatch, meanwhile):
    proposal = scanned.propose(snapshot := rewritten(scanned))
    if meanwhile == "time passes":
        monkeypatch.setattr(fresh_plans, "FRESH_SECONDS", 0)
    elif meanwhile == "a snapshot is taken":
        scanned.snapshot()
    else:
        scanned.propose(snapshot, without=(PATHS[9],))
    plans.clear()

    scanned.perform(proposal)

    assert len(plans) == 1
    assert (scanned.root / PATHS[9]).read_text() == f"old {PATHS[9]}"


@pytest.mark.parametrize("path", [PATHS[9], "part1/new"])
def test_an_edit_just_before_the_confirmation_stays_the_users_own(project, path):
    story = Story(project, "true")
    project.put(OLD)
    story.begin()
    story.step("for path in part*/*; do echo agent > $path; done")
    story.end()
    proposal = story.propose()
    project.put({path: "own"})
    before = project.read()

    with pytest.raises(PlanChanged, match=path):
        project.perform(proposal)

    assert project.read() == before
    assert list(story.propose().plan.outside) == [path]


def test_an_exclusion_just_before_the_confirmation_holds(project):
    proposal = project.propose(rewritten(project))
    project.exclude("part3/\n")
    before = project.read()

    with pytest.raises(PlanChanged):
        project.perform(proposal)

    assert project.read() == before


def test_a_failure_is_rolled_back_only_once_the_other_thread_has_ended(scanned, monkeypatch):
    snapshot = rewritten(scanned)
    before, moved, failed = scanned.read(), [], threading.Event()

    def move(source, destination, move=writing.move):
        if source.endswith(os.fsencode(os.sep + "0.new")):
            until(lambda: moved)
            failed.set()
            raise OSError(errno.EIO, "broken")
        if source.endswith(b".new"):
            moved.append(source)
            until(failed.is_set)
        else:
            counts.add(len(moved))
        move(source, destination)

    counts = set()
    monkeypatch.setattr(writing, "move", move)

    with pytest.raises(RecallError, match="broken"):
        scanned.recall(snapshot)

    assert counts == {len(PATHS) // 2}
    assert scanned.read() == before
