"""What each step of a transcript did to the files."""

from collections.abc import Sequence

from recall_tui.errors import explained
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.changes import Work, WorkspaceChanges
from recall_tui.snapshots.model import NotFound


def work_of_steps(context: Context, folder: str, steps: Sequence[str]) -> dict[str, Work]:
    """It has those of the steps that were recorded."""
    try:
        with explained():
            return WorkspaceChanges(context.queries, folder).work_of_steps(steps) if folder and steps else {}
    except NotFound:  # The folder has no snapshots at all.
        return {}
