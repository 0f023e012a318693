"""A manifest's diffs, full screen."""

from textual.app import ComposeResult

from recall_tui.language import tr
from recall_tui.snapshots.model import Change
from recall_tui.snapshots.paths import within
from recall_tui.ui.actions import bindings
from recall_tui.ui.panes.hunks import HunkPane
from recall_tui.ui.panes.manifest import FolderRow, ManifestList
from recall_tui.ui.screens.view import Page


class DiffScreen(Page[None]):
    """Paging moves the manifest's own cursor, so the user comes back to the file last seen.

    Opened on a folder's row, it pages through only that folder, and the cursor stays on the row.
    """

    BINDINGS = bindings("secret", "diff")

    def __init__(self, source: ManifestList, title: str, is_narrowed: bool) -> None:
        super().__init__()
        self._source, self._manifest, self._heading = source, source.manifest, title
        row, changes = source.current, self._manifest.changes
        self._on_folder = isinstance(row, FolderRow)
        self._changes = [c for c in changes if within(c.path, (row.path,))] if isinstance(row, FolderRow) else changes
        self._index = changes.index(row) if isinstance(row, Change) else 0
        # A plan's row has only the chosen hunks, and the diff must show the others too.
        self._whole = {path: choice.change for path, choice in source.hunks.items()} if is_narrowed else {}
        self.diff = HunkPane(source)

    def content(self) -> ComposeResult:
        yield self.diff

    def on_mount(self) -> None:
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
        changes = self._changes
        self._index = (self._index + offset) % len(changes)
        change = self._whole.get(changes[self._index].path, changes[self._index])
        self.show_title(self._heading, tr("file {place} of {count}", place=self._index + 1, count=len(changes)))
        self.diff.show_change(self._manifest.workspace, change)
        if offset and not self._on_folder:
            self._source.move_to(self._source.manifest.row_indexes.get(change.path, self._source.cursor))


async def open_diff(source: ManifestList, title: str = "", *, is_narrowed: bool = False) -> None:
    """A manifest `is_narrowed` if its plan was made with the user's choice of hunks."""
    title = title or (tr("What recalling changes") if source.manifest.fingerprint else tr("What the turn did"))
    if source.manifest.changes:
        await source.app.push_screen(DiffScreen(source, title, is_narrowed))
    else:
        source.app.warn(tr("There are no changes to show."))
