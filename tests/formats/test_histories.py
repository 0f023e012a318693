"""A home with a long history gives the answers that the release which wrote it gave, and all of it can be used."""

import itertools
from contextlib import closing
from functools import partial
from types import SimpleNamespace

import pytest

from tests.formats.history import WAYS, WRITTEN_IN
from tests.restore.children import KILLED, die_at_step, in_child
from tests.support.images import png
from tests.support.programs import NEWEST
from tests.support.rig import Rig
from tests.support.waiting import until


def test_the_history_is_the_same_and_the_waiting_notice_is_said_once(history):
    assert history.answers["notice"] in history.shell.run("history").err.replace(WRITTEN_IN, str(history.scratch))
    assert history.shell.run("history").err == ""
    history.check_history()


@pytest.mark.parametrize("collected", [False, True], ids=["as it was", "after gc"])
def test_every_preview_is_the_same(history, collected):
    if collected:
        assert history.run("store", "gc").exit == 0
    for target, way in itertools.product(history.answers["preview"], WAYS):
        history.check_preview(target, way)
    assert history.run("store", "verify").data["ok"]


def test_every_snapshot_recalls_and_that_is_undone(history):
    for snapshot in history.answers["snapshots"]:
        history.check_restore("recall", snapshot, "revert")
        assert history.run("undo", "--yes").exit == 0
        assert history.files() == history.answers["states"][0]


def test_keep_leads_to_the_same_files(history):
    """It depends on all that came before, so each starts afresh. One snapshot stands for all with its result."""
    by_result = {ways["keep"]["state"]: snapshot for snapshot, ways in history.answers["recall"].items()}
    for snapshot in by_result.values():
        history.unpack()
        history.check_restore("recall", snapshot, "keep")


def test_every_operation_is_undone(history):
    for operation, way in itertools.product(history.answers["undo"], WAYS):
        history.unpack()
        history.check_restore("undo", operation, way)


def test_every_draft_sends_and_every_chat_comes_back(history):
    moves = [row for row in history.answers["history"] if row["new_session"]]
    with closing(Rig(NEWEST, history.scratch)) as dsh:
        dsh.start()
        for session in {row[side] for row in moves for side in ("session", "new_session")}:
            dsh.client.dialect_for(session).request("session/create", cwd=str(history.folder), sessionId=session)

        for session, blocks in history.answers["drafts"].items():
            history.shell.run("send", session)
            [message] = until(lambda session=session: dsh.client.transcript(session).messages)
            dsh.idle(session)
            assert [message.text] == [block for block in blocks if isinstance(block, str)]
            pictures = [dsh.client.image(session, image).data for image in message.images]
            assert pictures == [png().data for block in blocks if not isinstance(block, str)]

        for row in moves:
            reply = history.shell.json("undo", row["operation"], "--yes", "--scope", "chat")
            assert reply["session"] == row["session"]
            assert (dsh.listed(row["session"]).archived, dsh.listed(row["new_session"]).archived) == (False, True)


@pytest.mark.slow
def test_a_kill_at_every_write_of_the_first_command(history):
    """Most kills fall inside the migration's transaction and leave the same state, which is questioned only once.

    Each state gets a few of the questions, and the states take turns at all of them.
    """
    previews = itertools.cycle(itertools.product(history.answers["preview"], WAYS))
    snapshots = itertools.cycle(history.answers["snapshots"])
    operations = itertools.cycle(history.answers["undo"])

    def first_command(step):
        die_at_step(step)
        return history.run("snapshot").exit

    questioned = []
    for step in itertools.count():
        history.unpack()
        result = in_child(SimpleNamespace(close=lambda: None), partial(first_command, step))
        if (state := history.on_disk()) in questioned and result == KILLED:
            continue
        questioned.append(state)
        history.check_history()
        for target, way in itertools.islice(previews, 4):
            history.check_preview(target, way)
        if len(questioned) % 2:
            history.check_restore("undo", next(operations), "keep")
        else:
            history.check_restore("recall", next(snapshots), "revert")
        assert history.run("store", "verify").data["ok"], step
        if result != KILLED:
            break
    assert result == 0
    assert len(questioned) > 10
    print(f"{step} kills left {len(questioned)} states.")
