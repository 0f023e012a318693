"""The workspace's named snapshots, which stand among a session's messages by time."""

from bisect import bisect_right
from collections.abc import Callable, Sequence
from functools import partial

from recall_tui.dsh.model import Message
from recall_tui.language import tr
from recall_tui.recall import named
from recall_tui.snapshots.model import Snapshot, SnapshotStatus
from recall_tui.ui import wording
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.panes.message_rows import NamedRow
from recall_tui.ui.text import Line, spread
from recall_tui.ui.widgets.lines import LineView

MARKER = "◆"


class NamedSnapshots:
    def __init__(self, pane: LineView, rows_changed: Callable[[], None]) -> None:
        self._pane, self._rows_changed = pane, rows_changed
        self._loading = LatestOnlyWorker(pane)
        self._folder = ""
        self._snapshots: list[Snapshot] = []

    def load(self, folder: str) -> None:
        def loaded(snapshots: list[Snapshot]) -> None:
            if snapshots != self._snapshots:
                self._snapshots = snapshots
                self._rows_changed()

        if folder != self._folder:
            self._folder, self._snapshots = folder, []
        self._loading.run(partial(named.in_workspace, self._pane.app.context, folder), loaded, ignore)

    def rows(self, messages: Sequence[Message]) -> dict[int, list[NamedRow]]:
        """They are by the index of the message that they follow, which is -1 above the first."""
        rows: dict[int, list[NamedRow]] = {}
        for snapshot in self._snapshots:
            index = bisect_right(messages, snapshot.time, key=lambda message: message.time) - 1
            rows.setdefault(index, []).append(NamedRow(index, snapshot))
        return rows


def draw_named(snapshot: Snapshot, digits: int, width: int) -> Line:
    """`digits` is the width of the messages' numbers."""
    tones = {SnapshotStatus.EXACT: "accent", SnapshotStatus.DAMAGED: "bad"}
    left = [(MARKER, tones.get(snapshot.status, "warn")), (f" {'':{digits}} {wording.clock(snapshot.time)} ", "muted")]
    return spread([*left, (snapshot.name, "accent")], [(" " + tr("snapshot"), "muted")], width)
