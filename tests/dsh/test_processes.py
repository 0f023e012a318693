"""Several DSH processes on one home."""

import json

import pytest

from recall_tui.demo.script import Hold
from recall_tui.dsh.model import Approval, Disconnected, Settled
from recall_tui.dsh.presence import bridges
from tests.support.calls import needs_approval
from tests.support.waiting import until


@pytest.fixture
def near(start_dsh, dsh_version):
    """The process that the client is connected to."""
    return start_dsh(dsh_version)


def announced(rig, session):
    until(lambda: any(bridge.pid == rig.process.pid and session in bridge.sessions for bridge in bridges(rig.home)))
    return session


def test_a_session_is_recalled_in_the_process_that_has_it(start_dsh, near, workspace):
    far = start_dsh(beside=near)
    session, hold = announced(far, far.session(workspace)), Hold()
    far.turn(session, "First")
    second = near.message(session, near.send(session, "Second", hold))
    until(hold.reached.is_set)

    assert far.texts(session) == ["First", "Second"]
    assert near.listed(session).running
    assert [(item.kind, item.session) for item in near.client.activity()] == [("turn", session)]

    cut = near.client.cut_before(session, second.id)
    near.client.cancel(session)
    near.idle(session)
    near.client.archive(session)
    fork, _ = near.client.fork(cut)
    near.turn(fork, "Second, again")

    assert far.texts(fork) == ["First", "Second, again"]
    assert not far.listed(session).running

    # Each process saves its whole list, so this would undo the archiving if `near` had not been told.
    other = near.session(workspace)
    near.client.archive(other)
    saved = json.loads((near.home.dsh / "storages" / "workspace.json").read_text())
    assert set(saved["global"]["archivedSessionIds"]) == {session, other}


def test_a_process_that_starts_later_is_watched_until_it_dies(start_dsh, near, workspace):
    events, seen = [], []
    near.client.watch(events.append)
    far = start_dsh(beside=near)
    session = announced(far, far.session(workspace, "workspace-write"))
    near.client.follow(session, seen.append)

    def approvals():
        return [event for event in events if isinstance(event, Approval)]

    far.send(session, "Escalate", needs_approval("touch approved"), needs_approval("touch never"))
    near.client.approve(until(approvals)[0], True)
    until(lambda: len(approvals()) == 2 and seen[-1].messages and len(seen[-1].messages[0].outputs) == 2)
    assert (workspace / "approved").exists()

    far.stop(force=True)

    until(lambda: Settled(approvals()[1].id) in events)
    until(lambda: not seen[-1].running)
    assert not any(isinstance(event, Disconnected) for event in events)
    assert near.turn(session, "Taken over").outputs
