"""The points that can be marked and compared, and what a mark and the cursor mean together."""

from collections.abc import Callable
from typing import NamedTuple

from recall_tui.dsh.model import Session
from recall_tui.language import tr
from recall_tui.recall import preview
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.conversations import Tries
from recall_tui.snapshots.model import Plan, Snapshot
from recall_tui.ui.panes.comparing import Comparison
from recall_tui.ui.panes.selected import SelectedMessage


class Point(NamedTuple):
    key: tuple[str, ...]
    label: str
    find: Callable[[Context], Snapshot | None]  # It blocks. None stands for now.
    end: "Point | None" = None  # A message with several attempts also offers the end of its own.
    siblings: frozenset[tuple[str, ...]] = frozenset()  # These are the keys of all those attempts' ends.

    @property
    def is_end(self) -> bool:
        return self.key[0] == "end"


def now() -> Point:
    return Point(("now",), tr("now"), lambda _: None)


def end_of(session: Session, tries: Tries | None) -> Point:
    def find(context: Context) -> Snapshot:
        from recall_tui.recall import attempts

        return attempts.usable_end(context, session.cwd, session.id)

    label = tr("end of attempt {number}", number=tries.own + 1) if tries else tr("end of the session")
    return Point(("end", session.id), label, find)


def at(selected: SelectedMessage, tries: Tries | None) -> Point:
    def find(context: Context) -> Snapshot:
        return preview.usable(selected.target(context).snapshot)

    if selected.named:
        return Point(("snapshot", selected.named.id), selected.named.name, find)
    if selected.step:
        return Point(("step", selected.step.id), tr("before step {number}", number=selected.name), find)
    point = Point(("message", selected.message.id), tr("before #{number}", number=selected.message_index + 1), find)
    if tries is None:
        return point
    siblings = frozenset(("end", attempt.session) for attempt in tries.attempts)
    return point._replace(key=(*point.key, selected.session.id), end=end_of(selected.session, tries), siblings=siblings)


def comparison(mark: Point, cursor: Point) -> Comparison:
    """All attempts at one message start from the same files, so it is their ends that are worth comparing."""
    if mark.end and cursor.end and mark.key != cursor.key and mark.end.key in cursor.siblings:
        mark, cursor = mark.end, cursor.end
    elif mark.is_end and cursor.end:
        cursor = cursor.end
    if mark.key == cursor.key:
        cursor = now()

    def load(context: Context) -> Plan:
        from recall_tui.recall import compare

        return compare.between(context, mark.find(context), cursor.find(context))

    return Comparison((mark.key, cursor.key), f"{mark.label} → {cursor.label}", load)
