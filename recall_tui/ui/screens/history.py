"""Past operations. Any of them can be taken back."""

import os
from collections.abc import Callable
from functools import partial

from textual import on
from textual.app import ComposeResult

from recall_tui.language import tr
from recall_tui.recall import changes
from recall_tui.recall.operation_wording import OPERATIONS
from recall_tui.snapshots.model import Operation
from recall_tui.ui import wording
from recall_tui.ui.actions import bindings
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.screens.view import Page
from recall_tui.ui.text import Line, padded, spread
from recall_tui.ui.widgets.lines import LineList, set_border_title

ROOMY = 100  # With fewer columns, a row goes without its year and its id, and the message gets their room.


class _Operations(LineList[Operation]):
    """It counts a move as one file, as the confirmation did. That can take git, so only rows in sight are counted."""

    def __init__(self, draw: Callable[[Operation, int], Line]) -> None:
        super().__init__(draw=draw)
        self.files: dict[str, int] = {}
        self._asked: list[Operation] = []
        self._counting = LatestOnlyWorker(self)

    def fetch_visible(self) -> None:
        unknown = [row for at in self.visible_lines if (row := self.rows[at]).id not in self.files]
        if not unknown or (unknown == self._asked and self._counting.busy):
            return
        self._asked, context = unknown, self.app.context

        def counted(files: dict[str, int]) -> None:
            self.files |= files
            self.refresh()

        self._counting.run(lambda: {row.id: changes.files_changed_by(context, row) for row in unknown}, counted, ignore)


class HistoryScreen(Page[Operation]):
    """Its result is the operation to undo."""

    BINDINGS = bindings("history")

    def __init__(self, workspace: str) -> None:
        super().__init__()
        self.list = _Operations(self._draw)
        self._workspace = workspace
        self._everywhere = False
        self._states: dict[str, str] = {}
        self._worker = LatestOnlyWorker(self)

    def content(self) -> ComposeResult:
        yield self.list

    def on_mount(self) -> None:
        set_border_title(self.list, tr("Recalls, reverts, switches and undos, newest first"))
        self._load()

    def advertises(self, action: str) -> bool:
        return action != "choose"

    def action_toggle_workspaces(self) -> None:
        self._everywhere = not self._everywhere
        self._load()

    @on(LineList.Chosen)
    def action_undo_selected(self) -> None:
        if self.list.current:
            self.close(self.list.current)
        else:
            self.app.warn(tr("Nothing has been recalled yet."))

    def _load(self) -> None:
        folder = None if self._everywhere else self._workspace
        self.show_title(tr("History"), wording.folder(folder) if folder else tr("all workspaces"))
        self._worker.run(partial(self.app.context.queries.operations, folder), self._show, self.app.report)

    def _show(self, operations: list[Operation]) -> None:
        self._states = _states(operations)
        self.list.set_placeholder(tr("Nothing has been recalled yet."))
        self.list.set_rows(operations, 0)

    def _draw(self, operation: Operation, width: int) -> Line:
        words = OPERATIONS[operation.kind]
        kind = (padded(wording.translate_notice(words.name), 7), words.style)
        when, is_roomy = wording.timestamp(operation.time), width >= ROOMY
        left = [(f" {when if is_roomy else when.partition('-')[2]}  ", "muted"), kind]
        left += [(f"{os.path.basename(operation.workspace)}  " * self._everywhere, "title")]
        state = self._states[operation.id]
        files = wording.files(self.list.files[operation.id]) if operation.id in self.list.files else "…"
        moved = [files] * bool(operation.before) + [tr("chat")] * bool(operation.new_session)
        right = [(f" {state}", "warn"), (f"  {' + '.join(moved)}", "muted")]
        right += [(f"  {wording.short_id(operation.id)}", "muted")] * is_roomy
        return spread([*left, (wording.operation_label(operation), "")], right, width)


def _states(newest_first: list[Operation]) -> dict[str, str]:
    """Return each operation's state in words. An undo counts only while it has not been undone itself."""
    states = {}
    undone, redone = set[str](), set[str]()
    for operation in newest_first:
        if operation.state != "done":
            states[operation.id] = tr("rolled back") if operation.state == "rolled back" else tr("under way")
            continue
        states[operation.id] = tr("undone") if operation.id in undone else tr("redone") * (operation.id in redone)
        if operation.kind == "undo":
            (redone if operation.id in undone else undone).add(operation.target)
    return states
