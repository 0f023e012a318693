"""A revert of guarded files and of files outside the workspace, and hunks of those."""

from recall_tui.snapshots.model import HunkChoice
from tests.restore.project import actions, listed
from tests.restore.test_elsewhere import Agent
from tests.revert.turns import numbered, offer, revert
from tests.support.shell import put, texts

EDITED, BOTH = numbered(n1="bad"), numbered(n1="bad", n30="later")


def check_the_guard_rule(project, folder, name_of):
    agent = Agent(project)
    put(folder, dict.fromkeys(["own.env", "shared.env", "clash.env"], numbered()))
    with agent.turn() as message:
        for name in ("own.env", "shared.env", "clash.env", "new.env"):
            agent.write(folder / name, EDITED)
    with agent.turn():
        agent.write(folder / "own.env", BOTH)
        agent.write(folder / "clash.env", numbered(n1="worse"))
    put(folder, {"shared.env": BOTH})
    before = texts(folder)

    outcome = revert(project, message.message)
    assert texts(folder) == before | {"own.env": numbered(n30="later")}
    assert [change.guarded for change in outcome.plan.changes] == [True]
    assert listed(outcome.plan) == {
        name_of("clash.env"): "conflicts with later work",
        name_of("new.env"): "guarded and new",
        name_of("shared.env"): "guarded and changed outside",
    }
    project.undo(outcome)
    assert texts(folder) == before
    revert(project, message.message, only=(name_of("shared.env"), name_of("new.env")))
    assert texts(folder) | {"new.env": EDITED} == before | {"shared.env": numbered(n30="later")}
    assert not (folder / "new.env").exists()


def test_an_ignored_file_is_merged_only_if_it_is_all_the_sessions_work_or_is_picked(scanned):
    scanned.put({".gitignore": "*.env\n"})
    check_the_guard_rule(scanned, scanned.root, str)


def test_so_is_a_file_elsewhere(scanned):
    other = scanned.scratch / "other"
    check_the_guard_rule(scanned, other, lambda name: (other / name).as_posix())


def test_another_folder_keeps_its_later_work_and_single_hunks_work_there(scanned):
    project, agent, other = scanned, Agent(scanned), scanned.scratch / "other"
    put(other, {"a": numbered(), "b": "b"})
    with agent.turn(other) as message, agent.step():
        put(other, {"a": numbered(n1="bad", n15="bad"), "made": "x"})
    with agent.turn(other), agent.step():
        put(other, {"a": numbered(n1="bad", n15="bad", n30="later"), "b": "later"})
    plan = offer(project, message.message).proposal.plan
    assert (actions(plan), listed(plan)) == (
        {(other / "a").as_posix(): "modify", (other / "made").as_posix(): "delete"},
        {},
    )
    revert(project, message.message, hunks=(HunkChoice(plan.changes[0], (1,)),))
    assert texts(other) == {"a": numbered(n1="bad", n30="later"), "b": "later"}


def test_a_data_directory_is_reverted_whole_or_not_at_all(scanned):
    project, agent = scanned, Agent(scanned)
    project.put({".gitignore": "pg/\n", "pg/PG_VERSION": "16", "pg/base/table": "old", "pg/base/index": "old"})
    with agent.turn() as first, agent.step():
        project.put({"pg/base/table": "new"})
    assert actions(offer(project, first.message).proposal.plan) == {"pg/base/table": "modify"}
    with agent.turn(), agent.step():
        project.put({"pg/base/index": "later"})
    plan = offer(project, first.message).proposal.plan
    assert (actions(plan), listed(plan)) == ({}, {"pg/base/table": "incomplete database"})
    project.exclude("index")
    assert listed(project.propose(first).plan) == {"pg/base/table": "incomplete database", "pg/base/index": "excluded"}
