"""`history`: list recalls, reverts, switches and undos."""

import argparse
import os

from recall_tui.cli.output import Result, column, counted, moment
from recall_tui.language import tr
from recall_tui.recall.context import Context


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--all", action="store_true", help="of every workspace, also when you are in one")


def run(context: Context, arguments: argparse.Namespace) -> Result:
    here = None if arguments.all else context.queries.workspace_around(os.getcwd())
    operations = context.queries.operations(here)
    lines = [
        f"{o.id}  {moment(o.time)}  {column(o.kind, 7)}{column(o.state, 12)}{counted(o.changed, 'file')}"
        f"{tr(', chat') * bool(o.new_session)}  {o.label[:48] or o.target}{'' if here else f'  {o.workspace}'}"
        for o in operations
    ]
    data = [{"operation": operation.id, **operation._asdict()} for operation in operations]
    return Result({"operations": data}, lines or [tr("No recalls yet.")])
