"""The model is told, once, when the files are not what its chat says. Every check reads what the model received."""

import re
import shutil

import pytest

from recall_tui.demo.script import Hold, Say, Together, bash, subagent, write
from recall_tui.recall import drift
from tests.recall.test_kills import killed
from tests.recall.test_unread import queue
from tests.support.programs import MIDDLE, OLDEST
from tests.support.shell import Shell, put, texts
from tests.support.waiting import until

NOTE = re.compile(r"^\[An automatic note from recall-tui.*?rely on it\.$", re.MULTILINE | re.DOTALL)


def notes_in(request):
    """Returns each note in the request, as what it says of each path."""
    found = NOTE.findall("\n".join(message.text for message in request.messages if message.role == "user"))
    return [{path: state for state, path in re.findall(r'^- (.*?): "(.*)"$', note, re.MULTILINE)} for note in found]


def told(rig, session, text="Go on"):
    """Sends a message, and returns the notes that the model has with it."""
    before = len(rig.model.requests)
    rig.turn(session, text, Say("Noted."))
    [request] = rig.model.requests[before:]
    return notes_in(request)


def play(rig, workspace):
    session = rig.session(workspace)
    first = rig.turn(session, "First", write("a.txt", "secret one"))
    second = rig.turn(session, "Second", bash("echo secret two > b.txt; echo more >> a.txt"))
    return Shell(rig.home, workspace), session, first.id, second.id


def recall(shell, message, *options):
    return shell.json("recall", message, "--yes", *options)["session"]


def test_notes_merge_come_once_and_start_no_turn(any_dsh, workspace):
    shell, session, first, second = play(any_dsh, workspace)
    asked = len(any_dsh.model.requests)

    recall(shell, second, "--scope", "files")
    recall(shell, first, "--scope", "files")

    assert len(any_dsh.model.requests) == asked and not any_dsh.listed(session).running
    assert told(any_dsh, session, "Third") == [{"a.txt": "gone", "b.txt": "gone"}]
    seen = "\n".join(message.text for message in any_dsh.model.requests[-1].messages if message.role == "user")
    assert NOTE.search(seen).end() < seen.index("Third") and "secret" not in NOTE.search(seen)[0]
    assert len(told(any_dsh, session, "Fourth")) == 1
    listed = shell.json("log", session)["messages"]
    assert [message["text"] for message in listed] == ["First", "Second", "Third", "Fourth"]

    # The fork ends before the note, and its files are still not what its two turns made.
    fork = recall(shell, listed[2]["id"])
    assert told(any_dsh, fork) == [{"a.txt": "gone", "b.txt": "gone"}]

    def kept():
        return [path for path in (any_dsh.home.root / "notes" / "sent").glob("*") if session in path.read_text()]

    assert kept()
    shell.run("store", "delete", "--workspace", workspace, "--yes")
    assert not kept()


def test_a_whole_recall_and_its_undo_tell_only_of_the_forks_own_work(any_dsh, workspace):
    shell, _, _, second = play(any_dsh, workspace)

    fork = recall(shell, second)
    assert told(any_dsh, fork) == []
    any_dsh.turn(fork, "Other", write("c.txt", "3"))
    back = shell.json("undo", "--yes")["session"]

    assert told(any_dsh, back) == [{"c.txt": "added"}]


def test_only_a_cut_between_the_calls_of_one_answer_needs_a_note(any_dsh, workspace):
    shell, session = Shell(any_dsh.home, workspace), any_dsh.session(workspace)
    steps = any_dsh.turn(session, "Both", Together((write("a.txt", "1"), write("b.txt", "2")))).steps

    for step, notes in ((steps[1], 1), (steps[0], 0)):
        assert told(any_dsh, recall(shell, step.id)) == []
        seen = "".join(message.text for message in any_dsh.model.requests[-1].messages)
        assert seen.count("Take them as not run.") == seen.count("note from recall-tui") == notes


def test_a_note_waits_for_its_session_to_come_back(any_dsh, workspace):
    shell, _, first, second = play(any_dsh, workspace)
    recall(shell, second, "--scope", "files")
    recall(shell, first)

    assert told(any_dsh, shell.json("undo", "--yes")["session"]) == [{"a.txt": "changed", "b.txt": "gone"}]


def test_an_undo_withdraws_a_waiting_note_and_corrects_a_sent_one(dsh, workspace):
    shell, session, _, second = play(dsh, workspace)
    recall(shell, second, "--scope", "files")
    shell.run("undo", "--yes")
    assert told(dsh, session) == []

    dsh.turn(session, "Again", bash("echo again > b.txt"))
    recall(shell, second, "--scope", "files", "--path", "b.txt")
    assert told(dsh, session) == [{"b.txt": "gone"}]
    shell.run("undo", "--yes")
    assert told(dsh, session) == [{"b.txt": "gone"}, {"b.txt": "added"}]
    shell.run("revert", second, "--yes", "--path", "a.txt")
    assert told(dsh, session)[2:] == [{"a.txt": "changed"}]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        (["--scope", "chat"], {"a.txt": "changed", "b.txt": "added", "mine.txt": "added"}),
        (["--outside", "keep"], {"b.txt": "added", "mine.txt": "added"}),
        (["--path", "a.txt"], {"b.txt": "added", "mine.txt": "added"}),
    ],
)
def test_a_fork_is_told_of_the_files_that_stayed(dsh, workspace, options, expected):
    shell, _, _, second = play(dsh, workspace)
    put(workspace, {"mine.txt": "kept", "b.txt": "in conflict"})

    assert told(dsh, recall(shell, second, *options)) == [expected]
    assert told(dsh, shell.json("undo", "--yes")["session"]) == []


def test_what_is_not_captured_is_told_of_only_if_it_differs(dsh, workspace):
    put(workspace, {".gitignore": "node_modules/\nbuild/\n", "node_modules/a.js": "1", "build/out": "1"})
    with (workspace / "huge.bin").open("wb") as file:
        file.truncate(1 << 30)
    shell, _, first, second = play(dsh, workspace)

    fork = recall(shell, second)
    assert told(dsh, fork) == []
    dsh.turn(fork, "Clean", bash("rm -r build"))
    assert told(dsh, recall(shell, first)) == [{"build": "gone"}]


def test_a_snapshot_taken_by_hand_tells_the_last_session_and_no_subagent(dsh, workspace):
    shell, session = Shell(dsh.home, workspace), dsh.session(workspace)
    put(workspace, {"old.txt": "0"})
    snapshot = shell.json("snapshot")["id"]
    dsh.turn(session, "First", write("a.txt", "1"))
    recall(shell, snapshot)

    dsh.turn(session, "Delegate", subagent("Look around"))
    theirs = until(lambda: [request for request in dsh.model.requests if request.session != session])
    assert notes_in(theirs[0]) == []
    assert notes_in([each for each in dsh.model.requests if each.session == session][-1]) == [{"a.txt": "gone"}]
    dsh.idle(session)


def test_a_note_is_short_and_its_paths_stay_text():
    odd = 'say "hi"\n- gone: \x1b[2J\u2028\udcff中文'
    rows = {f"deep/{number:03}": ("1", "") for number in range(300)} | {odd: ("", "1"), "x" * 5000: ("1", "2")}

    lines = drift.note_text(drift.Drift("", rows)).splitlines()

    assert sum(line.startswith("- ") for line in lines) == 21 and "- and 282 more, 302 in all" in lines
    assert r'- added: "say \"hi\"\n- gone: \u001b[2J\u2028\udcff中文"' in lines
    assert max(map(len, lines)) < 300


def test_after_a_kill_the_model_ends_up_knowing_what_really_happened(dsh, workspace):
    shell, session, _, second = play(dsh, workspace)
    command, before = ("recall", second, "--scope", "files"), texts(workspace)
    went, came = {"a.txt": "changed", "b.txt": "gone"}, {"a.txt": "changed", "b.txt": "added"}

    assert killed(shell, "tell", *command)
    shell.run("history")
    assert texts(workspace) == before and told(dsh, session) == []

    assert killed(shell, "tell", *command)
    assert told(dsh, session) == [went]
    until(lambda: not [path for path in (dsh.home.root / "notes").glob("*.json") if session in path.read_text()])
    shell.run("history")
    assert told(dsh, session) == [went, came]

    assert killed(shell, "restore", *command)
    assert told(dsh, session) == [went, came, went]
    shell.run("history")
    until(lambda: not dsh.unsettled(session))
    assert len(told(dsh, session)) == 3


def test_a_note_and_a_queued_message_outlast_restarts(start_dsh, dsh_version, workspace):
    rig = start_dsh(dsh_version)
    shell, session, _, second = play(rig, workspace)
    rig.stop()
    recall(shell, second, "--scope", "files")
    rig.start()

    rig.send(session, "Third", first := Hold(), bash("true"), second_answer := Hold())
    until(first.reached.is_set)
    unread = queue(rig, session, "Unread")
    first.release.set()
    until(second_answer.reached.is_set)  # DSH has written its log out before this request.
    until(lambda: list((rig.home.root / "notes" / "sent").glob("*")))
    rig.restart(force=True)
    rig.model.reset()

    assert shell.json("recall", unread.id, "--yes")["draft"]["text"] == "Unread"
    assert told(rig, session) == [{"a.txt": "changed", "b.txt": "gone"}]
    if dsh_version in (OLDEST, MIDDLE):
        rig.stop()
        upgraded = start_dsh(start=False)
        shutil.copytree(rig.home.dsh / "sessions", upgraded.home.dsh / "sessions")
        assert upgraded.start().texts(session) == ["First", "Second", "Third", "Go on"]
