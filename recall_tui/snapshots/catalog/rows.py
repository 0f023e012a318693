"""Snapshots, operations and changes as rows with named columns."""

import json
import os
import sqlite3
from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

from recall_tui.errors import RecallError
from recall_tui.snapshots.model import (
    Change,
    Entry,
    Operation,
    Skipped,
    SkipReason,
    Snapshot,
    SnapshotStatus,
    ToolCall,
    Trigger,
)

Row = sqlite3.Row | Mapping[str, Any]

OPERATION_COLUMNS = tuple(name for name in Operation._fields if name != "workspace")
_SESSION_LISTS = ("archived", "revived")
_TRIGGERS = {trigger.value: trigger for trigger in Trigger}
_STATUSES = {status.value: status for status in SnapshotStatus}


def dump_snapshot(snapshot: Snapshot, commit: bytes | None) -> dict[str, Any]:
    root, step = snapshot.root, snapshot.step
    return {
        "id": snapshot.id,
        "time": snapshot.time,
        "trigger": snapshot.trigger.value,
        "status": snapshot.status.value,
        "mode": root and root.mode,
        "tree": root and root.oid,
        "notes": root and root.notes,
        "git_commit": commit,
        "session": snapshot.session,
        "message": snapshot.message,
        "turn": snapshot.turn,
        "operation": snapshot.operation,
        "name": snapshot.name,
        "step": step and step.id,
        "tool": step and step.tool,
        "path": os.fsencode(step.path) if step and step.path is not None else None,
        "outer_step": step and step.outer,
        "with_steps": snapshot.with_steps,
        "head": snapshot.head,
        "busy": _dump_list(snapshot.busy),
        "missed": _dump_list(snapshot.missed),
        "folders": _dump_list(snapshot.folders),
        "jobs": _dump_list(snapshot.jobs),
        "error": snapshot.error and json.dumps(snapshot.error.dump()),
    }


def load_snapshot(row: Row, workspace: str) -> Snapshot:
    return Snapshot(
        id=row["id"],
        workspace=workspace,
        position=row["position"],
        time=row["time"],
        trigger=_TRIGGERS[row["trigger"]],
        status=_STATUSES[row["status"]],
        root=Entry("folder", row["mode"], row["tree"], row["notes"]) if row["tree"] else None,
        session=row["session"],
        message=row["message"],
        turn=row["turn"],
        operation=row["operation"],
        name=row["name"],
        step=load_call(row["step"], row) if row["step"] else None,
        with_steps=bool(row["with_steps"]),
        head=row["head"],
        busy=_load_list(row["busy"]),
        missed=_load_missed(row["missed"]),
        folders=_load_list(row["folders"]),
        jobs=_load_list(row["jobs"]),
        error=RecallError.load(json.loads(row["error"])) if row["error"] else None,
        thinned=bool(row["tree"] and row["step"] and not row["git_commit"]),
    )


def load_call(step: str, row: Row) -> ToolCall:
    return ToolCall(step, row["tool"], None if row["path"] is None else os.fsdecode(row["path"]), row["outer_step"])


def dump_operation(operation: Operation, changes: Sequence[Change]) -> dict[str, Any]:
    journal = [[c.path, _dump_entry(c.before), _dump_entry(c.after), *[True] * c.guarded] for c in changes]
    label = operation.label.encode(errors="replace").decode()  # SQLite refuses half an emoji.
    columns = {name: getattr(operation, name) for name in OPERATION_COLUMNS}
    columns |= {name: _dump_list(columns[name]) for name in _SESSION_LISTS}
    return columns | {"label": label, "changes": json.dumps(journal)}


def load_operation(row: Row, workspace: str) -> Operation:
    fields: dict[str, Any] = {name: row[name] for name in OPERATION_COLUMNS}
    fields.update((name, _load_list(row[name])) for name in _SESSION_LISTS)
    return Operation(workspace=workspace, **fields)


def load_changes(journal: str) -> list[Change]:
    return [
        Change(path, _load_entry(before), _load_entry(after), guarded=bool(guarded))
        for path, before, after, *guarded in json.loads(journal)
    ]


def _dump_list(values: Sequence[object]) -> str | None:
    return json.dumps(values) if values else None


# Row after row has the same lists, hence the caches.
@lru_cache(64)
def _load_list(dump: str | None) -> tuple[str, ...]:
    return tuple(json.loads(dump or "[]"))


@lru_cache(64)
def _load_missed(dump: str | None) -> tuple[Skipped, ...]:
    return tuple(Skipped(path, SkipReason(reason)) for path, reason in json.loads(dump or "[]"))


def _dump_entry(entry: Entry | None) -> list[object] | None:
    return None if entry is None else [entry.kind, entry.mode, entry.oid.hex()]


def _load_entry(dump: list[Any] | None) -> Entry | None:
    return None if dump is None else Entry(dump[0], dump[1], bytes.fromhex(dump[2]))
