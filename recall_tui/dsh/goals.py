"""A goal that the user sets, edits or resumes is a message: it waits like one, and enters with its first round."""

from typing import NamedTuple

from recall_tui.dsh import decoding
from recall_tui.dsh.errors import Json, array, string
from recall_tui.dsh.model import Message

_AGENTS_TOOLS = ("create_goal", "update_goal")
_CALLS = ("tool/call", "tool/ptc-dispatch-start", "tool/code-dispatch-start")


class GoalCommand(NamedTuple):
    message: Message  # Its text is the command line that does the same, also if a button in the page was used.
    seq: int  # It arrived with this event.
    opposite: str  # This command leaves the goal as it was before.


class Goals:
    """Follows a session's log."""

    def __init__(self) -> None:
        self.latest: GoalCommand | None = None
        self.waiting: GoalCommand | None = None  # This is the latest, until it enters or is taken back.
        self._objective = ""
        self._command: int | None = None  # A `/goal` began with this event, and is still running.
        self._agent_is_calling = False

    def apply(self, kind: str, seq: int, time: float, data: Json) -> None:
        if kind in _CALLS:
            self._agent_is_calling |= data["name"] in _AGENTS_TOOLS
        elif kind == "step/end":
            self._agent_is_calling = False
        elif kind in ("command/run", "command/done"):
            self._command = seq if data.get("name") == "goal" else None
        elif kind == "goal/change":
            self._change(seq, time, data["operation"], data.get("goal"))
        elif kind == "agent/inbox/spliced" and self.waiting and self.waiting.seq == self._command:
            for item in filter(decoding.is_from_person, array(data["inserted"])):
                self._take_attachments(self.waiting, decoding.message(item, time))

    def entering(self, item: Json) -> GoalCommand | None:
        """Returns the command that this logged message stands for, if there is one."""
        source, waiting = item["source"], self.waiting
        name = _message_id(source["goalId"], source["revision"]) if source["kind"] == "goal" else item["id"]
        if waiting is None or waiting.message.id != name:
            return None
        self.waiting = None
        return waiting

    def _change(self, seq: int, time: float, operation: str, goal: Json) -> None:
        earlier, self.waiting = self.waiting, None
        before, self._objective = self._objective, string(goal["objective"]) if goal else ""
        by_person = self._command is not None or not self._agent_is_calling
        if not (by_person and goal and goal["phase"] == "active"):
            return
        line, opposite = {
            "create": (f"/goal {self._objective}", "/goal clear"),
            "edit": (f"/goal edit {self._objective}", f"/goal edit {before}"),
        }.get(operation, ("/goal resume", "/goal pause"))
        seq = seq if self._command is None else self._command
        if earlier and line == earlier.opposite:
            return
        if earlier and earlier.opposite == "/goal clear":  # The agent has never seen this goal, so it is still new.
            line, opposite, seq = f"/goal {self._objective}", earlier.opposite, earlier.seq
        message = Message(_message_id(goal["id"], goal["revision"]), time, (line,))
        self.latest = self.waiting = GoalCommand(message, seq, opposite)

    def _take_attachments(self, command: GoalCommand, carrier: Message) -> None:
        """DSH sends a goal's attachments ahead of it, in a message of its own wording. The goal enters with that."""
        blocks = (*(block for block in carrier.blocks if not isinstance(block, str)), *command.message.blocks)
        self.latest = self.waiting = command._replace(message=carrier._replace(blocks=blocks))


def _message_id(goal: Json, revision: Json) -> str:
    """The bridge gives the snapshot the same id."""
    return f"{string(goal)}-{int(revision)}"
