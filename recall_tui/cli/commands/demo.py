"""`demo`: the TUI on a scratch DSH."""

import argparse
from contextlib import closing

from recall_tui.cli.commands.tui import require_terminal
from recall_tui.cli.output import Result, tell
from recall_tui.recall.context import Context

RESIDENT = True
LEAVES_RECORDERS = True


def run(context: Context, arguments: argparse.Namespace) -> Result:
    require_terminal()
    from recall_tui.demo.playback import running_demo
    from recall_tui.snapshots.api.environment import git_version
    from recall_tui.ui.app import run as run_app

    git_version()
    with running_demo(tell) as demo, closing(Context(demo.home, long_lived=True)) as scratch:
        return Result(None, (), run_app(scratch, str(demo.workspace)))
