"""A recall into a workspace that is gone makes it again, which is wrong if the project has only moved."""

import os
from pathlib import Path

from recall_tui.errors import Refused, notice
from recall_tui.snapshots.model import Plan
from recall_tui.snapshots.paths import contains
from recall_tui.system.shell import command_line


def checked(plan: Plan) -> Plan:
    """A move to another disk makes a new folder, which only its content can give away."""
    workspace = plan.request.workspace
    if os.path.lexists(workspace):
        return plan
    if (place := _lookalike(plan)) is not None:
        raise Refused(
            "{folder} is gone, and {place} looks like the same project.",
            "If it is, run `{command}`. If not, recall from another folder.",
            folder=workspace,
            place=place,
            command=command_line(["recall-tui", "store", "move", workspace, place]),
        )
    warning = notice(
        "{folder} is gone, and will be made again. If it has only moved, run `recall-tui store move` instead.",
        folder=workspace,
    )
    return plan._replace(notices=(warning, *plan.notices))


def _lookalike(plan: Plan) -> str | None:
    """Returns the current folder or one above it, if that has most of the names that the workspace had at its top."""
    try:
        here = Path.cwd()
    except OSError:
        return None
    names = {change.path.partition("/")[0] for change in plan.changes}
    for folder in map(str, (here, *here.parents)):
        if contains(folder, plan.request.workspace):
            break
        if 2 * sum(os.path.lexists(os.path.join(folder, name)) for name in names) > len(names):
            return folder
    return None
