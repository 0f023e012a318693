"""`sessions`: list sessions by workspace."""

import argparse

from recall_tui.cli.output import Result, moment
from recall_tui.language import tr
from recall_tui.recall import browse
from recall_tui.recall.context import Context
from recall_tui.recall.conversations import learn_list


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--archived", action="store_true", help="archived ones too")


def run(context: Context, arguments: argparse.Namespace) -> Result:
    data, lines = [], []
    learn_list(context, listed := context.client().sessions())
    parents = context.queries.lineage()
    for folder, rows in browse.by_workspace(context, listed, archived=arguments.archived):
        lines.append(folder or tr("(no folder)"))
        for session, depth, _ in rows:
            flags = f"  {tr('(running)')}" * session.running + f"  {tr('(archived)')}" * session.archived
            lines.append(f"  {session.id}  {moment(session.updated)}  {'  ' * depth}{session.title}{flags}")
            fields = {name: getattr(session, name) for name in ("id", "title", "cwd", "updated", "running", "archived")}
            data.append(fields | {"parent": parents.get(session.id, session.parent)})
    return Result({"sessions": data}, lines or [tr("No sessions.")])
