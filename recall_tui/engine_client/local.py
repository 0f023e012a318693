"""The engine in this process, told by the bridges who is at work."""

from functools import partial

from recall_tui.dsh import presence
from recall_tui.locations import Home
from recall_tui.snapshots.api.engine import Engine


def open_engine(home: Home, *, long_lived: bool) -> Engine:
    def working(certain: bool) -> list[tuple[str, str]]:
        return [(work.session, work.folder) for work in presence.activity(home, certain=certain)]

    return Engine(home, partial(working, False), long_lived=long_lived, surely_working=partial(working, True))
