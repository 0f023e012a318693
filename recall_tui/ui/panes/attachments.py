"""The draft's attachments side by side, each image with a thumbnail in half cells."""

from pathlib import Path

from rich.segment import Segment
from rich.style import Style
from textual import events
from textual.strip import Strip
from textual.widget import Widget

from recall_tui.errors import explained
from recall_tui.recall import images, units
from recall_tui.recall.drafts import Attachment
from recall_tui.ui.background import LatestOnlyWorker
from recall_tui.ui.base_app import BaseApp
from recall_tui.ui.text import spread
from recall_tui.ui.widgets.lines import painted

PICTURE_WIDTH, PICTURE_HEIGHT = 10, 6
NARROWEST_CARD, WIDEST_CARD = 27, 38


def _thumbnail(attachment: Attachment) -> images.Thumbnail:
    if attachment.is_image:
        return images.thumbnail(Path(attachment.path), PICTURE_WIDTH, PICTURE_HEIGHT)
    with explained():
        return images.Thumbnail(Path(attachment.path).stat().st_size, (0, 0), [])


class Attachments(Widget, can_focus=True):
    app: BaseApp

    def __init__(self) -> None:
        super().__init__()
        self.items: list[Attachment] = []
        self.cursor = 0
        self.thumbnails: dict[str, images.Thumbnail] = {}
        self._worker = LatestOnlyWorker(self)
        self.display = False

    def show(self, attachments: list[Attachment]) -> None:
        if attachments == self.items:
            return
        self.items, self.display = attachments, bool(attachments)
        self.move_by(0)

        def load() -> dict[str, images.Thumbnail]:
            return {row.path: _thumbnail(row) for row in attachments}

        def loaded(thumbnails: dict[str, images.Thumbnail]) -> None:
            self.thumbnails = thumbnails
            self.refresh()

        self._worker.run(load, loaded, self.app.report)

    def move_by(self, cards: int) -> None:
        self.cursor = max(min(self.cursor + cards, len(self.items) - 1), 0)
        self.refresh()

    def _layout_of_cards(self) -> tuple[range, int]:
        count = max(min(self.size.width // NARROWEST_CARD, len(self.items)), 1)
        first = max(self.cursor - count + 1, 0)
        return range(first, min(first + count, len(self.items))), min(self.size.width // count, WIDEST_CARD)

    def on_click(self, event: events.Click) -> None:
        indexes, width = self._layout_of_cards()
        self.move_by(indexes.start + event.x // width - self.cursor)

    def render_line(self, y: int) -> Strip:
        indexes, width = self._layout_of_cards()
        cards = [self._card_line(index, y, width) for index in indexes]
        return Strip.join(cards).adjust_cell_length(self.size.width, self.rich_style)

    def _card_line(self, index: int, y: int, width: int) -> Strip:
        item, base = self.items[index], self.rich_style
        thumbnail = self.thumbnails.get(item.path, images.Thumbnail(0, (0, 0), []))
        rows = thumbnail.pixels[2 * y : 2 * y + 2]
        cells = [
            Segment("▀", base + Style(color=colour, bgcolor=rows[1][x] if len(rows) > 1 else None))
            for x, colour in enumerate(rows[0] if rows else ())
        ]
        chosen = self.has_focus and index == self.cursor
        text = [
            [("▸" if chosen else " ", "title"), (item.name, "title" if chosen else "")],
            [(" {}×{}".format(*thumbnail.size) if thumbnail.pixels else "", "muted")],
            [(f" {units.size(thumbnail.file_size)} · {index + 1}/{len(self.items)}", "muted")],
        ][min(y, 2)]
        picture = Strip(cells).adjust_cell_length(len(thumbnail.pixels[0]) if thumbnail.pixels else 0, base)
        return picture + painted(spread(text, [(" ", "")], width - picture.cell_length), self.app.tones, base)
