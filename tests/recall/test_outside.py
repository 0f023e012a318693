"""Who changed it, and what `revert` and `keep` do about it."""

import pytest

from recall_tui.demo.script import Hold, bash, subagent, write
from tests.support.shell import put, texts
from tests.support.waiting import until

POEM = "".join(f"line {number}\n" for number in range(12))


@pytest.fixture
def turn(dsh, shell):
    def play(session, text, *script):
        message = dsh.turn(session, text, *script)
        shell.run("preview", message.id)  # answered after the snapshot of the turn's end
        return message

    return play


@pytest.fixture
def edited_by_both(dsh, workspace, turn):
    put(workspace, {"merged.txt": POEM, "clash.txt": POEM, "theirs.txt": "a"})
    session = dsh.session(workspace)
    message = turn(session, "edit", bash("sed -i 's/line 1$/agent/' merged.txt clash.txt; echo x > own.txt"))
    for name, line in (("merged.txt", "line 10"), ("clash.txt", "agent")):
        put(workspace, {name: (workspace / name).read_text().replace(line, "by hand")})
    put(workspace, {"theirs.txt": "b", "notes/new.txt": "mine"})
    turn(session, "edit more", bash("echo y >> own.txt"))
    return message


def test_yes_alone_refuses_and_names_the_outside_changes(shell, workspace, edited_by_both):
    before = texts(workspace)

    error = shell.run("recall", edited_by_both.id, "--yes", code=3).err

    assert all(name in error for name in ("merged.txt", "clash.txt", "theirs.txt", "notes/new.txt"))
    assert "own.txt" not in error
    assert texts(workspace) == before


def test_keep_merges_what_it_can_and_leaves_the_rest(shell, workspace, edited_by_both):
    before = texts(workspace)

    result = shell.json("recall", edited_by_both.id, "--yes", "--outside", "keep")

    assert texts(workspace) == {
        "merged.txt": POEM.replace("line 10", "by hand"),
        "clash.txt": before["clash.txt"],
        "theirs.txt": "b",
        "notes/new.txt": "mine",
    }
    assert {"path": "clash.txt", "reason": "conflicts with an outside change"} in result["skipped"]
    shell.run("undo", "--yes")
    assert texts(workspace) == before


def test_keep_brings_back_a_hand_made_file_that_the_session_deleted(dsh, shell, workspace, turn):
    session = dsh.session(workspace)
    first = turn(session, "does nothing")
    put(workspace, {"notes/mine.txt": "by hand"})
    turn(session, "cleans up", bash("rm -r notes"))
    assert shell.actions("preview", first.id) == {}

    assert shell.actions("recall", first.id, "--yes", "--outside", "keep") == {"notes/mine.txt": "restore"}
    assert texts(workspace) == {"notes/mine.txt": "by hand"}


def test_what_was_reverted_is_outside_again_once_undone(shell, workspace, edited_by_both):
    before, outside = texts(workspace), shell.outside(edited_by_both.id)

    shell.run("recall", edited_by_both.id, "--yes", "--outside", "revert")
    assert texts(workspace) == {"merged.txt": POEM, "clash.txt": POEM, "theirs.txt": "a"}
    shell.run("undo", "--yes")

    assert texts(workspace) == before
    assert shell.outside(edited_by_both.id) == outside


def test_edits_after_a_recall_are_outside_to_its_undo(dsh, shell, workspace, turn):
    put(workspace, {"poem.txt": POEM})
    message = turn(dsh.session(workspace), "edit", bash("sed -i 's/line 1$/agent/' poem.txt"))
    shell.run("recall", message.id, "--yes")
    put(workspace, {"poem.txt": POEM.replace("line 10", "by hand"), "unrelated.txt": "stays"})

    assert "poem.txt" in shell.run("undo", "--yes", code=3).err
    shell.run("undo", "--yes", "--outside", "keep")

    merged = POEM.replace("line 1\n", "agent\n").replace("line 10", "by hand")
    assert texts(workspace) == {"poem.txt": merged, "unrelated.txt": "stays"}


def test_a_subagents_work_is_the_sessions_also_after_the_turn(dsh, shell, workspace, turn):
    session, hold = dsh.session(workspace), Hold()
    dsh.model.on("side task", hold, write("side.txt", "1"))
    message = turn(session, "delegate", subagent("side task"))
    hold.release.set()
    until(lambda: (workspace / "side.txt").exists() and not dsh.client.activity())

    assert shell.actions("preview", message.id) == {"side.txt": "delete"}
    assert shell.outside(message.id) == set()


@pytest.mark.parametrize("folder", [".", "below"])
def test_what_changes_while_another_session_works_is_outside(dsh, shell, workspace, turn, folder):
    (workspace / folder).mkdir(exist_ok=True)
    session, hold = dsh.session(workspace), Hold()
    request = dsh.send(session, "long turn", write("early.txt", "1"), hold)
    hold.reached.wait()
    turn(dsh.session(workspace / folder), "meanwhile", write("other.txt", "2"))
    hold.release.set()
    dsh.idle(session)
    turn(session, "alone again", write("late.txt", "3"))

    outside = shell.outside(dsh.message(session, request).id)

    assert (workspace / folder / "other.txt").relative_to(workspace).as_posix() in outside
    assert "late.txt" not in outside


def test_a_fork_made_in_dsh_owns_its_inherited_turns_only(dsh, shell, workspace, turn):
    session = dsh.session(workspace)
    first = turn(session, "inherited", write("a.txt", "1"))
    second = turn(session, "left behind", write("b.txt", "2"))
    fork, _ = dsh.client.fork(dsh.client.cut_before(session, second.id))
    turn(fork, "in the fork", write("c.txt", "3"))

    shell.run("recall", first.id, "--session", fork, "--yes", "--outside", "keep")

    assert set(texts(workspace)) == {"b.txt"}


def test_an_original_that_works_on_after_its_recall_is_another_session(dsh, shell, workspace, turn):
    session = dsh.session(workspace)
    first = turn(session, "shared past", write("a.txt", "1"))
    fork = shell.json("recall", turn(session, "recalled", write("b.txt", "2")).id, "--yes")["session"]
    dsh.client.unarchive(session)
    turn(session, "works on", write("c.txt", "3"))

    error = shell.run("recall", first.id, "--session", fork, "--yes", code=3).err

    assert "c.txt" in error
    assert "a.txt" not in error
