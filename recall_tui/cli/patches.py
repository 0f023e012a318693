"""Prints changes as a patch for `git apply` in the workspace."""

import argparse
import os
import sys
from collections.abc import Collection, Iterator

from recall_tui.cli.output import Result, tell
from recall_tui.cli.typed_paths import tell_unknown
from recall_tui.errors import Notice, notice
from recall_tui.recall import changes
from recall_tui.recall.as_json import plan_data
from recall_tui.recall.context import Context
from recall_tui.snapshots.model import Plan
from recall_tui.snapshots.paths import canonical, is_elsewhere, name_some, within
from recall_tui.system.streams import is_terminal


def as_patch(context: Context, arguments: argparse.Namespace, plan: Plan) -> Result:
    tell_unknown(plan)
    for_people = is_terminal(sys.stdout) and not arguments.json
    named = plan.request.selection.only
    # `git apply` can reach a worktree in the workspace, but nothing outside it.
    inside = os.path.join(plan.request.workspace, "").replace(os.sep, "/")
    shown = [change._replace(path=change.path.removeprefix(inside)) for change in plan.changes]
    named = (*named, *(canonical(os.path.join(inside, path)) for path in named))
    beyond = {c.path: None for c in shown if is_elsewhere(c.path) and not (for_people or within(c.path, named))}
    shown = [change for change in shown if change.path not in beyond]
    masked = sorted(changes.masked(context, plan.request.workspace, shown, named))
    harmless = {change.path for change in shown}.difference(masked)
    shown = [change for change in shown if change.path in harmless]
    patch = changes.patch(context, plan.request.workspace, shown, binary=not for_people, named=harmless)
    remarks = tuple(_why_withheld(beyond, masked))
    if not arguments.json:
        tell(*remarks)
    if arguments.json or for_people:
        text = patch.decode(errors="surrogateescape")
        data = plan_data(plan._replace(notices=(*plan.notices, *remarks)))
        data |= {"patch": text, "withheld": sorted([*beyond, *masked])}
        return Result(data, text.expandtabs().split("\n")[:-1])
    sys.stdout.buffer.write(patch)
    return Result(None, ())


def _why_withheld(beyond: Collection[str], masked: Collection[str]) -> Iterator[Notice]:
    if beyond:
        yield notice(
            "These lie outside the workspace, and are in the patch only if you name them: {paths}",
            paths=name_some(beyond),
        )
    if masked:
        yield notice("These may hold secrets, and are shown only if you name them: {paths}", paths=name_some(masked))
