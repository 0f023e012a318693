"""Where steps, guarded files, other folders and git meet, nothing that stays or is gone goes unmentioned."""

import os

import pytest

from recall_tui.recall import changes, compare, maintenance
from recall_tui.snapshots.guard_limits import MAX_FILE_BYTES
from recall_tui.snapshots.model import SnapshotRequest, Trigger
from tests.repositories.story import WORK_IN_PROGRESS, Story, sh
from tests.restore.project import actions, git, lost
from tests.restore.test_elsewhere import Agent
from tests.revert.turns import offer
from tests.support.shell import put, texts
from tests.support.waiting import until


def told(plan):
    return [next(iter(notice.values.values())) for notice in plan.notices]


def let_the_clock_pass(project, snapshot):
    probe = project.scratch / "probe"
    until(lambda: probe.write_text("x") and probe.stat().st_mtime > snapshot.time + 0.02)


def test_deleting_a_messages_snapshot_removes_what_its_steps_hold_too(scanned):
    project, agent = scanned, Agent(scanned)
    project.put({".gitignore": ".env\n", ".env": "secret"})
    put(project.scratch, {"rc": "another secret"})
    blobs = git(project.root, "hash-object", ".env", project.scratch / "rc").split()
    with agent.turn() as message:
        agent.write(project.root / ".env", "clean")
        agent.write(project.scratch / "rc", "clean")
    with agent.turn() as later:
        agent.write(project.root / "a", "a")

    def stored():
        listed = git(project.store.git_dir, "cat-file", "--batch-all-objects", "--batch-check")
        return [blob in listed for blob in blobs]

    assert stored() == [True, True]
    maintenance.delete(project.context, str(project.root), snapshot=message.id)
    assert stored() == [False, False]
    assert actions(project.propose(later).plan) == {"a": "delete"}


def test_a_change_in_a_folder_that_was_too_large_to_guard_is_told_by_a_recall_and_by_its_revert(scanned):
    project, agent, data = scanned, Agent(scanned), scanned.root / "data"
    project.put({".gitignore": "data/\n", "data/big": "", "data/rows": "rows", "data/in/more": "more"})
    os.truncate(data / "big", MAX_FILE_BYTES + 1)
    project.grow_old()

    def turn(script):
        with agent.turn() as message, agent.step() as start:
            let_the_clock_pass(project, start)
            sh(project.root, script)
        return message

    quiet = turn("echo a > a")
    replacing = turn("echo new > data/new; mv data/new data/rows")
    for plan in (project.propose(quiet).plan, offer(project, replacing.message).proposal.plan):
        assert (told(plan), lost(plan)) == ([str(data)], {})
    overwriting = turn("echo new > data/in/more")
    plan = offer(project, overwriting.message).proposal.plan
    assert (told(plan), lost(plan)) == ([], {"data": "changed"})
    plan = offer(project, quiet.message).proposal.plan
    assert (told(plan), lost(plan)) == ([], {})


def test_commits_in_another_folders_repository_are_said_to_stay(scanned):
    project, agent, other = scanned, Agent(scanned), scanned.scratch / "other"
    other.mkdir()
    sh(other, WORK_IN_PROGRESS)
    let_the_clock_pass(project, project.snapshot())
    with agent.turn(other) as message:
        agent.write(other / "a", "edited")
        assert not project.propose(message).plan.git
        with agent.step():
            sh(other, "git commit -qam Mine")

    for plan in (project.propose(message).plan, offer(project, message.message).proposal.plan):
        branches = [(move.repository, move.fate) for move in plan.git if move.kind == "branch"]
        assert branches == [((other / ".git").as_posix(), "keep")]


def test_a_file_that_a_tool_wrote_in_another_folders_build_output_stays_guarded(scanned):
    project, agent, other = scanned, Agent(scanned), scanned.scratch / "other"
    put(other, {".gitignore": "dist/\n", "dist/app.js": "first", "dist/rest.js": "rest"})
    with agent.turn(other):
        agent.write(other / "dist/app.js", "patched")
    with Agent(project, "two").turn():  # Another session's turn takes single files out of view.
        pass
    before = texts(other)
    with agent.turn(other) as message, agent.step():
        put(other, {"dist/app.js": "overwritten"})

    project.recall(message)
    assert texts(other) == before


def test_a_comparison_has_the_files_elsewhere_that_changed_between_its_points(scanned):
    project, agent, file = scanned, Agent(scanned), scanned.scratch / "made"
    with agent.turn() as first:
        agent.write(file, "made")
    with agent.turn() as second:
        pass

    def between(*points):
        return [(c.path, c.action, c.guarded) for c in compare.between(project.context, *points).changes]

    assert between(first, second) == between(first, None) == [(file.as_posix(), "restore", True)]
    assert between(second, first) == [(file.as_posix(), "delete", True)]
    file.unlink()
    assert between(first, None) == []


@pytest.mark.parametrize("rewritten", [False, True])
def test_a_catalog_that_is_rebuilt_from_its_ledger_still_knows_whose_each_change_is(scanned, rewritten):
    project, agent = scanned, Agent(scanned)
    project.put({".gitignore": ".env\n", ".env": "first"})
    with agent.turn() as message:
        with agent.step():
            project.put({".env": None, "a": "the agent's"})
        project.put({"b": "by hand"})
        with agent.step():
            pass
        project.put({"c": "by hand"})
    before, folder = project.propose(message).plan.changes, project.store.folder
    assert {change.path: change.outside for change in before} == {".env": False, "a": False, "b": True, "c": True}
    if rewritten:
        maintenance.gc(project.context)
    project.close()
    for path in folder.glob("catalog.sqlite*"):
        path.unlink()

    assert project.propose(message).plan.changes == before


def test_a_secret_stays_out_of_the_patch_of_a_turn_that_first_rewrote_the_ignore_rules(scanned):
    project, agent = scanned, Agent(scanned)
    project.put({".gitignore": ".env\n", ".env": "KEY=secret\n"})
    with agent.turn() as message:
        agent.write(project.root / ".gitignore", "dist\n")
        agent.write(project.root / ".env", "KEY=secret\nMORE=1\n")

    patch = changes.patch(project.context, str(project.root), changes.work_of(project.context, message).files)
    assert b"+dist" in patch and b"secret" not in patch


def test_a_guarded_file_that_is_left_deleted_is_said_to_be_gone(scanned):
    project, agent = scanned, Agent(scanned)
    project.put({".gitignore": ".env\n", ".env": "first"})
    with agent.turn() as message:
        project.put({".env": "rotated by hand"})
        assert told(project.propose(message).plan) == []
        with agent.step():
            project.put({".env": None})

    assert told(project.propose(message).plan) == [".env"]


def test_a_turn_names_what_it_changed_beyond_the_limits_and_no_build_output(scanned):
    story = Story(scanned, "printf 'data/\\nnode_modules/\\n' > .gitignore; mkdir data; echo 1 > data/small")
    large = f"head -c {MAX_FILE_BYTES + 1} /dev/zero > data/large"
    for script, named in (
        (large, ["data"]),
        ("mkdir node_modules; echo 1 > node_modules/a", []),
        ("rm -r data", ["data"]),
    ):
        story.turn(script)
        remarks = changes.remarks_on(changes.work_of(scanned.context, story.message))
        assert [remark.values["paths"] for remark in remarks if "not saved" in str(remark)] == named, script


def test_a_turn_without_steps_names_what_it_changed_beyond_the_limits(scanned):
    def capture(trigger, **fields):
        return scanned.context.engine.capture(SnapshotRequest(str(scanned.root), trigger, "one", turn="1", **fields))

    scanned.configure(max_file_mib=1)
    capture(Trigger.TURN_START)
    message = capture(Trigger.MESSAGE, message="asked")
    scanned.put({"large": "x" * 2**21, "small": "x"})
    capture(Trigger.TURN_END)
    work = changes.work_of(scanned.context, message)
    assert (work.with_steps, [change.path for change in work.files], work.unsaved) == (False, ["small"], ("large",))
