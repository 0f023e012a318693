"""A whole recall through the recorder's standard input, as the bridge asks for it."""

import json
import re
from pathlib import Path

import pytest

from recall_tui.cli import next_steps
from recall_tui.demo.script import Hold, write
from recall_tui.dsh import connect, errors
from recall_tui.errors import RecallError
from recall_tui.service import recalls
from recall_tui.ui import wording
from tests.support.shell import Shell, put, texts


def paths(reply, field="changes"):
    return [change["path"] for change in reply[field]]


def test_a_message_is_proposed_confirmed_and_undone(dsh, workspace):
    session = dsh.session(workspace)
    dsh.turn(session, "kept", write("a", "1"))
    message = dsh.turn(session, "recalled", write("b", "2"))
    with Shell(dsh.home, workspace).recorder() as recorder:
        offer = recorder.ask("propose", target=message.id, session=session)
        assert (offer["scope"], offer["chat"], offer["questions"], paths(offer)) == ("both", "fork", [], ["b"])
        assert texts(workspace) == {"a": "1", "b": "2"}

        done = recorder.ask("confirm", proposal=offer["proposal"])
        assert (done["status"], done["draft"]["text"], texts(workspace)) == ("done", "recalled", {"a": "1"})
        assert (dsh.texts(done["session"]), dsh.listed(session).archived) == (["kept"], True)
        assert recorder.ask("confirm", proposal=offer["proposal"])["code"] == "unknown-proposal"
        assert recorder.ask("seen", operation=done["operation"])["status"] == "ok"

        offer = recorder.ask("propose", kind="undo", target=done["operation"])
        assert recorder.ask("confirm", proposal=offer["proposal"])["session"] == session
    assert texts(workspace) == {"a": "1", "b": "2"}


def test_running_work_is_stopped_only_by_consent(dsh, workspace):
    session, hold = dsh.session(workspace), Hold()
    message = dsh.message(session, dsh.send(session, "works", write("a", "1"), hold))
    hold.reached.wait()
    with Shell(dsh.home, workspace).recorder() as recorder:
        offer = recorder.ask("propose", target=message.id, session=session)
        assert offer["questions"] == ["stop"]
        offer = recorder.ask("confirm", proposal=offer["proposal"])
        assert (offer["status"], offer["code"], texts(workspace)) == ("proposed", "still-working", {"a": "1"})
        while offer["status"] == "proposed":
            offer = recorder.ask("confirm", proposal=offer["proposal"], stop=True)
    assert (offer["status"], texts(workspace)) == ("done", {})


@pytest.fixture
def recorder(offline, workspace):
    """It has recorded the message `m` with a turn that wrote `a` and `b`. No DSH runs."""
    with offline.recorder() as recorder:
        recorder.ask("turn-start", turn="1")
        recorder.ask("message", message="m")
        put(workspace, {"a": "agent", "b": "agent"})
        recorder.ask("turn-end", turn="1")
        yield recorder


def test_a_changed_plan_names_its_paths_and_keeps_the_choices(recorder, workspace):
    put(workspace, {"mine": "by hand"})
    offer = recorder.ask("propose", target="m", session="")
    assert (offer["scope"], offer["questions"]) == ("files", ["outside"])
    assert "DSH is away" in offer["notices"][0]
    assert recorder.ask("confirm", proposal=offer["proposal"])["code"] == "outside-changes"

    offer = recorder.ask("propose", target="m", session="", outside="revert", without=["b"])
    put(workspace, {"late": "unseen"})
    offer = recorder.ask("confirm", proposal=offer["proposal"])

    assert (offer["code"], offer["changed"], offer["questions"]) == ("plan-changed", ["late"], [])
    assert (paths(offer), paths(offer, "unticked")) == (["a", "late", "mine"], ["b"])
    assert len(texts(workspace)) == 4
    assert recorder.ask("confirm", proposal=offer["proposal"])["status"] == "done"
    assert texts(workspace) == {"b": "agent"}


def test_the_command_line_offers_the_files_alone_only_to_somebody_who_is_asked(offline, recorder, workspace):
    offline.run("recall", "m", "--yes", code=1)
    assert len(texts(workspace)) == 2
    ours, theirs = pytest.importorskip("pty").openpty()
    with open(ours, "wb", buffering=0) as keyboard, open(theirs) as terminal:
        keyboard.write(b"y\n")
        assert "DSH is away, so only the files" in offline.run("recall", "m", stdin=terminal).err
    assert texts(workspace) == {}


def test_a_scope_that_was_asked_for_is_never_narrowed(recorder):
    assert recorder.ask("propose", target="m", session="", scope="both")["code"] == "bridge-missing"


@pytest.mark.parametrize("fields", [{"target": 1}, {"scope": "all"}, {"without": "b"}, {"kind": "erase"}])
def test_a_malformed_proposal_is_refused(recorder, fields):
    assert recorder.ask("propose", **{"target": "m", **fields})["code"] == "bad-request"


def test_a_failure_is_logged_with_its_stack_and_without_what_was_sent(offline, recorder):
    recorder.send(json.dumps({"id": 1, "event": "a private sentence", "cwd": str(offline.folder)}).encode())
    assert recorder.reply()["status"] == "failed"
    logged = (offline.home.root / "log").read_text()
    assert "service/recorder.py" in logged
    assert "private sentence" not in logged


def test_the_codes_that_front_ends_and_docs_rely_on_exist():
    def codes(kind):
        return {kind.code}.union(*map(codes, kind.__subclasses__()))

    docs = (Path(__file__).parents[2] / "docs" / "architecture.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"`([a-z-]+)`", docs.partition("The codes to act on are")[2].partition(".")[0]))
    assert {recalls.UnknownProposal.code, connect.BridgeMissing.code, errors.UnknownBehaviour.code} <= documented
    assert documented.union(next_steps.NEXT_STEPS, wording.NEXT_STEPS) <= codes(RecallError)
