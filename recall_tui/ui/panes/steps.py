"""The steps of the unfolded messages: loading them, and drawing their rows."""

from collections.abc import Callable, Sequence
from functools import partial

from recall_tui.dsh import subagents
from recall_tui.dsh.model import Message, Step, Transcript
from recall_tui.language import tr
from recall_tui.recall.steps import FoundStep, numbered, step_summaries, steps_of
from recall_tui.snapshots.model import TurnSummary
from recall_tui.ui import wording
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.panes.message_rows import Row, StepRow
from recall_tui.ui.text import Line, Span, spread
from recall_tui.ui.widgets.lines import LineView

MARKERS: dict[str, Span] = {"ok": ("✓", "good"), "running": ("…", "accent"), "failed": ("✗", "bad")}
ROOMY = 54  # With fewer columns, a count of files goes without its word.


class UnfoldedSteps:
    def __init__(self, pane: LineView, rows_changed: Callable[[], None]) -> None:
        self._pane, self._rows_changed = pane, rows_changed
        self._loading, self._summing = LatestOnlyWorker(pane), LatestOnlyWorker(pane)
        self.start_over("")

    def start_over(self, folder: str) -> None:
        self._folder, self._transcript = folder, Transcript("", ())
        self.rows: dict[int, list[StepRow]] = {}  # Each unfolded message has these, by its index.
        self._sources: dict[int, Message] = {}  # The rows were made from these.
        self._of_subagents: dict[int, Sequence[Step]] = {}
        self._summaries: dict[str, TurnSummary] = {}
        self._fresh: set[str] = set()
        self._behind = False
        self._loading.cancel()
        self._summing.cancel()

    def unfold(self, index: int, steps: Sequence[Step] = ()) -> None:
        """`steps` are the message's steps with those of its subagents, if the caller has them already."""
        if steps:
            self._of_subagents[index] = steps
        self._make_rows(index)
        self._load_subagents()

    def fold(self, index: int) -> None:
        del self.rows[index], self._sources[index]

    def follow(self, transcript: Transcript) -> bool:
        """Return whether any rows have changed."""
        self._transcript, messages = transcript, transcript.messages
        gone = [at for at, known in self._sources.items() if at >= len(messages) or messages[at].id != known.id]
        for index in gone:
            self.fold(index)
        changed = [at for at, known in self._sources.items() if messages[at].steps != known.steps]
        for index in changed:
            self._make_rows(index)
        if changed:
            self._load_subagents()
        return bool(gone or changed)

    def snapshots_changed(self) -> None:
        """This is also how we learn that a subagent has done something, since its parent's log says nothing."""
        self._fresh = set()
        self._load_subagents()

    def found(self, row: Row) -> FoundStep | None:
        if not isinstance(row, StepRow):
            return None
        steps = [other.step for other in self.rows.get(row.message_index, [row])]
        return FoundStep(row.message_index, steps, row.step, row.number)

    def fetch_summaries(self, visible: Sequence[StepRow]) -> None:
        wanted = [row.step.id for row in visible if row.step.id not in self._fresh]
        if not wanted or self._summing.busy:
            return
        fresh = self._fresh  # If the snapshots change meanwhile, this set is replaced and the answer counts as stale.

        def summed(found: dict[str, TurnSummary]) -> None:
            fresh.update(wanted)
            self._summaries.update(found)
            self._pane.refresh()

        work = partial(step_summaries, self._pane.app.context, self._folder, wanted)
        self._summing.run(work, summed, lambda _: fresh.update(wanted), delay=0.03)

    def draw(self, row: StepRow, width: int) -> Line:
        step, digits = row.step, len(self.rows.get(row.message_index, [row])[-1].number.partition(".")[0])
        outermost, dot, rest = row.number.partition(".")
        number = f"{outermost:>{digits}}{dot}{rest} "
        left: Line = [("  " * (step.depth + 1), ""), marker(step), (f" {number}", "muted")]
        left += [(step.tool[:20] + " ", "accent"), (step.summary, "")]
        right = amounts(self._summaries.get(step.id), width)
        if step.went_wrong:
            right = [(f" {ending(step)}", marker(step)[1]), (" ·" if right else "", "muted"), *right]
        return spread(left, right, width)

    def _make_rows(self, index: int) -> None:
        message = self._sources[index] = self._transcript.messages[index]
        own = {step.id for step in message.steps}
        by_outer: dict[str, list[Step]] = {}
        for step in self._of_subagents.get(index, ()):
            if step.id not in own:
                by_outer.setdefault(step.outer, []).append(step)
        steps = subagents.in_order(message.steps, by_outer)
        self.rows[index] = [StepRow(index, step, number) for number, step in numbered(steps)]

    def _load_subagents(self) -> None:
        """A running load finishes first, or a busy subagent would keep it from ever ending."""
        self._behind = self._loading.busy
        delegating = {at: message for at, message in self._sources.items() if subagents.delegates(message.steps)}
        if self._behind or not delegating:
            return

        def loaded(found: dict[str, list[Step]]) -> None:
            before = dict(self.rows)
            for index in delegating.keys() & self.rows.keys():
                self._of_subagents[index] = found[delegating[index].id]
                self._make_rows(index)
            if self.rows != before:
                self._rows_changed()
            if self._behind:
                self._load_subagents()

        work = partial(steps_of, self._pane.app.context, self._transcript.session, list(delegating.values()))
        self._loading.run(work, loaded, ignore)


def marker(step: Step) -> Span:
    return MARKERS.get(step.state, ("■", "warn"))


def ending(step: Step) -> str:
    if step.exit_code is not None:
        return tr("exit {code}", code=step.exit_code)
    return {
        "running": tr("running"),
        "ok": tr("succeeded"),
        "failed": tr("failed"),
        "denied": tr("denied"),
        "cancelled": tr("cancelled"),
        "skipped": tr("not run"),
    }[step.state]


def amounts(summary: TurnSummary | None, width: int) -> Line:
    if not (summary and summary.files):
        return []
    count = wording.files(summary.files) if width >= ROOMY else str(summary.files)
    return [(f" {count}", "muted"), *wording.lines_changed(summary.added, summary.removed)]
