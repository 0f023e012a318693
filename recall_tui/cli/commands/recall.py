"""`recall`: take files and conversation back to just before a message."""

import argparse
from functools import partial

from recall_tui.cli import manifest, options
from recall_tui.cli.output import Result
from recall_tui.recall.context import Context
from recall_tui.recall.preview import propose_recall
from recall_tui.recall.targets import find_target


def configure(parser: argparse.ArgumentParser) -> None:
    options.add_target(parser)
    options.add_restore_options(parser)


def run(context: Context, arguments: argparse.Namespace) -> Result:
    target = find_target(context, arguments.target, arguments.session, ask_dsh=arguments.scope != "files")
    propose = partial(propose_recall, context, target, arguments.scope)
    return manifest.carry_out(context, arguments, target.workspace, propose)
