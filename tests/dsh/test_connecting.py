"""Finding DSH, logging in, and what happens when it goes away."""

import logging
import socket
import subprocess
import sys
import traceback
from contextlib import closing

import pytest

from recall_tui.demo.script import Hold
from recall_tui.dsh.address import Address
from recall_tui.dsh.connect import connect
from recall_tui.dsh.install import install
from recall_tui.dsh.model import Disconnected, DshError, DshUnavailable, Output
from recall_tui.dsh.presence import bridges
from recall_tui.locations import Home
from tests.support.images import png
from tests.support.waiting import until


@pytest.fixture
def empty_home(tmp_path):
    return Home(tmp_path / "dsh")


@pytest.fixture
def dead_address():
    with socket.socket() as reserved:  # bound but not listening, so nothing else can be there
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


def test_the_bridge_is_all_it_takes_to_log_in(any_dsh, workspace):
    session = any_dsh.session(workspace)
    until(lambda: any(bridge.url for bridge in bridges(any_dsh.home)))

    for url in (None, f"127.0.0.1:{any_dsh.process.port}"):
        with closing(connect(any_dsh.home, url)) as client:
            assert session in [row.id for row in client.sessions()]


def test_without_dsh_the_next_step_depends_on_the_bridge(empty_home):
    with pytest.raises(DshUnavailable, match="recall-tui install"):
        connect(empty_home)
    install(empty_home)
    with pytest.raises(DshUnavailable, match="DSH is not running"):
        connect(empty_home)


@pytest.mark.parametrize("url", ["ftp://127.0.0.1", "http://", "http://127.0.0.1:port", "http://[::1", "a\nb", "a b"])
def test_a_bad_url_is_explained(empty_home, url):
    with pytest.raises(DshUnavailable, match="not the address of a DSH"):
        connect(empty_home, url)


def test_another_kind_of_server_is_not_taken_for_dsh(dsh, empty_home):
    with pytest.raises(DshUnavailable, match="not a DSH"):
        connect(empty_home, dsh.model.url)


def test_the_token_is_in_no_error_and_no_log(dsh, empty_home, dead_address, caplog):
    caplog.set_level(logging.DEBUG)
    token = Address.parse(dsh.url).token
    with closing(connect(empty_home, dsh.url)) as client:
        client.sessions()
    failures = {dsh.url + "x": "expired", f"{dead_address}/?token={token}": "Cannot reach", "x" + dsh.url: "not the"}

    for url, message in failures.items():
        with pytest.raises(DshUnavailable, match=message) as raised:
            connect(empty_home, url)
        assert token not in "".join(traceback.format_exception(raised.value))

    assert "session/list" in caplog.text
    assert token not in caplog.text + repr(Address.parse(dsh.url))
    assert "dsh-auth" not in caplog.text


def test_loopback_never_goes_through_a_proxy(any_dsh, dead_address, monkeypatch):
    for name in ("http_proxy", "https_proxy", "all_proxy", "ws_proxy"):
        monkeypatch.setenv(name, dead_address)
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)

    for url in (any_dsh.url, any_dsh.url.replace("127.0.0.1", "localhost")):
        with closing(connect(any_dsh.home, url)) as client:
            events = []
            client.watch(events.append)
            assert not isinstance(until(lambda events=events: events)[0], Disconnected)


def test_a_crash_and_a_restart(start_dsh, dsh_version, workspace):
    rig = start_dsh(dsh_version)
    session, hold, events, seen = rig.session(workspace), Hold(), [], []
    first = rig.turn(session, "First", images=[png()])
    second = rig.message(session, rig.send(session, "Second", hold))
    until(hold.reached.is_set)
    with closing(connect(rig.home, rig.url)) as old:
        old.watch(events.append)
        rig.stop(force=True)
        until(lambda: events and isinstance(events[-1], Disconnected))
        with pytest.raises(DshUnavailable):
            old.sessions()
    rig.start()

    rig.client.follow(session, seen.append)
    transcript = until(lambda: seen)[-1]
    assert transcript.messages == (first, second._replace(outputs=(Output("stopped", "interrupted"),)))
    assert not transcript.running and rig.client.activity() == []
    assert rig.client.image(session, first.images[0]) == png()
    cut = rig.client.cut_before(session, second.id)
    rig.client.cancel(session)
    assert [bridge.sessions for bridge in bridges(rig.home)] == [()], "browsing has loaded the agent"

    rig.send(session, "Third")
    until(lambda: len(seen[-1].messages) == 3 and not seen[-1].running)
    assert rig.texts(rig.client.fork(cut)[0]) == ["First"]


@pytest.mark.parametrize("crash", [False, True])
def test_a_send_repeated_after_a_restart_arrives_once(start_dsh, dsh_version, workspace, crash):
    rig = start_dsh(dsh_version, bridge=False)
    session, hold = rig.session(workspace), Hold()
    rig.send(session, "Running", hold)
    until(hold.reached.is_set)
    rig.client.send(session, ["Queued"], "the-request")
    rig.restart(force=crash)  # a crash may leave the queue as it was; an orderly stop drops it
    rig.model.reset()

    rig.client.send(session, ["Queued"], "the-request")
    rig.turn(session, "Last")

    assert rig.texts(session) == ["Running", "Queued", "Last"]


def test_a_build_without_the_workspace_plugin_does_all_but_archive(start_dsh, workspace):
    rig = start_dsh(bridge=False, patch=[{"id": "workspace-controller", "disabled": True}])
    session, events = rig.session(workspace), []
    rig.client.watch(events.append)
    first = rig.turn(session, "First")

    assert rig.texts(rig.client.fork(rig.client.cut_before(session, first.id))[0]) == []
    assert not rig.client.can_stop_activity
    assert not any(isinstance(event, Disconnected) for event in until(lambda: events))
    with pytest.raises(DshError, match="does not offer"):
        rig.client.archive(session)


def test_the_model_and_the_way_to_the_client_import_no_network_library():
    modules = "recall_tui.dsh.model, recall_tui.recall.context, recall_tui.dsh.connect"
    check = f"import sys, {modules}; print([name for name in ('httpx', 'websockets') if name in sys.modules])"

    assert subprocess.check_output([sys.executable, "-c", check], text=True).strip() == "[]"
