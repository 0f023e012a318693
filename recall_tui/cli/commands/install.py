"""`install`: put the bridge into DSH."""

import argparse

from recall_tui.cli.output import Result
from recall_tui.dsh import install
from recall_tui.language import tr
from recall_tui.recall.context import Context
from recall_tui.recall.recovery import replace_other_recorders

LEAVES_RECORDERS = True  # They are replaced only once the bridge would start ours.


def run(context: Context, arguments: argparse.Namespace) -> Result:
    changed = install.install(context.home)
    restart = bool(replace_other_recorders(context)) or install.needs_restart(context.home)
    lines = [
        tr(
            "The bridge is now installed in {folder}" if changed else "The bridge is already installed in {folder}",
            folder=context.home.dsh,
        )
    ]
    lines.append(tr("Restart DSH to load it.") if restart else tr("From now on, every message in DSH gets a snapshot."))
    return Result({"changed": changed, "restart": restart}, lines)
