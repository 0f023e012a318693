"""Which of a manifest's rows are in, and what ticking one does. The TUI and DSH's page both go by this."""

from collections.abc import Mapping, Sequence
from typing import Literal, NamedTuple

from recall_tui.recall.change_tree import Folder, Node
from recall_tui.recall.manifest import Manifest, Outline, Row
from recall_tui.recall.moves import paths_of
from recall_tui.snapshots.model import OVERRIDABLE, Change, HunkChoice, Selection, Skipped
from recall_tui.snapshots.paths import is_elsewhere, with_ancestors, within

Tick = Literal["in", "out", "partly"]


class Ticks(NamedTuple):
    without: frozenset[str] = frozenset()
    also: frozenset[str] = frozenset()  # These guarded files would stay, but the user has ticked them.
    hunks: Mapping[str, HunkChoice] = {}  # Only some hunks of these paths are in.

    @staticmethod
    def of(selection: Selection) -> "Ticks":
        hunks = {choice.change.path: choice for choice in selection.hunks}
        return Ticks(frozenset(selection.without), frozenset(selection.also), hunks)

    def put_into(self, selection: Selection) -> Selection:
        return selection._replace(
            without=tuple(sorted(self.without)), also=tuple(sorted(self.also)), hunks=tuple(self.hunks.values())
        )

    def state(self, node: Node) -> Tick:
        if not (self.without or self.hunks):
            return "in"
        found: set[Tick] = {
            "out" if within(path, self.without) else "partly" if path in self.hunks else "in"
            for path in paths_of(node.items if isinstance(node, Folder) else [node])
        }
        return found.pop() if len(found) == 1 else "partly"

    def toggled(self, manifest: Manifest, row: Row | None) -> "Ticks | None":
        """Returns None for a row that has no tick."""
        if isinstance(row, Skipped) and row.path in self.hunks:
            return self.with_file(manifest, row.path, is_in=True)
        if isinstance(row, Skipped | Change) and (row.path in self.also or can_be_overridden(row)):
            return self._replace(also=self.also ^ {row.path})
        if isinstance(row, Node):
            return self._with_paths(manifest, _paths(manifest, [row]), is_in=self.state(row) == "out")
        return None

    def with_all(self, manifest: Manifest, shown: Outline, *, is_in: bool) -> "Ticks":
        """It acts on the files that pass the filter."""
        ticks = self._with_paths(manifest, _paths(manifest, shown.nodes), is_in=is_in)
        return ticks if is_in or shown.query else ticks._replace(also=frozenset())

    def with_only(self, manifest: Manifest, node: Node) -> "Ticks":
        paths = _paths(manifest, [node])
        ticks = self.with_all(manifest, manifest.outline, is_in=False)._with_paths(manifest, paths, is_in=True)
        return ticks._replace(
            also=frozenset(path for path in self.also if within(path, paths)),
            hunks={path: choice for path, choice in self.hunks.items() if within(path, paths)},
        )

    def with_file(self, manifest: Manifest, path: str, *, is_in: bool, hunks: HunkChoice | None = None) -> "Ticks":
        move = manifest.moves.get(path)
        ticks = self._with_paths(manifest, set(paths_of([move])) if move else {path}, is_in=is_in)
        return ticks._replace(hunks={**ticks.hunks, path: hunks}) if hunks else ticks

    def _with_paths(self, manifest: Manifest, paths: set[str], *, is_in: bool) -> "Ticks":
        hunks = {path: choice for path, choice in self.hunks.items() if not within(path, paths)}
        if not is_in:
            return Ticks(self.without | paths, frozenset(path for path in self.also if not within(path, paths)), hunks)
        # Putting back part of a folder leaves the rest of it out, file by file.
        around = with_ancestors(paths)
        covering = (self.without & around) - paths
        rest = {change.path for change in manifest.changes if covering and within(change.path, covering)}
        without = frozenset(path for path in (self.without | rest) - around if not within(path, paths))
        return Ticks(without, self.also, hunks)


def can_be_overridden(row: Row) -> bool:
    return isinstance(row, Skipped) and row.reason in OVERRIDABLE


def _paths(manifest: Manifest, nodes: Sequence[Node]) -> set[str]:
    """A folder's path stands for its files, unless it also covers hidden ones, or a half of another row's move.

    A folder elsewhere never does, since the workspace itself may lie in it.
    """
    files = set(paths_of(item for node in nodes for item in (node.items if isinstance(node, Folder) else [node])))
    folders = {node.path for node in nodes if isinstance(node, Folder) and not is_elsewhere(node.path)}
    if folders:
        folders -= with_ancestors([change.path for change in manifest.changes if change.path not in files])
    return folders | {path for path in files if not (folders and within(path, folders))}
