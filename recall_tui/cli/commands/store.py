"""`store`: look after the snapshot stores."""

import argparse
import os

from recall_tui.cli import options
from recall_tui.cli.output import Result, ask, counted, moment, progress
from recall_tui.errors import UsageError
from recall_tui.recall import maintenance
from recall_tui.recall.context import Context
from recall_tui.recall.targets import find_recorded_session
from recall_tui.recall.units import size


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name, action, summary in (
        ("usage", _usage, "disk space by workspace and session, and recent errors"),
        ("gc", _gc, "compress, and clear away what deleted sessions and crashes left"),
        ("verify", _verify, "check every stored object"),
        ("delete", _delete, "delete a snapshot, a session's or a workspace's"),
        ("import", _import, "copy in the web plugin's snapshots"),
    ):
        command = actions.add_parser(name, help=summary, description=summary)
        command.set_defaults(action=action)
        options.add_common_options(command)
        command.add_argument("--workspace", metavar="DIR", type=options.path, help="only this workspace")
        if name == "delete":
            command.add_argument("target", metavar="TARGET", nargs="?", help="a message id or a snapshot id")
            command.add_argument("--session", help="all of this session's")
            options.add_yes(command)
    summary = "give a workspace's snapshots to the folder that it has become"
    command = actions.add_parser("move", help=summary, description=summary)
    command.set_defaults(action=_move)
    options.add_common_options(command)
    command.add_argument("workspace", metavar="OLD", type=options.path, help="where the workspace was")
    command.add_argument("place", metavar="NEW", type=options.path, help="where it is now")


def run(context: Context, arguments: argparse.Namespace) -> Result:
    arguments.workspace = arguments.workspace and os.path.abspath(arguments.workspace)
    maintenance.make_room(context)
    result: Result = arguments.action(context, arguments)
    return result


def _usage(context: Context, arguments: argparse.Namespace) -> Result:
    workspaces, errors, lines = maintenance.usage(context, arguments.workspace), maintenance.recent_errors(context), []
    for workspace in workspaces:
        lines.append(f"{size(workspace.size):>10}  {counted(workspace.snapshots, 'snapshot'):>16}  {workspace.folder}")
        for session, count, used in workspace.sessions:
            lines.append(f"{size(used):>10}  {counted(count, 'snapshot'):>16}    {session or '(no session)'}")
        lines.append(f"{'':30}  stored in {workspace.store}")
        if workspace.problem:
            lines.append(f"{'':30}  {workspace.problem}")
    lines += [f"error  {moment(when)}  {folder}  {error}" for when, folder, error in errors]
    failed = [{"time": when, "folder": folder, "text": str(error)} for when, folder, error in errors]
    data = [
        {
            **w._asdict(),
            "sessions": [session._asdict() for session in w.sessions],
            "problem": w.problem and str(w.problem),
        }
        for w in workspaces
    ]
    return Result({"workspaces": data, "errors": failed}, lines or ["No snapshots."])


def _gc(context: Context, arguments: argparse.Namespace) -> Result:
    with progress("Compacting workspace") as report:
        freed = maintenance.gc(context, arguments.workspace, report)
    return Result({"freed": freed}, [f"Freed {size(freed)}."])


def _verify(context: Context, arguments: argparse.Namespace) -> Result:
    problems, repairs = (list(map(str, notices)) for notices in maintenance.verify(context, arguments.workspace))
    lines = [*repairs, *(problems or ["Every snapshot is whole."])]
    return Result({"ok": not problems, "problems": problems, "repairs": repairs}, lines, bool(problems))


def _delete(context: Context, arguments: argparse.Namespace) -> Result:
    folder, session, snapshot = arguments.workspace, None, None
    if [arguments.target, arguments.session, folder].count(None) != 2:
        raise UsageError("Say what to delete.", "Give one of TARGET, `--session SESSION` and `--workspace DIR`.")
    if arguments.target is not None:
        found = context.queries.find(arguments.target)
        folder, snapshot = found.workspace, found.id
    elif arguments.session is not None:
        folder, session = find_recorded_session(context, arguments.session)
    if not arguments.yes:
        count = len(maintenance.to_delete(context, folder, session, snapshot))
        history = "" if session or snapshot else ", and its history of recalls"
        ask(f"Delete {counted(count, 'snapshot')} of {folder}{history}? This cannot be undone.", ["yes"])
    deleted, problem = maintenance.delete(context, folder, session, snapshot)
    said = f"Deleted {counted(deleted, 'snapshot')}."
    if problem:
        return Result({"deleted": deleted, "notices": [str(problem)]}, [said, str(problem)])
    return Result({"deleted": deleted}, [said])


def _move(context: Context, arguments: argparse.Namespace) -> Result:
    maintenance.move(context, arguments.workspace, place := os.path.abspath(arguments.place))
    return Result({"workspace": place}, [f"The snapshots of {arguments.workspace} now belong to {place}."])


def _import(context: Context, arguments: argparse.Namespace) -> Result:
    imported = maintenance.import_plugin(context, arguments.workspace)
    return Result({"imported": imported}, [f"Imported {counted(imported, 'snapshot')}."])
