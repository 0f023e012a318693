"""`snapshot`: take one by hand."""

import argparse
import os

from recall_tui.cli.output import Result, column, progress, tell
from recall_tui.language import tr
from recall_tui.recall import named
from recall_tui.recall.context import Context
from recall_tui.snapshots.reasons import REASON_TEXT


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", nargs="?", default=".", help="the workspace (the current folder)")
    parser.add_argument("--name", help="a name that other commands then take as TARGET")


def run(context: Context, arguments: argparse.Namespace) -> Result:
    around = context.queries.workspace_around(arguments.folder)
    with progress(tr("Reading")) as report:
        snapshot = named.take(context, arguments.folder, arguments.name, report)
    if around and not os.path.samefile(around, snapshot.workspace):
        tell(
            tr("This saves only {folder}, and not the rest of {workspace}", folder=snapshot.workspace, workspace=around)
        )
    if namesakes := [s for s in named.in_workspace(context, snapshot.workspace) if s.name == snapshot.name][:-1]:
        tell(
            tr("The name now means this snapshot. The one that it meant until now stays, as {id}", id=namesakes[-1].id)
        )
    skipped = context.engine.left_out(snapshot) if arguments.json else []
    return Result(
        {
            "id": snapshot.id,
            "name": snapshot.name or None,
            "status": snapshot.status,
            "skipped": [item._asdict() for item in skipped],
        },
        [
            f"{snapshot.id}  {column(snapshot.status, 0)}  {snapshot.name}".rstrip(),
            *(
                tr("left out: {path}  ({reason})", path=path, reason=REASON_TEXT[reason])
                for path, reason in snapshot.missed
            ),
        ],
    )
