"""Shows whether DSH is there, and whether snapshots are being taken."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from recall_tui.dsh import presence
from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.recall.context import Context
from recall_tui.recall.mistakes import find_mistakes
from recall_tui.recall.storage_wording import crowding_warning
from recall_tui.snapshots.api.crowding import CrowdingWatch
from recall_tui.ui import wording
from recall_tui.ui.background import LatestOnlyWorker
from recall_tui.ui.connection import DshConnection
from recall_tui.ui.screens.view import Page
from recall_tui.ui.text import Line
from recall_tui.ui.widgets.bars import Banner

POLL_SECONDS = 0.5


class Health(NamedTuple):
    revision: tuple[str, int] = ("", 0)  # It changes with the workspace's catalog.
    in_workspace: bool = False
    recording: bool | None = None  # It is None while that is not known.
    problem: str = ""  # It says why the recorder stopped.
    warnings: tuple[str, ...] = ()


def check_health(context: Context, workspace: str, crowding: CrowdingWatch) -> Health:
    bridges = presence.bridges(context.home)
    problem = next((bridge.problem for bridge in bridges if bridge.problem), "")
    revision = workspace, context.queries.revision(workspace)
    warnings = tuple(map(wording.explain, find_mistakes(context, [workspace])))
    with suppress(RecallError):  # Damage is reported elsewhere, and must not hide whether snapshots are taken.
        if found := crowding.check(workspace):
            warnings += (wording.translate_notice(crowding_warning(found._replace(folder=wording.folder(workspace)))),)
    return Health(revision, context.queries.in_workspace(workspace), bool(bridges) and not problem, problem, warnings)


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


class StatusMonitor:
    """It polls the workspace's health, and shows that in the title bar and the banner."""

    def __init__(
        self,
        screen: Page[None],
        banner: Banner,
        connection: DshConnection,
        workspace: str,
        snapshots_changed: Callable[[], None],
    ) -> None:
        self._screen, self._banner, self._connection = screen, banner, connection
        self._workspace, self._has_session = workspace, False
        self._snapshots_changed = snapshots_changed
        self._health = Health()
        self._crowding = CrowdingWatch(screen.app.context.queries)
        self._worker = LatestOnlyWorker(screen)

    def start(self) -> None:
        self._screen.set_interval(POLL_SECONDS, self._poll)

    def watch(self, workspace: str, *, has_session: bool) -> None:
        self._workspace, self._has_session = workspace, has_session
        self.show()
        self._poll()

    def show(self) -> None:
        left = [(" recall-tui ", "chosen"), (f" {wording.folder(self._workspace)}", "")]
        self._screen.title_bar.show(left, status_line(self._connection, self._health))
        problems = []
        if self._connection.problem and self._has_session:  # Without a session, the messages pane says it.
            problems.append(wording.explain(self._connection.problem))
        elif cause := self._health.problem:
            problems.append(tr("The recorder stopped: {cause} Run `recall-tui doctor`.", cause=cause))
        self._banner.show_problems([*problems, *self._health.warnings])

    def _poll(self) -> None:
        if not self._worker.busy:
            check = partial(check_health, self._screen.app.context, self._workspace, self._crowding)
            self._worker.run(check, self._polled, self._poll_failed)

    def _poll_failed(self, error: RecallError) -> None:
        failure = tr("Cannot tell whether snapshots are being taken. {cause}", cause=wording.explain(error))
        self._polled(Health(self._health.revision, warnings=(failure,)))

    def _polled(self, health: Health) -> None:
        before, self._health = self._health, health
        if health.revision != before.revision:
            self._snapshots_changed()
        if health != before:
            self.show()
