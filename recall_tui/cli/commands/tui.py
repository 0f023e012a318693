"""With no command: the TUI."""

import argparse
import os
import sys

from recall_tui.cli.output import Result
from recall_tui.errors import UsageError
from recall_tui.recall.context import Context

RESIDENT = True


def run(context: Context, arguments: argparse.Namespace) -> Result:
    require_terminal()
    from recall_tui.ui.app import run as run_app

    return Result(None, (), run_app(context, os.getcwd()))


def require_terminal() -> None:
    if not (sys.stdin.isatty() and sys.stdout.isatty()):
        raise UsageError("The TUI needs a terminal.", "Over SSH, use `ssh -t`. `recall-tui --help` lists the commands.")
