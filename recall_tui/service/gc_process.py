"""The process that runs one workspace's gc, at a low priority: `python -m recall_tui.service.gc_process FOLDER`."""

import sys
from contextlib import closing

from recall_tui.errors import RecallError
from recall_tui.locations import Home
from recall_tui.recall import maintenance
from recall_tui.recall.context import Context
from recall_tui.snapshots.api import error_log
from recall_tui.system.processes import lower_own_priority


def collect(home: Home, workspace: str) -> None:
    lower_own_priority()
    try:
        with closing(Context(home)) as context:
            maintenance.gc(context, workspace, thorough=False)
    except Exception as cause:
        error = RecallError("gc failed: {cause}", cause=RecallError.of(cause))
        error.__cause__ = cause
        error_log.note(home, workspace, error)


if __name__ == "__main__":
    collect(Home.from_environment(), sys.argv[1])
