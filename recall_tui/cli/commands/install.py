"""`install`: put the bridge into DSH."""

import argparse

from recall_tui.cli.output import Result
from recall_tui.dsh import install
from recall_tui.recall.context import Context
from recall_tui.recall.recovery import replace_other_recorders

LEAVES_RECORDERS = True  # They are replaced only once the bridge would start ours.


def run(context: Context, arguments: argparse.Namespace) -> Result:
    changed = install.install(context.home)
    restart = bool(replace_other_recorders(context)) or install.needs_restart(context.home)
    lines = [f"The bridge is {'now' if changed else 'already'} installed in {context.home.dsh}"]
    lines.append("Restart DSH to load it." if restart else "From now on, every message in DSH gets a snapshot.")
    return Result({"changed": changed, "restart": restart}, lines)
