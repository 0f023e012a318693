"""Reads the bridge's requests. A malformed one raises `KeyError`, `TypeError` or `ValueError`."""

import os
from typing import Any, TypeVar

from recall_tui.ids import step_id
from recall_tui.snapshots.model import STEP_TRIGGERS, SnapshotRequest, ToolCall, Trigger
from recall_tui.snapshots.paths import canonical

Request = dict[str, Any]
Value = TypeVar("Value")

_LABEL_LENGTH = 80


def parse_capture(request: Request) -> SnapshotRequest:
    trigger = Trigger(request["event"])
    return SnapshotRequest(
        folder=request["cwd"],
        trigger=trigger,
        session=_text(request, "session"),
        message=_text(request, "message") if trigger is Trigger.MESSAGE else "",
        turn=str(request.get("turn", "")),
        late=request.get("late") is True,
        step=_parse_call(request["step"], request["cwd"]) if trigger in STEP_TRIGGERS else None,
        with_steps=request.get("steps") is True,
        folders=parse_folders(request),
        jobs=tuple(" ".join(str(label).split())[:_LABEL_LENGTH] for label in request.get("jobs", ())),
    )


def parse_folders(request: Request) -> tuple[str, ...]:
    folders = request.get("folders", [])
    if not isinstance(folders, list) or not all(isinstance(path, str) and os.path.isabs(path) for path in folders):
        raise TypeError("`folders` must be a list of absolute paths")
    return tuple(folders)


def _parse_call(step: Request, workspace: str) -> ToolCall:
    path = _text(step, "path") if "path" in step else None
    if path:  # It stays absolute if it lies outside the workspace.
        path = path.removeprefix(os.path.join(canonical(workspace), "")).replace(os.sep, "/")
    tool = _text(step, "tool").encode(errors="replace").decode()  # The model chose the name, so it can be anything.
    return ToolCall(_step_id(step), tool, path, _step_id(step["outer"]) if "outer" in step else "")


def _step_id(call: Request) -> str:
    return step_id(_text(call, "message"), _text(call, "call"))


def _text(fields: Request, name: str) -> str:
    if not isinstance(value := fields[name], str):
        raise TypeError(f"`{name}` must be a string")
    return value


def typed(value: object, kind: type[Value]) -> Value:
    if not isinstance(value, kind):
        raise TypeError(f"expected {kind.__name__}, got {type(value).__name__}")
    return value


def one_of(value: Any, allowed: tuple[object, ...]) -> Any:
    if value not in allowed:
        raise ValueError(f"expected one of {allowed}")
    return value
