"""`snapshot`: take one by hand."""

import argparse
import os

from recall_tui.cli.output import Result, progress
from recall_tui.recall.context import Context
from recall_tui.snapshots.model import SnapshotRequest
from recall_tui.snapshots.reasons import REASON_TEXT


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", nargs="?", default=".", help="the workspace (the current folder)")


def run(context: Context, arguments: argparse.Namespace) -> Result:
    with progress("Reading") as report:
        snapshot = context.engine.capture(SnapshotRequest(os.path.abspath(arguments.folder)), report)
    skipped = context.engine.left_out(snapshot) if arguments.json else []
    return Result(
        {"id": snapshot.id, "status": snapshot.status, "skipped": [item._asdict() for item in skipped]},
        [
            f"{snapshot.id}  {snapshot.status}",
            *(f"left out: {path}  ({REASON_TEXT[reason]})" for path, reason in snapshot.missed),
        ],
    )
