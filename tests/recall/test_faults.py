"""Whatever DSH does at whatever step, the recall ends whole or changes nothing."""

import json

import pytest

from recall_tui.demo.script import Hold, write
from tests.support.faults import hang_up, replying
from tests.support.images import png
from tests.support.shell import texts

CALLS = ["session/list", "session/page", "session/projections", "session/attachment", "session/fork", "session/rename"]


@pytest.fixture
def played(dsh, workspace):
    session = dsh.session(workspace)
    dsh.turn(session, "kept", write("a.txt", "1"))
    message = dsh.turn(session, "recalled", write("b.txt", "2"), images=[png("mock.png")])
    dsh.client.rename(session, "Renamed since")
    return session, message


def inject(relay, call, fault):
    """Returns a list that grows each time the fault fires."""
    fired = []
    relay.faults[call] = lambda reply: fired.append(call) or fault(reply)
    return fired


def live(dsh, workspace):
    return [row.id for row in dsh.client.sessions() if row.cwd == str(workspace) and not row.archived]


@pytest.mark.parametrize("fault", [hang_up, replying(["nonsense"])], ids=["hangs up", "nonsense"])
@pytest.mark.parametrize("call", CALLS)
def test_a_fault_leaves_all_or_nothing(dsh, shell, workspace, relay, played, call, fault):
    session, message = played
    fired = inject(relay, call, fault)
    # A recall can do without an image, has another way to the projections, and ignores the reply to a rename.
    whole = fault is not hang_up and call in ("session/attachment", "session/projections", "session/rename")
    # Without them it cannot tell whether archiving would remove a worktree, so the original stays, with a notice.
    stays = whole and call == "session/projections"

    said = shell.run("recall", message.id, "--yes", "--url", relay.url, code=0 if whole else 1).err

    assert fired
    assert set(texts(workspace)) == ({"a.txt"} if whole else {"a.txt", "b.txt"})
    assert dsh.listed(session).archived == (whole and not stays)
    assert ("could not update its archive" in said) == stays
    assert len(shell.json("history")["operations"]) == whole
    assert len(live(dsh, workspace)) == 1 + stays


def test_an_image_or_an_archive_that_fails_is_reported_and_fails_nothing(shell, workspace, relay, played):
    relay.faults["session/attachment"] = replying(None)
    relay.faults["workspace/archiveSession"] = hang_up

    result = shell.json("recall", played[1].id, "--yes", "--url", relay.url)

    assert set(texts(workspace)) == {"a.txt"}
    assert result["draft"] == {"text": "recalled", "images": []}
    assert [("mock.png" in notice, "archive" in notice) for notice in result["notices"]] == [
        (True, False),
        (False, True),
    ]
    assert "has been finished" in shell.run("history").err


def test_when_the_files_cannot_go_back_the_fork_is_put_away(dsh, shell, workspace, relay, played):
    session, message = played
    relay.faults["session/fork"] = lambda reply: (
        (workspace / "b.txt").write_text("edited") and json.dumps(reply).encode()
    )

    assert "changed" in shell.run("recall", message.id, "--yes", "--url", relay.url, code=3).err

    assert texts(workspace) == {"a.txt": "1", "b.txt": "edited"}
    assert [row.id for row in dsh.client.sessions() if row.cwd == str(workspace) and not row.archived] == [session]
    forks = [row.id for row in dsh.client.sessions() if row.cwd == str(workspace)]
    assert not any((dsh.home.drafts / fork).exists() for fork in forks)


def test_a_stop_whose_reply_is_lost_leaves_the_session_unarchived(dsh, shell, workspace, relay):
    session, hold = dsh.session(workspace), Hold()
    message = dsh.message(session, dsh.send(session, "works", write("a.txt", "1"), hold))
    hold.reached.wait()
    fired = inject(relay, "workspace/archiveSession", hang_up)

    shell.run("recall", message.id, "--yes", "--stop", "--url", relay.url, code=1)

    assert fired
    assert texts(workspace) == {"a.txt": "1"}
    assert not dsh.listed(session).archived
