"""The manifest: what changes, what is left alone, and why. The user ticks its rows. It is never cut short."""

from collections.abc import Mapping

from recall_tui.language import tr
from recall_tui.recall import change_tree
from recall_tui.recall.change_tree import Folder, Node
from recall_tui.recall.manifest import Manifest
from recall_tui.recall.moves import Move, change_of
from recall_tui.recall.steps import OTHER_ATTEMPT
from recall_tui.recall.ticks import Ticks, can_be_overridden
from recall_tui.snapshots.model import Change, HunkChoice, LineCount, Skipped
from recall_tui.ui.actions import bindings
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.panes import manifest_rows
from recall_tui.ui.panes.manifest_rows import MARKS, NO_CHOICE
from recall_tui.ui.panes.manifest_tree import ManifestTree
from recall_tui.ui.text import Line, Span
from recall_tui.ui.widgets.lines import LineList


class ManifestList(ManifestTree):
    BINDINGS = bindings("manifest")

    class Toggled(LineList.Event):
        """The user has changed what is in and what is out."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self.ticks = Ticks()
        self.can_toggle = True
        self.step_names: Mapping[str, str] = {}
        self.is_of_other_attempts = False  # A switch takes out steps that have no number in the session on screen.
        self._marks: dict[int, tuple[Node, Span]] = {}  # A folder's tick is too slow to work out for each frame.
        self._counts: dict[Change, LineCount | None] = {}
        self._asked: list[Change] = []
        self._counting = LatestOnlyWorker(self)

    def show(self, manifest: Manifest) -> None:
        if len(self._counts) > 10_000:
            self._counts.clear()
        self.step_names, self._marks = manifest.step_names or self.step_names, {}
        super().show(manifest)

    def reset_choices(self) -> None:
        self.ticks, self._marks = Ticks(), {}

    def action_toggle_path(self) -> None:
        if self._may_choose():
            self._change(self.ticks.toggled(self.manifest, self.current))

    def action_select_all(self) -> None:
        if self._may_choose():
            self._change(self.ticks.with_all(self.manifest, self.outline, is_in=True))

    def action_select_none(self) -> None:
        if self._may_choose():
            self._change(self.ticks.with_all(self.manifest, self.outline, is_in=False))

    def action_select_only(self) -> None:
        if self._may_choose():
            self._change(self.ticks.with_only(self.manifest, row) if isinstance(row := self.current, Node) else None)

    def choose(self, path: str, *, is_in: bool, hunks: HunkChoice | None = None) -> None:
        self._change(self.ticks.with_file(self.manifest, path, is_in=is_in, hunks=hunks))

    def _may_choose(self) -> bool:
        self.finish_filtering()
        if not (allowed := bool(self.manifest.fingerprint) and self.can_toggle):
            self._refuse()
        return allowed

    def _refuse(self) -> None:
        self.app.warn(tr("Only files and folders that a recall would change can be taken out."))

    def _change(self, ticks: Ticks | None) -> None:
        if ticks is None:
            self._refuse()
            return
        self.ticks, self._marks = ticks, {}
        self.refresh()
        self.post_message(self.Toggled(self))

    def _tick(self, node: Node) -> Span:
        if not self.manifest.fingerprint:
            return NO_CHOICE
        if id(node) not in self._marks:  # The entry holds the node, so that no other can get its id.
            self._marks[id(node)] = node, MARKS[self.ticks.state(node)]
        return self._marks[id(node)][1]

    def fetch_visible(self) -> None:
        changes = change_tree.edits_in(self.rows[at] for at in self.visible_lines)
        # Counts come by path, and a turn can list a path twice. The other change is counted in the next round.
        unknown = [*{change.path: change for change in changes if change not in self._counts}.values()]
        if not unknown or (unknown == self._asked and self._counting.busy):
            return
        self._asked = unknown
        context, workspace = self.app.context, self.manifest.workspace

        def count() -> dict[str, LineCount]:
            from recall_tui.recall.changes import line_counts

            return line_counts(context, workspace, unknown)

        def counted(counts: dict[str, LineCount]) -> None:
            self._counts.update({change: counts.get(change.path) for change in unknown})
            self.refresh()

        self._counting.run(count, counted, ignore, delay=0.02)

    def _maker(self, change: Change) -> str:
        if name := self.step_names.get(change.by):
            return tr("another attempt") if name == OTHER_ATTEMPT else tr("step {name}", name=name)
        if self.is_of_other_attempts:  # An outside change can be the step of another conversation.
            return tr("another attempt") if change.by and not change.outside else ""
        return tr("step {name}", name=change.by[:6]) if change.by else ""

    def draw_at(self, index: int, width: int) -> Line:
        row, place = self.rows[index], self.outline.places[index]
        if isinstance(row, Folder):
            return manifest_rows.folder(row, place, self._tick(row), row.path in self.outline.opened, width)
        if isinstance(row, Change | Move):
            change = change_of(row)
            return manifest_rows.item(row, place, self._tick(row), self._counts.get(change), self._maker(change), width)
        if isinstance(row, Skipped) and row.path in self.ticks.also and can_be_overridden(row):
            return manifest_rows.overridden(row, width)
        return manifest_rows.remark(row, width, is_plan=bool(self.manifest.fingerprint))
