"""The recorder's socket: what crosses it, and what a bad peer can do to it."""

import json
import os
import socket
import sys
from contextlib import closing
from typing import get_type_hints

import pytest

from recall_tui.engine_client import codec, wire
from recall_tui.engine_client.client import EngineClient
from recall_tui.errors import RecallError, Refused, notice
from recall_tui.service.server import METHODS, parameter_hints
from recall_tui.snapshots import model
from recall_tui.snapshots.api.engine import Engine
from recall_tui.system import sockets
from tests.support.waiting import until

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs Unix sockets")


def across(hint, value):
    return codec.decode(hint, json.loads(codec.encode(value)))


def test_every_record_and_every_served_method_can_cross():
    hints = [hint for method in METHODS for hint in parameter_hints(method)]
    hints += [get_type_hints(getattr(Engine, method))["return"] for method in METHODS]
    records = [value for value in vars(model).values() if hasattr(value, "_fields")]
    hints += [hint for record in records for hint in get_type_hints(record).values()]
    assert {"capture", "plan", "restore"} <= METHODS
    assert all(map(codec.decoder, hints))


def test_a_plan_arrives_with_its_types_and_its_odd_names():
    entry = model.Entry("skipped", 0o644, bytes(range(20)), reason=model.SkipReason.IGNORED)
    changes = (model.Change(os.fsdecode(b"caf\xe9\n"), None, entry), model.Change("名🙂", entry, None, True))
    said = notice("{outer}", outer=notice("{count:,}", count=5000))
    plan = model.Plan(model.RestoreRequest("/w", "recall", "id"), changes, (), (said,), "f")
    assert repr(across(model.Plan, plan)) == repr(plan)


def test_an_error_keeps_its_class_and_one_that_we_lack_becomes_its_base():
    error = across(RecallError, model.PlanChanged("{cause}", "Again.", cause=RecallError("Inner {n}.", n=1)))
    assert (type(error), error.code, str(error)) == (model.PlanChanged, "plan-changed", "Inner 1. Again.")
    sent = json.loads(codec.encode(error))
    sent["codes"][0] = "not-imported-here"
    assert type(codec.decode(RecallError, sent)) is Refused


def test_bad_frames_and_idle_clients_leave_the_recorder_serving(offline, workspace):
    request = {"version": wire.VERSION, "method": "warm", "folder": "", "arguments": [str(workspace)]}
    changes = [{"version": "0"}, {"method": "close"}, {"arguments": []}, {"folder": 1}, {"method": "plan"}]
    frames = [b"\x80\x04pickle", b"[]", b"{}", b"[" * 100_000, *(json.dumps(request | c).encode() for c in changes)]
    with offline.recorder(), closing(EngineClient(offline.home, watch=False)) as client:
        [path] = until(lambda: wire.socket_paths(offline.home))
        with sockets.address(path) as address, sockets.new_socket() as idle:
            idle.connect(address)
            for frame in frames:
                with sockets.new_socket() as connection:
                    connection.connect(address)
                    connection.sendall(frame + b"\n")
                    with connection.makefile("rb") as stream:
                        assert "error" in json.loads(stream.readlines()[-1]), frame
            assert client.is_shared()


@pytest.mark.parametrize("name", ["recorder-0.1.0-1.sock", "recorder-00000000-1.sock"])
def test_a_recorder_of_another_version_is_never_asked(offline, name):
    with socket.socket(socket.AF_UNIX) as other, sockets.address(offline.home.make(offline.home.run) / name) as address:
        other.bind(address)
        other.listen()
        other.setblocking(False)
        assert offline.json("snapshot")["status"] == "exact"
        with pytest.raises(BlockingIOError):
            other.accept()
