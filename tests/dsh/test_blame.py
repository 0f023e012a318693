"""A reply of an unknown shape is told from a fault of ours, and both are logged."""

from contextlib import closing

import pytest

from recall_tui import log
from recall_tui.dsh import decoding
from recall_tui.dsh.connect import connect
from recall_tui.dsh.model import DshError
from tests.support.faults import replying


def logged(rig):
    return log.files(rig.home)[1].read_text()


def test_a_fault_of_ours_is_not_blamed_on_a_newer_dsh(dsh, workspace, monkeypatch):
    def faulty_decoder(_row, _archived):
        return dsh.home.private_words

    dsh.session(workspace)
    monkeypatch.setattr(decoding, "session", faulty_decoder)

    with pytest.raises(DshError, match="fault in recall-tui") as raised:
        dsh.client.sessions()

    assert "Upgrade" not in str(raised.value) and "report" in str(raised.value)
    assert "in faulty_decoder" in logged(dsh) and "private_words" not in logged(dsh)


@pytest.mark.parametrize(
    ("reply", "words"),
    [({"rows": []}, "no field “items”.*Upgrade"), ({"items": 7}, "a list.*Upgrade"), (None, "Either DSH.*report")],
)
def test_a_reply_of_another_shape_is_blamed_only_as_far_as_is_known(dsh, relay, reply, words):
    log.files(dsh.home)[1].unlink(missing_ok=True)
    with closing(connect(dsh.home, relay.url)) as client:
        relay.faults["session/list"] = replying(reply)

        with pytest.raises(DshError, match=words):
            client.sessions()

    assert "in rows" in logged(dsh)
