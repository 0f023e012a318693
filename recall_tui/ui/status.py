"""Whether DSH is there, and whether snapshots are being taken."""

from typing import NamedTuple

from recall_tui.dsh import presence
from recall_tui.language import tr
from recall_tui.recall.context import Context
from recall_tui.recall.mistakes import find_mistakes
from recall_tui.ui import wording
from recall_tui.ui.connection import DshConnection
from recall_tui.ui.text import Line, paragraph
from recall_tui.ui.widgets.lines import Prose


class Health(NamedTuple):
    revision: tuple[str, int] = ("", 0)  # of the workspace's catalog
    in_workspace: bool = False
    recording: bool | None = None  # None until known
    problem: str = ""  # why the recorder stopped
    warnings: tuple[str, ...] = ()


def check_health(context: Context, workspace: str) -> Health:
    bridges = presence.bridges(context.home)
    problem = next((bridge.problem for bridge in bridges if bridge.problem), "")
    revision = workspace, context.queries.revision(workspace)
    mistakes = tuple(map(wording.explain, find_mistakes(context, [workspace])))
    return Health(revision, context.queries.in_workspace(workspace), bool(bridges) and not problem, problem, mistakes)


def status_line(connection: DshConnection, health: Health) -> Line:
    line = [(" " + tr("store in the workspace") + " ", "warn")] if health.in_workspace else []
    if connection.problem:
        return [*line, (" ○ " + tr("DSH is away, retrying") + " ", "bad")]
    if connection.online:
        line.append((f" DSH {connection.version} ", "muted"))
        if health.recording is not None:
            line.append(
                (f" ● {tr('recording')} ", "good") if health.recording else (f" ○ {tr('not recording')} ", "bad")
            )
    return line


class Banner(Prose):
    """A problem that lasts, said above the panes."""

    def __init__(self) -> None:
        super().__init__("banner", "fitted", can_focus=False)
        self.display = False

    def show_problems(self, problems: list[str]) -> None:
        self.display = bool(problems)
        self.show([paragraph(problem, "warn", (" ! ", "warn")) for problem in problems])
