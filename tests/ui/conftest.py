import os
import shutil
import threading
from contextlib import asynccontextmanager

import pytest

from recall_tui import language
from recall_tui.demo.script import bash
from recall_tui.recall.context import Context
from recall_tui.ui import background, keymap
from recall_tui.ui.app import RecallApp
from tests.ui.user import User


@pytest.fixture(autouse=True)
def english(monkeypatch):
    monkeypatch.setenv("LC_ALL", "C.UTF-8")
    # The app would offer to start a `dsh` that is installed beside the tests.
    folders = [
        folder
        for folder in os.get_exec_path()
        if not shutil.which("dsh", path=folder) or shutil.which("git", path=folder)
    ]
    monkeypatch.setenv("PATH", os.pathsep.join(folders))
    monkeypatch.delenv("NO_COLOR", raising=False)
    yield
    language.use("en")
    keymap.use({})


def _closer_after_reads(monkeypatch):
    """The app waits for no read, since its process ends with it. Here a late one would reopen what was closed."""
    attempt, mutex, reads, ended = background._attempt, threading.Lock(), set(), []

    def counted(*arguments):
        with mutex:
            reads.add(threading.get_ident())
        try:
            return attempt(*arguments)
        finally:
            with mutex:
                reads.remove(threading.get_ident())
                for context in () if reads else ended:
                    context.close()

    def close(context):
        with mutex:
            ended.append(context)
            context.close()

    monkeypatch.setattr(background, "_attempt", counted)
    return close


@pytest.fixture
def tui(workspace, monkeypatch):
    """`async with tui(dsh.home) as user:` opens the app in the workspace."""
    close_after_reads = _closer_after_reads(monkeypatch)

    @asynccontextmanager
    async def opened(home, size=(160, 45), url=None):
        context = Context(home, url, long_lived=True)
        app = RecallApp(context, str(workspace))
        try:
            async with app.run_test(size=size, notifications=True) as pilot:
                yield User(pilot)
            assert not app.return_code
        finally:
            app.finish()
            close_after_reads(context)

    return opened


@pytest.fixture
def story(dsh, workspace):
    """A session whose second and last turn edits, adds and deletes."""
    (workspace / "notes.txt").write_text("one\ntwo\n")
    (workspace / "old.txt").write_text("old\n")
    session = dsh.session(workspace)
    dsh.turn(session, "Write the plan", bash("echo plan > plan.txt"))
    tidy = "echo three >> notes.txt; rm old.txt; mkdir src; echo a > src/a.py; echo b > src/b.py"
    dsh.turn(session, "Tidy up", bash(tidy))
    return session
