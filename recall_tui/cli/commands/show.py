"""`show`: what a turn or a step did, as a patch."""

import argparse

from recall_tui.cli import manifest, options
from recall_tui.cli.output import Result, tell
from recall_tui.cli.patches import as_patch
from recall_tui.recall import changes, preview
from recall_tui.recall.context import Context
from recall_tui.recall.targets import find_target
from recall_tui.snapshots.model import Plan, RestoreRequest
from recall_tui.snapshots.paths import within


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    parser.add_argument("paths", metavar="PATH", nargs="*", type=options.path, help="only these files or folders")
    parser.set_defaults(outside=None)


def run(context: Context, arguments: argparse.Namespace) -> Result:
    target = find_target(context, arguments.target, arguments.session, ask_dsh=False)
    start, selection = preview.usable(target.snapshot), manifest.selection(arguments, target.workspace)
    work = changes.work_at(context, target)
    shown = tuple(change for change in work.files if not selection.only or within(change.path, selection.only))
    remarks = tuple(changes.remarks_on(work))
    if not arguments.json:
        tell(*remarks)
    request = RestoreRequest(start.workspace, "recall", start.id, target.session, selection=selection)
    return as_patch(context, arguments, Plan(request, shown, (), remarks, ""))
