"""Finds what may write during or after a recall. The user is told of each before confirming."""

from collections.abc import Collection

from recall_tui.dsh import logs, presence
from recall_tui.dsh.model import Activity
from recall_tui.dsh.survivors import survivors
from recall_tui.errors import Notice, notice
from recall_tui.recall.context import Context
from recall_tui.snapshots.paths import contains

_COMMAND_LENGTH = 80
_NAMED_PROCESSES = 10


def writers(context: Context, workspace: str, session: str, running: Collection[Activity] = ()) -> list[Notice]:
    """Name what may write over the restored files. `running` is the work that the recall is going to stop."""
    stopping = {work.session for work in running if work.folder}
    return _processes(context, workspace, stopping) + _dormant_schedules(context, session)


def _processes(context: Context, workspace: str, stopping: set[str]) -> list[Notice]:
    found = [
        process for process in survivors() if workspace and any(contains(workspace, path) for path in process.paths)
    ]
    if found and stopping:
        # What still descends from DSH may belong to the work that stops. It is looked for again after the stop.
        dsh = {bridge.pid for bridge in presence.bridges(context.home)}
        found = [process for process in found if process.session not in stopping or dsh.isdisjoint(process.ancestors)]
    found.sort(key=lambda process: len(process.ancestors))  # Parents come before their workers.
    notices = [
        notice(
            "DSH started process {pid} ({command}), which still runs in this folder and may change its files."
            " A recall does not stop it.",
            pid=process.pid,
            command=" ".join(process.command.split())[:_COMMAND_LENGTH],
        )
        for process in found[:_NAMED_PROCESSES]
    ]
    if rest := found[_NAMED_PROCESSES:]:
        notices.append(notice("So do these processes: {pids}.", pids=", ".join(str(process.pid) for process in rest)))
    return notices


def _dormant_schedules(context: Context, session: str) -> list[Notice]:
    """Only a running DSH can delete a schedule."""
    titles = logs.schedules_on_disk(context.home, session)
    return [
        notice("Once DSH starts, the schedule “{title}” will wake this session. Delete it there.", title=title)
        for title in (titles if titles and not presence.bridges(context.home) and not context.url else ())
    ]
