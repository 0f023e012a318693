"""`diff`: what a recall would change, as a patch for `git apply` in the workspace."""

import argparse

from recall_tui.cli import manifest, options
from recall_tui.cli.output import Result
from recall_tui.cli.patches import as_patch
from recall_tui.recall import preview
from recall_tui.recall.context import Context
from recall_tui.recall.targets import find_target


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    parser.add_argument("paths", metavar="PATH", nargs="*", help="only these files or folders")
    options.add_outside(parser)


def run(context: Context, arguments: argparse.Namespace) -> Result:
    target = find_target(context, arguments.target, arguments.session, ask_dsh=False)
    plan = preview.manifest(context, target, manifest.selection(arguments, target.workspace))
    return as_patch(context, arguments, plan)
