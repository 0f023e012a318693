"""Prints changes as a patch for `git apply` in the workspace."""

import argparse
import sys

from recall_tui.cli.output import Result
from recall_tui.recall import changes
from recall_tui.recall.as_json import plan_data
from recall_tui.recall.context import Context
from recall_tui.snapshots.model import Plan


def as_patch(context: Context, arguments: argparse.Namespace, plan: Plan) -> Result:
    for_people = sys.stdout.isatty() and not arguments.json
    patch = changes.patch(context, plan.request.workspace, plan.changes, binary=not for_people)
    if arguments.json or for_people:
        text = patch.decode(errors="surrogateescape")
        return Result(plan_data(plan) | {"patch": text}, text.expandtabs().split("\n")[:-1])
    sys.stdout.buffer.write(patch)
    return Result(None, ())
