"""`store`: look after the snapshot stores."""

import argparse
import os

from recall_tui.cli import options
from recall_tui.cli.output import Result, ask, column, counted, moment, progress, tell
from recall_tui.errors import UsageError, notice
from recall_tui.language import spoken, tr
from recall_tui.recall import maintenance
from recall_tui.recall.context import Context
from recall_tui.recall.storage_wording import ABSENCES, LAST_COPY, crowding_warning, kept_for_undo
from recall_tui.recall.targets import find_recorded_session, find_stored
from recall_tui.recall.units import size
from recall_tui.snapshots.api.crowding import Crowding


def configure(parser: argparse.ArgumentParser) -> None:
    actions = parser.add_subparsers(required=True, metavar="ACTION")
    for name, action, summary in (
        ("usage", _usage, tr("disk space by workspace and session, and recent errors")),
        ("gc", _gc, tr("compress, and clear away what deleted sessions and crashes left")),
        ("verify", _verify, tr("check every stored object")),
        ("delete", _delete, tr("delete a snapshot, a session's or a workspace's")),
        ("import", _import, tr("copy in the web plugin's snapshots")),
    ):
        command = actions.add_parser(name, help=summary, description=summary)
        command.set_defaults(action=action)
        options.add_common_options(command)
        command.add_argument("--workspace", metavar="DIR", type=options.path, help="only this workspace")
        if name == "delete":
            command.add_argument("target", metavar="TARGET", nargs="?", help="a message id or a snapshot id")
            command.add_argument("--session", help="all of this session's")
            command.add_argument("--gone", action="store_true", help="the stores of all deleted workspaces")
            options.add_yes(command)
    summary = tr("give a workspace's snapshots to the folder that it has become")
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
        lines.append(_usage_line(workspace.size, workspace.snapshots, workspace.folder))
        for session, count, used in workspace.sessions:
            lines.append(_usage_line(used, count, f"  {session or tr('(no session)')}"))
        lines.append(" " * 32 + tr("stored in {path}", path=workspace.store))
        warning = workspace.crowding and crowding_warning(workspace.crowding)
        remarks = ABSENCES.get(workspace.state), workspace.problem, warning
        lines += [" " * 32 + spoken(remark) for remark in remarks if remark]
    lines += [f"{tr('error')}  {moment(when)}  {folder}  {spoken(error)}" for when, folder, error in errors]
    failed = [{"time": when, "folder": folder, "text": str(error)} for when, folder, error in errors]
    data = [
        {
            **w._asdict(),
            "sessions": [session._asdict() for session in w.sessions],
            "problem": w.problem and str(w.problem),
            "crowding": w.crowding and _crowding_data(w.crowding),
        }
        for w in workspaces
    ]
    return Result({"workspaces": data, "errors": failed}, lines or [tr("No snapshots.")])


def _crowding_data(found: Crowding) -> dict[str, object]:
    costliest = [{"path": path, "size": used} for path, used in found.costliest]
    return {"cap": found.cap, "full": found.is_full, "costliest": costliest}


def _usage_line(used: int, snapshots: int, name: str) -> str:
    return f"{size(used):>10}  {column(counted(snapshots, 'snapshot'), -16)}  {name}"


def _gc(context: Context, arguments: argparse.Namespace) -> Result:
    with progress(tr("Compacting workspace")) as report:
        freed = maintenance.gc(context, arguments.workspace, report)
    return Result({"freed": freed}, [tr("Freed {size}.", size=size(freed))])


def _verify(context: Context, arguments: argparse.Namespace) -> Result:
    problems, repairs = maintenance.verify(context, arguments.workspace)
    data = {"ok": not problems, "problems": list(map(str, problems)), "repairs": list(map(str, repairs))}
    return Result(data, [*repairs, *(problems or [notice("Every snapshot is whole.")])], bool(problems))


def _delete(context: Context, arguments: argparse.Namespace) -> Result:
    folder, session, snapshot = arguments.workspace, None, None
    if [arguments.target, arguments.session, folder, arguments.gone or None].count(None) != 3:
        raise UsageError(
            "Say what to delete.", "Give one of TARGET, `--session SESSION`, `--workspace DIR` and `--gone`."
        )
    if arguments.gone:
        return _delete_gone(context, arguments)
    if arguments.target is not None:
        found = find_stored(context, arguments.target)
        folder, snapshot = found.workspace, found.id
    elif arguments.session is not None:
        folder, session = find_recorded_session(context, arguments.session)
    kept = kept_for_undo(maintenance.kept_for_undo(context, folder, session, snapshot))
    if not arguments.yes:
        count = len(maintenance.to_delete(context, folder, session, snapshot))
        question = tr(
            "Delete {snapshots} of {folder}? This cannot be undone."
            if session or snapshot
            else "Delete {snapshots} of {folder}, and its history of recalls? This cannot be undone.",
            snapshots=counted(count, "snapshot"),
            folder=folder,
        )
        tell(*kept)
        ask(question, ["yes"])
    deleted, problem = maintenance.delete(context, folder, session, snapshot)
    said = [tr("Deleted {snapshots}.", snapshots=counted(deleted, "snapshot")), *map(spoken, kept)]
    if session or snapshot:
        said.append(tr("What other snapshots hold too stays stored, until you delete all of the workspace's."))
    if problem:
        return Result({"deleted": deleted, "notices": [str(problem)]}, [*said, problem])
    return Result({"deleted": deleted}, said)


def _delete_gone(context: Context, arguments: argparse.Namespace) -> Result:
    found = maintenance.of_deleted_workspaces(context)
    if found and not arguments.yes:
        tell(*(f"{size(used):>10}  {folder}" for folder, used in sorted(found.items())), LAST_COPY)
        ask(tr("Remove the stores of these deleted workspaces?"), ["yes"])
    removed = maintenance.remove_deleted(context, found)
    freed = sum(removed.values())
    said = tr("Freed {size}.", size=size(freed)) if found else tr("No store's workspace is known to be deleted.")
    return Result({"removed": sorted(removed), "freed": freed}, [said])


def _move(context: Context, arguments: argparse.Namespace) -> Result:
    maintenance.move(context, arguments.workspace, place := os.path.abspath(arguments.place))
    return Result(
        {"workspace": place}, [tr("The snapshots of {old} now belong to {new}.", old=arguments.workspace, new=place)]
    )


def _import(context: Context, arguments: argparse.Namespace) -> Result:
    imported = maintenance.import_plugin(context, arguments.workspace)
    return Result({"imported": imported}, [tr("Imported {snapshots}.", snapshots=counted(imported, "snapshot"))])
