"""`diff`: what a recall would change, as a patch for `git apply` in the workspace."""

import argparse
import sys

from recall_tui.cli import manifest, options
from recall_tui.cli.output import Result
from recall_tui.recall import changes, preview
from recall_tui.recall.as_json import plan_data
from recall_tui.recall.context import Context
from recall_tui.recall.targets import find_target


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    parser.add_argument("paths", metavar="PATH", nargs="*", help="only these files or folders")
    options.add_outside(parser)


def run(context: Context, arguments: argparse.Namespace) -> Result:
    target = find_target(context, arguments.target, arguments.session, ask_dsh=False)
    plan = preview.manifest(context, target, manifest.selection(arguments, target.workspace))
    for_people = sys.stdout.isatty() and not arguments.json
    patch = changes.patch(context, target.workspace, plan.changes, binary=not for_people)
    if arguments.json or for_people:
        text = patch.decode(errors="surrogateescape")
        return Result(plan_data(plan) | {"patch": text}, text.expandtabs().split("\n")[:-1])
    sys.stdout.buffer.write(patch)
    return Result(None, ())
