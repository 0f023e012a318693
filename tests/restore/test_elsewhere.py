"""Files outside the workspace, and other folders that a session worked in, go back in the same operation."""

import itertools
import os
import random
import re
import shutil
import tempfile
import threading
from contextlib import contextmanager, suppress
from functools import partial

import pytest

from recall_tui.errors import Refused, UsageError
from recall_tui.recall import changes
from recall_tui.recall.recovery import recover
from recall_tui.snapshots import guard_limits
from recall_tui.snapshots.api.engine import Engine
from recall_tui.snapshots.capture import elsewhere
from recall_tui.snapshots.model import Operation, SnapshotRequest, ToolCall, Trigger, new_id
from tests.restore import disk
from tests.restore.children import KILLED, at_step, die, die_at_step, in_child, kill_points
from tests.restore.project import actions, git, listed, lost, make_repository
from tests.support.shell import put, texts
from tests.support.skips import ON_WINDOWS


class Agent:
    """Asks for the snapshots that the bridge would."""

    def __init__(self, project, session="one", workspace=None):
        self.project, self.session, self.workspace = project, session, workspace or project.root
        self.turn_id, self.folders = "", ()

    def capture(self, trigger, **fields):
        request = SnapshotRequest(str(self.workspace), trigger, self.session, turn=self.turn_id, folders=self.folders)
        return self.project.context.engine.capture(request._replace(**fields))

    @contextmanager
    def turn(self, *folders):
        self.turn_id, self.folders = f"{self.session}:{new_id()}", ()
        self.capture(Trigger.TURN_START, with_steps=True)
        message = self.capture(Trigger.MESSAGE, message=new_id())
        self.folders = tuple(map(str, folders))
        yield message
        self.capture(Trigger.TURN_END)

    @contextmanager
    def step(self, path=None):
        call = ToolCall(
            new_id(),
            "write" if path else "bash",
            path and path.as_posix().removeprefix(f"{self.workspace.as_posix()}/"),
        )
        start = self.capture(Trigger.STEP_START, step=call)
        yield start
        self.capture(Trigger.STEP_END, step=call)

    def write(self, path, text):
        with self.step(path) as start:
            put(path.parent, {path.name: text})
        return start


@pytest.fixture
def other(tmp_path):
    put(folder := tmp_path.resolve() / "other", {"a": "a0", "b": "b0", "sub/c": "c0"})
    return folder


def take_back_and_undo(project, target, folder, expected, **selection):
    now = disk.read(folder)
    outcome = project.recall(target, **selection)
    assert texts(folder) == expected
    project.undo(outcome)
    assert disk.read(folder) == now
    return outcome.plan


def test_a_file_goes_back_to_before_the_first_write_since_the_target(project, other):
    agent, file = Agent(project), other / "a"
    file.chmod(0o640)
    with agent.turn() as talk:
        pass
    file.write_text("by hand, before the session came to it")
    with agent.turn() as first:
        agent.write(file, "a1")
        second_write = agent.write(file, "a2")
    with agent.turn() as second, agent.step():
        file.write_text("a3, by a command")
    untouched = {"b": "b0", "sub/c": "c0"}

    for target, text in [(talk, "by hand, before the session came to it"), (second_write, "a1"), (second, "a2")]:
        plan = take_back_and_undo(project, target, other, untouched | {"a": text})
        assert (actions(plan), listed(plan), plan.outside) == ({file.as_posix(): "modify"}, {}, [])
    project.recall(first)
    assert disk.read(other)["a"].mode == disk.file("", 0o640).mode
    assert actions(project.propose(first).plan) == {}


def test_a_file_that_the_tool_made_is_deleted_only_if_picked(scanned, other):
    agent, file, original = Agent(scanned), other / "new", texts(other)
    with agent.turn() as message:
        agent.write(file, "made")

    plan = scanned.propose(message).plan
    assert (actions(plan), listed(plan)) == ({}, {file.as_posix(): "guarded and new"})
    take_back_and_undo(scanned, message, other, original, only=(file.as_posix(),))
    take_back_and_undo(scanned, message, other, original, also=(file.as_posix(),))


@pytest.mark.parametrize("when", ["between", "out of view", "after"])
def test_a_file_that_someone_else_changed_too_is_left(scanned, other, when):
    agent, file = Agent(scanned), other / "a"
    with agent.turn() as message:
        agent.write(file, "a1")
        for number in range(34 if when == "out of view" else 0):
            agent.write(other / "sub" / str(number), "more")
        file.write_text("by hand")
        if when != "after":
            agent.write(file, "a2")

    plan = scanned.propose(message, outside="revert").plan
    assert actions(plan) == {}
    assert listed(plan)[file.as_posix()] == "guarded and changed outside"
    scanned.recall(message, only=(file.as_posix(),))
    assert file.read_text() == "a0"


def test_an_undo_leaves_a_file_that_was_edited_after_the_recall(scanned, other):
    agent = Agent(scanned)
    with agent.turn() as message:
        agent.write(other / "a", "a1")
    outcome = scanned.recall(message)
    (other / "a").write_text("by hand")

    assert listed(scanned.undo(outcome).plan) == {(other / "a").as_posix(): "guarded and changed outside"}
    assert (other / "a").read_text() == "by hand"


def test_an_unchanged_capture_writes_nothing_and_looks_at_few_files(watched, other, monkeypatch):
    agent = Agent(watched)
    with agent.turn(other / "sub"):
        for number in range(45):
            agent.write(other / f"file{number}", "1")
        watched.context.engine.local()._merges.close()  # A merge in the background would change the packs.
        looked_at, packs, lstat = set(), set(watched.packs()), elsewhere.lstat
        monkeypatch.setattr(elsewhere, "lstat", lambda path: looked_at.add(path) or lstat(path))
        with agent.step():
            pass
        assert 0 < sum(path.startswith(f"{other.as_posix()}/file") for path in looked_at) <= 33
        assert set(watched.packs()) <= packs


@pytest.mark.parametrize(("limit", "value"), [("MAX_FILES", 2), ("MAX_BYTES", 5)])
def test_past_the_total_limits_of_a_turn_a_file_is_listed_as_lost(scanned, other, monkeypatch, limit, value):
    monkeypatch.setattr(guard_limits, limit, value)
    agent = Agent(scanned)
    with agent.turn() as first:
        for name in ("a", "b", "a", "sub/c"):
            agent.write(other / name, "1")
    plan = take_back_and_undo(scanned, first, other, {"a": "a0", "b": "b0", "sub/c": "1"})
    assert [(item.path, item.reason) for item in plan.lost] == [(f"{other.as_posix()}/sub/c", "over the guard limits")]
    with agent.turn() as second:
        agent.write(other / "sub/c", "2")
    take_back_and_undo(scanned, second, other, {"a": "1", "b": "1", "sub/c": "1"})


@pytest.mark.parametrize("why", ["turned off", "excluded", "too large", "in DSH's home", "in a repository"])
def test_a_file_that_may_not_be_saved_is_listed_as_lost(scanned, other, why):
    folder = {"in DSH's home": scanned.home.dsh, "in a repository": other / ".git"}.get(why, other)
    put(folder, {"key.pem": "secret" + " " * (why == "too large") * (16 << 20)})
    blob = git(other, "hash-object", folder / "key.pem").strip()
    scanned.configure(guard_ignored="false" if why == "turned off" else "true")
    scanned.exclude("*.pem" if why == "excluded" else "")
    agent = Agent(scanned)
    with agent.turn() as message:
        agent.write(folder / "key.pem", "new")

    plan = scanned.propose(message).plan
    assert (actions(plan), lost(plan)) == ({}, {(folder / "key.pem").as_posix(): "changed"})
    assert blob not in git(scanned.store.git_dir, "cat-file", "--batch-all-objects", "--batch-check")


def test_a_file_comes_back_with_the_folders_that_a_command_removed(scanned, other):
    agent = Agent(scanned)
    with agent.turn() as message:
        agent.write(other / "sub/c", "c1")
        with agent.step():
            shutil.rmtree(other)

    scanned.recall(message)
    assert texts(other) == {"sub/c": "c0"}


def test_a_link_that_took_a_folders_place_is_not_followed(scanned, other):
    agent = Agent(scanned)
    with agent.turn() as message:
        agent.write(other / "sub/c", "c1")
    (other / "sub").rename(other / "moved")
    (other / "sub").symlink_to("moved")

    assert listed(scanned.recall(message).plan) == {(other / "sub/c").as_posix(): "something that stays is in the way"}
    assert (other / "moved/c").read_text() == "c1"


def work_in(project, other):
    """Returns the message of a turn that changes the workspace, a folder and a single file."""
    agent = Agent(project)
    project.put({"own": "0"})
    put(project.scratch, {"single": "0"})
    with agent.turn(other) as message:
        with agent.step():
            project.put({"own": "1"})
            shutil.rmtree(other / "sub")
            put(other, {"a": "a1", "new/d": "d1"})
        agent.write(other / "e", "e1")
        agent.write(project.scratch / "single", "1")
    return message


def everything(project, other):
    beside = {path.name: path.is_file() and path.read_text() for path in project.scratch.iterdir()}
    return project.read(), disk.read(other), beside


def test_what_a_session_did_in_another_folder_goes_back_and_nothing_else(project, other):
    message = work_in(project, other)
    put(other, {"b": "by hand", "mine": "by hand"})

    expected = {"a": "a0", "b": "by hand", "mine": "by hand", "sub/c": "c0"}
    plan = take_back_and_undo(project, message, other, expected, outside="revert")
    assert listed(plan) == {
        f"{other.as_posix()}/b": "outside change kept",
        f"{other.as_posix()}/mine": "outside change kept",
    }
    assert (plan.outside, plan.notices) == ([], ())
    assert [change.path for change in plan.changes][:2] == ["own", f"{other.as_posix()}/a"]
    assert not (other / ".git").exists()

    take_back_and_undo(project, message, other, texts(other) | {"sub/c": "c0"}, only=(f"{other.as_posix()}/sub",))
    assert list(actions(project.propose(message, without=(other.as_posix(),)).plan)) == [
        "own",
        f"{project.scratch.as_posix()}/single",
    ]
    assert list(actions(project.propose(message, without=("/",)).plan)) == ["own"]
    with pytest.raises(UsageError, match="is not in"):
        project.propose(message, only=(f"{project.scratch.as_posix()}/unknown",))


def test_a_hand_edit_to_the_sessions_file_in_another_folder_is_an_outside_change(scanned, other):
    agent = Agent(scanned)
    put(other, {"a": "1\n2\n3\n4\n5\n"})
    with agent.turn(other) as message, agent.step():
        put(other, {"a": "one\n2\n3\n4\n5\n"})
    put(other, {"a": "one\n2\n3\n4\nfive\n"})

    assert scanned.propose(message).plan.outside == [f"{other.as_posix()}/a"]
    take_back_and_undo(scanned, message, other, texts(other) | {"a": "1\n2\n3\n4\nfive\n"}, outside="keep")


def test_a_folder_that_the_session_deleted_comes_back(scanned, other):
    agent, original = Agent(scanned), disk.read(other)
    with agent.turn(other) as message, agent.step():
        shutil.rmtree(other)

    outcome = scanned.recall(message)
    assert disk.read(other) == original
    scanned.undo(outcome)
    assert not other.exists()


def test_a_folder_that_the_user_deleted_stays_gone(scanned, other):
    message = work_in(scanned, other)
    shutil.rmtree(other)

    assert listed(scanned.recall(message, outside="revert").plan) == {other.as_posix(): "outside change kept"}
    assert not other.exists()


def test_a_folder_around_the_workspace_does_not_hold_it_twice(scanned, tmp_path):
    put(outer := tmp_path.resolve() / "outer", {"top": "0", "inner/own": "0"})
    agent = Agent(scanned, workspace=outer / "inner")
    with agent.turn(outer) as message, agent.step():
        put(outer, {"top": "1", "inner/own": "1"})

    plan = take_back_and_undo(scanned, message, outer, {"top": "0", "inner/own": "0"})
    assert list(actions(plan)) == ["own", f"{outer.as_posix()}/top"]


def test_the_other_folders_own_rules_and_exclusions_apply(scanned, other):
    put(other, {".gitignore": "node_modules/\n", "node_modules/m": "0", "private": "0"})
    make_repository(other)
    theirs = scanned.context.engine.capture(SnapshotRequest(str(other)))
    scanned.context.queries.store(theirs.workspace).exclusions.write_text("private\n")
    agent = Agent(scanned)
    with agent.turn(other) as message, agent.step():
        put(other, {"a": "a1", "node_modules/m": "1", "private": "1"})
        git(other, "commit", "-qam", "Second")

    plan = scanned.recall(message).plan
    assert (list(actions(plan)), lost(plan)) == ([f"{other.as_posix()}/a"], {f"{other.as_posix()}/private": "changed"})
    assert git(other, "log", "-1", "--format=%s") == b"Second\n"


@pytest.mark.parametrize("kind", ["home", "root", "temporary", "too large"])
def test_an_unsuitable_folder_is_named_and_a_file_written_there_still_goes_back(scanned, other, kind):
    folder = {"home": scanned.user_home, "root": other.anchor, "too large": other}.get(kind)
    folder = folder or os.path.realpath(tempfile.gettempdir())
    put(other, {f"many/{number}": "0" for number in range(5)})
    scanned.configure(max_files=4)
    file = scanned.user_home / ".bashrc" if kind == "home" else other / "a"
    file.write_text("0")
    agent = Agent(scanned)
    with agent.turn(folder) as message:
        agent.write(file, "1")

    plan = scanned.recall(message).plan
    assert [str(notice).partition(". ")[0] for notice in plan.notices] == [f"Not restored: {folder}"]
    assert file.read_text() == "0"


def test_the_work_of_a_session_whose_workspace_that_folder_is_stays(scanned, other):
    ours, theirs = Agent(scanned), Agent(scanned, "two", other)
    with ours.turn(other) as message:
        with ours.step():
            put(other, {"a": "ours"})
        with ours.step(), theirs.turn():
            theirs.write(other / "b", "theirs")

    plan = scanned.propose(message).plan
    assert plan.outside == [f"{other.as_posix()}/b"]
    scanned.recall(message, outside="keep")
    assert texts(other) == {"a": "a0", "b": "theirs", "sub/c": "c0"}


def test_nothing_is_written_where_another_agent_works(scanned, other):
    message, working = work_in(scanned, other), []
    request, before = scanned.propose(message).plan.request, everything(scanned, other)
    engine = Engine(scanned.home, lambda: working, long_lived=False)
    plan = engine.plan(request)
    working.append(("two", str(other / "new")))
    with pytest.raises(Refused, match=re.escape(f"Other work is going on in {other.as_posix()}")):
        engine.restore(request, plan.fingerprint, Operation(new_id(), request.workspace, "recall", message.id, ""))
    assert everything(scanned, other) == before
    assert not engine.restoring(str(other))

    working[:] = [("two", str(scanned.scratch))]
    assert listed(engine.plan(request))[f"{scanned.scratch.as_posix()}/single"] == "another agent works there"
    engine.close()


def test_tools_and_snapshots_in_the_other_folder_wait_for_the_restore(scanned, other):
    scanned.context.engine.capture(SnapshotRequest(str(other)))
    message, seen = work_in(scanned, other), []
    engine, theirs = scanned.context.engine.local(), scanned.context.queries.store(str(other))

    def try_their_lock():
        try:
            with theirs.lock(wait=False):
                seen.append("free")
        except TimeoutError:
            seen.append("locked")

    def look(*_):
        seen.extend(bool(engine.restoring(str(folder))) for folder in (other / "new", scanned.user_home))
        (thread := threading.Thread(target=try_their_lock)).start()
        thread.join()

    scanned.perform(scanned.propose(message), progress=look)
    assert seen[-3:] == [True, False, "locked"]
    assert not engine.restoring(str(other))


def test_a_kill_at_every_step_leaves_all_roots_as_before_or_as_after(scanned, other):
    message = work_in(scanned, other)
    now, outcome = everything(scanned, other), scanned.recall(message)
    then = everything(scanned, other)
    scanned.undo(outcome)
    outcomes = []

    def perform(number):
        proposal = scanned.propose(message, outside="revert")
        assert not proposal.plan.skipped
        die_at_step(number)
        scanned.perform(proposal)

    for number in kill_points(2):
        if in_child(scanned, partial(perform, number)) != KILLED:
            break
        news = " ".join(map(str, recover(scanned.context)))
        outcomes.append("finished" if "finished" in news else "rolled back" if "rolled back" in news else "silent")
        assert "changed since" not in news
        assert everything(scanned, other) == (then if "finished" in outcomes else now), number
        if "finished" in outcomes:
            scanned.undo_latest()
            assert everything(scanned, other) == now
            break
    assert [outcome for outcome, _ in itertools.groupby(outcomes)] == ["silent", "rolled back", "finished"]


def test_a_tool_in_the_other_folder_first_rolls_back_a_restore_that_was_killed(scanned, other):
    proposal, now = scanned.propose(work_in(scanned, other)), everything(scanned, other)

    def perform():
        at_step("move", "/sub/c", die)
        scanned.perform(proposal)

    assert in_child(scanned, perform) == KILLED
    assert everything(scanned, other) != now
    scanned.context.engine.local().recover(str(other))
    assert everything(scanned, other) == now


def test_changes_elsewhere_have_diffs_under_their_whole_paths(scanned, other):
    plan = scanned.propose(work_in(scanned, other)).plan

    patch = changes.patch(scanned.context, str(scanned.root), plan.changes).decode()
    assert f"--- {other.as_posix()}/a\n+++ {other.as_posix()}/a\n" in patch
    assert "--- a/own" in patch
    assert (patch.count("new file mode"), patch.count("deleted file mode")) == (1, 2)
    assert "single" not in patch
    assert changes.line_counts(scanned.context, str(scanned.root), plan.changes)[f"{other.as_posix()}/a"][:2] == (1, 1)


def test_a_file_whose_snapshot_was_late_is_named(scanned, other):
    agent, call = Agent(scanned), ToolCall(new_id(), "write", (other / "a").as_posix())
    with agent.turn() as message:
        (other / "a").write_text("a1")
        agent.capture(Trigger.STEP_START, step=call, late=True)
        agent.capture(Trigger.STEP_END, step=call)

    [warning] = scanned.propose(message).plan.notices
    assert str(warning).endswith(f"may keep the agent's edits: {other.as_posix()}/a")


def test_a_second_name_of_the_workspace_is_not_restored_twice(scanned, other, mounts):
    scanned.put({"own": "0"})
    mounts.bind(scanned.root, other / "sub")
    agent = Agent(scanned)
    with agent.turn(other / "sub") as message, agent.step():
        put(other / "sub", {"own": "1"})

    assert list(actions(scanned.recall(message).plan)) == ["own"]


def test_a_new_process_goes_on_with_the_step_and_stores_nothing_twice(scanned, other):
    (other / "large").write_bytes(os.urandom(1 << 20))
    agent = Agent(scanned)
    with agent.turn(other) as message, agent.step():
        scanned.close()
        scanned.snapshot()
        put(other, {"a": "a1"})
    scanned.close()
    size = scanned.store.size()

    assert actions(scanned.propose(message).plan) == {f"{other.as_posix()}/a": "modify"}
    assert scanned.store.size() - size < 1 << 19


def test_the_safety_snapshot_of_a_recall_has_the_files_elsewhere(scanned, other):
    message = work_in(scanned, other)
    now, outcome = everything(scanned, other), scanned.recall(message)

    scanned.recall(scanned.context.queries.find(outcome.operation.before))
    assert everything(scanned, other) == now


@pytest.mark.parametrize("seed", range(int(os.environ.get("RECALL_TUI_EXAMPLES", "3"))))
def test_any_earlier_step_or_message_can_be_reached_whatever_was_recalled_since(watched, other, seed):
    chance, agent, beside = random.Random(seed), Agent(watched), watched.scratch / "beside"
    put(beside, {"x": "0", "y": "0"})
    states, outcomes = [], []

    def state():
        return watched.read(), disk.read(other), disk.read(beside)

    def command():
        path = other / chance.choice(["a", "b", "sub", "sub/c", "sub/deep/d"])
        if os.path.lexists(path) and chance.random() < 0.5:
            disk.remove(path)
        with suppress(OSError):  # A file may be where it needs a folder, or the reverse.
            put(path.parent, {path.name: new_id()} if chance.random() < 0.7 else {})

    for _ in range(5):
        is_there = chance.random() < 0.7
        with agent.turn(*chance.choice([[other], [other, other / "sub"]]) if is_there else ()) as message:
            states.append((message, state()))
            for _ in range(chance.randint(1, 3)):
                before = state()
                if is_there and chance.random() < 0.7:
                    with agent.step() as start:
                        command()
                else:
                    start = agent.write(chance.choice([beside / "x", beside / "y", watched.root / "own"]), new_id())
                states.append((start, before))
        if chance.random() < 0.3:
            watched.close()
        target, expected = chance.choice(states)
        outcomes.append((state(), watched.recall(target)))
        assert state() == expected
        if chance.random() < 0.5:
            watched.undo(outcomes[-1][1])
            assert state() == outcomes[-1][0]


def test_a_session_has_no_claim_to_what_another_one_brought_into_view(scanned, other):
    writer, bystander, file = Agent(scanned), Agent(scanned, "two"), scanned.scratch / "single"
    file.write_text("0")
    with bystander.turn() as message, writer.turn(other):
        writer.write(file, "1")
        with bystander.step():
            put(scanned.scratch, {"single": "by hand", "other/a": "by hand"})
    plan = scanned.propose(message).plan
    assert (actions(plan), listed(plan)) == ({}, {})

    with writer.turn():
        pass
    with bystander.turn():
        file.write_text("a later secret")
    blob = git(other, "hash-object", file).strip()
    assert blob not in git(scanned.store.git_dir, "cat-file", "--batch-all-objects", "--batch-check")


def test_folders_past_the_limit_are_named(scanned, other):
    put(other, {f"{number}/a": "0" for number in range(9)})
    with (agent := Agent(scanned)).turn(*(other / str(number) for number in range(9))) as message, agent.step():
        put(other, {f"{number}/a": "1" for number in range(9)})

    plan = scanned.recall(message).plan
    assert [(other / str(number) / "a").read_text() for number in range(9)] == [*"000000001"]
    assert [str(notice).partition(". ")[0] for notice in plan.notices] == [f"Not restored: {other / '8'}"]


def test_another_folder_goes_back_although_the_session_deleted_its_workspace(watched, other):
    message = work_in(watched, other)
    with (agent := Agent(watched)).turn(other), agent.step():
        shutil.rmtree(watched.root)
        shutil.rmtree(other)
        put(other, {"a": "made anew"})

    watched.recall(message)
    assert (texts(watched.root), texts(other)) == ({"own": "0"}, {"a": "a0", "b": "b0", "sub/c": "c0"})


def test_gc_keeps_what_was_saved_elsewhere_and_deleting_removes_it(watched, other):
    blob = git(other, "hash-object", "a").strip()
    message = work_in(watched, other)
    watched.delete_snapshots(only=watched.snapshot({"own": "2"}))
    watched.gc()
    watched.recall(message, outside="revert")
    assert texts(other)["a"] == "a0"

    watched.delete_snapshots()
    watched.snapshot()
    assert blob not in git(watched.store.git_dir, "cat-file", "--batch-all-objects", "--batch-check")


def test_names_of_any_kind_go_back(scanned, other):
    names = ("100% 目录", "-%2F file") if ON_WINDOWS else ("100% 目录\n", os.fsdecode(b"-\xff%2F file"))
    folder, file = (other / name for name in names)
    put(folder, {"a": "0"})
    file.write_text("0")
    with (agent := Agent(scanned)).turn(folder) as message:
        agent.write(file, "1")
        agent.write(folder / "a", "1")

    scanned.recall(message)
    assert (file.read_text(), texts(folder)) == ("0", {"a": "0"})


def test_what_a_tool_wrote_in_another_folders_ignored_parts_goes_back(watched, other):
    put(other, {".gitignore": "build/\n", "build/m": "0", "node_modules/m": "0"})
    then, agent = texts(other), Agent(watched)
    with agent.turn(other) as message:
        agent.write(other / "build/m", "1")
        agent.write(other / "node_modules/m", "1")

    plan = take_back_and_undo(watched, message, other, then)
    assert {c.path: c.guarded for c in plan.changes} == {
        f"{other.as_posix()}/build/m": True,
        f"{other.as_posix()}/node_modules/m": True,
    }
    assert (listed(plan), lost(plan)) == ({}, {})


def test_a_worktree_in_the_workspace_goes_back_once(watched):
    watched.put({"a": "0", "b": "0"})
    make_repository(watched.root)
    watched.put({".agents/worktrees/.gitignore": "*\n"})
    git(watched.root, "worktree", "add", "-q", worktree := watched.root / ".agents/worktrees/side")
    with (agent := Agent(watched)).turn(worktree) as message:
        agent.write(worktree / "a", "1")
        with agent.step():
            (worktree / "b").rename(worktree / "c")

    plan = take_back_and_undo(watched, message, worktree, {"a": "0", "b": "0"})
    assert (len(plan.changes), listed(plan), lost(plan), plan.outside) == (3, {}, {}, [])
    assert not any(change.guarded for change in plan.changes)
    assert len(watched.propose(message, without=(f"{worktree.as_posix()}/a",)).plan.changes) == 2
