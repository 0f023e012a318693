"""`uninstall`: take the bridge out of DSH."""

import argparse

from recall_tui.cli.output import Result
from recall_tui.dsh import install
from recall_tui.language import tr
from recall_tui.recall.context import Context


def run(context: Context, arguments: argparse.Namespace) -> Result:
    changed = install.uninstall(context.home)
    lines = [tr("The bridge is removed.") if changed else tr("The bridge was not installed.")]
    if context.home.stores.exists():
        lines.append(tr("The snapshots stay in {folder}", folder=context.home.stores))
    return Result({"changed": changed}, lines)
