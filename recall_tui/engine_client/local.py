"""The engine in this process, told by the bridges who is at work."""

from recall_tui.dsh import presence
from recall_tui.locations import Home
from recall_tui.snapshots.api.engine import Engine


def open_engine(home: Home, *, long_lived: bool) -> Engine:
    return Engine(
        home, lambda: [(work.session, work.folder) for work in presence.activity(home)], long_lived=long_lived
    )
