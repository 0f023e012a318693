"""`undo`: take a recall or an undo back."""

import argparse
import os

from recall_tui.cli import confirming, options
from recall_tui.cli.output import Result
from recall_tui.recall.context import Context
from recall_tui.recall.flow import undo_goal
from recall_tui.recall.targets import find_operation, latest_operation


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("operation", metavar="OPERATION", nargs="?", help="from `history` (this workspace's latest)")
    options.add_restore_options(parser)


def run(context: Context, arguments: argparse.Namespace) -> Result:
    name = arguments.operation
    undone = latest_operation(context, os.getcwd()) if name is None else find_operation(context, name)
    return confirming.carry_out(context, arguments, undone.workspace, undo_goal(context, undone))
