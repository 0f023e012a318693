"""Snapshots that the user takes by hand, and the names that they are given."""

import os
from contextlib import suppress

from recall_tui.errors import RecallError, UsageError
from recall_tui.recall.context import Context
from recall_tui.snapshots.api import by_hand
from recall_tui.snapshots.model import Progress, Snapshot, SnapshotRequest, no_progress
from recall_tui.snapshots.paths import name_some
from recall_tui.unsafe_text import escaped

LONGEST_NAME = 100


def take(context: Context, folder: str, name: str | None, progress: Progress = no_progress) -> Snapshot:
    if name is not None and not (name.strip() and len(name) <= LONGEST_NAME and escaped(name) == name):
        raise UsageError(
            "A snapshot's name is one line of 1 to {limit} characters.", "Choose another name.", limit=LONGEST_NAME
        )
    return context.engine.capture(SnapshotRequest(os.path.abspath(folder), name=(name or "").strip()), progress)


def in_workspace(context: Context, folder: str) -> list[Snapshot]:
    return by_hand.with_names(context.queries, folder) if folder else []


def find(context: Context, name: str) -> Snapshot | None:
    """A name means the newest snapshot that has it. Inside a workspace, it never means another workspace's."""
    name = name.encode(errors="replace").decode().strip()
    newest = {snapshot.workspace: snapshot for snapshot in by_hand.with_name(context.queries, name)}
    if not newest or is_whole_id(context, name):
        return None
    here = context.queries.workspace_around(os.getcwd())
    if here in newest:
        return newest[here]
    if here is None and len(newest) == 1:
        return newest.popitem()[1]
    raise UsageError(
        "The name {name} is used only in other folders: {snapshots}.",
        "Go to the folder that you mean, or use the id.",
        name=name,
        snapshots=name_some([f"{snapshot.id} ({folder})" for folder, snapshot in sorted(newest.items())]),
    )


def is_whole_id(context: Context, name: str) -> bool:
    """A name outranks the start of an id, but no name can hide an id."""
    with suppress(RecallError):
        found = context.queries.find(name)
        return name in (found.id, found.message, found.step and found.step.id)
    return False
