"""A widget that scrolls over lines, and draws its own scrollbar.

Textual's scroll view lays out and redraws the whole screen whenever its length or its position changes, and its
scrollbar costs as much to draw as a page of text. Here either change redraws only this widget, once.
"""

from collections.abc import Sequence

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.filter import ANSIToTruecolor, LineFilter
from textual.geometry import Size
from textual.reactive import var
from textual.widget import Widget

WHEEL_LINES = 2
SIDEWAYS_COLUMNS = 8


class Canvas(Widget):
    """It draws its own lines, in the theme's colours."""

    virtual_size = var(Size(0, 0))  # As a reactive, it would ask for a second layout after each first.

    def get_line_filters(self) -> Sequence[LineFilter]:
        """No theme has an ANSI colour, so no segment needs a search for one."""
        return [each for each in super().get_line_filters() if not isinstance(each, ANSIToTruecolor)]


class Viewport(Canvas):
    line_count = 0
    widest = 0  # It is zero if the lines are wrapped or cut to fit.
    _top = _left = 0
    _is_dragging = False

    @property
    def page(self) -> int:
        return max(self.size.height, 1)

    @property
    def columns(self) -> int:
        """The scrollbar takes one."""
        width, height = self.size
        return width - (0 < height < self.line_count)

    @property
    def top(self) -> int:
        return min(self._top, max(self.line_count - self.page, 0))

    @property
    def left(self) -> int:
        return min(self._left, max(self.widest - self.columns, 0))

    @property
    def visible_lines(self) -> range:
        top = self.top
        return range(top, min(top + self.page, self.line_count))

    def scroll_to_line(self, top: int) -> None:
        before, self._top = self.top, max(top, 0)
        self._top = self.top
        if self._top != before:
            self.refresh()

    def scroll_to_column(self, left: int) -> None:
        before, self._left = self.left, max(left, 0)
        if self.left != before:
            self.refresh()

    def scrollbar(self, base: Style) -> list[Segment]:
        """Return a cell for each row, or none if all lines fit."""
        height = self.size.height
        if not 0 < height < self.line_count:
            return []
        length = max(height * height // self.line_count, 1)
        start = round((height - length) * self.top / (self.line_count - height))
        colour = self.background_colors[1] + self.styles.scrollbar_color
        track, thumb = Segment(" ", base), Segment(" ", base + Style(color=colour.rich_color, reverse=True))
        return [thumb if start <= row < start + length else track for row in range(height)]

    def on_mouse_scroll_down(self, event: events.MouseScrollDown) -> None:
        self._turn_wheel(1, sideways=event.shift or event.ctrl)

    def on_mouse_scroll_up(self, event: events.MouseScrollUp) -> None:
        self._turn_wheel(-1, sideways=event.shift or event.ctrl)

    def on_mouse_scroll_right(self) -> None:
        self._turn_wheel(1, sideways=True)

    def on_mouse_scroll_left(self) -> None:
        self._turn_wheel(-1, sideways=True)

    def on_mouse_down(self, event: events.MouseDown) -> None:
        if (offset := event.get_content_offset(self)) is not None and offset.x >= self.columns:
            self._is_dragging = True
            self.capture_mouse()
            self.on_mouse_move(event)

    def on_mouse_move(self, event: events.MouseEvent) -> None:
        if self._is_dragging:
            row = event.screen_y - self.content_region.y
            self.scroll_to_line((self.line_count - self.page) * row // max(self.page - 1, 1))

    def on_mouse_up(self) -> None:
        self._end_drag()

    def on_hide(self) -> None:
        self._end_drag()

    def _end_drag(self) -> None:
        if self._is_dragging:
            self._is_dragging = False
            self.release_mouse()
            self.suppress_click()

    def _turn_wheel(self, direction: int, *, sideways: bool) -> None:
        if sideways:
            self.scroll_to_column(self.left + direction * SIDEWAYS_COLUMNS)
        else:
            self.scroll_to_line(self.top + direction * WHEEL_LINES)
