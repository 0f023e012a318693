"""Prints changes as a patch for `git apply` in the workspace."""

import argparse
import sys

from recall_tui.cli.output import Result, tell
from recall_tui.recall import changes
from recall_tui.recall.as_json import plan_data
from recall_tui.recall.context import Context
from recall_tui.snapshots.model import Plan
from recall_tui.snapshots.paths import name_some


def as_patch(context: Context, arguments: argparse.Namespace, plan: Plan) -> Result:
    for_people = sys.stdout.isatty() and not arguments.json
    named = plan.request.selection.only
    patch = changes.patch(context, plan.request.workspace, plan.changes, binary=not for_people, named=named)
    masked = {change.path: None for change in plan.changes if changes.is_masked(change, named)}
    if masked and not arguments.json:
        tell(f"These may hold secrets, and are shown only if you name them: {name_some(masked)}")
    if arguments.json or for_people:
        text = patch.decode(errors="surrogateescape")
        return Result(plan_data(plan) | {"patch": text}, text.expandtabs().split("\n")[:-1])
    sys.stdout.buffer.write(patch)
    return Result(None, ())
