"""SIGKILL at any point loses nothing, and the next command says whether it finished or rolled back."""

import itertools
import os
import random
import threading
import time
from collections import Counter
from functools import partial

import pytest

from recall_tui.recall import maintenance, recovery
from recall_tui.snapshots.restore import swap
from recall_tui.snapshots.storage import upkeep
from tests.restore import disk
from tests.restore.children import KILLED, at_step, die, die_at_step, in_child, kill_points
from tests.restore.disk import file, folder, link_or_file
from tests.restore.model import blob_ids
from tests.support.skips import ON_WINDOWS

pytestmark = pytest.mark.thorough

THEN = {
    ".gitignore": file(".env\n"),
    ".env": file("guarded", 0o600),
    "edited": file("then"),
    "mode": file("same", 0o400),
    "private": folder(0o700),
    "private/deleted": file("then"),
    "swap": folder(0o750),
    "swap/inside": file("then"),
    "unswap": link_or_file("edited"),
}
NOW = {
    ".gitignore": file(".env\n"),
    "added": file("now"),
    "edited": file("now"),
    "mode": file("same"),
    "private": folder(),
    "swap": file("now"),
    "unswap": folder(),
    "unswap/inside": file("now"),
}


@pytest.fixture
def proposal(scanned):
    snapshot = scanned.snapshot(THEN)
    disk.lay_out(scanned.root, NOW)
    return scanned.propose(snapshot)


def crash(project, work, arm):
    """Returns whether the work was killed before its end."""

    def doomed():
        arm()
        work()

    return in_child(project, doomed) == KILLED


def crash_restore(project, proposal, step, ending):
    assert crash(project, lambda: project.perform(proposal), lambda: at_step(step, ending, die))


def recover(project):
    """Like a front end, it marks the notices as seen. They would otherwise return at every later start."""
    notices = recovery.recover(project.context)
    project.context.inbox.mark_seen(notices)
    return " ".join(map(str, notices))


def clean(project):
    """As `git clean` would."""
    for staging in list(project.root.rglob(".recall-tui-*")):
        disk.remove(staging)


@pytest.mark.parametrize("bulk", [swap.BULK, 1], ids=["small", "as in bulk"])
def test_a_kill_at_every_step_of_a_restore(scanned, proposal, monkeypatch, bulk):
    monkeypatch.setattr(swap, "BULK", bulk)

    def perform():
        swap.BULK = bulk  # A child that was not forked has not seen the patch.
        scanned.perform(proposal)

    outcomes = []
    for number in kill_points():
        if not crash(scanned, perform, partial(die_at_step, number)):
            break
        interrupted, news = scanned.store.marker.exists(), recover(scanned)
        outcomes.append("finished" if "finished" in news else "rolled back" if "rolled back" in news else "silent")
        assert bool(news) == interrupted
        assert "changed since" not in news
        assert scanned.read() == (THEN if "finished" in outcomes else NOW), number
        scanned.fsck()
        if "finished" in outcomes:
            scanned.undo_latest()
            assert scanned.read() == NOW
    assert scanned.read() == THEN
    assert [outcome for outcome, _ in itertools.groupby(outcomes)][:3] == ["silent", "rolled back", "finished"]
    print(Counter(outcomes))


def test_a_rebuilt_catalog_still_knows_that_the_last_restore_was_over(scanned, proposal):
    earlier = scanned.perform(proposal).operation.id
    marker, catalog = scanned.store.marker, list(scanned.store.folder.glob("catalog.sqlite*"))
    scanned.close()
    for path in catalog:
        path.unlink(missing_ok=True)
    marker.write_text("the-next")  # That one was killed before it had a journal.

    news = recover(scanned)

    assert "the-next" in news
    assert earlier not in news


def test_a_kill_at_every_step_of_a_first_snapshot(scanned):
    scanned.put(THEN)
    for number in kill_points():
        scanned.close()  # Windows does not let an open catalog be removed.
        disk.remove(scanned.home.root)
        if not crash(scanned, scanned.snapshot, partial(die_at_step, number)):
            break
        scanned.fsck()
        assert recover(scanned) == ""
        assert scanned.stored(scanned.snapshot()) == blob_ids(THEN)
    assert number > 10
    print(number)


def test_a_kill_at_every_step_of_gc(scanned):
    kept = scanned.snapshot(THEN)
    for number in kill_points():
        upkeep.delete(scanned.store, [scanned.snapshot({"edited": f"only in {number}"}).id])
        if not crash(scanned, scanned.gc, partial(die_at_step, number)):
            break
        scanned.fsck()
        scanned.check_recall(kept, THEN)
        scanned.gc()
    assert number > 10
    print(number)


@pytest.mark.parametrize("cleaned", [False, True], ids=["staging intact", "staging deleted"])
def test_a_second_kill_at_every_step_of_the_recovery(scanned, proposal, cleaned):
    for number in kill_points():
        crash_restore(scanned, proposal, "catalog", "done")
        if cleaned:
            clean(scanned)
        if not crash(scanned, lambda: scanned.context.recover_quietly(), partial(die_at_step, number)):
            break
        news = recover(scanned)
        assert (scanned.read(), news.count("rolled back"), "changed since" in news) == (NOW, 1, False), number
        scanned.fsck()
    assert scanned.read() == NOW
    print(number)


def test_a_file_half_written_by_a_recovery_never_reaches_the_workspace(scanned, proposal):
    crash_restore(scanned, proposal, "catalog", "done")
    clean(scanned)

    def truncate_and_die():
        for path in scanned.root.glob(".recall-tui-*/*.rewritten"):
            path.write_bytes(b"n")
        die()

    assert crash(scanned, lambda: recover(scanned), lambda: at_step("move", "/edited", truncate_and_die))
    recover(scanned)
    assert scanned.read() == NOW


@pytest.mark.parametrize(
    ("step", "ending", "outcome"),
    [
        ("catalog", "moving", "rolled back"),
        ("os.rename", "/mode", "rolled back"),
        ("move", "/edited", "rolled back"),
        ("catalog", "done", "rolled back"),
        ("catalog", "concluded", "finished") if ON_WINDOWS else ("os.chmod", "/swap", "finished"),
    ],
    ids=["staged", "half taken out", "all taken out", "all put in", "done"],
)
def test_files_edited_since_the_crash_are_left_and_listed(scanned, proposal, step, ending, outcome):
    crash_restore(scanned, proposal, step, ending)
    edits = {"edited": file("mine"), "private/deleted": file("mine"), "unrelated": file("mine")}
    scanned.put(edits)
    said, left, where = recovery.recover(scanned.context)
    assert outcome in str(said)
    assert left.values["paths"] == "edited, private/deleted"
    assert scanned.read() == (THEN if outcome == "finished" else NOW) | edits
    guarded = {".env": THEN[".env"]} if outcome == "finished" else {}  # A new guarded file stays unless it is ticked.
    scanned.check_recall(scanned.context.queries.find(where.values["name"]), NOW | guarded)


def test_a_recovery_saves_the_files_first(scanned, proposal):
    crash_restore(scanned, proposal, "catalog", "done")
    recover(scanned)
    assert scanned.stored(maintenance.snapshots(scanned.context, str(scanned.root))[0]) == blob_ids(THEN)


def test_a_file_deleted_since_the_crash_stays_deleted(scanned, proposal):
    crash_restore(scanned, proposal, "os.rename", "/mode")
    scanned.put({"added": None})
    assert "left as they are: added" in recover(scanned)
    assert scanned.read() == {path: item for path, item in NOW.items() if path != "added"}


@pytest.mark.parametrize("path", ["project/swap", "project/private", "project"])
def test_a_recovery_follows_no_link_made_since_the_crash(scanned, proposal, path):
    crash_restore(scanned, proposal, "catalog", "done")
    (scanned.scratch / path).rename(outside := scanned.scratch / "outside")
    (scanned.scratch / path).symlink_to(outside)
    before = disk.identities(outside), outside.stat().st_mode
    assert "changed since" in recover(scanned)
    assert (disk.identities(outside), outside.stat().st_mode) == before


def test_a_workspace_deleted_since_the_crash_can_still_be_restored(scanned, proposal):
    crash_restore(scanned, proposal, "catalog", "done")
    disk.remove(scanned.root)
    where = recovery.recover(scanned.context)[-1]
    scanned.recall(scanned.context.queries.find(where.values["name"]))
    assert scanned.read() == NOW


def test_any_command_recovers_and_says_so_once(scanned, proposal):
    crash_restore(scanned, proposal, "move", "/mode")
    assert "has been rolled back" in scanned.run("history").stderr
    assert scanned.read() == NOW
    assert recover(scanned) == ""


def test_the_recorder_recovers_before_it_captures(scanned, proposal):
    crash_restore(scanned, proposal, "move", "/mode")
    with scanned.recorder() as record:
        assert scanned.stored(record()) == blob_ids(NOW)
    assert scanned.read() == NOW
    assert "has been rolled back" in recover(scanned)


@pytest.mark.parametrize("seed", range(1 if ON_WINDOWS else 4))
def test_kills_at_random_moments(scanned, seed):
    """A moment is a share of the time that the same work last took. Some come too late, and so measure it again."""
    chance, kept, took, kills = random.Random(seed), [], {}, Counter()

    def timed(work, delay):
        if delay is not None:
            threading.Timer(delay, die).start()
        start = time.monotonic()
        work()
        return time.monotonic() - start

    def restore(target, delay):
        return timed(partial(scanned.perform, scanned.propose(target)), delay)

    for kind in itertools.cycle(["restore", "snapshot", "restore", "gc"]):
        if kind == "gc" or not kept:
            if len(kept) > 2:
                upkeep.delete(scanned.store, [kept.pop(0)[0].id])  # something for gc to prune
            kept.append((scanned.snapshot(), scanned.read()))
        paths = [f"d{chance.randrange(3)}/{chance.randrange(4)}" for _ in range(5)]
        scanned.put(
            {path: chance.choice([None, file(chance.randbytes(5000), 0o640), link_or_file("x")]) for path in paths}
        )
        before, (target, then), moment = scanned.read(), chance.choice(kept), chance.uniform(0, 1.2)
        known = scanned.context.queries.operations()
        work = {"restore": partial(restore, target), "snapshot": partial(timed, scanned.snapshot)}
        work["gc"] = partial(timed, scanned.gc)
        result = in_child(scanned, partial(work[kind], moment * took[kind] if kind in took else None))

        news, operations = recover(scanned), scanned.context.queries.operations()
        finished = len(operations) > len(known) and operations[0].state == "done"
        assert scanned.read() == (then if finished else before)
        assert ("rolled back" if finished else "finished") not in news
        scanned.fsck()
        if finished:
            scanned.undo_latest()
            assert scanned.read() == before
        if result == KILLED:
            kills[kind, "finished" if finished else "rolled back" if news else ""] += 1
        else:
            took[kind] = result
        if kills.total() == (8 if ON_WINDOWS else 50):
            break

    scanned.close()  # an engine that runs has scratch files of its own
    scanned.gc()
    assert [path.name for path in scanned.packs() if not path.name.startswith("pack-")] == []
    assert os.listdir(scanned.store.scratch) == []
    for snapshot, expected in kept:
        scanned.check_recall(snapshot, expected)
    print(kills)
