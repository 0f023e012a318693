"""DSH 0.2.2 and 0.2.3 cannot be installed for the tests. The relay gives 0.2.1 the calls that their source has."""

import json
import re
from contextlib import closing

import pytest

from recall_tui.demo.script import Call, Hold, subagent, write
from recall_tui.dsh import presence
from recall_tui.dsh.connect import connect
from recall_tui.dsh.logs import schedules_on_disk, sessions_on_disk
from recall_tui.dsh.model import DshError
from recall_tui.locations import Home
from tests.support.faults import editing
from tests.support.shell import Shell
from tests.support.waiting import until


def gone(arguments):
    return "no/suchMethod", arguments


@pytest.fixture
def client(dsh, relay):
    with closing(connect(dsh.home, relay.url)) as client:
        yield client


def test_history_is_read_without_the_deprecated_call(dsh, relay, client, workspace):
    session = dsh.session(workspace)
    expected = [dsh.turn(session, text) for text in ("First", "Second")]
    end = dsh.client.dialect_for(session).page(session, 1).events[-1]["seq"]

    def events(arguments):
        return "session/page", {name: {"throughSeq": end, **request} for name, request in arguments.items()}

    relay.routes = {"session/page": gone, "session/events": events}

    assert list(client.transcript(session).messages) == expected


def test_a_subagent_is_interrupted_by_its_own_id(dsh, relay, client, workspace):
    session, hold = dsh.session(workspace), Hold()
    dsh.model.on("Wait aside", hold)
    dsh.turn(session, "Delegate", subagent("Wait aside"))
    until(hold.reached.is_set)

    def by_user(arguments):
        assert set(arguments) <= {"childSessionId"}
        return "subagents/interruptByParent", arguments and {
            **arguments,
            "parentSessionId": session,
            "mode": "continuable",
        }

    relay.routes = {"subagents/interruptByParent": gone, "subagents/interruptByUser": by_user}
    client.cancel(session)

    assert [work for work in client.activity() if work.session == session] == []


def test_schedules_with_targets_are_listed_and_deleted(dsh, relay, client, workspace):
    session = dsh.session(workspace)
    dsh.turn(session, "Remind me", Call("schedule_create", {"title": "Nightly", "prompt": "Go", "after_seconds": 9999}))

    def with_targets(rows):
        for row in rows:
            row["target"] = {"kind": "session", "sessionId": row.pop("sessionId")}
        rows.append({"id": "fresh", "status": "active", "title": "In a new session", "target": {"kind": "new"}})

    def edit(arguments):
        assert arguments["request"].pop("action") == "delete"
        return "schedule/delete", {"request": {**arguments["request"], "sessionId": session}}

    relay.faults = {"schedule/catalog": editing(with_targets)}
    relay.routes = {"schedule/delete": gone, "schedule/edit": edit}

    assert [row.label for row in client.schedules() if row.session in (session, "")] == ["Nightly"]
    client.delete_schedules(session)
    assert [row for row in dsh.client.schedules() if row.session == session] == []


def test_the_last_session_that_holds_a_worktree_is_never_archived(dsh, relay, client, workspace):
    session, hold, archived = dsh.session(workspace), Hold(), []
    dsh.turn(session, "First")
    dsh.send(session, "Second", write("a.txt", "1"), hold)
    until(hold.reached.is_set)
    made = [{"worktree": {"path": str(workspace / ".agents/worktrees/side")}, "owned": True}]
    relay.faults = {"session/projections": editing(lambda block: block["values"].update(worktree=made))}

    def archive(arguments):
        archived.append((arguments["request"]["sessionId"], {row.id for row in rows() if not row.archived}))
        return "workspace/archiveSession", arguments

    def rows():
        return [row for row in dsh.client.sessions() if row.cwd == str(workspace)]

    relay.routes = {"workspace/archiveSession": archive}
    with pytest.raises(DshError, match="worktree"):
        client.archive(session)

    message = dsh.client.transcript(session).messages[-1]
    fork = Shell(dsh.home, workspace).json("--url", relay.url, "recall", message.id, "--yes", "--stop")["session"]

    assert archived == [(session, {session, fork})]  # The work was stopped without it, and the fork came first.
    assert not (workspace / "a.txt").exists()
    with pytest.raises(DshError, match="worktree"):
        client.archive(fork)


def test_a_fork_shows_the_steps_of_a_subagent_that_has_only_a_name(dsh, relay, client, workspace):
    session = dsh.session(workspace)
    for name in "ab":
        dsh.model.on(f"Write {name}", write(f"{name}.txt", "1"))
    dsh.turn(session, "Delegate", subagent("Write a"), subagent("Write b"))
    until(lambda: not any(work.session == session for work in presence.activity(dsh.home)))
    fork, _ = dsh.client.fork(dsh.client.cut_before(session, dsh.turn(session, "Later").id))

    def without_originals(value):
        for row in value["items"]:
            if row.get("origin") != "subagent":
                row.pop("parentSessionId", None)

    def by_name(page):
        for event in (record["event"] for record in page["records"]):
            data = event["data"]
            if event["type"] == "tool/result":
                for block in data["message"]["content"]:
                    block["text"] = re.sub(r"subagent \S+", "subagent helper", block["text"])
            elif event["type"] == "user/message" and data["content"][0].get("text", "").startswith("Write "):
                data["source"] = {"kind": "agent-message", "form": "relay", "senderSessionId": session}
                data["content"].insert(0, {"type": "text", "text": "Agent lead sent a message: "})

    relay.faults = {"session/list": editing(without_originals), "session/page": editing(by_name)}
    (steps,) = client.steps(fork, client.transcript(fork).messages).values()

    assert steps[0].output == "started subagent helper"
    assert [(step.depth, step.summary) for step in steps[1::2]] == [(1, "a.txt"), (1, "b.txt")]


def test_stored_schedules_are_read_in_both_layouts(tmp_path):
    tasks = {
        "a": {"record": {"title": "Old"}, "sessionId": "mine"},
        "b": {"record": {"title": "New"}, "target": {"kind": "session", "sessionId": "mine"}},
        "c": {"record": {"title": "Moved"}, "sessionId": "mine", "target": {"kind": "new", "create": {}}},
    }
    (tmp_path / "storages").mkdir()
    (tmp_path / "storages" / "schedule.json").write_text(json.dumps({"tables": {"tasks": tasks}}))

    assert schedules_on_disk(Home(tmp_path), "mine") == ["Old", "New"]


def test_the_disk_cannot_tell_that_a_session_is_gone_once_dsh_keeps_a_database(tmp_path):
    home = Home(tmp_path)
    (log := tmp_path / "sessions" / "project" / "session-old").mkdir(parents=True)
    (log / "session.jsonl").touch()
    assert sessions_on_disk(home) == {"session-old"}

    (tmp_path / "sessions" / ".segments").mkdir()

    assert sessions_on_disk(home) == set()
