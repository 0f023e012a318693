"""Trying a message several ways: listing the attempts, comparing them, and switching between them."""

import itertools
import subprocess

from recall_tui.demo.script import Hold, bash, read, write
from recall_tui.dsh import decoding
from recall_tui.recall import attempts, browse
from recall_tui.recall.context import Context
from tests.recall.test_kills import killed, live
from tests.repositories.story import sh
from tests.support.shell import Shell, put, texts

FILES = [{"base.txt": "base", "way.txt": way, f"{way}.txt": way} for way in ("one", "two", "three")]


def attempt(rig, session, way):
    return rig.turn(session, f"Try {way}", bash(f"printf {way} | tee way.txt > {way}.txt")).id


def try_ways(rig, shell, *ways, options=()):
    """Returns the session and the message of each attempt."""
    sessions = [rig.session(shell.folder)]
    rig.turn(sessions[0], "Lay the base", write("base.txt", "base"))
    messages = [attempt(rig, sessions[0], ways[0])]
    for way in ways[1:]:
        sessions.append(shell.json("recall", messages[-1], "--yes", *options)["session"])
        messages.append(attempt(rig, sessions[-1], way))
    return sessions, messages


def listed(shell, target):
    return [(row["text"], row["current"]) for row in shell.json("attempts", target)["attempts"]]


def branch(rig, session, before):
    """Forks as DSH's Branch button does, at the end of the turn before that message."""
    return rig.client.fork(rig.client.cut_before(session, before))[0]


def test_three_ways_are_listed_compared_switched_and_undone(any_dsh, workspace):
    shell = Shell(any_dsh.home, workspace)
    sessions, messages = try_ways(any_dsh, shell, "one", "two", "three")

    found = shell.json("attempts", messages[1])["attempts"]
    assert [(row["session"], row["message"], row["text"], row["current"]) for row in found] == [
        (sessions[0], messages[0], "Try one", False),
        (sessions[1], messages[1], "Try two", False),
        (sessions[2], messages[2], "Try three", True),
    ]
    compared = shell.json("diff", found[0]["end"], "--to", found[1]["end"])
    assert {change["path"]: change["action"] for change in compared["changes"]} == {
        "one.txt": "delete",
        "two.txt": "restore",
        "way.txt": "modify",
    }
    assert "-one\n\\ No newline at end of file\n+two" in compared["patch"]
    assert (texts(workspace), live(any_dsh, workspace)) == (FILES[2], sessions[2:])

    switched = shell.json("switch", sessions[0], "--yes")
    assert not any(change["outside"] for change in switched["changes"])
    assert (texts(workspace), live(any_dsh, workspace)) == (FILES[0], [switched["session"]])
    assert any_dsh.texts(switched["session"]) == ["Lay the base", "Try one"]
    assert listed(shell, messages[2]) == [("Try one", True), ("Try two", False), ("Try three", False)]
    assert "already the only live attempt" in shell.run("switch", sessions[0], "--yes", code=3).err

    back = shell.json("undo", "--yes")["session"]
    assert (texts(workspace), live(any_dsh, workspace)) == (FILES[2], [back])
    assert listed(shell, messages[0]) == [("Try one", False), ("Try two", False), ("Try three", True)]

    first_recall = shell.json("history")["operations"][-1]["operation"]
    returned = shell.json("undo", first_recall, "--yes", "--outside", "revert")["session"]
    assert (live(any_dsh, workspace), any_dsh.texts(returned)) == ([returned], ["Lay the base", "Try one"])
    assert any_dsh.texts(shell.json("undo", "--yes")["session"]) == ["Lay the base", "Try three"]
    assert len(live(any_dsh, workspace)) == 1


def test_a_switch_that_kept_git_does_not_make_another_attempts_commit_part_of_this_one(dsh, shell, workspace):
    def subjects():
        return sh(workspace, "git log --format=%s").split()

    def commit(session, name):
        return dsh.turn(session, f"Commit {name}", bash(f"echo {name} > way; git add way; git commit -qm {name}")).id

    sh(workspace, "git init -q; git config user.name T; git config user.email t@t; git commit -q --allow-empty -m base")
    first = dsh.session(workspace)
    commit(shell.json("recall", commit(first, "one"), "--yes", "--git", "restore")["session"], "two")
    shell.run("switch", first, "--yes")
    assert subjects() == ["two", "base"]
    put(workspace, {"note": "by hand"})
    shell.run("undo", "--yes")
    shell.run("switch", first, "--yes", "--git", "restore")
    assert (subjects(), sh(workspace, "git status -s")) == (["one", "base"], "?? note\n")


def test_a_branch_and_a_kept_original_are_attempts_that_a_switch_archives_and_its_undo_returns(any_dsh, workspace):
    shell = Shell(any_dsh.home, workspace)
    sessions, messages = try_ways(any_dsh, shell, "one", "two", options=["--keep-original"])
    sessions.append(branch(any_dsh, sessions[1], messages[1]))
    attempt(any_dsh, sessions[2], "three")
    assert set(live(any_dsh, workspace)) == set(sessions)
    assert listed(shell, messages[0]) == [("Try one", False), ("Try two", False), ("Try three", True)]

    assert shell.json("switch", sessions[0], "--yes")["session"] == sessions[0]
    assert (texts(workspace), live(any_dsh, workspace)) == (FILES[0], sessions[:1])

    shell.run("undo", "--yes")
    assert texts(workspace) == FILES[1] | FILES[2]
    assert sorted(any_dsh.texts(row)[-1] for row in live(any_dsh, workspace)) == ["Try one", "Try three", "Try two"]
    assert len(listed(shell, messages[0])) == 3
    shell.run("undo", "--yes")
    assert (texts(workspace), live(any_dsh, workspace)) == (FILES[0], sessions[:1])


def test_a_branch_is_known_where_dsh_names_no_parent(dsh, shell, workspace, monkeypatch):
    [original], [message] = try_ways(dsh, shell, "one")
    other = attempt(dsh, fork := branch(dsh, original, message), "two")
    decode = decoding.session
    monkeypatch.setattr(decoding, "session", lambda *row: decode(*row)._replace(parent=None))
    context = Context(dsh.home)

    tries = attempts.tried_again(context, dsh.listed(fork), dsh.client.sessions())

    assert [(row.session, row.message) for row in tries[other].attempts] == [(original, message), (fork, other)]
    assert (list(tries), context.queries.lineage()[fork]) == ([other], original)
    context.close()


def test_only_edits_by_hand_are_outside_and_an_attempt_keeps_its_end(dsh, shell, workspace):
    sessions, messages = try_ways(dsh, shell, "one", "two")
    put(workspace, {"notes.txt": "mine"})
    assert "notes.txt." in shell.run("switch", sessions[0], "--yes", code=3).err

    shell.run("switch", sessions[0], "--yes", "--outside", "keep")
    assert texts(workspace) == FILES[0] | {"notes.txt": "mine"}

    shell.run("switch", sessions[1], "--yes", "--scope", "files", "--path", "two.txt")
    assert texts(workspace) == FILES[0] | {"notes.txt": "mine", "two.txt": "two"}
    assert live(dsh, workspace) == sessions[:1]

    shell.run("switch", sessions[1], "--yes", "--scope", "chat")
    shell.run("switch", sessions[0], "--yes", "--outside", "revert")
    assert texts(workspace) == FILES[0]
    shell.run("switch", sessions[1], "--yes")
    assert texts(workspace) == FILES[1] | {"notes.txt": "mine"}

    put(workspace, {"notes.txt": "more"})
    end = shell.json("attempts", messages[0])["attempts"][0]["end"]
    assert shell.actions("diff", end, "--to", "now") == {
        "notes.txt": "restore",
        "one.txt": "delete",
        "two.txt": "restore",
        "way.txt": "modify",
    }
    assert shell.actions("diff", messages[0], "way.txt", "--to", end) == {"way.txt": "restore"}
    assert shell.actions("diff", messages[0], "--to", end, "way.txt") == {"way.txt": "restore"}


def test_the_first_message_has_attempts_and_a_recall_in_an_old_one_leaves_one_live_session(dsh, shell, workspace):
    first = attempt(dsh, original := dsh.session(workspace), "one")
    attempt(dsh, stranger := dsh.session(workspace), "two")
    second = shell.json("recall", first, "--yes", "--outside", "revert")["session"]
    attempt(dsh, second, "two")
    assert listed(shell, first) == [("Try one", False), ("Try two", True)]

    third = shell.json("recall", first, "--session", original, "--yes", "--outside", "revert")["session"]
    assert set(live(dsh, workspace)) == {stranger, third}
    shell.run("undo", "--yes")
    assert set(live(dsh, workspace)) == {stranger, second}


def test_a_switch_stops_the_live_attempt_only_if_allowed(dsh, shell, workspace):
    sessions, _ = try_ways(dsh, shell, "one", "two")
    dsh.send(sessions[1], "Go on", write("more.txt", "more"), hold := Hold())
    hold.reached.wait()
    assert "still working" in shell.run("switch", sessions[0], "--yes", code=3).err

    shell.run("switch", sessions[0], "--yes", "--stop")

    assert (texts(workspace), live(dsh, workspace)) == (FILES[0], sessions[:1])


def test_a_killed_switch_is_finished_or_taken_back(dsh, shell, workspace):
    sessions, messages = try_ways(dsh, shell, "one", "two")
    sessions.append(branch(dsh, sessions[1], messages[1]))
    steps = []
    for number in itertools.count(1):
        if (step := killed(shell, number, "switch", sessions[0])) is None:
            break
        steps.append(step)
        shell.run("history")
        if "restore" in steps:
            assert (texts(workspace), live(dsh, workspace)) == (FILES[0], sessions[:1]), steps
            shell.run("undo", "--yes")
        assert (texts(workspace), set(live(dsh, workspace))) == (FILES[1], set(sessions[1:])), steps
    assert steps.count("workspace/archiveSession") == 2


def test_the_lists_are_the_same_while_dsh_is_away_and_their_labels_go_with_the_snapshots(private_dsh, workspace):
    dsh, shell = private_dsh, Shell(private_dsh.home, workspace)
    sessions, messages = try_ways(dsh, shell, "one", "two", "three")
    dsh.client.rename(sessions[2], "A telling title")
    online = shell.json("attempts", messages[0])
    dsh.stop()
    context = Context(dsh.home)

    [(_, [row])] = browse.by_workspace(context, browse.recorded_sessions(context))
    assert (row.session.id, row.session.title, set(row.hidden)) == (sessions[2], "A telling title", set(sessions[:2]))
    shown = browse.recorded_transcript(context, row.session).messages
    assert [message.label for message in shown] == ["Lay the base", "Try three"]
    assert shell.json("attempts", messages[0]) == online
    shell.run("switch", sessions[0], "--yes", "--scope", "files")
    assert texts(workspace) == FILES[0]

    shell.run("store", "delete", messages[2], "--yes")
    assert [message.label for message in browse.recorded_transcript(context, row.session).messages][1:] == [""]
    context.close()
    shell.run("store", "delete", "--workspace", workspace, "--yes")
    stored = b"".join(path.read_bytes() for path in dsh.home.stores.rglob("*") if path.is_file())
    assert [text for text in (b"Lay the base", b"Try t", b"telling") if text in stored] == []


def test_a_recall_of_a_step_is_another_attempt_at_its_message(dsh, shell, workspace):
    original = dsh.session(workspace)
    message = dsh.turn(original, "Two steps", write("a.txt", "a"), write("b.txt", "b"))
    dsh.turn(original, "Later", write("c.txt", "c"))
    fork = shell.json("recall", message.steps[1].id, "--yes")["session"]
    follow_up = dsh.turn(fork, "Go on, but", write("d.txt", "d"))

    found = shell.json("attempts", message.steps[0].id)["attempts"]
    assert [(row["session"], row["message"]) for row in found] == [(original, message.id), (fork, message.id)]
    assert listed(shell, follow_up.id) == [("Go on, but", True)]
    shell.run("switch", original, "--yes")
    assert sorted(texts(workspace)) == ["a.txt", "b.txt", "c.txt"]
    shell.run("switch", fork, "--yes")
    assert sorted(texts(workspace)) == ["a.txt", "d.txt"]


def test_ignored_files_files_elsewhere_and_git_come_along(dsh, shell, workspace):
    def try_way(session, way):
        return dsh.turn(
            session, f"Try {way}", read(str(far)), write(str(far), way), bash(f"printf {way} > .env; {commit} {way}")
        )

    far = workspace.parent / "far.txt"
    far.write_text("mine")
    put(workspace, {".gitignore": ".env\n", ".env": "mine"})
    commit = "git -c user.name=A -c user.email=a@example.com commit -q --allow-empty -m"
    subprocess.run(f"git init -q && {commit} mine", shell=True, cwd=workspace, check=True)
    message = try_way(first := dsh.session(workspace), "one")
    try_way(second := shell.json("recall", message.id, "--yes", "--git", "restore")["session"], "two")

    for session, way in ((first, "one"), (second, "two"), (first, "one")):
        shell.run("switch", session, "--yes", "--git", "restore")
        assert subprocess.check_output(["git", "log", "--format=%s"], cwd=workspace, text=True).split() == [way, "mine"]
        assert (far.read_text(), (workspace / ".env").read_text()) == (way, way)
