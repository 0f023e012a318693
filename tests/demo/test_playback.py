"""The demo, with the real DSH that it starts."""

import json
import signal
import subprocess
import sys
from contextlib import closing, suppress
from pathlib import Path

import psutil
import pytest

from recall_tui.demo import project
from recall_tui.demo.playback import play_turn, running_demo
from recall_tui.dsh.connect import connect
from recall_tui.errors import RecallError
from tests.support.shell import Shell
from tests.support.waiting import until

HOST = """
import json, sys
from recall_tui.demo.playback import running_demo

with running_demo(lambda _: None) as demo:
    print(json.dumps(str(demo.workspace.parent)), flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def demo():
    with running_demo(lambda _: None) as running:
        yield running


@pytest.fixture
def client(demo):
    with closing(connect(demo.home)) as client:
        yield client


def session_in(client, folder):
    return next(row for row in client.sessions() if row.cwd == str(folder))


def test_the_story_has_been_played(demo, client):
    shop = session_in(client, demo.workspace)
    messages = client.transcript(shop.id).messages

    assert (shop.title, shop.running) == ("Cart page", False)
    assert [len(message.images) for message in messages] == [0, 0, 0, 2]
    assert client.image(shop.id, messages[-1].images[0]).name == "cart-desktop.png"
    assert (demo.workspace / "shop/templates/cart.html").read_text() == project.REDESIGNED_CART_PAGE
    assert not (demo.workspace / "shop/static/print.css").exists()
    assert not (demo.workspace / ".env").exists()
    assert Shell(demo.home, demo.workspace).actions("preview", messages[-1].id)[".env"] == "restore"
    assert [step.exit_code for step in messages[-1].steps] == [None] * 7 + [1] + [None] * 4
    for row in client.sessions():
        events = client.dialect_for(row.id).page(row.id, 1000).events
        results = [event["data"]["message"] for event in events if event["type"] == "tool/result"]
        assert results and not [result for result in results if result["isError"]]


def test_a_new_message_gets_a_fixed_edit_and_is_never_run(demo, client):
    blog = demo.workspace.with_name("blog")
    session, seen = session_in(client, blog).id, []
    before = set(blog.rglob("*"))
    client.follow(session, seen.append)

    for count in (2, 3):
        client.send(session, ["touch typed-by-the-user"], f"request-{count}")
        until(lambda count=count: seen and len(seen[-1].messages) == count and not seen[-1].running)

    assert set(blog.rglob("*")) - before == {blog / "NOTES.md"}
    assert (blog / "NOTES.md").read_text().splitlines() == [project.NOTE] * 2
    assert len({transcript.streaming for transcript in seen}) > 3


def test_a_message_after_the_recall_of_a_step_gets_that_edit_too():
    with running_demo(lambda _: None) as demo, closing(connect(demo.home)) as client:
        steps = client.transcript(session_in(client, demo.workspace).id).messages[-1].steps
        failed = next(step for step in steps if step.exit_code)
        fork = Shell(demo.home, demo.workspace).json("recall", failed.id, "--yes")["session"]
        play_turn(client, fork, ["Go on, but keep .env"])

        assert (demo.workspace / "NOTES.md").read_text().splitlines() == [project.NOTE]
        assert (demo.workspace / ".env").exists()


def is_gone(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


@pytest.mark.parametrize("ending", ["exit", "SIGTERM", "SIGHUP", "SIGKILL"])
def test_nothing_outlives_the_demo(ending):
    with subprocess.Popen([sys.executable, "-c", HOST], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as host:
        scratch = Path(json.loads(host.stdout.readline()))
        started = psutil.Process(host.pid).children(recursive=True)
        assert started and scratch.exists()

        if ending == "exit":
            host.stdin.close()
        else:
            host.send_signal(signal.Signals[ending])
        host.wait()

    if ending == "SIGKILL":
        until(lambda: all(map(is_gone, started)))
    assert all(map(is_gone, started))
    assert not scratch.exists()


def test_without_the_extra_it_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "deepseek_harness_runtime", None)

    with pytest.raises(RecallError, match=r"pip install '\.\[demo\]'"), running_demo(print):
        pass
