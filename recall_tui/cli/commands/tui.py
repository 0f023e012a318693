"""With no command: the TUI."""

import argparse
import gc
import os
import sys

from recall_tui.cli.output import Result
from recall_tui.errors import UsageError
from recall_tui.recall.context import Context
from recall_tui.system.streams import is_terminal

RESIDENT = True


def run(context: Context, arguments: argparse.Namespace) -> Result:
    require_terminal()
    gc.disable()  # The imports make no garbage, and the app turns it on again.
    from recall_tui.ui.app import run as run_app

    return Result(None, (), run_app(context, os.getcwd()))


def require_terminal() -> None:
    if not (is_terminal(sys.stdin) and is_terminal(sys.stdout)):
        raise UsageError("The TUI needs a terminal.", "Over SSH, use `ssh -t`. `recall-tui --help` lists the commands.")
