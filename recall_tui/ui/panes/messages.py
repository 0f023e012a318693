"""A session's messages, each with its snapshot's marker and what its turn changed."""

from collections.abc import Callable

from recall_tui.dsh.model import Message, Session, Transcript
from recall_tui.language import tr
from recall_tui.recall.browse import matches
from recall_tui.snapshots.model import Snapshot, SnapshotStatus, TurnSummary
from recall_tui.ui import wording
from recall_tui.ui.background import LatestOnlyWorker, ignore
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


def marker_meaning(status: SnapshotStatus | None) -> str:
    return {
        SnapshotStatus.EXACT: tr("Exact: the files as they were at the message"),
        SnapshotStatus.PARTIAL: tr("Partial: a file was too large or unreadable"),
        SnapshotStatus.LATE: tr("Late: it may hold the agent's first edits"),
        SnapshotStatus.FAILED: tr("Failed: only the chat can be recalled"),
        SnapshotStatus.DAMAGED: tr("Damaged: the store has lost some of its files"),
        None: tr("None: only the chat can be recalled"),
    }[status]


class MessagesPane(LineList[int]):
    """A row is an index into `messages`."""

    def __init__(self, moved: Callable[[], None]) -> None:
        """`moved` is called at once: a `Moved` message would start the manifest only after the cursor is drawn."""
        super().__init__("messages")
        self._moved = moved
        self.transcript = Transcript("", ())
        self.messages: tuple[Message, ...] = ()  # These include the queued messages.
        self.query_text = ""
        self._folder = self._title = self._wanted = ""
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
    def message(self) -> Message | None:
        return None if self.current is None else self.messages[self.current]

    @property
    def on_queued(self) -> bool:
        return self.current is not None and self.current >= len(self.transcript.messages)

    def announce_move(self) -> None:
        self._moved()

    def start_over(self, session: Session, wanted: str = "") -> None:
        """Empty the pane for another session. The cursor will go to the message `wanted`, or else to the last."""
        self._folder, self._wanted, self.query_text = session.cwd, wanted, ""
        self.transcript, self.messages = Transcript("", ()), ()
        self._filtering.cancel()
        self._snapshots, self._summaries, self._fresh_summaries = {}, {}, set()
        self.snapshots_changed()
        self.set_rows((), 0)

    def show(self, transcript: Transcript) -> None:
        before, entered, self.transcript = self.messages, len(self.transcript.messages), transcript
        messages = transcript.messages + transcript.queued if transcript.queued else transcript.messages
        same_end = [last.id for last in messages[-1:]] == [last.id for last in before[-1:]]
        if same_end and (len(messages), len(transcript.messages)) == (len(before), entered):
            self.messages = messages
            if transcript.queued or (before and before[-1].blocks != messages[-1].blocks):
                self.refresh()
        elif self.query_text:
            self.filter(self.query_text)
        else:
            at_end = self.cursor >= entered - 1  # At the end, the cursor follows each message that the agent takes up.
            self.messages = messages
            self.set_rows(range(len(messages)), len(transcript.messages) - 1 if at_end else None)
        if self._wanted:
            self.go_to(self._wanted)

    def go_to(self, message: str) -> None:
        self._wanted = self.query_text = ""
        self._filtering.cancel()
        self.messages = self.transcript.messages + self.transcript.queued
        index = next((at for at, known in enumerate(self.messages) if known.id == message), len(self.messages))
        self.set_rows(range(len(self.messages)), index)
        self.retitle()
        self._moved()

    def filter(self, query: str) -> None:
        self.query_text = query
        messages, words = self.transcript.messages + self.transcript.queued, query.casefold().split()

        def filtered(rows: list[int]) -> None:
            cursor = rows.index(self.current) if self.current is not None and self.current in rows else len(rows)
            self.messages = messages
            self.set_rows(rows, cursor)
            self.retitle()
            self._moved()

        self._filtering.run(lambda: [at for at, m in enumerate(messages) if matches(m.text, words)], filtered, ignore)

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
        self.fetch_visible()

    def fetch_visible(self) -> None:
        visible = [self.messages[self.rows[at]].id for at in self.visible_lines if self.messages]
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

            return turn_summaries(context, snapshots) if snapshots else {}

        def summed(found: dict[str, TurnSummary]) -> None:
            self._fresh_summaries.update(visible)
            if found.items() - self._summaries.items():
                self._summaries.update(found)
                self.refresh()

        self._marking.run(lambda: context.queries.message_snapshots(folder, visible, session), marked, ignore)

    def draw(self, row: int, width: int) -> Line:
        message = self.messages[row]
        marker: Span = (" ", "")
        if message.id in self._snapshots:
            snapshot = self._snapshots[message.id]
            deleted = snapshot and snapshot.root is None and snapshot.status != SnapshotStatus.FAILED
            marker = MARKERS[snapshot.status if snapshot and not deleted else None]
        number = f" {row + 1:>{len(str(len(self.messages)))}} {wording.clock(message.time)} "
        left = [marker, (number, "muted"), ("↳ " * message.steered, "accent")]
        left += [(f"▣{len(message.images)} " if message.images else "", "accent"), (wording.first_words(message), "")]
        right: Line = []
        if row >= len(self.transcript.messages):
            right = [(" " + tr("queued"), "muted")]
        elif (summary := self._summaries.get(message.id)) and summary.files:
            count = wording.files(summary.files) if width >= 54 else str(summary.files)
            right = [(f" {count}", "muted"), *wording.lines_changed(summary.added, summary.removed)]
        return spread(left, right, width)
