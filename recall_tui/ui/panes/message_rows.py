"""The rows of the message list. A new kind of row joins `Row`, and is placed below a message."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence
from typing import NamedTuple, overload

from recall_tui.dsh.model import Step
from recall_tui.snapshots.model import Snapshot


class MessageRow(NamedTuple):
    message_index: int

    @property
    def key(self) -> str:
        """Among the rows of one message, the key lets the cursor stay on its row when others come and go."""
        return ""


class StepRow(NamedTuple):
    message_index: int
    step: Step
    number: str  # It counts within the message, as in "27", or "27.2" for a nested step.

    @property
    def key(self) -> str:
        return self.step.id


class NamedRow(NamedTuple):
    message_index: int  # It is -1 above the first message.
    snapshot: Snapshot

    @property
    def key(self) -> str:
        return self.snapshot.id


Row = MessageRow | StepRow | NamedRow


class Rows(Sequence[Row]):
    """A row is made only when it is asked for, so a change costs the same however many messages there are."""

    def __init__(self, listed: Sequence[int] = (), below: Mapping[int, Sequence[Row]] | None = None) -> None:
        """`listed` has the indexes of the messages, in ascending order. `below` has the rows that follow some."""
        self.listed = listed
        self._places: list[int] = []  # Each group's message has this place in `listed`.
        self._starts: list[int] = []  # Each group's first row is on this line.
        self._groups: list[Sequence[Row]] = []
        self._extra = [0]  # This many rows are in the groups before each one, and last in all of them.
        for message, group in sorted((below or {}).items(), key=lambda item: item[0]):
            if group and (place := self._place_of(message)) is not None:
                self._places.append(place)
                self._starts.append(place + self._extra[-1] + 1)
                self._groups.append(group)
                self._extra.append(self._extra[-1] + len(group))

    def __len__(self) -> int:
        return len(self.listed) + self._extra[-1]

    @overload
    def __getitem__(self, line: int) -> Row: ...
    @overload
    def __getitem__(self, line: slice) -> Sequence[Row]: ...
    def __getitem__(self, line: int | slice) -> Row | Sequence[Row]:
        if isinstance(line, slice):
            return [self[at] for at in range(len(self))[line]]
        line = range(len(self))[line]
        begun = bisect_right(self._starts, line)
        if begun and (offset := line - self._starts[begun - 1]) < len(self._groups[begun - 1]):
            return self._groups[begun - 1][offset]
        return MessageRow(self.listed[line - self._extra[begun]])

    def line_of(self, message_index: int, key: str = "") -> int | None:
        """Return the line of that row, or of its message if the row is not there."""
        if (place := self._place_of(message_index)) is None:
            return None
        earlier = bisect_left(self._places, place)
        line = place + self._extra[earlier]
        group = self._groups[earlier] if key and self._places[earlier : earlier + 1] == [place] else ()
        return line + next((offset for offset, row in enumerate(group, 1) if row.key == key), 0)

    def _place_of(self, message_index: int) -> int | None:
        """The index -1 stands for the top of the list."""
        if message_index < 0:
            return -1
        place = bisect_left(self.listed, message_index)
        return place if place < len(self.listed) and self.listed[place] == message_index else None
