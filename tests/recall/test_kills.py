"""After `kill -9` between any two steps, the next run leaves one live session and the files that belong to it."""

import itertools
import json
import subprocess
import sys
from pathlib import Path

import pytest

from recall_tui.demo.script import Hold, write
from recall_tui.dsh.presence import activity
from recall_tui.recall import drafts
from recall_tui.recall.context import Context
from tests.support.shell import Shell, texts
from tests.support.waiting import until

pytestmark = pytest.mark.thorough

ORIGINAL = (["kept", "recalled"], {"a.txt": "1", "b.txt": "2"})
RECALLED = (["kept"], {"a.txt": "1"})


def killed(shell, step, *words):
    """Returns the name of the command's last step, or None if it ran to its end."""
    command = [sys.executable, "-P", Path(__file__).with_name("dying.py"), str(step), *words, "--yes"]
    done = subprocess.run(command, cwd=shell.folder, env=shell.env, capture_output=True, text=True)
    assert abs(done.returncode) in (0, 9), done.stderr
    return done.stdout.removeprefix("killed after ").strip() if done.returncode else None


def live(rig, workspace):
    return [row.id for row in rig.client.sessions() if row.cwd == str(workspace) and not row.archived]


def state(rig, workspace):
    [session] = live(rig, workspace)
    return rig.texts(session), texts(workspace)


def play(rig, workspace):
    session = rig.session(workspace)
    first = rig.turn(session, "kept", write("a.txt", "1"))
    return session, first.id, rig.turn(session, "recalled", write("b.txt", "2")).id


@pytest.mark.slow
def test_a_recall_and_an_undo_are_finished_or_taken_back(any_dsh, workspace):
    shell, message = Shell(any_dsh.home, workspace), play(any_dsh, workspace)[2]
    recall, undo = ("recall", message), ("undo",)
    for command, opposite, before, after in ((recall, undo, ORIGINAL, RECALLED), (undo, recall, RECALLED, ORIGINAL)):
        steps = []
        for number in itertools.count(1):
            if (step := killed(shell, number, *command)) is None:
                break
            steps.append(step)
            finished = "restore" in steps
            code, _, said = shell.run_here("history")
            assert code == 0 and ("has been finished" if finished else "has been taken back") in said, (steps, said)
            assert state(any_dsh, workspace) == (after if finished else before), steps
            if finished:
                if command is recall:
                    draft = drafts.load(Context(any_dsh.home), *live(any_dsh, workspace))
                    assert (draft.text, draft.offered) == ("recalled", True)
                assert shell.run_here(*opposite, "--yes")[0] == 0
        assert state(any_dsh, workspace) == after
        assert {"restore", "workspace/archiveSession"} < set(steps)
        assert {"session/fork", "workspace/unarchiveSession"} & set(steps)
    assert "cut short" not in shell.run("history").err


@pytest.mark.parametrize("scope", ["both", "files"])
def test_a_session_that_was_stopped_is_not_left_archived(any_dsh, workspace, scope):
    shell, session, hold = Shell(any_dsh.home, workspace), any_dsh.session(workspace), Hold()
    message = any_dsh.message(session, any_dsh.send(session, "works", write("a.txt", "1"), hold))
    hold.reached.wait()
    stop = "archiveSession" if any_dsh.client.can_stop_activity else "cancel"

    assert killed(shell, stop if scope == "both" else "restore", "recall", message.id, "--stop", "--scope", scope)
    until(lambda: not any(work.session == session for work in activity(any_dsh.home)))
    shell.run("history")

    assert live(any_dsh, workspace) == [session]
    assert texts(workspace) == ({"a.txt": "1"} if scope == "both" else {})


def test_an_empty_fork_that_was_never_seen_is_found_and_the_users_own_sessions_stay(any_dsh, workspace):
    shell, (session, first, _) = Shell(any_dsh.home, workspace), play(any_dsh, workspace)
    earlier = any_dsh.session(workspace)
    assert killed(shell, 2, "recall", first) in ("session/create", "session/fork")
    later = any_dsh.session(workspace)
    assert len(live(any_dsh, workspace)) == 4

    shell.run("history")

    assert set(live(any_dsh, workspace)) == {session, earlier, later}


@pytest.mark.parametrize("step", ["refill", "restore"])
def test_a_session_that_was_used_since_is_not_archived(dsh, shell, workspace, step):
    session, _, message = play(dsh, workspace)
    assert killed(shell, step, "recall", message)
    [fork] = set(live(dsh, workspace)) - {session}
    used = fork if step == "refill" else session
    dsh.turn(used, "more work")

    assert f"{used} has been used since" in shell.run("history").err
    assert set(live(dsh, workspace)) == {session, fork}


def test_an_operation_whose_owner_lives_is_left_alone(dsh, shell, workspace, relay):
    message, heard = play(dsh, workspace)[2], []

    def meanwhile(reply):
        heard.append((shell.run("history").err, len(live(dsh, workspace))))
        return json.dumps(reply).encode()

    relay.faults["session/fork"] = meanwhile
    shell.run("recall", message, "--yes", "--url", relay.url)

    assert heard == [("", 2)]
    assert state(dsh, workspace) == RECALLED


def test_without_dsh_it_waits_and_the_recorder_settles_it_when_dsh_is_back(private_dsh, workspace):
    rig, shell = private_dsh, Shell(private_dsh.home, workspace)
    assert killed(shell, "restore", "recall", play(rig, workspace)[2])
    rig.stop()
    assert "not yet in order" in shell.run("history").err

    rig.start()
    until(lambda: not rig.home.open_operations())

    assert state(rig, workspace) == RECALLED
    assert "has been finished" in shell.run("history").err


@pytest.mark.parametrize(("content", "said"), [('{"version": 2}', "newer recall-tui"), ("[", "is damaged")])
def test_a_journal_that_cannot_be_read_is_kept_and_stops_nothing(offline, content, said):
    path = offline.home.make(offline.home.journal) / "0123.json"
    path.write_text(content)
    assert said in offline.run("snapshot").err
    assert path.read_text() == content
