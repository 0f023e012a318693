"""Git's patch for one file, coloured and numbered."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len

from recall_tui.language import tr
from recall_tui.recall import units
from recall_tui.recall.context import Context
from recall_tui.snapshots.model import Change
from recall_tui.ui import wording
from recall_tui.ui.background import LatestOnlyWorker
from recall_tui.ui.keymap import key_for
from recall_tui.ui.panes.manifest import mode_change
from recall_tui.ui.patch import DiffLine, Patch
from recall_tui.ui.text import Line
from recall_tui.ui.widgets.lines import LineView, set_border_title

LONG_PATH = 40  # A longer path may be cut in the manifest and in the title, so the diff repeats it.


class Diff(NamedTuple):
    remarks: Sequence[str] = ()
    patch: Patch = Patch()

    @property
    def digits(self) -> int:
        return len(str(self.patch.highest_number))

    def line(self, index: int) -> DiffLine:
        above = len(self.remarks)
        return DiffLine(self.remarks[index], "info") if index < above else self.patch.line(index - above)


class DiffPane(LineView):
    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self._diff = Diff()
        self._change: Change | None = None
        self._workspace, self._revealed = "", False
        self._worker = LatestOnlyWorker(self)

    def show_change(self, workspace: str, change: Change, delay: float = 0) -> None:
        if change != self._change:
            self._workspace, self._change, self._revealed = workspace, change, False
            self._load(change, delay)

    def toggle_mask(self) -> None:
        """A guarded file is masked again as soon as the cursor leaves it."""
        if self._change is None or not self._change.guarded:
            self.app.warn(tr("Only guarded files are masked."))
            return
        self._revealed = not self._revealed
        self._load(self._change, 0)

    def _load(self, change: Change, delay: float) -> None:
        context, workspace, named = self.app.context, self._workspace, [change.path] * self._revealed

        def loaded(diff: Diff) -> None:
            self._show(change.path, diff)

        self._worker.run(
            lambda: _load(context, workspace, change, named),
            loaded,
            lambda error: self.show_remark(change.path, wording.explain(error), "bad"),
            delay=delay,
        )

    def show_remark(self, title: str, text: str = "", tone: str = "muted") -> None:
        self._worker.cancel()
        self._change = None
        self.set_placeholder(text, tone)
        self._show(title, Diff())

    def _show(self, title: str, diff: Diff) -> None:
        self._diff, widest = diff, max([diff.patch.widest, *map(cell_len, diff.remarks)]) + diff.digits + 2
        set_border_title(self, title, f"{key_for('left')} {key_for('right')}" if widest > self.size.width > 0 else "")
        self.scroll_to(0, 0, animate=False, force=True)
        self.set_extent(len(diff.remarks) + len(diff.patch), widest)

    def line(self, index: int, width: int) -> Line:
        text, tone, number = self._diff.line(index)
        return [(f" {number or '':>{self._diff.digits}} ", "muted"), (text, tone)]

    def backdrop(self, index: int) -> str:
        tone = self._diff.line(index).tone
        return tone if tone in ("added", "removed") else ""


def _load(context: Context, workspace: str, change: Change, named: Sequence[str]) -> Diff:
    from recall_tui.recall import changes

    if changes.is_masked(change, named):
        return Diff([tr("It may hold secrets. {key} shows its content.", key=key_for("reveal"))])
    remarks = [tr("Mode {modes}", modes=modes)] if (modes := mode_change(change)) else []
    patch = Patch() if change.is_folder else _patch(context, workspace, change)
    if not patch:
        count = None if change.is_folder else changes.line_counts(context, workspace, [change]).get(change.path)
        if count and count.sizes:
            before, after = map(units.size, count.sizes)
            remarks.append(tr("Binary file, {before} → {after}", before=before, after=after))
        elif not remarks:
            remarks.append(tr("An empty folder") if change.is_folder else tr("An empty file"))
    remarks[:0] = [change.path] if cell_len(change.path) > LONG_PATH else []
    return Diff(remarks, patch)


@lru_cache(1)  # The full-screen diff opens on the patch that the pane has just loaded.
def _patch(context: Context, workspace: str, change: Change) -> Patch:
    from recall_tui.recall import changes

    return Patch(changes.patch(context, workspace, [change], named=[change.path]).decode(errors="replace"))
