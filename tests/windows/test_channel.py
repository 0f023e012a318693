"""The recorder's socket: what crosses it, and what a bad peer can do to it."""

import json
import os
from contextlib import closing
from threading import Thread
from typing import get_type_hints

import pytest

from recall_tui.engine_client import codec, wire
from recall_tui.engine_client.client import EngineClient
from recall_tui.errors import RecallError, Refused, notice
from recall_tui.service.server import METHODS, parameter_hints
from recall_tui.snapshots import model
from recall_tui.snapshots.api.engine import Engine
from recall_tui.system import channel
from tests.support.waiting import TIMEOUT, until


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
    changes = (model.Change("caf\udce9\n", None, entry), model.Change("名🙂", entry, None, True))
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
        with closing(channel.connect(path, TIMEOUT)):  # This one stays idle.
            for frame in frames:
                with closing(channel.connect(path, TIMEOUT)) as connection:
                    connection.send(frame + b"\n")
                    assert "error" in json.loads(connection.reader.readlines()[-1]), frame
            assert client.is_shared()


@pytest.mark.parametrize("name", ["recorder-0.1.0-1.sock", "recorder-00000000-1.sock"])
def test_a_recorder_of_another_version_is_never_asked(offline, name):
    other = channel.Listener(path := offline.home.make(offline.home.run) / name)
    os.link(path, spare := path.with_name("spare"))  # The command removes the name, since no recorder has that id.
    assert offline.json("snapshot")["status"] == "exact"
    with closing(channel.connect(spare, TIMEOUT)) as ours, closing(other.accept()) as first:
        first.set_time_limit(TIMEOUT)
        ours.send(b"the first client\n")
        assert first.reader.readline() == b"the first client\n"


def test_much_crosses_whole_silence_times_out_and_a_hang_up_shows(tmp_path):
    listener, much = channel.Listener(path := tmp_path / "channel"), os.urandom(1 << 20).hex().encode() + b"\n"
    with closing(channel.connect(path, 0.01)) as client, closing(listener.accept()) as server:
        with pytest.raises(TimeoutError):
            client.reader.readline()
        assert not server.has_hung_up()
        client.close()
        until(server.has_hung_up)

    with closing(channel.connect(path, TIMEOUT)) as client, closing(listener.accept()) as server:
        server.set_time_limit(TIMEOUT)
        Thread(target=lambda: (server.send(much), server.close())).start()
        assert client.reader.readlines() == [much]

    with closing(channel.connect(path, 0.01)) as client, pytest.raises(TimeoutError):
        client.send(much)
    assert not channel.is_dead(path)


def test_the_next_recorder_clears_away_a_killed_one_and_clients_go_on_meanwhile(offline):
    with offline.recorder() as killed:
        [left] = until(lambda: wire.socket_paths(offline.home))
        killed.process.kill()
    until(lambda: channel.is_dead(left))
    assert offline.json("snapshot")["status"] == "exact"
    with offline.recorder() as recorder:
        recorder.ask("ping")
        assert list(map(channel.is_dead, wire.socket_paths(offline.home))) == [False]
    assert wire.socket_paths(offline.home) == []
