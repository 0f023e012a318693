"""The manifest's rows as the page draws them. They hold names and counts, and never a file's content."""

from contextlib import suppress
from typing import Any

from recall_tui.errors import Notice, RecallError
from recall_tui.recall import change_tree, row_wording, wording
from recall_tui.recall.change_tree import Folder, Node, Place
from recall_tui.recall.changes import line_counts
from recall_tui.recall.context import Context
from recall_tui.recall.manifest import CommitRow, Manifest, Row
from recall_tui.recall.moves import Move
from recall_tui.recall.row_wording import Words
from recall_tui.recall.ticks import Ticks, can_be_overridden
from recall_tui.snapshots.model import Change, LineCount, Lost, Skipped
from recall_tui.snapshots.reasons import loss_text
from recall_tui.unsafe_text import masked

Json = dict[str, Any]

WINDOW = 120  # The page gets this many rows at a time.


class Rows:
    """The page scrolls, so all folders start open but the moved ones. Paths are whole, since a folder's row may be far
    above."""

    def __init__(self, context: Context) -> None:
        self._context = context
        self._manifest = Manifest()
        self._outline = self._manifest.outline
        self._folds: dict[str, bool] = {}  # It says which folders the user has opened or closed.
        self._ids: dict[tuple[str, bool], int] = {}  # A row keeps its id while the rows around it change.

    def show(self, manifest: Manifest) -> None:
        folders = change_tree.folders_in(manifest.outline.nodes)
        opened = {folder.path for folder in folders if self._folds.get(folder.path, not folder.source)}
        self._manifest, self._outline = manifest, manifest.outline.with_open(opened)

    def toggled(self, row_id: int, ticks: Ticks) -> Ticks | None:
        return ticks.toggled(self._manifest, self._find(row_id))

    def fold(self, row_id: int) -> None:
        if isinstance(row := self._find(row_id), Folder):
            self._folds[row.path] = row.path not in self._outline.opened
            self.show(self._manifest)

    def window(self, start: int, ticks: Ticks) -> Json:
        total = len(self._outline.rows)
        start = max(0, min(start, total - WINDOW))
        rows, places = self._outline.rows[start : start + WINDOW], self._outline.places[start : start + WINDOW]
        counts: dict[str, LineCount] = {}
        with suppress(RecallError):  # A damaged store has no counts, and the plan warns of it.
            counts = line_counts(self._context, self._manifest.workspace, change_tree.edits_in(rows))
        listed = [self._data(row, place, ticks, counts) for row, place in zip(rows, places, strict=True)]
        return {"total": total, "start": start, "rows": listed}

    def _find(self, row_id: int) -> Row | None:
        return next((row for row in self._outline.rows if self._ids.get(_key(row)) == row_id), None)

    def _data(self, row: Row, place: Place, ticks: Ticks, counts: dict[str, LineCount]) -> Json:
        tick = ticks.state(row) if isinstance(row, Node) else "out"
        (word, tone), name, notes = _words(row, place._replace(parent=""), counts, is_out=tick == "out")
        # A name may hold a line break or a direction override, with which it could pass for another.
        data: Json = {"word": word, "tone": tone, "text": masked(name), "depth": place.depth}
        data["notes"] = [{"text": masked(note), "tone": note_tone} for note, note_tone in notes]
        if isinstance(row, Node) or can_be_overridden(row):
            data |= {"id": self._ids.setdefault(_key(row), len(self._ids)), "tick": tick}
        if isinstance(row, Folder):
            data["open"] = row.path in self._outline.opened
        return data


def _key(row: Row) -> tuple[str, bool]:
    return row.path if isinstance(row, Node | Skipped) else "", isinstance(row, Folder)


def _words(row: Row, place: Place, counts: dict[str, LineCount], *, is_out: bool) -> Words:
    if isinstance(row, Notice):
        return Words(("", "warn"), wording.translate_notice(row), [])
    if isinstance(row, CommitRow):
        return Words(("", "muted"), row.text, [])
    if isinstance(row, Folder):
        return row_wording.folder(row, place, is_out=is_out)
    if isinstance(row, Change | Move):
        return row_wording.item(row, place, counts.get(row.path), is_plan=True, is_out=is_out)
    words = row_wording.remark(row)
    if isinstance(row, Lost):  # The TUI gives the reason in its diff pane.
        return words._replace(notes=[(wording.translate_notice(loss_text(row)), "bad")])
    return words
