"""A session's messages, each with its snapshot's marker and what its turn changed. A message unfolds into its steps."""

from collections.abc import Callable, Sequence

from recall_tui.dsh.model import Message, Session, Transcript
from recall_tui.language import tr
from recall_tui.recall.browse import matches
from recall_tui.recall.steps import FoundStep
from recall_tui.snapshots.api.conversations import Tries
from recall_tui.snapshots.model import Snapshot, SnapshotStatus, TurnSummary
from recall_tui.ui import wording
from recall_tui.ui.actions import bindings
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.panes.message_rows import MessageRow, NamedRow, Row, Rows, StepRow
from recall_tui.ui.panes.named_snapshots import NamedSnapshots, draw_named
from recall_tui.ui.panes.steps import UnfoldedSteps, amounts
from recall_tui.ui.text import Line, Span, spread
from recall_tui.ui.widgets.lines import LineList, set_border_title
from recall_tui.ui.widgets.subtitle import Subtitle

MARKERS: dict[SnapshotStatus | None, Span] = {
    SnapshotStatus.EXACT: ("●", "good"),
    SnapshotStatus.PARTIAL: ("◐", "warn"),
    SnapshotStatus.LATE: ("◔", "warn"),
    SnapshotStatus.FAILED: ("✗", "bad"),
    SnapshotStatus.DAMAGED: ("⊘", "bad"),
    None: ("○", "muted"),
}


class MessagesPane(LineList[Row]):
    BINDINGS = bindings("messages")
    rows: Rows

    class Folded(LineList.Event):
        """The first message has been unfolded, or the last one folded."""

    def __init__(self, moved: Callable[[], None]) -> None:
        """`moved` is called at once: a `Moved` message would start the manifest only after the cursor is drawn."""
        super().__init__("messages")
        self._moved = moved
        self.rows, self._has_steps = Rows(), False
        self.steps = UnfoldedSteps(self, self._rows_changed)
        self._named = NamedSnapshots(self, self._rows_changed)
        self.transcript = Transcript("", ())
        self.messages: tuple[Message, ...] = ()  # These include the queued messages.
        self.query_text = ""
        self.tries: dict[str, Tries] = {}  # It has the messages with several attempts.
        self._folder = self._title = self._wanted = ""
        self.wanted_step: FoundStep | None = None  # Once the wanted message has loaded, the cursor goes to this step.
        self.subtitle = Subtitle(self, self.retitle)
        self._snapshots: dict[str, Snapshot | None] = {}
        self._summaries: dict[str, TurnSummary] = {}
        self._fresh_markers: set[str] = set()
        self._fresh_summaries: set[str] = set()
        self._asked: list[str] = []
        self._filtering, self._marking, self._summing = (
            LatestOnlyWorker(self),
            LatestOnlyWorker(self),
            LatestOnlyWorker(self),
        )

    @property
    def message_index(self) -> int | None:
        """This is the index in `messages` of the message that the cursor is on or in."""
        return None if (row := self.current) is None else row.message_index

    @property
    def message(self) -> Message | None:
        row = self.current
        return None if row is None or isinstance(row, NamedRow) else self.messages[row.message_index]

    @property
    def on_queued(self) -> bool:
        return self.message_index is not None and self.message_index >= len(self.transcript.messages)

    def announce_move(self) -> None:
        self._moved()

    def start_over(self, session: Session, wanted: str = "") -> None:
        """Empty the pane for another session. The cursor will go to the message `wanted`, or else to the last."""
        self._folder, self._wanted, self.query_text = session.cwd, wanted, ""
        self.transcript, self.messages, self.wanted_step = Transcript("", ()), (), None
        self._filtering.cancel()
        self._snapshots, self._summaries, self._fresh_summaries = {}, {}, set()
        self.steps.start_over(session.cwd)
        self._lay_out(())
        self.snapshots_changed()

    def show(self, transcript: Transcript) -> None:
        before, entered, last = self.messages, len(self.transcript.messages), self.transcript.messages[-1:]
        self.transcript = transcript
        messages = transcript.messages + transcript.queued if transcript.queued else transcript.messages
        steps_changed = self.steps.follow(transcript)
        same_end = [m.id for m in messages[-1:]] == [m.id for m in before[-1:]]
        if same_end and (len(messages), len(transcript.messages)) == (len(before), entered):
            self.messages = messages
            if steps_changed:
                self._lay_out()
            elif transcript.queued or _looks(last) != _looks(transcript.messages[-1:]):
                self.refresh()
        elif self.query_text:
            self.filter(self.query_text)
        else:
            # At the end, the cursor follows each message that the agent takes up.
            at_end = (self.message_index or 0) >= entered - 1 and not isinstance(self.current, StepRow)
            self.messages = messages
            self._lay_out(range(len(messages)), (max(len(transcript.messages) - 1, 0), "") if at_end else None)
        if self._wanted:
            self.go_to(self._wanted, self.wanted_step)

    def go_to(self, message: str, in_turn: FoundStep | None = None) -> None:
        """With `in_turn`, the message unfolds and the cursor goes to that step."""
        self._wanted = self.query_text = ""
        self._filtering.cancel()
        self.messages = self.transcript.messages + self.transcript.queued
        found = (at for at in reversed(range(len(self.messages))) if self.messages[at].id == message)
        index = next(found, len(self.messages) - 1)
        if in_turn and 0 <= index < len(self.transcript.messages):
            self.steps.unfold(index, in_turn.steps)
        self._lay_out(range(len(self.messages)), (index, in_turn.step.id if in_turn else ""))
        self.retitle()
        self._moved()

    def filter(self, query: str) -> None:
        self.query_text = query
        messages, words = self.transcript.messages + self.transcript.queued, query.casefold().split()

        def filtered(listed: list[int]) -> None:
            self.messages = messages
            self._lay_out(listed)
            self.retitle()
            self._moved()

        self._filtering.run(lambda: [at for at, m in enumerate(messages) if matches(m.text, words)], filtered, ignore)

    def action_toggle_steps(self) -> None:
        index, last = self.message_index, len(self.transcript.messages) - 1
        if index is None or self.message is None or self.on_queued:
            return
        if index in self.steps.rows:
            self.steps.fold(index)
        elif self.messages[index].steps or (index == last and self.transcript.running):
            self.steps.unfold(index)
        else:
            self.subtitle.flash(tr("This message has no steps."))
            return
        self._lay_out(cursor=(index, ""))
        self._moved()
        self.call_after_refresh(self._reveal_steps, index)

    def _reveal_steps(self, index: int) -> None:
        """Scroll until all of the steps show, or until their message is at the top."""
        if self.message_index == index:
            bottom = self.cursor + len(self.steps.rows.get(index, ()))
            self.scroll_to_line(min(max(self.top, bottom - self.page + 1), self.cursor))

    def _rows_changed(self) -> None:
        self._lay_out()
        self._moved()

    def _lay_out(self, listed: Sequence[int] | None = None, cursor: tuple[int, str] | None = None) -> None:
        """`cursor` is a message's index and a row's key. Without it, the cursor stays on its row."""
        rows = Rows(self.rows.listed if listed is None else listed, self._rows_below())
        if cursor is None and (row := self.current) is not None:
            cursor = row.message_index, row.key
            if listed is None and self._follows_steps(row) and (steps := self.steps.rows.get(row.message_index)):
                cursor = row.message_index, steps[-1].key
        line = rows.line_of(*cursor) if cursor else None
        self.set_rows(rows, len(rows) if line is None else line)
        if self._has_steps != bool(self.steps.rows):
            self._has_steps = not self._has_steps
            self.post_message(self.Folded(self))

    def _follows_steps(self, row: Row) -> bool:
        """On the last step of a running turn, the cursor follows each new one."""
        following = self.rows[self.cursor + 1 : self.cursor + 2]
        is_last = isinstance(row, StepRow) and not any(isinstance(other, StepRow) for other in following)
        return is_last and self.transcript.running and row.message_index == len(self.transcript.messages) - 1

    def _rows_below(self) -> dict[int, Sequence[Row]]:
        """Return the rows that follow each message, by its index."""
        steps, named = self.steps.rows, {} if self.query_text else self._named.rows(self.transcript.messages)
        return {index: [*steps.get(index, ()), *named.get(index, ())] for index in {*steps, *named}}

    def show_tries(self, tries: dict[str, Tries]) -> None:
        self.tries = tries
        self.refresh()

    def retitle(self, session_title: str | None = None) -> None:
        self._title = self._title if session_title is None else session_title
        query = f" /{self.query_text}" if self.query_text else ""
        set_border_title(
            self, tr("Messages") + query + (f" · {self._title}" if self._title else ""), self.subtitle.text
        )
        if query:
            self.set_placeholder(tr("Nothing matches."))

    def snapshots_changed(self) -> None:
        self._fresh_markers, self._asked = set(), []
        self._fresh_summaries &= self._summaries.keys() - {message.id for message in self.transcript.messages[-2:]}
        self._marking.cancel()
        self._summing.cancel()
        self.steps.snapshots_changed()
        self._named.load(self._folder)
        self.fetch_visible()

    def fetch_visible(self) -> None:
        rows = [self.rows[at] for at in self.visible_lines]
        self.steps.fetch_summaries([row for row in rows if isinstance(row, StepRow)])
        visible = [self.messages[row.message_index].id for row in rows if isinstance(row, MessageRow)]
        fresh = self._fresh_markers & self._fresh_summaries
        if visible == self._asked or fresh.issuperset(visible):
            return
        self._asked = visible
        context, folder, session = self.app.context, self._folder, self.transcript.session

        def marked(found: dict[str, Snapshot]) -> None:
            self._fresh_markers.update(visible)
            if any(self._snapshots.get(name, "unknown") != found.get(name) for name in visible):
                self._snapshots.update({name: found.get(name) for name in visible})
                self.refresh()
            usable = [row for name, row in found.items() if row.root and name not in self._fresh_summaries]
            self._summing.run(lambda: summarise(usable), summed, ignore, delay=0.05)

        def summarise(snapshots: list[Snapshot]) -> dict[str, TurnSummary]:
            from recall_tui.recall.changes import turn_summaries

            return turn_summaries(context, snapshots, session) if snapshots else {}

        def summed(found: dict[str, TurnSummary]) -> None:
            self._fresh_summaries.update(visible)
            if found.items() - self._summaries.items():
                self._summaries.update(found)
                self.refresh()

        self._marking.run(lambda: context.queries.message_snapshots(folder, visible, session), marked, ignore)

    def draw(self, row: Row, width: int) -> Line:
        match row:
            case MessageRow():
                return self._draw_message(row.message_index, width)
            case StepRow():
                return self.steps.draw(row, width)
            case NamedRow():
                return draw_named(row.snapshot, len(str(len(self.messages))), width)

    def _draw_message(self, row: int, width: int) -> Line:
        message = self.messages[row]
        marker: Span = (" ", "")
        if message.id in self._snapshots:
            snapshot = self._snapshots[message.id]
            deleted = snapshot and snapshot.root is None and snapshot.status != SnapshotStatus.FAILED
            marker = MARKERS[snapshot.status if snapshot and not deleted else None]
        number = f" {row + 1:>{len(str(len(self.messages)))}} {wording.clock(message.time)} "
        left = [marker, (number, "muted"), ("↳ " * message.steered, "accent")]
        left += [(f"▣{len(message.images)} " if message.images else "", "accent"), (wording.first_words(message), "")]
        if row >= len(self.transcript.messages):
            return spread(left, [(" " + tr("queued"), "muted")], width)
        wrong = sum(step.went_wrong for step in message.steps)
        right = [(f" ✗{wrong}" if wrong else "", "bad"), *amounts(self._summaries.get(message.id), width)]
        if tries := self.tries.get(message.id):
            place = tr("{number} of {count}", number=tries.own + 1, count=len(tries.attempts))
            right.insert(0, (f" {place}", "info" if tries.attempt.current else "warn"))
        return spread(left, right, width)


def _looks(messages: Sequence[Message]) -> list[object]:
    """Return what the rows of these messages show of them."""
    return [(message.blocks, sum(step.went_wrong for step in message.steps)) for message in messages]
