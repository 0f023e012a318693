"""When something goes wrong or someone else writes, a restore changes nothing and loses nothing."""

import errno
import itertools
import os
import stat
from functools import partial

import pytest

from recall_tui.errors import RecallError
from recall_tui.recall.recovery import recover
from recall_tui.snapshots.model import Damaged, PlanChanged
from tests.restore import disk
from tests.restore.children import KILLED, at_step, before_each_step, die, in_child, kill_points
from tests.restore.disk import file, folder, link
from tests.support.skips import ON_WINDOWS

THEN = {"a": "a", "d/b": "b", "gone": "gone", "z": "z"}
SINCE = {"a": "agent", "d/b": "agent", "gone": None, "new/c": "agent", "z": "agent"}


@pytest.fixture
def proposal(scanned):
    snapshot = scanned.snapshot(THEN)
    scanned.put(SINCE)
    return scanned.propose(snapshot)


def failure_of(project, proposal, prepare):
    def attempt():
        prepare()
        with pytest.raises(RecallError) as raised:
            project.perform(proposal)
        return raised.value

    return in_child(project, attempt)


def limit_file_size(size):
    import resource

    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@pytest.mark.parametrize("loss", ["all packs", "the pack with one file", "some bytes"])
def test_a_damaged_store_changes_nothing(project, loss):
    project.snapshot({"a": os.urandom(50_000)})
    [pack] = (path for path in project.packs() if path.suffix == ".pack")
    snapshot = project.snapshot({"b": "b"})
    project.put({"a": "edited", "b": "edited", "c": "new"})
    before = project.read()
    if loss == "some bytes":
        pack.write_bytes(pack.read_bytes()[:20_000] + bytes(8) + pack.read_bytes()[20_008:])
    else:
        for path in project.packs() if loss == "all packs" else (pack, pack.with_suffix(".idx")):
            path.unlink()
    with pytest.raises(Damaged):
        project.recall(snapshot)
    assert project.read() == before
    with project.round_trip():
        project.put({"a": "again"})
    project.delete_snapshots()


def test_a_write_that_fails_halfway_changes_nothing(project):
    snapshot = project.snapshot({"a": "a", "large": bytes(3 << 20), "z": "z"})
    original = project.read()
    project.put({"a": "edited", "large": None, "z": "edited"})
    before = disk.identities(project.root)
    assert "too large" in str(failure_of(project, project.propose(snapshot), limit_file_size(1 << 20)))
    assert disk.identities(project.root) == before
    project.check_recall(snapshot, original)


def test_nothing_is_written_when_the_safety_snapshot_fails(project):
    snapshot = project.snapshot({"a": "a"})
    project.put({"a": os.urandom(2 << 20)})
    proposal, before, packs = project.propose(snapshot), disk.identities(project.root), project.packs()

    def fill_the_disk():
        project.propose(snapshot)
        at_step("open", "restoring", limit_file_size(1 << 20))

    assert "too large" in str(failure_of(project, proposal, fill_the_disk))
    assert disk.identities(project.root) == before
    assert project.context.queries.operations() == []
    assert [path.name for path in set(project.packs()) - set(packs) if path.name.startswith("tmp")] == []


def test_a_full_disk_at_any_step_leaves_all_or_nothing(scanned, proposal):
    before, outcomes = scanned.read(), []
    disk.put(expected := scanned.scratch / "expected", THEN)

    def attempt(number):
        steps = itertools.count()

        def fail(step, path):
            if step != "os.remove" and path != os.devnull and next(steps) == number:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        scanned.context.engine.plan(proposal.plan.request)
        before_each_step(fail)
        try:
            scanned.perform(proposal)
        except RecallError:
            return "failed"
        return "done" if next(steps) > number else "undisturbed"

    points = kill_points()
    while "undisturbed" not in outcomes:
        outcomes.append(in_child(scanned, partial(attempt, next(points))))
        if outcomes[-1] != "failed":
            recover(scanned.context)
            assert scanned.read() == disk.read(expected), outcomes
            scanned.undo_latest()
        assert scanned.read() == before, outcomes
    assert outcomes.count("failed") > (3 if ON_WINDOWS else 20)


@pytest.mark.parametrize("edit", [{"a": "the user's"}, {"other": "the user's"}, {"gone": "the user's"}])
def test_a_change_after_the_preview_stops_the_restore(project, edit):
    snapshot = project.snapshot(THEN)
    project.put(SINCE)
    proposal = project.propose(snapshot)
    project.put(edit)
    before = disk.identities(project.root)
    with pytest.raises(PlanChanged):
        project.perform(proposal)
    assert disk.identities(project.root) == before


@pytest.mark.parametrize(
    "edit",
    [
        {"a": "the user's"},
        {"a": None},
        {"a": folder(), "a/inside": "the user's"},
        {"gone": "the user's"},
        {"new/more": "the user's"},
    ],
    ids=["edited", "deleted", "now a folder", "name taken", "folder filled"],
)
def test_a_change_after_the_safety_snapshot_stops_the_restore(scanned, proposal, edit):
    disk.put(expected := scanned.scratch / "expected", scanned.read())
    disk.put(expected, edit)
    error = failure_of(scanned, proposal, lambda: at_step("catalog", "moving", lambda: scanned.put(edit)))
    assert isinstance(error, PlanChanged)
    assert scanned.read() == disk.read(expected)


def test_a_folder_that_becomes_a_link_during_the_restore_is_not_entered(scanned, proposal):
    disk.put(outside := scanned.scratch / "outside", {"c": "agent"})
    expected = {path: item for path, item in scanned.read().items() if path != "new/c"} | {"new": link(outside)}
    before = disk.identities(outside)
    failure_of(scanned, proposal, lambda: at_step("catalog", "moving", lambda: scanned.put({"new": link(outside)})))
    assert (scanned.read(), disk.identities(outside)) == (expected, before)


def test_a_file_made_while_its_name_is_free_stays_and_the_old_one_can_be_found(scanned, proposal):
    before = scanned.read()
    error = failure_of(scanned, proposal, lambda: at_step("move", "/z", lambda: scanned.put({"z": "the user's"})))
    assert scanned.read() == before | {"z": file("the user's")}
    assert error.problem.values["paths"] == "z"
    scanned.check_recall(scanned.context.queries.find(error.hint.values["name"]), before)


def test_an_edit_that_is_in_no_snapshot_and_cannot_return_is_rescued(scanned, proposal):
    def edit_twice():
        at_step("os.rename", "/z", lambda: scanned.put({"z": "first edit"}))
        at_step("move", "/z", lambda: scanned.put({"z": "second edit"}))

    failure_of(scanned, proposal, edit_twice)
    [news] = recover(scanned.context)
    assert scanned.read()["z"] == file("second edit")
    assert scanned.read()[news.values["paths"]] == file("first edit")


def test_what_a_program_writes_to_a_file_that_has_just_moved_aside_is_rescued(scanned, proposal):
    def recall_beside_a_writer():
        with open(scanned.root / "z", "ab", buffering=0) as log:
            at_step("catalog", "done", lambda: log.write(b" and more"))
            return scanned.perform(proposal).notices

    [news] = in_child(scanned, recall_beside_a_writer)
    assert scanned.read()["z"] == file("z")
    assert scanned.read()[news.values["paths"]] == file("agent and more")


def test_restores_and_recovery_work_where_folders_cannot_be_flushed(scanned, monkeypatch):
    refused = []

    def flush(descriptor, fsync=os.fsync):
        if stat.S_ISDIR(os.fstat(descriptor).st_mode):
            refused.append(descriptor)
            raise OSError(errno.EINVAL, os.strerror(errno.EINVAL))
        fsync(descriptor)

    monkeypatch.setattr(os, "fsync", flush)
    scanned.put(THEN)
    with scanned.round_trip() as snapshot:
        scanned.put(SINCE)
    before = scanned.read()
    assert in_child(scanned, lambda: (at_step("move", "/z", die), scanned.recall(snapshot))) == KILLED
    assert "rolled back" in str(recover(scanned.context)[0])
    assert scanned.read() == before and refused
