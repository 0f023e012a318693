"""`show`: what a turn or a step did, as a patch."""

import argparse

from recall_tui.cli import manifest, options, typed_paths
from recall_tui.cli.output import Result, tell
from recall_tui.cli.patches import as_patch
from recall_tui.recall import changes, preview
from recall_tui.recall.context import Context
from recall_tui.recall.targets import find_target
from recall_tui.snapshots.model import Plan, RestoreRequest, not_in
from recall_tui.snapshots.paths import ELSEWHERE, is_elsewhere, within


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    parser.add_argument("paths", metavar="PATH", nargs="*", type=options.path, help="only these files or folders")
    parser.set_defaults(outside=None)


def run(context: Context, arguments: argparse.Namespace) -> Result:
    target = find_target(context, arguments.target, arguments.session, ask_dsh=False)
    start, work = preview.usable(target.snapshot), changes.work_at(context, target)
    selection = typed_paths.selection(arguments, target.workspace, lambda _: (change.path for change in work.files))
    shown = tuple(change for change in work.files if not selection.only or within(change.path, selection.only))
    if ELSEWHERE in selection.without:
        shown = tuple(c for c in shown if not is_elsewhere(c.path) or within(c.path, selection.also))
    for path in filter(is_elsewhere, selection.only):
        if not any(within(change.path, (path,)) for change in shown):
            raise not_in(target.workspace, path)
    remarks = tuple(changes.remarks_on(work))
    moves = changes.git_moves_of(context, start.workspace, work)
    if not arguments.json:
        tell(*remarks, *manifest.git_lines(moves))
    request = RestoreRequest(start.workspace, "recall", start.id, target.session, selection=selection)
    return as_patch(context, arguments, Plan(request, shown, (), remarks, "", git=moves))
