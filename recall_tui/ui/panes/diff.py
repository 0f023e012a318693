"""Git's patch for one file, coloured and numbered."""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from rich.cells import cell_len

from recall_tui.language import tr
from recall_tui.recall import units
from recall_tui.recall.context import Context
from recall_tui.recall.row_wording import mode_change
from recall_tui.snapshots.model import Change
from recall_tui.ui import wording
from recall_tui.ui.actions import bindings
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.diffs.colours import Colours
from recall_tui.ui.diffs.rows import Rows
from recall_tui.ui.keymap import key_for
from recall_tui.ui.patch import Patch
from recall_tui.ui.text import Line, paragraph, wrapped
from recall_tui.ui.widgets.lines import LineView, set_border_title

LONG_PATH = 40  # A longer path may be cut in the manifest and in the title, so the diff repeats it.
BORDER_COLUMNS = 2
NARROWEST_SPLIT = 70
ROOMY_SPLIT = 150  # From this many columns on, the versions stand side by side unasked.


class Diff(NamedTuple):
    remarks: Sequence[str] = ()
    patch: Patch = Patch()
    colours: Colours = Colours(patch)
    is_masked: bool = False


class DiffPane(LineView):
    """Its lines are the screen's rows: first the remarks, and then the patch."""

    BINDINGS = bindings("diff_view")

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self._diff, self._title = Diff(), ""
        self._change: Change | None = None
        self._workspace, self._revealed = "", False
        self._arranged_for, self._wraps = 0, True
        self._splits: bool | None = None  # Until the user chooses, the width decides.
        self._remarks: list[Line] = []
        self._rows = Rows(self._diff.patch, 0, wrap=False, split=False)
        self._worker, self._colouring = LatestOnlyWorker(self), LatestOnlyWorker(self)
        self._being_coloured: set[int] = set()
        self._coloured: Mapping[int, Line] = {}  # A new diff's colours come all at once, and never line by line.

    @property
    def full_width(self) -> int:
        """This is its width when it has the screen to itself."""
        return self.app.size.width - BORDER_COLUMNS

    def show_change(self, workspace: str, change: Change, delay: float = 0) -> None:
        if change != self._change:
            self._workspace, self._change, self._revealed = workspace, change, False
            self._load(change, delay)

    def take_over(self, other: "DiffPane", change: Change) -> None:
        """Show the change at once, if the other pane has loaded it and shows nothing that was masked."""
        if other._change == change and not (other._worker.busy or other._revealed):
            self._workspace, self._change = other._workspace, change
            self._show(other._title, other._diff)

    def toggle_mask(self) -> None:
        """A guarded file is masked again as soon as the cursor leaves it."""
        if self._change is None or not (self._change.guarded or self._diff.is_masked or self._revealed):
            self.app.warn(tr("Only guarded files are masked."))
            return
        self._revealed = not self._revealed
        self._load(self._change, 0)

    def _load(self, change: Change, delay: float) -> None:
        context, workspace, named = self.app.context, self._workspace, [change.path] * self._revealed

        layouts = [(self.size.width, self._wraps, self._splits), (self.full_width, True, None)]

        def work() -> Diff:
            diff = _load(context, workspace, change, named)
            for layout in layouts:  # A long patch's rows are cached here, off the event loop.
                _rows(diff.patch, *layout)
            return diff

        def loaded(diff: Diff) -> None:
            self._show(change.path, diff)

        self._worker.run(
            work,
            loaded,
            lambda error: self.show_remark(change.path, wording.explain(error), "bad"),
            delay=delay,
        )

    def show_remark(self, title: str, text: str = "", tone: str = "muted") -> None:
        self._worker.cancel()
        self._change = None
        self.set_placeholder(text, tone)
        self._show(title, Diff())

    def action_toggle_wrap(self) -> None:
        self._wraps = not self._wraps
        self._rearrange()

    def action_toggle_split(self) -> None:
        if not self._rows.is_split and self.size.width < NARROWEST_SPLIT:
            self.app.warn(tr("Side by side needs {count} columns.", count=NARROWEST_SPLIT))
        elif not self._diff.patch.has_two_sides:
            self.app.warn(tr("This diff has only one side."))
        else:
            self._splits, self._wraps = not self._rows.is_split, True
            self._rearrange()

    def on_resize(self) -> None:
        if self.size.width != self._arranged_for:
            self._rearrange()

    def _show(self, title: str, diff: Diff) -> None:
        self._diff, self._title, self._being_coloured, self._coloured = diff, title, set(), {}
        self._colouring.cancel()
        self._scroll_home(0)
        self._arrange()

    def _arrange(self) -> None:
        """A new screen's pane has no size yet, and its first frame must be right all the same."""
        (remarks, patch, _, _), width = (
            self._diff,
            self.size.width or self.full_width,
        )
        self._arranged_for = width
        self._rows = _rows(patch, width, self._wraps, self._splits)
        self._remarks = wrapped(
            [paragraph(remark, "info", (" ", "")) for remark in remarks], width - 1 if width else 80
        )
        sideways = f"{key_for('left')} {key_for('right')}" if self._rows.widest > width > 0 else ""
        set_border_title(self, self._title, sideways)
        self.set_extent(len(self._remarks) + len(self._rows), self._rows.widest)

    def _rearrange(self) -> None:
        """The line at the top stays there."""
        top = self.index_at(self.top) if self.top else -1
        self._arrange()
        self._scroll_home(self.row_of(top) if top >= 0 else 0)

    def _scroll_home(self, row: int) -> None:
        self.scroll_to_column(0)
        self.scroll_to_line(row)

    def index_at(self, row: int) -> int:
        """Return the line of the patch that is in this row, or -1 if none is."""
        row -= len(self._remarks)
        return self._rows.indexes(row)[0] if 0 <= row < len(self._rows) else -1

    def row_of(self, index: int) -> int:
        return len(self._remarks) + self._rows.row_of(index)

    def fetch_visible(self) -> None:
        """A page on either side is coloured too, so that scrolling shows no plain lines."""
        colours, page, top = self._diff.colours, self.page, self.top - len(self._remarks)
        near = range(max(top - page, 0), min(top + 2 * page, len(self._rows)))
        wanted = {index for row in near for index in self._rows.indexes(row) if index not in colours.known}

        def coloured(_: None) -> None:
            self._coloured = colours.known
            self.refresh()

        if not wanted:
            self._coloured = colours.known
        elif not wanted <= self._being_coloured:
            self._being_coloured = wanted
            self._colouring.run(lambda: colours.work_out(wanted), coloured, ignore, delay=0.01)

    def line(self, index: int, width: int) -> Line:
        above = len(self._remarks)
        return self._remarks[index] if index < above else self._rows.line(index - above, self._coloured)

    def backdrop(self, index: int) -> str:
        above = len(self._remarks)
        return "" if index < above else self._rows.backdrop(index - above)


@lru_cache(4)
def _rows(patch: Patch, width: int, wraps: bool, splits: bool | None) -> Rows:
    room = width >= (ROOMY_SPLIT if splits is None else NARROWEST_SPLIT)
    split = wraps and room and splits is not False and patch.has_two_sides
    return Rows(patch, width - 1, wrap=wraps and width > 0, split=split)


def _load(context: Context, workspace: str, change: Change, named: Sequence[str]) -> Diff:
    from recall_tui.recall import changes

    if changes.masked(context, workspace, [change], named):
        return Diff([tr("It may hold secrets. {key} shows its content.", key=key_for("reveal"))], is_masked=True)
    remarks = [tr("Mode {modes}", modes=modes)] if (modes := mode_change(change)) else []
    diff = Diff() if change.is_folder else _patch(context, workspace, change)
    if not diff.patch:
        count = None if change.is_folder else changes.line_counts(context, workspace, [change]).get(change.path)
        if count and count.sizes:
            before, after = map(units.size, count.sizes)
            remarks.append(tr("Binary file, {before} → {after}", before=before, after=after))
        elif not remarks:
            remarks.append(tr("An empty folder") if change.is_folder else tr("An empty file"))
    remarks[:0] = [change.path] if cell_len(change.path) > LONG_PATH else []
    return diff._replace(remarks=remarks)


@lru_cache(1)  # The full-screen diff opens on the patch that the pane has just loaded.
def _patch(context: Context, workspace: str, change: Change) -> Diff:
    from recall_tui.recall import changes

    patch = Patch(changes.patch(context, workspace, [change], named=[change.path]).decode(errors="replace"))
    if patch.has_two_sides:
        _ = patch.pair_widths  # They are cached here, off the event loop, for the key that shows both sides.
    return Diff((), patch, Colours(patch, change.path, lambda: changes.contents(context, workspace, change)))
