"""`completion`: print the script that makes a shell ask us what Tab completes."""

import argparse

from recall_tui.cli.output import Result
from recall_tui.recall.context import Context

RESIDENT = True  # It runs at every start of a shell, where nobody expects a recovery or its notices.
LEAVES_RECORDERS = True


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shell", choices=("bash", "zsh", "fish"))


def run(context: Context, arguments: argparse.Namespace) -> Result:
    from argcomplete.shell_integration import shellcode

    print(shellcode(["recall-tui"], shell=arguments.shell))
    return Result(None, ())
