"""`switch`: take files and chat to the end of another attempt."""

import argparse

from recall_tui.cli import confirming, options
from recall_tui.cli.output import Result
from recall_tui.recall.context import Context
from recall_tui.recall.switch import find_attempt, switch_goal


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("session", metavar="SESSION", help="from `attempts`, or a unique start of one")
    options.add_restore_options(parser)


def run(context: Context, arguments: argparse.Namespace) -> Result:
    workspace, session = find_attempt(context, arguments.session)
    return confirming.carry_out(context, arguments, workspace, switch_goal(context, workspace, session))
