"""The tool calls that a turn has begun and not finished, so that an approval can show what it is about."""

from typing import NamedTuple

from recall_tui.dsh.model import ToolCall, named_arguments


class _OpenCall(NamedTuple):
    id: str
    root: str  # This is the id of the outermost call, which is its own id unless it is nested.
    tool: str
    arguments: str


class OpenCalls:
    """The model chooses the ids, and DSH does not check them. Two open calls can therefore share one."""

    def __init__(self) -> None:
        self._calls: list[_OpenCall] = []

    def begin(self, call: str, root: str, tool: str, arguments: str) -> None:
        self._calls.append(_OpenCall(call, root, tool, arguments))

    def end(self, call: str | None) -> None:
        """DSH logs results in the order of the calls, so the oldest with this id has ended."""
        if ended := next((known for known in self._calls if known.id == call), None):
            self._calls.remove(ended)

    def clear(self) -> None:
        self._calls.clear()

    def behind_approval(self, call: str, tool: str) -> tuple[ToolCall, ...]:
        """Return every call that the approval may be about, and then the calls that those are nested in."""
        asking = [known for known in self._calls if (known.id, known.tool) == (call, tool)]
        roots = {known.root for known in asking} - {call}
        outer = [known for known in self._calls if known.id in roots]
        return tuple(
            ToolCall(known.tool, named_arguments(known.arguments), known in outer) for known in (*asking, *outer)
        )
