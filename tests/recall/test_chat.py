"""Whole recalls and undos from the command line, on every DSH."""

import shutil
from pathlib import Path

from recall_tui.demo.script import Hold, bash, write
from tests.support.images import png
from tests.support.programs import NEWEST
from tests.support.shell import Shell, put, texts


def test_a_recall_takes_files_and_chat_back_and_its_draft_is_sent_once(any_dsh, workspace):
    shell, session = Shell(any_dsh.home, workspace), any_dsh.session(workspace)
    put(workspace, {"gone.txt": "old"})
    any_dsh.turn(session, "one", write("a.txt", "1"))
    any_dsh.client.rename(session, "My title")
    pictures = [png("红.png", "red"), png("blue.png", "blue")]
    second = any_dsh.turn(session, "第二 two", bash("echo 2 >> a.txt; rm gone.txt; echo b > b.txt"), images=pictures)

    assert [row["status"] for row in shell.json("log", session)["messages"]] == ["exact", "exact"]
    assert shell.actions("preview", second.id[:8]) == {"a.txt": "modify", "b.txt": "delete", "gone.txt": "restore"}
    result = shell.json("recall", second.id, "--yes", cwd="/")

    fork = result["session"]
    assert texts(workspace) == {"a.txt": "1", "gone.txt": "old"}
    assert any_dsh.texts(fork) == ["one"]
    assert any_dsh.listed(fork).title == "My title"
    assert any_dsh.listed(session).archived
    assert result["draft"]["text"] == "第二 two"
    assert [Path(path).read_bytes() for path in result["draft"]["images"]] == [picture.data for picture in pictures]

    shell.run("send", fork)
    assert "empty" in shell.run("send", fork, code=1).err
    resent = any_dsh.idle(fork).messages
    assert [message.blocks for message in resent[1:]] == [second.blocks]


def test_after_one_recall_the_user_can_go_back_to_the_first_message(any_dsh, workspace):
    shell, session = Shell(any_dsh.home, workspace), any_dsh.session(workspace)
    first = any_dsh.turn(session, "start", write("a.txt", "1"))
    second = any_dsh.turn(session, "go on", write("b.txt", "2"))
    fork = shell.json("recall", second.id, "--yes")["session"]
    any_dsh.turn(fork, "another way", write("c.txt", "3"))

    result = shell.json("recall", first.id, "--yes")

    assert texts(workspace) == {}
    assert any_dsh.texts(result["session"]) == []
    assert any_dsh.listed(fork).archived
    assert result["draft"] == {"text": "start", "images": []}


def test_undo_brings_files_and_session_back_and_can_be_undone(any_dsh, workspace):
    shell, session = Shell(any_dsh.home, workspace), any_dsh.session(workspace)
    first = any_dsh.turn(session, "make a", write("a.txt", "1"))
    second = any_dsh.turn(session, "make b", write("b.txt", "2"))
    fork = shell.json("recall", second.id, "--yes")["session"]

    back = shell.json("undo", "--yes")["session"]
    assert texts(workspace) == {"a.txt": "1", "b.txt": "2"}
    assert any_dsh.texts(back) == ["make a", "make b"]
    assert (back == session) == (any_dsh.version == NEWEST)
    assert not any_dsh.listed(back).archived
    assert any_dsh.listed(fork).archived
    assert shell.outside(first.id) == set()
    any_dsh.turn(back, "works on", bash("echo 3 > b.txt"))
    assert shell.outside(second.id) == set()
    put(workspace, {"b.txt": "2"})

    again = shell.json("undo", "--yes")["session"]
    assert texts(workspace) == {"a.txt": "1"}
    assert any_dsh.texts(again) == ["make a"]
    assert [row["kind"] for row in shell.json("history")["operations"]] == ["undo", "undo", "recall"]


def test_a_queued_message_has_the_files_of_the_moment_it_was_taken_up(any_dsh, workspace):
    shell, session, hold = Shell(any_dsh.home, workspace), any_dsh.session(workspace), Hold()
    any_dsh.send(session, "slow one", hold, write("a.txt", "1"))
    hold.reached.wait()
    request = any_dsh.send(session, "queued one", write("b.txt", "2"))
    hold.release.set()
    queued = any_dsh.message(session, request)
    any_dsh.idle(session)

    fork = shell.json("recall", queued.id, "--yes")["session"]

    assert texts(workspace) == {"a.txt": "1"}
    assert any_dsh.texts(fork) == ["slow one"]
    assert not any_dsh.client.transcript(fork).queued


def test_files_and_chat_agree_wherever_a_steered_message_is_cut(any_dsh, workspace):
    shell, session, hold = Shell(any_dsh.home, workspace), any_dsh.session(workspace), Hold()
    any_dsh.turn(session, "before", write("0.txt", "0"))
    any_dsh.send(session, "opens the turn", hold, write("a.txt", "1"))
    hold.reached.wait()
    request = any_dsh.send(session, "steers it", write("b.txt", "2"), steer=True)
    hold.release.set()
    steered = any_dsh.message(session, request)
    any_dsh.idle(session)

    result = shell.json("recall", steered.id, "--yes")

    if any_dsh.version == NEWEST:
        assert any_dsh.texts(result["session"]) == ["before", "opens the turn"]
        assert set(texts(workspace)) == {"0.txt", "a.txt"}
    else:
        assert any_dsh.texts(result["session"]) == ["before"]
        assert set(texts(workspace)) == {"0.txt"}
        assert any("opens the turn" in notice for notice in result["notices"])
    assert result["draft"]["text"] == "steers it"


def test_scope_and_path_limit_what_goes_back(dsh, shell, workspace):
    session = dsh.session(workspace)
    message = dsh.turn(session, "three files", bash("mkdir d; touch a d/b d/c"))

    assert shell.json("recall", message.id, "--yes", "--scope", "files", "--path", "d")["session"] is None
    assert set(texts(workspace)) == {"a"}
    assert not dsh.listed(session).archived

    result = shell.json("recall", message.id, "--yes", "--scope", "chat")
    assert (set(texts(workspace)), result["changes"]) == ({"a"}, [])
    assert dsh.listed(session).archived


def test_without_yes_and_without_a_terminal_nothing_changes(dsh, shell, workspace):
    session = dsh.session(workspace)
    message = dsh.turn(session, "a file", write("a.txt", "1"))

    assert "--yes" in shell.run("recall", message.id, code=3).err
    assert texts(workspace) == {"a.txt": "1"}
    assert [row["id"] for row in shell.json("sessions")["sessions"] if row["cwd"] == str(workspace)] == [session]


def test_a_message_with_no_snapshot_recalls_only_its_chat(start_dsh, workspace):
    dsh = start_dsh(bridge=False)
    shell, session = Shell(dsh.home, workspace), dsh.session(workspace)
    message = dsh.turn(session, "unrecorded", write("a.txt", "1"))

    assert shell.json("log", session, "--url", dsh.url)["messages"][0]["status"] == "none"
    assert "--scope chat" in shell.run("recall", message.id, "--yes", "--url", dsh.url, code=3).err
    result = shell.json("recall", message.id, "--yes", "--scope", "chat", "--url", dsh.url)

    assert result["draft"]["text"] == "unrecorded"
    assert texts(workspace) == {"a.txt": "1"}


def test_with_dsh_down_files_still_go_back_and_the_chat_can_follow_later(private_dsh, workspace):
    shell, session = Shell(private_dsh.home, workspace), private_dsh.session(workspace)
    message = private_dsh.turn(session, "a file", write("a.txt", "1"))
    operation = shell.json("recall", message.id, "--yes")["operation"]
    private_dsh.stop()

    result = shell.json("undo", "--yes")
    assert result["session"] is None and operation in result["notices"][0]
    assert texts(workspace) == {"a.txt": "1"}
    assert "DSH" in shell.run("recall", message.id, "--yes", code=1).err
    assert shell.actions("recall", message.id, "--yes", "--scope", "files") == {"a.txt": "delete"}

    private_dsh.start()
    assert shell.json("undo", operation, "--yes")["session"] == session
    assert texts(workspace) == {"a.txt": "1"}


def test_an_undo_whose_session_was_deleted_moves_only_files(start_dsh, dsh_version, workspace):
    dsh = start_dsh(dsh_version)
    shell, session = Shell(dsh.home, workspace), dsh.session(workspace)
    fork = shell.json("recall", dsh.turn(session, "a file", write("a.txt", "1")).id, "--yes")["session"]
    dsh.stop()
    shutil.rmtree(next(dsh.home.dsh.glob(f"sessions/*/{session}")))
    dsh.start()

    assert "no longer has" in shell.run("undo", "--yes", "--scope", "chat", code=3).err
    assert shell.json("undo", "--yes")["session"] is None

    assert texts(workspace) == {"a.txt": "1"}
    assert not dsh.listed(fork).archived


def test_a_damaged_catalog_elsewhere_does_not_stop_a_chat_recall(start_dsh, workspace, tmp_path):
    dsh = start_dsh(bridge=False)
    shell, message = Shell(dsh.home, workspace), dsh.turn(dsh.session(workspace), "unrecorded")
    put(tmp_path, {"other/a": "1"})
    shell.run("snapshot", tmp_path / "other")
    [catalog] = dsh.home.stores.glob("*/catalog.sqlite")
    catalog.write_bytes(b"garbage" * 1000)
    catalog.with_name("news").touch()

    assert shell.json("recall", message.id, "--yes", "--scope", "chat", "--url", dsh.url)["draft"]
