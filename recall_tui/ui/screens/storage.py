"""Shows what the snapshots take up, by workspace and session, and offers their upkeep."""

from collections.abc import Callable
from functools import partial
from typing import TypeVar

from textual import on
from textual.app import ComposeResult

from recall_tui.dsh.model import Session
from recall_tui.errors import RecallError
from recall_tui.language import tr
from recall_tui.recall import maintenance, storage_rows, storage_wording, units
from recall_tui.recall.storage_rows import Row
from recall_tui.snapshots.model import Progress, Snapshot
from recall_tui.ui import wording
from recall_tui.ui.actions import bindings
from recall_tui.ui.background import LatestOnlyWorker
from recall_tui.ui.panes.messages import MARKERS
from recall_tui.ui.screens.dialogs import YesOrNo
from recall_tui.ui.screens.view import Page
from recall_tui.ui.setup import show_notices
from recall_tui.ui.text import Line, paragraph, shortened, spread, width_of
from recall_tui.ui.widgets.bars import Banner, Bar
from recall_tui.ui.widgets.lines import LineList, Prose, set_border_title

T = TypeVar("T")


class StorageScreen(Page[None]):
    BINDINGS = bindings("storage")

    def __init__(self, sessions: list[Session]) -> None:
        super().__init__()
        self.list: LineList[Row] = LineList(draw=self._draw)
        self._banner, self._errors, self._status = Banner(), Prose("errors"), Bar()
        self._titles = {session.id: wording.session_title(session) for session in sessions}
        self._unfolded: frozenset[tuple[str, str | None]] = frozenset()
        self._working = False
        self._measuring, self._reading, self._counting = (
            LatestOnlyWorker(self),
            LatestOnlyWorker(self),
            LatestOnlyWorker(self),
        )

    def content(self) -> ComposeResult:
        yield from (self._banner, self.list, self._errors, self._status)

    def on_mount(self) -> None:
        self.show_title(tr("Storage"))
        set_border_title(self.list, tr("Workspaces and sessions"))
        set_border_title(self._errors, tr("Recent snapshot errors"))
        self.list.set_placeholder(tr("Loading…"))
        self._load()

    def _load(self) -> None:
        context = self.app.context
        self._measuring.run(partial(storage_rows.rows, context, self._is_open), self._show, self.app.report)
        self._reading.run(partial(maintenance.recent_errors, context), self._show_errors, self.app.report)

    def _is_open(self, row: Row) -> bool:
        return row.session is None or (row.folder, row.session) in self._unfolded

    def _show(self, rows: list[Row]) -> None:
        self.show_title(tr("Storage"), units.size(sum(row.size for row in rows if row.session is None)))
        self.list.set_placeholder(tr("There are no snapshots yet."))
        self.list.set_rows(rows)
        self._banner.show_problems([wording.translate_notice(row.warning) for row in rows if row.warning])

    def _show_errors(self, errors: list[maintenance.ErrorRecord]) -> None:
        self._errors.set_placeholder(tr("None."))
        self._errors.show(
            [
                paragraph(
                    f"{wording.folder(error.folder)}: {wording.explain(error.error)}",
                    lead=(f" {wording.clock(error.time)} ", "bad"),
                )
                for error in errors
            ]
        )

    @on(LineList.Chosen)
    def _fold(self) -> None:
        if (row := self.list.current) and row.session is not None and row.snapshot is None:
            self._unfolded ^= {(row.folder, row.session)}
            self._load()
        elif row and row.problem:
            self.app.report(row.problem)
        else:
            self.app.warn(tr("Choose a session to list its snapshots."))

    def action_collect(self) -> None:
        self._do(
            tr("Compacting…"),
            partial(maintenance.gc, self.app.context, None),
            lambda freed: tr("Compacted: {size} freed.", size=units.size(max(freed, 0))),
        )

    def action_verify(self) -> None:
        def verdict(found: maintenance.Verdict) -> str:
            show_notices(self.app, tr("Damage found"), [*found.repairs, *found.problems])
            return tr("Damage found") if found.problems else tr("Every store is sound.")

        self._do(tr("Verifying…"), lambda _: maintenance.verify(self.app.context), verdict)

    def action_import_plugin(self) -> None:
        self._do(
            tr("Importing…"),
            lambda _: maintenance.import_plugin(self.app.context),
            lambda count: tr("Imported {snapshots}.", snapshots=wording.snapshots(count)),
        )

    def action_delete(self) -> None:
        if (row := self.list.current) is None:
            self.app.warn(tr("There are no snapshots yet."))
            return
        context = self.app.context
        which = row.which

        def look() -> tuple[list[Snapshot], list[str]]:
            return maintenance.to_delete(context, *which), storage_rows.deletion_warnings(context, row)

        def ask(found: tuple[list[Snapshot], list[str]]) -> None:
            name, (to_delete, warnings) = storage_rows.full_name(row, self._titles), found
            lines = [paragraph(name, "strong"), [], paragraph("\n".join(warnings), "warn")]
            title = tr("Delete {snapshots}?", snapshots=wording.snapshots(len(to_delete)))
            self.app.push_screen(YesOrNo(title, lines), answered)

        def answered(agreed: bool | None) -> None:
            if agreed:
                self._do(
                    tr("Deleting…"),
                    lambda _: maintenance.delete(context, *which),
                    deleted,
                )

        def deleted(deletion: maintenance.Deletion) -> str:
            if deletion.problem:
                self.app.report(deletion.problem)
            return tr("Deleted {snapshots}.", snapshots=wording.snapshots(deletion.snapshots))

        self._counting.run(look, ask, self.app.report)

    def action_remove_deleted(self) -> None:
        context = self.app.context

        def ask(found: dict[str, int]) -> None:
            def answered(agreed: bool | None) -> None:
                if agreed:
                    self._do(tr("Deleting…"), lambda _: maintenance.remove_deleted(context, found), removed)

            if not found:
                self.app.warn(tr("No store's workspace is known to be deleted."))
                return
            lines = [paragraph(wording.translate_notice(storage_wording.LAST_COPY), "warn"), []]
            for folder, size in sorted(found.items()):
                lines.append(paragraph(wording.folder(folder), "strong", (f"{units.size(size):>9}  ", "muted")))
            self.app.push_screen(YesOrNo(tr("Remove the stores of these deleted workspaces?"), lines), answered)

        def removed(sizes: dict[str, int]) -> str:
            return tr("Freed {size}.", size=units.size(sum(sizes.values())))

        self._counting.run(partial(maintenance.of_deleted_workspaces, context), ask, self.app.report)

    def _do(self, doing: str, work: Callable[[Progress], T], verdict: Callable[[T], str]) -> None:
        if self._working:
            self.app.warn(tr("Wait for the work under way to end."))
            return

        def ended(text: str) -> None:
            self._working = False
            self._status.stop_tracking(text)
            self._load()

        def failed(error: RecallError) -> None:
            ended("")
            self.app.report(error)

        self._working = True
        tracked = partial(work, self._status.track(doing))
        self.app.operations.run(self, tracked, lambda result: ended(verdict(result)), failed)

    def _draw(self, row: Row, width: int) -> Line:
        if row.snapshot:
            left = [("     ", ""), MARKERS[row.snapshot.status], (f" {storage_rows.snapshot_name(row.snapshot)}", "")]
            return spread(left, [(wording.short_id(row.snapshot.id), "muted")], width)
        right = [(" " + tr("store in the workspace") if row.in_workspace else "", "warn")]
        right += [(" " + wording.translate_notice(row.absence) + " ", "warn")] if row.absence else []
        count = (
            (" " + tr("cannot be read"), "bad") if row.problem else (f" {wording.snapshots(row.snapshots)}", "muted")
        )
        right += [count, (f" {units.size(row.size):>10}", "")]
        if row.session is None:
            name = shortened(wording.folder(row.folder), width - width_of(right) - 1)
            return spread([(f" {name}", "title")], right, width)
        fold = "   − " if (row.folder, row.session) in self._unfolded else "   + "
        return spread([(fold, "muted"), (storage_rows.session_name(row.session, self._titles), "")], right, width)
