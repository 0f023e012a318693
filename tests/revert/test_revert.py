"""Taking one turn or step out, on real files."""

import json
import os
import sqlite3
from contextlib import closing

import pytest

from recall_tui.recall.perform import OutsideChanges
from recall_tui.recall.preview import propose_recall
from recall_tui.recall.targets import find_target
from tests.restore.disk import file, folder, link
from tests.restore.project import actions, listed
from tests.revert.turns import begin, contents, numbered, offer, revert, turn

LATER = "conflicts with later work"


def test_a_middle_turn_goes_while_later_work_and_hand_edits_stay(scanned):
    project = scanned
    project.put({"a.txt": numbered(), "clash.txt": "old\n", "old/gone.txt": "gone\n", "dropped.txt": "1\n"})
    first = turn(project, {"a.txt": numbered(n1="first")})
    middle = begin(project)
    middle.step({"a.txt": numbered(n1="first", n10="bad"), "clash.txt": "bad\n", "new/made.txt": "x\n", "old": None})
    project.put({"a.txt": numbered(n1="first", n10="bad", n15="mine"), "mine.txt": "mine\n"})
    middle.step({"a.txt": numbered(n1="first", n10="bad", n15="mine", n20="bad"), "grown.txt": "", "dropped.txt": ""})
    middle.end()
    later = {"a.txt": numbered(n1="first", n10="bad", n15="mine", n20="bad", n30="last"), "clash.txt": "worse\n"}
    turn(project, later | {"grown.txt": "later\n", "dropped.txt": None})
    before = project.read()

    outcome = revert(project, middle.id)
    assert contents(project) == {
        "a.txt": numbered(n1="first", n15="mine", n30="last"),
        "clash.txt": "worse\n",
        "grown.txt": "later\n",
        "mine.txt": "mine\n",
        "old/gone.txt": "gone\n",
    }
    assert "new" not in project.read()
    assert listed(outcome.plan) == dict.fromkeys(["clash.txt", "dropped.txt", "grown.txt"], LATER)
    assert not offer(project, middle.id).proposal.plan.changes

    target = find_target(project.context, first, ask_dsh=False)
    assert propose_recall(project.context, target, "files").plan.outside == ["a.txt", "mine.txt"]
    project.undo(outcome)
    assert project.read() == before


def test_one_step_goes_and_the_history_names_it(scanned):
    project = scanned
    project.put({"a.txt": numbered()})
    running = begin(project)
    step = running.step({"a.txt": numbered(n1="bad"), "b.txt": "b\n"})
    running.step({"a.txt": numbered(n1="bad", n9="good")})
    running.end()
    done = project.run("revert", step, "--path", "a.txt", "--yes", "--json")
    assert done.returncode == 0, done.stderr
    assert [(row["path"], row["by"]) for row in json.loads(done.stdout)["changes"]] == [("a.txt", step)]
    assert contents(project) == {"a.txt": numbered(n9="good"), "b.txt": "b\n"}
    (operation,) = json.loads(project.run("history", "--json").stdout)["operations"]
    assert (operation["kind"], operation["target"], operation["new_session"]) == ("revert", step, "")
    by_hand = project.run("revert", project.snapshot().id, "--yes")
    assert (by_hand.returncode, "Only a turn or a step" in by_hand.stderr) == (2, True)


OLD, EDITED, BOTH = numbered(), numbered(n1="bad"), numbered(n1="bad", n30="later")
LATER_ONLY = numbered(n30="later")
# Each case has the files at first, the turn's changes, later changes, the result, and the paths that are left.
CASES = {
    "edited, then renamed": ({"a": OLD}, {"a": EDITED}, {"a": None, "b": BOTH}, {"b": LATER_ONLY}, []),
    "created, then renamed": ({}, {"a": OLD}, {"a": None, "b": OLD}, {}, []),
    "created, then renamed and edited": ({}, {"a": OLD}, {"a": None, "b": EDITED}, {"b": EDITED}, ["b"]),
    "created empty and removed, beside another empty file": ({}, {"a": ""}, {"a": None, "b": ""}, {"b": ""}, []),
    "renamed, then edited": ({"a": OLD}, {"a": None, "b": EDITED}, {"b": BOTH}, {"a": LATER_ONLY}, []),
    "renamed twice": ({"a": OLD}, {"a": None, "b": OLD}, {"b": None, "c": OLD}, {"c": OLD}, ["a", "c"]),
    "renamed, and its name taken": ({"a": OLD}, {"a": None, "b": OLD}, {"a": "x"}, {"a": "x", "b": OLD}, ["a", "b"]),
    "renamed and edited, and its folder's name taken": (
        *({"d/a": OLD}, {"d": None, "b": OLD}, {"d": "x", "b": BOTH}),
        *({"d": "x", "b": BOTH}, ["b", "d/a"]),
    ),
    "deleted, then made anew": ({"a": "old"}, {"a": None}, {"a": "new"}, {"a": "new"}, ["a"]),
    "a folder that has gained a file": ({}, {"d/a": "a"}, {"d/b": "b"}, {"d/b": "b"}, []),
    "deleted from a folder that has gone": ({"d/a": "a", "d/b": "b"}, {"d/a": None}, {"d": None}, {"d/a": "a"}, []),
    "binary, and changed again": ({"a": "\0"}, {"a": "\0" + OLD}, {"a": "\0" + BOTH}, {"a": "\0" + BOTH}, ["a"]),
}


@pytest.mark.parametrize("case", CASES)
def test_what_happened_to_a_file_since_stays(scanned, case):
    first, work, later, result, left = CASES[case]
    scanned.put(first)
    message = turn(scanned, work)
    turn(scanned, later)
    assert list(listed(revert(scanned, message).plan)) == left
    assert contents(scanned) == result


def test_a_renamed_file_is_chosen_by_either_name_and_never_loses_its_later_edits(scanned):
    other = numbered().replace("\n", " other\n")
    scanned.put({"a": OLD, "x": other})
    message = turn(scanned, {"a": EDITED, "x": None, "y": other})
    turn(scanned, {"a": None, "b": BOTH, "y": other + "later\n"})
    for name in ("a", "b"):
        assert actions(offer(scanned, message, only=(name,)).proposal.plan) == {"b": "modify"}
    plan = offer(scanned, message, only=("y",)).proposal.plan
    assert (actions(plan), listed(plan)) == ({}, {"y": LATER})


def test_modes_and_links_go_back_unless_they_were_changed_again(scanned):
    project = scanned
    project.put({"run": file(OLD), "key": file("k"), "both": file(OLD), "link": link("a"), "d": folder(0o750)})
    work = {"run": file(OLD, 0o755), "key": file("k", 0o755), "both": file(EDITED), "link": link("b"), "d": None}
    message = turn(project, work)
    turn(project, {"run": file(BOTH, 0o755), "key": file("k", 0o600), "both": file(EDITED, 0o700)})
    revert(project, message)
    assert project.read() == {
        "run": file(BOTH),
        "key": file("k", 0o600),
        "both": file(OLD, 0o700),
        "link": link("a"),
        "d": folder(0o750),
    }


def test_a_turn_without_steps_asks_about_what_another_session_may_have_done(scanned):
    project = scanned
    project.put({"own.txt": OLD})
    running = begin(project, with_steps=False)
    project.put({"own.txt": EDITED})
    other = begin(project, "two", with_steps=False)
    project.put({"whose.txt": "?\n"})
    other.end()
    running.end()
    project.put({"own.txt": BOTH})
    with pytest.raises(OutsideChanges):
        revert(project, running.id)
    assert listed(revert(project, running.id, outside="keep").plan) == {"whose.txt": "outside change kept"}
    assert contents(project) == {"own.txt": LATER_ONLY, "whose.txt": "?\n"}


def test_a_database_goes_back_only_if_nothing_has_written_to_it_since(scanned):
    project, path = scanned, scanned.root / "app.db"
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.executescript("PRAGMA journal_mode = WAL; CREATE TABLE t (x)")
    running = begin(project)
    with running.stepping(), closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("INSERT INTO t VALUES (1)")
    running.end()
    assert actions(offer(project, running.id).proposal.plan) == {"app.db": "modify"}
    with closing(sqlite3.connect(path, isolation_level=None)) as database:
        database.execute("INSERT INTO t VALUES (2)")
        crashed = {name: file((project.root / name).read_bytes()) for name in ("app.db", "app.db-wal")}
    project.put(crashed)  # Only the log has the later write.
    plan = offer(project, running.id).proposal.plan
    assert (actions(plan), listed(plan)) == ({}, {"app.db": LATER})


def test_an_unsaved_file_that_the_turn_moved_is_not_deleted(scanned):
    project = scanned
    project.exclude("secret.env\ncache/\n")
    project.put({"secret.env": "token\n", "cache/x": "x"})
    project.grow_old()
    running = begin(project)
    with running.stepping():
        os.rename(project.root / "secret.env", project.root / "config.env")
        project.put({"new.txt": "new\n"})
    running.end()
    project.put({"cache": None})
    plan = revert(project, running.id).plan
    assert contents(project)["config.env"] == "token\n"
    assert "config.env" in listed(plan)
    assert "cache" not in [item.path for item in plan.lost]
