"""What the screen says when something of ours goes wrong."""

import errno
import sys
import threading

import pytest

from recall_tui import log
from recall_tui.dsh import presence
from recall_tui.errors import RecallError
from recall_tui.recall import changes
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.ui.app import RecallApp
from recall_tui.ui.background import ignore
from tests.support.shell import put

SECRET = "s3cret-of-the-user"

FAULTS = {
    "key": "HistoryScreen.on_mount = fail",
    "worker": "SnapshotQueries.operations = fail",
}


@pytest.mark.parametrize("where", FAULTS)
def test_a_bug_ends_the_app_with_a_short_message_and_no_locals(offline, tmux, tmp_path, where):
    script = f"""
from recall_tui.cli.main import main
from recall_tui.dsh import install
from recall_tui.locations import Home
from recall_tui.snapshots.api.queries import SnapshotQueries
from recall_tui.ui.screens.history import HistoryScreen
def fail(*_):
    local = {SECRET!r}
    raise KeyError(local)
{FAULTS[where]}
install.install(Home.from_environment())
print("exit code", main())
input()
"""
    put(tmp_path, {"planted.py": script})
    tmux.open(["env", f"DSH_HOME={offline.home.dsh}", "LC_ALL=C.UTF-8", sys.executable, str(tmp_path / "planted.py")])
    tmux.sees("DSH is away")
    tmux.press("H")
    tmux.sees("bug in recall-tui", "doctor --report", "exit code 1")
    shown, logged = tmux("capture-pane", "-p", "-S", "-"), "\n".join(log.tail(offline.home))
    assert "Traceback" not in shown and "planted.py:9 in fail" in logged and SECRET not in shown + logged


async def test_a_bug_in_work_that_outlives_the_screen_is_still_told(offline, workspace):
    quit_ = threading.Event()
    context = Context(offline.home)
    app = RecallApp(context, str(workspace))
    async with app.run_test():
        app.operations.run(app, lambda: quit_.wait() and {}[SECRET], ignore, ignore)
    quit_.set()
    assert ["doctor --report" in str(failure) for failure in app.finish()] == [True]
    context.close()


async def test_a_file_error_in_a_worker_is_explained_and_the_app_lives(dsh, story, tui, monkeypatch):
    def fail(*_):
        raise OSError(errno.EIO, "Input/output error")

    monkeypatch.setattr(changes, "work_at", fail)
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2")
        await user.press("t")
        await user.sees("Input/output error")


async def test_recording_is_not_claimed_while_it_cannot_be_checked(dsh, story, tui, monkeypatch):
    def fail(*_):
        raise RecallError("The disk is on fire.")

    async with tui(dsh.home) as user:
        await user.sees("● recording")
        with monkeypatch.context() as patch:
            patch.setattr(presence, "bridges", fail)
            await user.sees("The disk is on fire.")
            assert "● recording" not in user.screen
        await user.sees("● recording")
        await user.no_longer_sees("The disk is on fire.")


async def test_the_history_tells_what_is_in_effect_and_what_is_unfinished(offline, workspace, tui, monkeypatch):
    put(workspace, {"a": "1"})
    snapshot = offline.json("snapshot")["id"]
    put(workspace, {"a": "2"})
    offline.run("recall", snapshot, "--yes")
    offline.run("undo", "--yes")
    offline.run("undo", "--yes")
    offline.run("install")

    async def states(user):
        await user.press("H")
        await user.sees("recall files only")
        rows = [line.partition("files only")[2] for line in user.screen.splitlines() if "files only" in line]
        await user.press("escape")
        return [row.partition("1 file")[0].strip() for row in rows]

    async with tui(offline.home) as user:
        assert await states(user) == ["", "undone", "redone"]
        newest, *older = user.app.context.queries.operations(None)
        monkeypatch.setattr(SnapshotQueries, "operations", lambda *_: [newest._replace(state="moving"), *older])
        assert await states(user) == ["under way", "", "undone"]
