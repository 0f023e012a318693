"""A large restore skips work that it has just done. No shortcut may lose a byte or hide a change."""

import errno
import mmap
import os
import random
import sqlite3
import threading
from contextlib import ExitStack, closing, suppress

import pytest

from recall_tui.errors import RecallError, Refused
from recall_tui.snapshots.capture import read_pool
from recall_tui.snapshots.model import NotFound, PlanChanged
from recall_tui.snapshots.restore import swap, writers, writing
from recall_tui.snapshots.storage import checked_copies
from recall_tui.snapshots.storage.large_records import extents
from recall_tui.system.permissions import can_link
from tests.repositories.story import Story
from tests.restore import disk
from tests.restore.disk import file
from tests.restore.project import actions, git
from tests.restore.test_healing import only_pack, rot_silently
from tests.support.waiting import until

PATHS = [f"part{number % 7}/{number}" for number in range(swap.BULK + 50)]
OLD = {path: file(f"old {path}") for path in PATHS}
NOISE = {path: random.Random(path).randbytes(100) for path in PATHS}

needs_links = pytest.mark.skipif(not can_link(), reason="This user cannot make links.")


@pytest.fixture(autouse=True)
def quick_refusals(monkeypatch):
    """A refusal does not wait to see whether its files keep changing."""
    monkeypatch.setattr(writers, "_QUIET", 0)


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


def test_a_full_disk_in_one_thread_leaves_nothing_of_the_others_writing(scanned, monkeypatch):
    snapshot = rewritten(scanned)
    before, written, failed = scanned.read(), [], threading.Event()

    def write(content, entry, slot, *rest, write=writing.write):
        if slot.endswith(os.fsencode(os.sep + "0.new")):
            until(lambda: written)
            failed.set()
            raise OSError(errno.ENOSPC, "No space left on device")
        written.append(slot)
        until(failed.is_set)
        return write(content, entry, slot, *rest)

    with monkeypatch.context() as patch, pytest.raises(RecallError, match=r"space|full"):
        patch.setattr(writing, "write", write)
        scanned.recall(snapshot)

    assert len(written) == len(PATHS) // 2
    assert scanned.read() == before
    assert not list(scanned.root.rglob(".recall-tui-*"))


def test_a_database_that_is_opened_just_before_the_confirmation_stays(project):
    database = project.root / "app.db"
    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        connection.execute("CREATE TABLE notes (text)")
        snapshot = rewritten(project)
        connection.execute("INSERT INTO notes VALUES ('earlier')")
    proposal = project.propose(snapshot)
    assert "app.db" in actions(proposal.plan)

    with closing(sqlite3.connect(database, isolation_level=None)) as connection:
        with suppress(PlanChanged):
            project.perform(proposal)
        assert connection.execute("SELECT count(*) FROM notes").fetchone() == (1,)
        connection.execute("INSERT INTO notes VALUES ('later')")

    with closing(sqlite3.connect(database)) as connection:
        assert connection.execute("SELECT * FROM notes").fetchall() == [("earlier",), ("later",)]


def test_a_log_that_is_opened_just_before_the_confirmation_stays(project):
    snapshot = rewritten(project)
    project.put({"run.log": "earlier\n"})
    proposal = project.propose(snapshot)
    assert "run.log" in actions(proposal.plan)

    with open(project.root / "run.log", "ab") as log:
        with suppress(PlanChanged):
            project.perform(proposal)
        log.write(b"later\n")

    assert (project.root / "run.log").read_bytes() == b"earlier\nlater\n"


def test_an_exclusion_of_a_missing_file_just_before_the_confirmation_holds(project):
    snapshot = rewritten(project)
    (project.root / PATHS[9]).unlink()
    proposal = project.propose(snapshot)
    project.exclude(f"{PATHS[9]}\n")

    with pytest.raises(PlanChanged, match=PATHS[9]):
        project.perform(proposal)


def test_a_snapshot_that_is_deleted_just_before_the_confirmation_is_not_called_damaged(project):
    proposal = project.propose(snapshot := rewritten(project))
    project.delete_snapshots(snapshot)

    with pytest.raises(NotFound, match="has been deleted"):
        project.perform(proposal)


def test_a_merge_that_gc_drops_just_before_the_confirmation_is_made_again(project):
    story = Story(project, "true")
    project.put(OLD | {"both": "1\n2\n3\n4\n5\n"})
    story.turn("for path in part*/*; do echo agent > $path; done; printf 'agent\\n2\\n3\\n4\\n5\\n' > both")
    project.snapshot({"both": "agent\n2\n3\n4\nown\n"})
    proposal = story.propose(outside="keep")
    project.gc()

    project.perform(proposal)

    assert (project.root / "both").read_text() == "1\n2\n3\n4\nown\n"


def test_a_snapshot_that_turns_out_late_just_before_the_confirmation_voids_the_plan(project):
    story = Story(project, "true")
    project.put(OLD)
    story.begin()
    start = story.step("for path in part*/*; do echo agent > $path; done")
    story.end()
    proposal = story.propose()
    project.context.engine.local().mark_late(project.store.catalog.since(start.position)[-2])
    assert not proposal.plan.outside

    with pytest.raises(PlanChanged):
        project.perform(proposal)

    assert story.propose().plan.outside


def put_a_link_in_place_of(project):
    project.root.rename(project.scratch / "moved")
    disk.put(project.scratch, {"other/secret": "secret"})
    project.root.symlink_to(project.scratch / "other", target_is_directory=True)


@needs_links
def test_a_link_that_takes_the_workspaces_place_just_before_the_confirmation_is_not_followed(project):
    proposal = project.propose(rewritten(project))
    store, position = project.store, project.store.catalog.last_position()
    put_a_link_in_place_of(project)

    with pytest.raises(Refused, match="leads through a link"):
        project.perform(proposal)

    assert store.catalog.last_position() == position


@needs_links
def test_a_link_that_takes_the_workspaces_place_during_the_restore_is_not_followed(project, monkeypatch):
    proposal, store = project.propose(rewritten(project)), project.store

    def stage(self, progress, stage=swap.Swap.stage):
        put_a_link_in_place_of(project)
        stage(self, progress)

    monkeypatch.setattr(swap.Swap, "stage", stage)

    with pytest.raises(PlanChanged):
        project.perform(proposal)

    assert git(project.root, "hash-object", "secret").strip() not in git(
        store.git_dir, "cat-file", "--batch-all-objects", "--batch-check"
    )


def test_a_workspace_that_is_deleted_just_before_the_confirmation_is_not_made_again(project):
    proposal = project.propose(rewritten(project))
    disk.remove(project.root)

    with pytest.raises(PlanChanged):
        project.perform(proposal)

    assert not project.root.exists()


def test_a_write_that_no_timestamp_shows_stays_the_users_own(scanned):
    story = Story(scanned, "true")
    scanned.put(OLD)
    story.turn("for path in part*/*; do echo agent > $path; done")
    with open(scanned.root / PATHS[9], "r+b") as opened, mmap.mmap(opened.fileno(), 0) as page:
        page[:5] = b"agent"
        scanned.grow_old()
        proposal = story.propose()
        page[:5] = b"later"

    with pytest.raises(PlanChanged):
        scanned.perform(proposal)

    assert list(story.propose().plan.outside) == [PATHS[9]]
