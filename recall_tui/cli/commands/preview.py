"""`preview`: the manifest."""

import argparse
from functools import partial

from recall_tui.cli import manifest, options
from recall_tui.cli.output import Result
from recall_tui.cli.typed_paths import paths_in, selection, tell_unknown
from recall_tui.recall import preview
from recall_tui.recall.as_json import plan_data
from recall_tui.recall.context import Context
from recall_tui.recall.targets import find_target


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    options.add_outside(parser)
    options.add_git(parser)
    options.add_paths(parser)


def run(context: Context, arguments: argparse.Namespace) -> Result:
    target = find_target(context, arguments.target, arguments.session, ask_dsh=False)
    plan_of = partial(preview.manifest, context, target)
    plan = plan_of(selection(arguments, target.workspace, lambda whole: paths_in(plan_of(whole))))
    tell_unknown(plan)
    return Result(plan_data(plan), manifest.as_lines(plan))
