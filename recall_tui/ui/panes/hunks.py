"""The diff of a manifest's file, in which single hunks can be taken out and put back."""

from recall_tui.language import tr
from recall_tui.snapshots.model import Change, HunkChoice
from recall_tui.snapshots.paths import within
from recall_tui.ui.actions import bindings
from recall_tui.ui.panes.diff import Diff, DiffPane
from recall_tui.ui.panes.manifest import ManifestList
from recall_tui.ui.text import Line


class HunkPane(DiffPane):
    """The manifest keeps the choices. Hunks count from 1, and the cursor is always on one that is in sight."""

    BINDINGS = bindings("hunks")

    def __init__(self, source: ManifestList, id: str | None = None) -> None:
        super().__init__(id)
        self._source = source
        self._shown: Change | None = None  # The next one may already be loading.
        self._hunk = 1

    @property
    def can_choose(self) -> bool:
        return self._shown is not None and bool(self._source.manifest.fingerprint)

    @property
    def _count(self) -> int:
        return len(self._diff.patch.hunk_starts)

    @property
    def _cursor(self) -> int:
        visible = self.visible_lines or range(1)
        return max(min(self._hunk, self._hunk_at(visible[-1])), self._hunk_at(visible[0]), 1)

    @property
    def _left_out(self) -> set[int]:
        if (change := self._shown) is None or not self.can_choose:
            return set()
        if within(change.path, self._source.ticks.without):
            return set(range(1, self._count + 1))
        choice = self._source.ticks.hunks.get(change.path)
        return set(choice.left_out) if choice and choice.is_of(change) else set()

    def _show(self, title: str, diff: Diff) -> None:
        self._shown, self._hunk = self._change, 1
        super()._show(title, diff)
        self.refresh_bindings()

    def action_toggle_hunk(self) -> None:
        change, source = self._shown, self._source
        if change is None or change != self._change or not (self.can_choose and source.can_toggle):
            self.app.warn(tr("Only a hunk that a recall or a revert would change can be taken out."))
            return
        left_out = self._left_out ^ {self._cursor}
        if change.path in source.manifest.moves or not (change.is_divisible and self._count):
            source.choose(change.path, is_in=within(change.path, source.ticks.without))
        elif 0 < len(left_out) < self._count:
            source.choose(change.path, is_in=True, hunks=HunkChoice(change, tuple(sorted(left_out))))
        else:
            source.choose(change.path, is_in=not left_out)
        self.refresh()

    def action_next_hunk(self) -> None:
        self._go_to(self._cursor + 1)

    def action_previous_hunk(self) -> None:
        self._go_to(self._cursor - 1)

    def move_by(self, lines: int) -> None:
        """Where the view cannot scroll any further, the cursor moves on instead."""
        self._hunk, top = self._cursor, self.top
        super().move_by(lines)
        if not 0 <= top + lines <= max(self.line_count - self.page, 0):
            self._hunk += lines
        self.refresh()

    def fetch_visible(self) -> None:
        super().fetch_visible()
        self._drawn_cursor, self._drawn_out = self._cursor * self.has_focus, self._left_out

    def line(self, index: int, width: int) -> Line:
        line, hunk = super().line(index, width), self._hunk_at(index)
        if not (hunk and self.can_choose):
            return line
        is_out, is_current = hunk in self._drawn_out, hunk == self._drawn_cursor
        (number, tone), *text = [(part, "muted") for part, _ in line] if is_out else line
        gutter = [("▌" if is_current else " ", f"{tone}+title"), (number[1:], tone)]
        if self.index_at(index) != self._diff.patch.hunk_starts[hunk - 1]:
            return [*gutter, *text]
        tick = (f"· {tr('skip')} ", "warn") if is_out else ("✓ ", "good")
        return [*gutter, tick, (f"{hunk}/{self._count} ", "muted"), *text]

    def backdrop(self, index: int) -> str:
        return "" if self._drawn_out and self._hunk_at(index) in self._drawn_out else super().backdrop(index)

    def _go_to(self, hunk: int) -> None:
        if 1 <= hunk <= self._count:
            self._hunk = hunk
            self.scroll_to_line(self._start_of(hunk) if hunk > 1 else 0)
            self.refresh()

    def _start_of(self, hunk: int) -> int:
        return self.row_of(self._diff.patch.hunk_starts[hunk - 1])

    def _hunk_at(self, index: int) -> int:
        """It is 0 for the remarks above the patch."""
        return self._diff.patch.hunk_at(self.index_at(index))
