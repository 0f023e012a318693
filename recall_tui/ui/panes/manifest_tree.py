"""The manifest as a tree that folds and can be filtered."""

from functools import partial

from recall_tui.language import tr
from recall_tui.recall import change_tree, moves
from recall_tui.recall.change_tree import Folder
from recall_tui.recall.manifest import Manifest, Outline, Row
from recall_tui.recall.moves import Move
from recall_tui.snapshots.model import Change, Lost, Skipped
from recall_tui.snapshots.paths import ancestors
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.widgets.lines import LineList

NEAR_THE_TOP = 4  # The cursor starts on a file only if that scrolls nothing out of sight.


class ManifestTree(LineList[Row]):
    class Rearranged(LineList.Event):
        """The filter has changed, or more moves were found."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self.given = self.manifest = Manifest()  # `manifest` also has the moves that were found later.
        self.outline = Outline()
        self.query_text = ""
        self._folds: dict[str, bool] = {}  # It says which folders the user has opened or closed.
        self._filtering, self._pairing = LatestOnlyWorker(self), LatestOnlyWorker(self)

    @property
    def file_count(self) -> int:
        """A move counts once."""
        return len({item.path for item in self.manifest.outline.items})

    @property
    def filter_label(self) -> str:
        if not self.outline.query:
            return ""
        return f"/{self.outline.query} · " + tr("{count:,} shown", count=len(self.outline.items))

    def show(self, manifest: Manifest) -> None:
        self.given = manifest
        self._take(manifest)
        self._pairing.cancel()
        if manifest.may_hide_moves:
            find = partial(moves.find, self.app.context, manifest.workspace, manifest.changes)
            self._pairing.run(lambda: manifest.with_items(find()), self._paired, ignore, delay=0.05)

    def filter(self, query: str) -> None:
        self.query_text = query
        self._filtering.run(partial(self.manifest.filtered, query), self._filtered, self.app.report)

    def finish_filtering(self) -> None:
        """A key that acts on the rows can overtake the filter that was typed just before it."""
        if self._filtering.busy:
            self._filtering.cancel()
            self._filtered(self.manifest.filtered(self.query_text))

    def go_to(self, path: str) -> None:
        """It unfolds the folders around the path."""
        if self._index_of(path) is None:
            self._set_folds(dict.fromkeys(ancestors(path), True))
        if (index := self._index_of(path)) is not None:
            self.move_to(index)

    def on_resize(self) -> None:
        """A dialog grows once its rows are there, and the folder above the first file must not stay out of sight."""
        if self.cursor < min(NEAR_THE_TOP, self.page):
            self.scroll_to_line(0)

    def action_right(self) -> None:
        if isinstance(row := self.current, Folder):
            if row.path in self.outline.opened:
                self.move_by(1)
            else:
                self._set_folds({row.path: True})

    def action_left(self) -> None:
        if isinstance(row := self.current, Folder) and row.path in self.outline.opened:
            self._set_folds({row.path: False})
        elif self.rows and (parent := self.outline.places[self.cursor].parent):
            self.move_to(self._index_of(parent, is_folder=True) or 0)

    def action_fold_all(self) -> None:
        paths = {folder.path for folder in change_tree.folders_in(self.outline.nodes)}
        self._set_folds(dict.fromkeys(paths, not paths <= self.outline.opened))

    def _take(self, manifest: Manifest) -> None:
        self.manifest = manifest
        self._filtering.cancel()
        self._lay_out(manifest.filtered(self.query_text))

    def _paired(self, manifest: Manifest) -> None:
        if manifest.moves != self.manifest.moves:
            self._take(manifest)
            self.post_message(self.Rearranged(self))

    def _filtered(self, outline: Outline) -> None:
        self._folds = {}
        if outline.query:
            self.rows = ()  # The cursor then starts at the first match.
        elif isinstance(row := self.current, Change | Move):
            self._folds = dict.fromkeys(ancestors(row.path), True)
        self._lay_out(outline)
        self.post_message(self.Rearranged(self))

    def _set_folds(self, folds: dict[str, bool]) -> None:
        self._folds |= folds
        self._lay_out(self.outline)
        self.announce_move()

    def _lay_out(self, outline: Outline) -> None:
        """The cursor stays on its path, or on the folder that hides it."""
        opened = {path for path in (*outline.opened, *self._folds) if self._folds.get(path, True)}
        self.outline = outline if opened == outline.opened else outline.with_open(opened)
        row, index = self.current, None
        if isinstance(row, Change | Move | Folder | Skipped):
            move = self.manifest.moves.get(row.path)
            index = self._index_of(move.path if move else row.path, is_folder=isinstance(row, Folder))
            if index is None:
                around = (self._index_of(folder, is_folder=True) for folder in ancestors(row.path))
                index = next((at for at in around if at is not None and self._hides(at, row.path)), None)
        elif row is not None and self.cursor and row in (*outline.first, *outline.last):
            index = self.outline.rows.index(row)
        self.set_rows(self.outline.rows, self._start() if index is None else index)

    def _hides(self, index: int, path: str) -> bool:
        folder = self.outline.rows[index]
        return isinstance(folder, Folder) and any(f"{item.path}/".startswith(f"{path}/") for item in folder.items)

    def _start(self) -> int:
        """Losses come first, and must not start out of sight. With a filter, the user is looking for a file."""
        rows = self.outline.rows if self.outline.query else self.outline.rows[:NEAR_THE_TOP]
        kinds = (Change, Move) if self.outline.query else (Lost, Change, Move)
        return next((at for at, row in enumerate(rows) if isinstance(row, kinds)), 0)

    def _index_of(self, path: str, *, is_folder: bool = False) -> int | None:
        kinds = Folder if is_folder else (Change, Move, Skipped)
        return next(
            (at for at, row in enumerate(self.outline.rows) if isinstance(row, kinds) and row.path == path), None
        )
