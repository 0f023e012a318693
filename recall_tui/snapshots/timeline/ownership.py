"""The rule for who changed a path between two snapshots.

- An operation owns what changed while it ran, and so does a turn that was recorded without its steps.
- A step of a file tool owns its one path. Any other step owns what changed while it ran, less those paths.
- Nobody owns what changed while two sessions could both have done it, while an approval waited, or next to a late or
  failed snapshot.

For example, session A runs `bash` while session B runs `write a.txt`: B owns `a.txt`, and A all the rest. If B runs
`bash` too, nobody owns anything, so every change is outside to both.
"""

from collections.abc import Callable, Sequence
from itertools import pairwise

from recall_tui.snapshots.catalog.spans import Span, SpanKind
from recall_tui.snapshots.model import Change, Snapshot, SnapshotStatus, Trigger
from recall_tui.snapshots.storage.annexes import Annex

_UNSURE = (SnapshotStatus.LATE, SnapshotStatus.FAILED)
_ANNOUNCING = (Trigger.TURN_START, Trigger.MESSAGE, Trigger.NEIGHBOUR)


def owner_in(snapshots: Sequence[Snapshot], spans: Sequence[Span]) -> Callable[[Change], Span | None]:
    """`snapshots` are those of one interval. Any between its two ends have no files, and only tell who was at work."""
    gaps = [_Gap(start, stop, spans) for start, stop in pairwise(snapshots)]

    def owner(change: Change) -> Span | None:
        owners = [gap.owner(change) for gap in gaps]
        last = owners[-1]
        return last if last and all(span and span.session == last.session for span in owners) else None

    return gaps[0].owner if len(gaps) == 1 else owner


class _Gap:
    """The time between two neighbouring snapshots."""

    def __init__(self, start: Snapshot, stop: Snapshot, spans: Sequence[Span]) -> None:
        self._sure = start.status not in _UNSURE and stop.status not in _UNSURE
        at_work = {*start.busy, *([start.session] if start.trigger in _ANNOUNCING else [])}
        # A span whose end was never recorded goes on for as long as DSH says that its session is at work.
        active = [s for s in spans if s.start <= start.position < s.stop and (s.complete or s.session in at_work)]
        steps = _running_steps(active)
        self._writers = [step for step in steps if step.call and step.call.path is not None]
        whole = [s for s in active if s.kind in (SpanKind.TURN, SpanKind.OPERATION) and not s.with_steps]
        commands = [step for step in steps if step not in self._writers]
        suspects = {span.session for span in (*whole, *commands)}
        # Without steps, we know only who was at work, and not when they wrote.
        if not commands:
            suspects |= at_work
        self._default = _latest([*whole, *commands]) if len(suspects) == 1 else None

    def owner(self, change: Change) -> Span | None:
        if not self._sure:
            return None
        writers = [step for step in self._writers if _writes(step, change)]
        if not writers:
            return self._default
        return _latest(writers) if len({step.session for step in writers}) == 1 else None


def _running_steps(active: Sequence[Span]) -> list[Span]:
    """A step that waits for approval is not running, and nor is the program that called it."""
    steps = {span.key: span for span in active if span.kind is SpanKind.STEP}
    for wait in active:
        if wait.kind is SpanKind.WAIT and wait.call:
            steps.pop(wait.key, None)
            steps.pop(wait.call.outer, None)
    return list(steps.values())


def _writes(step: Span, change: Change) -> bool:
    """A file tool also makes the folders that lead to its file."""
    path = step.call.path if step.call else None
    if change.path.startswith(Annex.GIT.prefix):  # The tool may have written a hook or the config.
        return ".git" in (path or "").split("/")
    return path == change.path or (change.before is None and (path or "").startswith(f"{change.path}/"))


def _latest(spans: Sequence[Span]) -> Span | None:
    return max((span for span in spans if span.complete), key=lambda span: span.start, default=None)
