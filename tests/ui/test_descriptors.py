"""Nothing may wait for the cycle collector to close it, since the commands make that run rarely."""

import gc
import threading

import psutil
import pytest

from recall_tui.ui.background import LatestOnlyWorker, ignore
from tests.support.waiting import until


@pytest.fixture
def no_collector():
    gc.collect()
    gc.disable()
    yield
    gc.enable()


async def test_an_app_that_stays_open_gathers_no_descriptors(dsh, story, tui, no_collector):
    async def look_around(user):
        for key, text in (("t", "Turn 2 changed"), ("t", "Recalling #2"), ("r", "You get it back")):
            await user.press(key)
            await user.sees(text)
        await user.press("escape", "S")
        await user.sees("Recent snapshot errors")
        await user.press("escape")
        await user.sees("Recalling #2")

    count = psutil.Process().num_fds
    async with tui(dsh.home) as user:
        await user.sees("Recalling #2")
        await look_around(user)
        first = count()
        for _ in range(4):
            await look_around(user)
        # One more connection to DSH can be in the pool, and a leak would add at least one in each round.
        await user.waits_for(lambda: count() < first + 4)


async def test_a_read_that_outlives_the_app_leaves_no_catalog_open(offline, workspace, tui, no_collector):
    began, ended, opened = threading.Event(), threading.Event(), threading.Event()

    def read():
        began.set()
        ended.wait()
        user.app.context.queries.operations(str(workspace))
        opened.set()

    offline.run("snapshot")
    async with tui(offline.home) as user:
        LatestOnlyWorker(user.app).run(read, ignore, ignore)
        await user.waits_for(began.is_set)
    ended.set()
    until(opened.is_set)
    until(lambda: not any(file.path.startswith(str(offline.home.stores)) for file in psutil.Process().open_files()))


def test_a_command_in_this_process_leaves_the_collector_as_it_was(offline):
    before = gc.get_threshold()
    offline.run_here("snapshots")
    assert gc.get_threshold() == before
