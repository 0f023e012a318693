"""What the cursor in the message list points at."""

from typing import NamedTuple

from recall_tui.dsh.model import Message, Session, Step
from recall_tui.recall import steps, targets
from recall_tui.recall.context import Context
from recall_tui.snapshots.model import Snapshot
from recall_tui.ui import wording

SUBJECT = 120  # This many characters fit in two lines of the confirmation.


class SelectedMessage(NamedTuple):
    """It names the message under the cursor, and perhaps one of its steps, among all of its session's messages."""

    session: Session
    messages: tuple[Message, ...]
    message_index: int
    in_turn: steps.FoundStep | None = None
    named: Snapshot | None = None  # The cursor is on this snapshot, which follows the message if there is one.

    @property
    def message(self) -> Message:
        return self.messages[self.message_index]

    @property
    def step(self) -> Step | None:
        return self.in_turn.step if self.in_turn else None

    @property
    def name(self) -> str:
        return self.in_turn.name if self.in_turn else str(self.message_index + 1)

    @property
    def subject(self) -> str:
        if self.named:
            return f"{wording.timestamp(self.named.time)}  {self.named.name}"
        if self.step:
            return f"{self.step.tool} {self.step.summary[:SUBJECT]}" + "…" * (len(self.step.summary) > SUBJECT)
        return wording.first_words(self.message, SUBJECT)

    @property
    def identity(self) -> tuple[str, str]:
        return self.session.id, (self.named or self.step or self.message).id

    def target(self, context: Context) -> targets.Target:
        if self.named:
            return targets.Target(self.named.workspace, self.session.id, snapshot=self.named, text=self.named.name)
        onward = [message.id for message in self.messages[self.message_index :]]
        target = targets.target_in(context, self.session, onward, self.message.id)._replace(text=self.message.text)
        return targets.step_in(context, target, self.in_turn.steps, self.in_turn.step) if self.in_turn else target
