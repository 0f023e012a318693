"""The message under the cursor in full, and what the agent did and said about it. On a step, that step."""

from collections.abc import Sequence
from typing import NamedTuple

from recall_tui.dsh.model import Message, Step
from recall_tui.recall.context import Context
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.panes.turn_details import turn_pieces
from recall_tui.ui.prose.document import TOP, Document, Piece, Place
from recall_tui.ui.prose.splitting import Splitter
from recall_tui.ui.text import Line
from recall_tui.ui.widgets.lines import LineView

PAGES_AHEAD = 2


class _Turn(NamedTuple):
    message: Message | None = None
    running: bool = False
    streaming: str = ""

    @property
    def id(self) -> str:
        return self.message.id if self.message else ""

    def pieces(self, context: Context, stream: Splitter) -> Sequence[Piece]:
        return turn_pieces(self.message, self.running, stream.split(self.streaming)) if self.message else ()


class _OneStep(NamedTuple):
    folder: str
    step: Step
    name: str
    revealed: bool = False

    @property
    def id(self) -> str:
        return self.step.id

    def pieces(self, context: Context, stream: Splitter) -> Sequence[Piece]:
        from recall_tui.ui.panes.step_details import step_pieces

        return step_pieces(context, *self)


class ConversationPane(LineView):
    def __init__(self) -> None:
        super().__init__("conversation")
        self._shown: _Turn | _OneStep = _Turn()
        self._drawn: _Turn | _OneStep = self._shown
        self._stale = False  # The pieces must be made again, because the store has changed.
        self._document = Document()
        self._stream = Splitter()
        self._worker = LatestOnlyWorker(self)

    def show_turn(self, message: Message | None, running: bool = False, streaming: str = "") -> None:
        self._show(_Turn(message, running, streaming))

    def show_step(self, folder: str, step: Step, name: str) -> None:
        """A revealed step is masked again as soon as the cursor leaves it."""
        shown = self._shown
        self._show(_OneStep(folder, step, name, isinstance(shown, _OneStep) and shown.id == step.id and shown.revealed))

    @property
    def shows_step(self) -> bool:
        return isinstance(self._shown, _OneStep)

    def toggle_mask(self) -> None:
        if isinstance(self._shown, _OneStep):
            self._show(self._shown._replace(revealed=not self._shown.revealed))

    def snapshots_changed(self) -> None:
        """The snapshot after a step comes a moment later than its result, and a subagent's later still."""
        if isinstance(self._shown, _OneStep):
            self._stale = True
            self._lay_out()

    def on_resize(self) -> None:
        self._lay_out()

    def line(self, index: int, width: int) -> Line:
        return self._document.line(index)

    def fetch_visible(self) -> None:
        top = self.top
        if not self._worker.busy and not self._document.is_ready(top - self.page, top + 2 * self.page):
            self._lay_out(delay=0)

    def _show(self, shown: _Turn | _OneStep) -> None:
        if shown != self._shown:
            self._shown = shown
            if not (self._worker.busy and shown.id and shown.id == self._drawn.id):
                self._lay_out()

    def _place_for(self, shown: _Turn | _OneStep) -> Place | None:
        """Say where the view belongs. None is the end, which it follows while an answer comes."""
        if shown.id != self._drawn.id:
            return None if isinstance(shown, _Turn) and shown.running else TOP
        top, running = self.top, any(isinstance(s, _Turn) and s.running for s in (shown, self._drawn))
        return None if top >= self.line_count - self.page and (top or running) else self._document.place_of(top)

    def _lay_out(self, delay: float = 0.015) -> None:
        shown, width, context, document = self._shown, self.size.width - 1, self.app.context, self._document
        known = document.pieces if shown is self._drawn and not self._stale else None
        around, reach = self._place_for(shown), (PAGES_AHEAD + 1) * self.page

        def work() -> Document:
            pieces = shown.pieces(context, self._stream) if known is None else known
            return document.revised(pieces, width, around, reach)

        def ready(revised: Document) -> None:
            place = self._place_for(shown)  # The user may have scrolled meanwhile.
            self._drawn, self._document = shown, revised
            self._stale = self._stale and known is not None
            self.set_extent(len(revised))
            self.scroll_to_line(len(revised) if place is None else revised.index_of(place))
            if shown != self._shown:  # More of the answer has come meanwhile.
                self._lay_out()

        if width > 0:
            self._worker.run(work, ready, ignore, delay=delay)
