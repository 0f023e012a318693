"""Follows the tool calls in a session's log: how each one ended, and where a fork must end in order to lack it."""

import json
import re
from typing import NamedTuple

from recall_tui.dsh import decoding
from recall_tui.dsh.errors import Json, array, string
from recall_tui.dsh.model import Step, StepState
from recall_tui.ids import step_id

OUTPUT_LENGTH = 16_000  # Every transcript stays in memory, so a longer output loses its middle.
SHELLS = ("bash", "pwsh")
# DSH does not count a failed command as an error. It only ends the output with one of these.
_SHELL_FAILURE = re.compile(
    r"^\[(?:exit code: (-?\d{1,10})|killed by signal: .*|timed out after .*)\]\s*\Z", re.MULTILINE
)
_NEVER_RAN = ("ABORTED_BEFORE_DISPATCH", "TOOL_NOT_STARTED")
_CUT_SHORT = ("ABORTED", "TOOL_OUTCOME_UNKNOWN")


class StepPosition(NamedTuple):
    """A fork that ends with the event `before` lacks the step."""

    before: int
    turn: int
    request: int | None  # This model request is still open there. DSH calls it a step.
    unanswered: tuple[str, ...] = ()  # The model has asked for these calls by then, and they have no result.


class StepLog:
    def __init__(self) -> None:
        self.steps: list[Step] = []
        self.positions: dict[str, StepPosition] = {}  # A nested call has none.
        self._open: list[tuple[str, int]] = []  # Each is a call's id, which may repeat, and its index in `steps`.
        self._approvals: dict[str, str] = {}
        self._denied: set[str] = set()
        self._assistant_message = ""
        self._unanswered: list[str] = []
        self._last_input = (-1, False)  # The model's latest input ended with this event, inside its request or not.
        self._first_call = True

    def apply(self, kind: str, event: Json) -> bool:
        """Return whether `steps` has changed."""
        seq, data, time = int(event["seq"]), event.get("data"), event.get("time", 0) / 1000
        match kind:
            case "step/end" | "user/message":
                self._last_input = seq, kind == "user/message"
            case "assistant/message":
                self._assistant_message, self._first_call = string(data["message"]["id"]), True
                blocks = array(data["message"]["content"])
                self._unanswered = [string(block["id"]) for block in blocks if block["type"] == "tool-call"]
            case "approval/asked":
                self._approvals[data["id"]] = data.get("callId", "")
            case "approval/decided":
                call = self._approvals.pop(data["id"], "")
                self._denied |= {call} if data["outcome"] == "rejected" else set()
            case "tool/call":
                step = self._begin(string(data["callId"]), string(data["name"]), string(data["arguments"]), time)
                self.positions.setdefault(step.id, self._position(seq, data))
                return True
            case "tool/ptc-dispatch-start" | "tool/code-dispatch-start":
                arguments, outer = json.dumps(data["arguments"]), step_id(self._assistant_message, data["rootCallId"])
                self._begin(string(data["subCallId"]), string(data["name"]), arguments, time, outer)
                return True
            case "tool/result":
                message, code = data["message"], (data.get("error") or {}).get("code")
                # Before 0.2 the result is wrapped in a block of its own.
                result = next((b for b in array(message["content"]) if b["type"] == "tool-result"), message)
                return self._end(message.get("source", {}).get("callId"), result, code, time)
            case "tool/ptc-dispatch" | "tool/code-dispatch":
                return self._end(data["subCallId"], data, None, time)
            case "turn/end":
                return self._cancel_open(time)
        return False

    def _position(self, seq: int, call: Json) -> StepPosition:
        """Before a request's first call, the model's whole answer can go. A later one must keep the earlier calls."""
        first, self._first_call = self._first_call, False
        if not first:
            return StepPosition(seq - 1, call["turn"], call["step"], tuple(self._unanswered))
        before, inside = self._last_input
        return StepPosition(before, call["turn"], call["step"] if inside else None)

    def _begin(self, call: str, tool: str, arguments: str, time: float, outer: str = "") -> Step:
        summary = decoding.one_line(decoding.call_subject(arguments))
        step = Step(step_id(self._assistant_message, call), tool, summary, arguments, time, outer=outer)
        self._open.append((call, len(self.steps)))
        self.steps.append(step)
        return step

    def _end(self, call: str, result: Json, code: str | None, time: float) -> bool:
        if call in self._unanswered:
            self._unanswered.remove(call)
        # DSH logs results in the order of the calls, so the oldest with this id has ended.
        if (ended := next((known for known in self._open if known[0] == call), None)) is None:
            return False
        self._open.remove(ended)
        step, output = self.steps[ended[1]], _text_of(result)
        failure = _SHELL_FAILURE.search(output[-200:]) if step.tool in SHELLS else None
        self.steps[ended[1]] = step._replace(
            state=_error_state(code, call in self._denied) if result.get("isError") else "failed" if failure else "ok",
            exit_code=int(failure[1]) if failure and failure[1] else None,
            output=_shortened(output),
            end=time,
        )
        self._denied.discard(call)
        return True

    def _cancel_open(self, time: float) -> bool:
        cancelled, self._open = self._open, []
        for _, index in cancelled:
            self.steps[index] = self.steps[index]._replace(state="cancelled", end=time)
        return bool(cancelled)


def _error_state(code: str | None, denied: bool) -> StepState:
    if denied:
        return "denied"
    return "skipped" if code in _NEVER_RAN else "cancelled" if code in _CUT_SHORT else "failed"


def _text_of(result: Json) -> str:
    blocks = array(result.get("content") or [])
    return "\n".join(string(block["text"]) if block["type"] == "text" else f"[{block['type']}]" for block in blocks)


def _shortened(output: str) -> str:
    half = OUTPUT_LENGTH // 2
    return output if len(output) <= OUTPUT_LENGTH else f"{output[:half]}\n…\n{output[-half:]}"
