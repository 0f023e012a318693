"""A manifest's diffs, full screen."""

from textual.app import ComposeResult

from recall_tui.language import tr
from recall_tui.recall.change_tree import Folder
from recall_tui.recall.moves import Move, change_of
from recall_tui.snapshots.model import Change
from recall_tui.ui.actions import bindings
from recall_tui.ui.panes.diff import DiffPane
from recall_tui.ui.panes.hunks import HunkPane
from recall_tui.ui.panes.manifest import ManifestList
from recall_tui.ui.screens.view import Page


class DiffScreen(Page[None]):
    """Paging moves the manifest's own cursor, so the user comes back to the file last seen.

    Opened on a folder's row, it pages through only that folder, and the cursor stays on the row.
    """

    BINDINGS = bindings("secret", "diff")

    def __init__(self, source: ManifestList, title: str, is_narrowed: bool, beside: DiffPane | None) -> None:
        """`beside` is the pane that shows the diff under the manifest's cursor."""
        super().__init__()
        self._source, self._manifest, self._heading = source, source.manifest, title
        row = source.current
        self._on_folder = isinstance(row, Folder)
        items = (row.edits or row.items) if isinstance(row, Folder) else source.outline.items
        # A file that only moves has no diff to page through.
        self._items = [item for item in items if item is row or not isinstance(item, Move) or item.is_edited] or items
        self._index = self._items.index(row) if isinstance(row, Change | Move) else 0
        # A plan's row has only the chosen hunks, and the diff must show the others too.
        self._whole = {path: choice.change for path, choice in source.ticks.hunks.items()} if is_narrowed else {}
        self.diff = HunkPane(source)
        self._beside = beside

    def content(self) -> ComposeResult:
        yield self.diff

    def on_mount(self) -> None:
        if self._beside:
            self.diff.take_over(self._beside, change_of(self._items[self._index]))
        self._go(0)

    def action_reveal(self) -> None:
        self.diff.toggle_mask()

    def advertises(self, action: str) -> bool:
        return self.diff.can_choose or action != "toggle_hunk"

    def action_next_file(self) -> None:
        self._go(1)

    def action_previous_file(self) -> None:
        self._go(-1)

    def _go(self, offset: int) -> None:
        changes = self._items
        self._index = (self._index + offset) % len(changes)
        item = changes[self._index]
        self.show_title(self._heading, tr("file {place} of {count}", place=self._index + 1, count=len(changes)))
        if isinstance(item, Move) and not item.is_edited:
            self.diff.show_remark(item.path, tr("From {path}, with the same content.", path=item.gone.path))
        else:
            self.diff.show_change(self._manifest.workspace, self._whole.get(item.path, change_of(item)))
        if offset and not self._on_folder:
            self._source.go_to(item.path)


async def open_diff(
    source: ManifestList, title: str, *, is_narrowed: bool = False, beside: DiffPane | None = None
) -> None:
    """A manifest `is_narrowed` if its plan was made with the user's choice of hunks."""
    source.finish_filtering()
    if source.outline.items:
        await source.app.push_screen(DiffScreen(source, title, is_narrowed, beside))
    else:
        source.app.warn(tr("There are no changes to show."))
