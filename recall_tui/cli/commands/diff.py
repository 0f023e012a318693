"""`diff`: what a recall would change, as a patch for `git apply` in the workspace."""

import argparse
from functools import partial

from recall_tui.cli import manifest, options
from recall_tui.cli.output import Result, tell
from recall_tui.cli.patches import as_patch
from recall_tui.cli.typed_paths import paths_in, selection
from recall_tui.errors import UsageError
from recall_tui.language import tr
from recall_tui.recall import preview
from recall_tui.recall.context import Context
from recall_tui.recall.targets import find_target
from recall_tui.snapshots.api.changes import prepare_git
from recall_tui.snapshots.reasons import REASON_TEXT


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    parser.add_argument("paths", metavar="PATH", nargs="*", help="only these files or folders")
    options.add_outside(parser)
    parser.add_argument("--to", metavar="TARGET", help="compare the first target with this one; either may be `now`")


def run(context: Context, arguments: argparse.Namespace) -> Result:
    prepare_git()
    if arguments.to is not None:
        return _compare(context, arguments)
    target = find_target(context, arguments.target, arguments.session, ask_dsh=False)
    plan_of = partial(preview.manifest, context, target)
    plan = plan_of(selection(arguments, target.workspace, lambda whole: paths_in(plan_of(whole))))
    return as_patch(context, arguments, plan)


def _compare(context: Context, arguments: argparse.Namespace) -> Result:
    from recall_tui.recall import compare

    if arguments.outside:
        raise UsageError("A comparison shows every difference, whoever made it.", "Leave out `--outside`.")
    first, second = (compare.find_point(context, name, arguments.session) for name in (arguments.target, arguments.to))
    plan_of = partial(compare.between, context, first, second)
    plan = plan_of(selection(arguments, compare.workspace_of(first, second), lambda whole: paths_in(plan_of(whole))))
    if not arguments.json:
        tell(
            *plan.notices,
            *manifest.git_lines(plan.git),
            *(
                tr("Not compared: {path} ({reason})", path=path, reason=REASON_TEXT[reason])
                for path, reason in plan.skipped
            ),
        )
    return as_patch(context, arguments, plan)
