"""Folds a session's event log, one event at a time, into messages and the places where it can be cut."""

import json
from typing import NamedTuple

from recall_tui.dsh import decoding
from recall_tui.dsh.calls import OpenCalls
from recall_tui.dsh.errors import Json, array, string
from recall_tui.dsh.goals import Goals
from recall_tui.dsh.model import Message, Output, Transcript
from recall_tui.dsh.steps import StepLog

# `forked` closes a turn that a cut went through; nothing went wrong in it.
QUIET_ENDINGS = ("completed", "forked")


class Position(NamedTuple):
    """Where a message lies in the log, as event numbers."""

    number: int  # This is its index in `Conversation.messages`.
    seq: int
    before: int | None  # An exact fork ends with this event. It is None if the message is in no turn.
    previous_turn_end: int | None
    turn_opener: int | None  # This is the index of the message that began its turn, if a person's did.


class Conversation:
    def __init__(self, *, forks_keep_inbox: bool) -> None:
        self.cursor = -1
        self.cursor_time: Json = None
        self.messages: list[Message] = []
        self.positions: dict[str, Position] = {}
        self.open_calls = OpenCalls()
        self.step_log = StepLog()
        self._earlier_steps = 0  # This many steps came before the last message.
        self.turn_end: int | None = None  # The latest turn ended with this event.
        self.has_permission_mode = False
        self.subagents: set[str] = set()  # The log names these, also those that an original of this fork started.
        self.tasks: list[tuple[float, str]] = []  # Each is the time and the text of a message from another agent.
        self.goals = Goals()
        self._forks_keep_inbox = forks_keep_inbox
        self._inbox: dict[str, list[tuple[str, Message | None]]] = {}  # None stands for a note from DSH itself.
        self._claimed: list[Message] = []  # The running turn took these from the inbox, and may not have logged them.
        self._arrivals: dict[str, int] = {}
        self._unread: dict[str, Message] = {}  # These have arrived, and have never entered the conversation.
        self._turn_start: int | None = None
        self._turn_opener: int | None = None
        self._model_requests = 0
        self._streaming = ""

    @property
    def inbox(self) -> list[str]:
        """Return the ids of all waiting items, including DSH's own notes."""
        return [item for waiting in self._inbox.values() for item, _ in waiting]

    @property
    def queued(self) -> tuple[Message, ...]:
        waiting = [*self._inbox.get("next-step", ()), *self._inbox.get("next-turn", ())]
        messages = [*(message for _, message in waiting), self.goals.waiting and self.goals.waiting.message]
        return tuple({message.id: message for message in messages if message}.values())

    def dropped(self, name: str) -> Message | None:
        """Return the message if it has left the queue, and the agent has not read it and never will."""
        if name in self.positions or any(message.id == name for message in (*self.queued, *self._claimed)):
            return None
        goal = self.goals.latest
        return goal.message if goal and goal.message.id == name else self._unread.get(name)

    def has_request(self, request: str) -> bool:
        """DSH drops its queue when it stops. A request that it dropped does not count, so it can be sent again."""
        return any(message.request == request for message in (*self.messages, *self._claimed, *self.queued))

    def transcript(self, session: str) -> Transcript:
        return Transcript(session, tuple(self.messages), self.queued, self._turn_start is not None, self._streaming)

    def apply(self, event: Json) -> None:
        seq, data = int(event["seq"]), event.get("data")
        # Compaction logs rewritten copies for the model's eyes. The originals stay, and they are what happened.
        kind = event["type"] if event.get("surfaceOp", "append") == "append" else ""
        self.goals.apply(kind, seq, event.get("time", 0) / 1000, data)
        match kind:
            case "agent/inbox/spliced":
                self._splice(seq, event["time"] / 1000, data)
            case "session/end-seed" if not self._forks_keep_inbox:
                self._inbox.clear()
            case "turn/start":
                self._turn_start, self._turn_opener, self._model_requests = seq, None, 0
            case "step/start":
                self._model_requests += 1
            case "user/message" if goal := self.goals.entering(data):
                self._arrivals[goal.message.id] = goal.seq
                self._add_message(seq, goal.message._replace(time=event["time"] / 1000))
            case "user/message" if decoding.is_from_person(data) and data["id"] not in self.positions:
                self._add_message(seq, decoding.message(data, event["time"] / 1000))
            case "user/message" if data["source"]["kind"] == "agent-message":
                self.tasks.append((event["time"] / 1000, decoding.message(data, 0).text))
            case "assistant/chunk":
                self._streaming = streamed(self._streaming, data["chunk"])
            case "assistant/message":
                self._streaming = ""
                for block in array(data["message"]["content"]):
                    if block["type"] == "text" and string(block["text"]).strip():
                        self._add_output(Output("text", block["text"]))
            case "tool/call":
                self._add_call(string(data["callId"]), string(data["name"]), string(data["arguments"]))
            case "tool/result":
                self.open_calls.end(data["message"].get("source", {}).get("callId"))
            case "tool/ptc-dispatch-start" | "tool/code-dispatch-start":
                tool = string(data["name"])
                self.open_calls.begin(data["subCallId"], data["rootCallId"], tool, json.dumps(data["arguments"]))
            case "tool/ptc-dispatch" | "tool/code-dispatch":
                self.open_calls.end(data["subCallId"])
            case "turn/end":
                self._end_turn(seq, data["reason"])
            case "permission/preset" | "sandbox/mode":
                self.has_permission_mode = True
            case "subagent/catalog":
                self.subagents.add(string(data["childId"]))
        if self.step_log.apply(kind, event) and self.messages:
            self.messages[-1] = self.messages[-1]._replace(steps=tuple(self.step_log.steps[self._earlier_steps :]))
        self.cursor, self.cursor_time = seq, event.get("time")

    def _splice(self, seq: int, time: float, splice: Json) -> None:
        inserted: list[tuple[str, Message | None]] = []
        for item in array(splice["inserted"]):
            message = None
            if decoding.is_from_person(item):
                message = decoding.message(item, time)._replace(steered=splice["target"] == "next-step")
                self._arrivals.setdefault(message.id, seq)
                self._unread[message.id] = message
            inserted.append((string(item["id"]), message))
        waiting = self._inbox.setdefault(splice["target"], [])
        replaced = slice(splice["start"], splice["start"] + splice.get("removedCount", 0))
        if self._turn_start is not None and splice.get("outcome") != "canceled":
            self._claimed += [message for _, message in waiting[replaced] if message]
        waiting[replaced] = inserted

    def _add_message(self, seq: int, message: Message) -> None:
        index, arrival = len(self.messages), self._arrivals.pop(message.id, seq)
        self._unread.pop(message.id, None)
        steered = self._model_requests > 1 or self._turn_opener is not None
        if self._turn_start is None:
            before = None
        elif steered:
            before = seq - 1
        else:
            self._turn_opener = index
            # A cut before its arrival leaves no trace of the message. If it arrived during a turn, that cut would
            # tear the turn, so we cut before its own turn.
            arrived_idle = (self.turn_end or -1) < arrival < self._turn_start
            before = (arrival if arrived_idle else self._turn_start) - 1
        self.positions[message.id] = Position(index, seq, before, self.turn_end, self._turn_opener)
        self.messages.append(message._replace(steered=steered))
        self._earlier_steps = len(self.step_log.steps)

    def _add_call(self, call: str, tool: str, arguments: str) -> None:
        self.open_calls.begin(call, call, tool, arguments)
        self._add_output(Output("tool", decoding.one_line(decoding.call_subject(arguments)), tool))

    def _end_turn(self, seq: int, reason: Json) -> None:
        if reason["kind"] == "error":
            self._add_output(Output("error", string((reason.get("error") or {}).get("message", ""))))
        elif reason["kind"] not in QUIET_ENDINGS:
            self._add_output(Output("stopped", string(reason["kind"])))
        self._turn_start, self.turn_end, self._streaming = None, seq, ""
        self.open_calls.clear()
        self._claimed.clear()

    def _add_output(self, output: Output) -> None:
        if self.messages:
            self.messages[-1] = self.messages[-1]._replace(outputs=(*self.messages[-1].outputs, output))


def streamed(text: str, chunk: Json) -> str:
    """Return the answer so far, after one more chunk from the model."""
    if chunk["type"] == "text-delta":
        return text + string(chunk["text"])
    failed = chunk["type"] == "finish" and chunk["reason"]["kind"] == "error"
    return "" if failed else text  # A retry starts the answer over.
