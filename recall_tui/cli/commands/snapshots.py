"""`snapshots`: list those that were taken by hand."""

import argparse
import os

from recall_tui.cli.output import Result, column, moment
from recall_tui.language import tr
from recall_tui.recall.context import Context
from recall_tui.snapshots.api.by_hand import taken_by_hand


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="of every workspace, also when you are in one")


def run(context: Context, arguments: argparse.Namespace) -> Result:
    here = None if arguments.all else context.queries.workspace_around(os.getcwd())
    snapshots = taken_by_hand(context.queries, here)
    lines = [
        f"{s.id}  {moment(s.time)}  {column(s.status, 9)}{s.name or '-'}{'' if here else f'  {s.workspace}'}"
        for s in snapshots
    ]
    data = [
        {"id": s.id, "name": s.name or None, "time": s.time, "status": s.status, "workspace": s.workspace}
        for s in snapshots
    ]
    return Result({"snapshots": data}, lines or [tr("No snapshot has been taken by hand.")])
