"""A dialog with a summary, a manifest and choices. The choices are always in sight."""

from textual import on
from textual.app import ComposeResult

from recall_tui.language import tr
from recall_tui.ui.keymap import key_for
from recall_tui.ui.panes.manifest import ManifestList
from recall_tui.ui.screens.view import Dialog, Result
from recall_tui.ui.widgets.bars import Bar
from recall_tui.ui.widgets.fields import FilterField
from recall_tui.ui.widgets.lines import Prose, set_border_title
from recall_tui.ui.widgets.reading import RequiredReading

FRAME_LINES = 5  # The two borders and the status line take these.
FEWEST_ROWS = 3  # The manifest keeps these, however much there is to say.


class ManifestDialog(Dialog[Result]):
    AUTO_FOCUS = "ManifestList"

    def __init__(self, title: str, expected_rows: int) -> None:
        """The box opens with room for `expected_rows`, so that it seldom jumps when the manifest arrives."""
        super().__init__(title, large=True)
        self._heading, self._expected_rows = title, expected_rows
        self.list = ManifestList()
        self.list.length_changed = self._fit
        self._summary = RequiredReading("fitted")
        self._filter = FilterField(self.list, tr("Type to filter"), self._leave_filter)
        self._choices = Prose("choices", "fitted", can_focus=False)
        self._status = Bar()

    def content(self) -> ComposeResult:
        yield from (self._summary, self.list, self._filter, self._choices, self._status)

    def action_filter_paths(self) -> None:
        self._filter.display = True
        self.set_focus(self._filter, scroll_visible=False)
        self._fit()

    def on_input_changed(self) -> None:
        if self._filter.value != self.list.query_text:
            self.list.filter(self._filter.value)

    def _leave_filter(self) -> None:
        self.on_input_changed()
        self.list.finish_filtering()
        self._filter.display = False
        self.set_focus(self.list, scroll_visible=False)
        self._fit()

    async def action_back(self) -> None:  # type: ignore[override]  # Textual awaits an action that is a coroutine.
        if self._filter.display or self._filter.value:
            await self._filter.catch_up()
            self._filter.value = ""
            self._leave_filter()
        else:
            super().action_back()

    @on(RequiredReading.Scrolled)
    def _point_to_the_rest(self) -> None:
        below = self._summary.line_count - self._summary.visible_lines.stop
        keys = f"{key_for('previous_pane')}, {key_for('page_down')}"
        set_border_title(
            self.box, self._heading, tr("↓ {count} more lines ({key})", count=below, key=keys) * bool(below)
        )

    def on_resize(self) -> None:
        self.call_after_refresh(self._fit)

    def _fit(self) -> None:
        """The box is as tall as its content. In CSS alone, a manifest that may shrink also stretches the box."""
        size, width = self.app.size, self.box.size.width or self.app.size.width
        rows = max(len(self.list.rows) if self.list.manifest.workspace else self._expected_rows, 1)
        fixed = self._choices.get_content_height(size, size, width) + FRAME_LINES + self._filter.display
        self._summary.styles.max_height = max(size.height - 1 - fixed - min(rows, FEWEST_ROWS), 2)
        self.box.styles.height = self._summary.get_content_height(size, size, width) + fixed + rows
