"""The manifest: what changes, what is left alone, and why. The user ticks its rows. It is never cut short."""

from collections.abc import Iterable, Mapping, Sequence

from recall_tui.language import tr
from recall_tui.recall.change_tree import Folder, Node
from recall_tui.recall.moves import Move, change_of, paths_of
from recall_tui.snapshots.model import OVERRIDABLE, Change, HunkChoice, LineCount, Skipped
from recall_tui.snapshots.paths import is_elsewhere, with_ancestors, within
from recall_tui.ui.actions import bindings
from recall_tui.ui.background import LatestOnlyWorker, ignore
from recall_tui.ui.panes import manifest_rows
from recall_tui.ui.panes.manifest_model import Manifest
from recall_tui.ui.panes.manifest_rows import IN, NO_CHOICE, OUT, PARTLY
from recall_tui.ui.panes.manifest_tree import ManifestTree
from recall_tui.ui.text import Line, Span
from recall_tui.ui.widgets.lines import LineList


class ManifestList(ManifestTree):
    BINDINGS = bindings("manifest")

    class Toggled(LineList.Event):
        """The user has changed what is in and what is out."""

    def __init__(self, id: str | None = None) -> None:
        super().__init__(id)
        self.without: set[str] = set()
        self.also: set[str] = set()  # These guarded files would stay, but the user has ticked them.
        self.hunks: dict[str, HunkChoice] = {}  # Only some hunks of these paths are in.
        self.can_toggle = True
        self.step_names: Mapping[str, str] = {}
        self._ticks: dict[int, tuple[Node, Span]] = {}  # A folder's tick is too slow to work out for each frame.
        self._counts: dict[Change, LineCount | None] = {}
        self._asked: list[Change] = []
        self._counting = LatestOnlyWorker(self)

    def show(self, manifest: Manifest) -> None:
        if len(self._counts) > 10_000:
            self._counts.clear()
        self.step_names, self._ticks = manifest.step_names or self.step_names, {}
        super().show(manifest)

    def reset_choices(self) -> None:
        self.without, self.also, self.hunks, self._ticks = set(), set(), {}, {}

    def action_toggle_path(self) -> None:
        if not self._may_choose():
            return
        row = self.current
        if isinstance(row, Skipped) and row.path in self.hunks:
            self.choose(row.path, is_in=True)
        elif (isinstance(row, Skipped) and row.reason in OVERRIDABLE) or (
            isinstance(row, Change) and row.path in self.also
        ):
            self.also = self.also ^ {row.path}
            self._announce()
        elif isinstance(row, Node):
            self._set(self._paths([row]), is_in=self._tick(row) == OUT)
            self._announce()
        else:
            self._refuse()

    def action_select_all(self) -> None:
        """Like the next one, it acts on the files that pass the filter."""
        if self._may_choose():
            self._set(self._paths(self.outline.nodes), is_in=True)
            self._announce()

    def action_select_none(self) -> None:
        if self._may_choose():
            self._set(self._paths(self.outline.nodes), is_in=False)
            self.also = self.also if self.outline.query else set()
            self._announce()

    def action_select_only(self) -> None:
        if not self._may_choose():
            return
        if not isinstance(row := self.current, Node):
            self._refuse()
            return
        paths = self._paths([row])
        also = {path for path in self.also if within(path, paths)}
        hunks = {path: choice for path, choice in self.hunks.items() if within(path, paths)}
        self._set(self._paths(self.manifest.outline.nodes), is_in=False)
        self._set(paths, is_in=True)
        self.also, self.hunks = also, hunks
        self._announce()

    def choose(self, path: str, *, is_in: bool, hunks: HunkChoice | None = None) -> None:
        move = self.manifest.moves.get(path)
        self._set(set(paths_of([move])) if move else {path}, is_in=is_in)
        self.hunks |= {path: hunks} if hunks else {}
        self._announce()

    def _may_choose(self) -> bool:
        self.finish_filtering()
        if not (allowed := bool(self.manifest.fingerprint) and self.can_toggle):
            self._refuse()
        return allowed

    def _refuse(self) -> None:
        self.app.warn(tr("Only files and folders that a recall would change can be taken out."))

    def _announce(self) -> None:
        self._ticks = {}
        self.refresh()
        self.post_message(self.Toggled(self))

    def _paths(self, nodes: Sequence[Node]) -> set[str]:
        """A folder's path stands for its files, unless it also covers hidden ones, or a half of another row's move.

        A folder elsewhere never does, since the workspace itself may lie in it.
        """
        files = set(paths_of(item for node in nodes for item in (node.items if isinstance(node, Folder) else [node])))
        folders = {node.path for node in nodes if isinstance(node, Folder) and not is_elsewhere(node.path)}
        if folders:
            folders -= with_ancestors([change.path for change in self.manifest.changes if change.path not in files])
        return folders | {path for path in files if not (folders and within(path, folders))}

    def _set(self, paths: set[str], *, is_in: bool) -> None:
        self.hunks = {path: choice for path, choice in self.hunks.items() if not within(path, paths)}
        if not is_in:
            self.without = self.without | paths
            self.also = {path for path in self.also if not within(path, paths)}
            return
        # Putting back part of a folder leaves the rest of it out, file by file.
        around = with_ancestors(paths)
        covering = (self.without & around) - paths
        rest = {change.path for change in self.manifest.changes if covering and within(change.path, covering)}
        self.without = {path for path in (self.without | rest) - around if not within(path, paths)}

    def _tick(self, node: Node) -> Span:
        if not self.manifest.fingerprint:
            return NO_CHOICE
        if not (self.without or self.hunks):
            return IN
        if id(node) not in self._ticks:  # The entry holds the node, so that no other can get its id.
            self._ticks[id(node)] = node, self._tick_of(paths_of(node.items if isinstance(node, Folder) else [node]))
        return self._ticks[id(node)][1]

    def _tick_of(self, paths: Iterable[str]) -> Span:
        ticks = {OUT if within(path, self.without) else PARTLY if path in self.hunks else IN for path in paths}
        return ticks.pop() if len(ticks) == 1 else PARTLY

    def fetch_visible(self) -> None:
        rows = (self.rows[at] for at in self.visible_lines)
        changes = (
            change_of(row) for row in rows if isinstance(row, Change) or (isinstance(row, Move) and row.is_edited)
        )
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

    def draw_at(self, index: int, width: int) -> Line:
        row, place = self.rows[index], self.outline.places[index]
        if isinstance(row, Folder):
            return manifest_rows.folder(row, place, self._tick(row), row.path in self.outline.opened, width)
        if isinstance(row, Change | Move):
            change = change_of(row)
            step = self.step_names.get(change.by, change.by[:6])
            return manifest_rows.item(row, place, self._tick(row), self._counts.get(change), step, width)
        if isinstance(row, Skipped) and row.path in self.also and row.reason in OVERRIDABLE:
            return manifest_rows.overridden(row, width)
        return manifest_rows.remark(row, width)
