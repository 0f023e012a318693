"""`recall`: take files and conversation back to just before a message."""

import argparse
import os
from functools import cache

from recall_tui.cli import confirming, options
from recall_tui.cli.output import Result
from recall_tui.recall.context import Context
from recall_tui.recall.flow import recall_goal
from recall_tui.recall.targets import Target, find_target
from recall_tui.snapshots.model import NotFound


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    options.add_restore_options(parser)
    parser.add_argument("--keep-original", action="store_true", help="do not archive the original session")


def run(context: Context, arguments: argparse.Namespace) -> Result:
    try:
        return _recall(context, arguments)
    except NotFound:
        from recall_tui.cli import queued

        if result := queued.take_back(context, arguments):
            return result
        raise


def _recall(context: Context, arguments: argparse.Namespace) -> Result:
    @cache
    def find(ask_dsh: bool) -> Target:
        return find_target(context, arguments.target, arguments.session, ask_dsh=ask_dsh)

    # Only `--path` needs the workspace before the flow has settled the scope.
    workspace = find(False).workspace if arguments.paths else os.sep
    goal = recall_goal(context, lambda choices: find(choices.scope != "files"))
    return confirming.carry_out(context, arguments, workspace, goal)
