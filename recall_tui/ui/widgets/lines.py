"""Views that draw only the lines on screen, however many they hold."""

from collections.abc import Callable, Sequence
from typing import Generic, TypeVar

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.content import Content
from textual.geometry import Region, Size
from textual.message import Message
from textual.strip import Strip
from textual.widget import Widget

from recall_tui.ui.actions import bindings
from recall_tui.ui.base_app import BaseApp
from recall_tui.ui.text import Line, clean, paragraph, wrapped
from recall_tui.ui.themes import Tones
from recall_tui.ui.widgets.viewport import SIDEWAYS_COLUMNS, Viewport

Row = TypeVar("Row")


def painted(line: Line, tones: Tones, base: Style) -> Strip:
    styles = tones.over(base)
    segments = [Segment(clean(text), styles[tone]) for text, tone in line if text]
    text = "".join([segment.text for segment in segments])
    return Strip(segments, len(text) if text.isascii() else None)


def set_border_title(widget: Widget, title: str, subtitle: str = "") -> None:
    """Setting a title redraws the whole widget, so an unchanged one is left alone."""
    titles = Content(clean(title)), Content(clean(subtitle))
    if (widget.border_title or "", widget.border_subtitle or "") != tuple(title.markup for title in titles):
        widget.border_title, widget.border_subtitle = (title or None for title in titles)


class LineView(Viewport, can_focus=True, inherit_bindings=False):
    BINDINGS = bindings("move")
    app: BaseApp

    def __init__(self, id: str | None = None, classes: str = "pane") -> None:
        super().__init__(id=id, classes=classes)
        self._placeholder: list[Line] = []
        self._base = Style()
        self.length_changed: Callable[[], None] = lambda: None  # A message would come only after the next frame.

    @property
    def wanted_lines(self) -> int:
        return self.line_count or len(wrapped(self._placeholder, (self.columns or self.app.size.width // 2) - 1))

    def line(self, index: int, width: int) -> Line:
        raise NotImplementedError

    def backdrop(self, index: int) -> str:
        """Return the tone of the whole line's background."""
        return ""

    def fetch_visible(self) -> None:
        """This is called before drawing, so that a subclass can load details for only the lines on screen."""

    def set_extent(self, line_count: int, widest: int = 0) -> None:
        before, self.line_count, self.widest = self.line_count, line_count, widest
        if line_count != before:
            self.length_changed()
        self.scroll_to_line(self.top)  # A shorter text must not remember a place beyond its end.
        self.refresh()

    def set_placeholder(self, text: str, tone: str = "muted") -> None:
        """The placeholder is shown while there are no lines."""
        self._placeholder = [paragraph(text, tone, (" ", ""))]
        if not self.line_count:
            self.length_changed()
            self.refresh()

    def render_lines(self, crop: Region) -> list[Strip]:
        """What all lines have in common is worked out once."""
        self._base, self._columns = self.rich_style, self.columns
        self._filler = [] if self.line_count else wrapped(self._placeholder, self._columns - 1)
        self.fetch_visible()
        self._corner, self._scrollbar = (self.left, self.top), self.scrollbar(self._base)
        return super().render_lines(crop)

    def render_line(self, y: int) -> Strip:
        (left, top), width = self._corner, self._columns
        base, tones = self._base, self.app.tones
        if top + y < self.line_count:
            line = self.line(top + y, width)
            base += tones[self.backdrop(top + y)]
        elif y < len(self._filler):
            line = self._filler[y]
        else:
            return Strip.blank(width, base)
        strip = painted(line, tones, base)
        if left or strip.cell_length > width:
            strip = strip.crop(left, left + width)
        padding = [Segment(" " * missing, base)] if (missing := width - strip.cell_length) else []
        scrollbar = self._scrollbar[y : y + 1]
        return Strip([*strip, *padding, *scrollbar], width + len(scrollbar))

    def refresh_line(self, index: int) -> None:
        if index in (visible := self.visible_lines):
            self.refresh(Region(0, index - visible.start, self.size.width, 1))

    def move_by(self, lines: int) -> None:
        self.scroll_to_line(self.top + lines)

    def action_up(self) -> None:
        self.move_by(-1)

    def action_down(self) -> None:
        self.move_by(1)

    def action_page_up(self) -> None:
        self.move_by(-self.page)

    def action_page_down(self) -> None:
        self.move_by(self.page)

    def action_first(self) -> None:
        self.move_by(-self.line_count)

    def action_last(self) -> None:
        self.move_by(self.line_count)

    def action_left(self) -> None:
        self.scroll_to_column(self.left - SIDEWAYS_COLUMNS)

    def action_right(self) -> None:
        self.scroll_to_column(self.left + SIDEWAYS_COLUMNS)


class Prose(LineView):
    """It shows paragraphs, wrapped to its width."""

    def __init__(self, id: str | None = None, classes: str = "pane", *, can_focus: bool = True) -> None:
        super().__init__(id, classes)
        self.can_focus = can_focus
        self.paragraphs: list[Line] = []
        self._lines: list[Line] = []

    def show(self, paragraphs: list[Line]) -> None:
        if paragraphs != self.paragraphs:
            self.paragraphs = paragraphs
            self.rewrap()
            self.refresh(layout=self.has_class("fitted"))

    def rewrap(self) -> None:
        self.show_wrapped(wrapped(self.paragraphs, self.size.width - 1) if self.size.width else [])

    def show_wrapped(self, lines: list[Line]) -> None:
        self._lines = lines
        self.set_extent(len(lines))

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return len(wrapped(self.paragraphs, width - 1))

    def on_resize(self) -> None:
        self.rewrap()

    def line(self, index: int, width: int) -> Line:
        return self._lines[index]


class LineList(LineView, Generic[Row]):
    """It shows one line for each row, and has a cursor."""

    BINDINGS = bindings("list")

    class Event(Message):
        def __init__(self, source: Widget) -> None:
            super().__init__()
            self._source = source

        @property
        def control(self) -> Widget:
            return self._source

    class Moved(Event):
        """The user moved the cursor."""

    class Chosen(Event):
        """The user pressed Enter or clicked twice."""

    def __init__(
        self, id: str | None = None, classes: str = "pane", draw: Callable[[Row, int], Line] | None = None
    ) -> None:
        super().__init__(id, classes)
        self.rows: Sequence[Row] = ()
        self.cursor = 0
        self._draw = draw

    @property
    def current(self) -> Row | None:
        return self.rows[self.cursor] if self.rows else None

    def draw(self, row: Row, width: int) -> Line:
        assert self._draw is not None
        return self._draw(row, width)

    def draw_at(self, index: int, width: int) -> Line:
        return self.draw(self.rows[index], width)

    def selectable(self, row: Row) -> bool:
        return True

    def set_rows(self, rows: Sequence[Row], cursor: int | None = None) -> None:
        """Without `cursor`, neither the cursor nor the view moves."""
        before = self.cursor
        self.rows = rows
        self.cursor = self._nearest(self.cursor if cursor is None else cursor, 1)
        self.set_extent(len(rows))
        if self.cursor != before:
            self._reveal()
            self.call_after_refresh(self._reveal)  # The new extent may need a layout first.

    def move_to(self, index: int, direction: int = 1) -> None:
        before, self.cursor = self.cursor, self._nearest(index, direction)
        self._reveal()
        if self.cursor != before:
            self.announce_move()
            self.refresh_line(before)
            self.refresh_line(self.cursor)

    def announce_move(self) -> None:
        self.post_message(self.Moved(self))

    def move_by(self, lines: int) -> None:
        self.move_to(self.cursor + lines, 1 if lines > 0 else -1)

    def line(self, index: int, width: int) -> Line:
        return [("▸" if index == self.cursor else " ", "title"), *self.draw_at(index, width - 2)]

    def backdrop(self, index: int) -> str:
        if index != self.cursor:
            return ""
        return "cursor" if self.has_focus or not self.can_focus else "resting cursor"

    def get_content_height(self, container: Size, viewport: Size, width: int) -> int:
        return max(len(self.rows), 1)

    def action_choose(self) -> None:
        if self.rows:
            self.post_message(self.Chosen(self))

    def on_click(self, event: events.Click) -> None:
        offset = event.get_content_offset(self)
        if offset is not None and offset.x < self.columns and offset.y + self.top < len(self.rows):
            self.move_to(offset.y + self.top)
            if event.chain == 2:
                self.action_choose()

    def on_resize(self) -> None:
        self.call_after_refresh(self._reveal)

    def _nearest(self, index: int, direction: int) -> int:
        count = len(self.rows)
        index = max(min(index, count - 1), 0)
        onward, backward = range(index, count), range(min(index, count - 1), -1, -1)
        for candidates in (onward, backward) if direction > 0 else (backward, onward):
            for candidate in candidates:
                if self.selectable(self.rows[candidate]):
                    return candidate
        return index

    def _reveal(self) -> None:
        heading = self.cursor > 0 and not self.selectable(self.rows[self.cursor - 1])
        top = max(min(self.top, self.cursor - heading), self.cursor - self.page + 1)
        if top != self.top and self.size.height:
            self.scroll_to_line(top)
