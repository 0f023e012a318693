"""What a manifest holds, and which of its rows are in sight. Large ones are made off the event loop."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from recall_tui.errors import Notice, notice
from recall_tui.recall import change_tree, git_moves, moves
from recall_tui.recall.browse import matches
from recall_tui.recall.change_tree import TOP, Node, Place
from recall_tui.recall.moves import Item, Move
from recall_tui.snapshots.model import Change, GitMove, Lost, Skipped
from recall_tui.snapshots.paths import is_elsewhere
from recall_tui.snapshots.reasons import ELSEWHERE_HEADING

OPEN_ROWS = 22  # Folders start open as long as the tree stays within this many rows.


class CommitRow(NamedTuple):
    text: str


Row = Lost | GitMove | CommitRow | Node | Skipped | Notice


class Outline(NamedTuple):
    """The items that pass a filter, as a tree and as rows."""

    query: str = ""
    items: Sequence[Item] = ()  # They are in the tree's order.
    inside: Sequence[Node] = ()
    elsewhere: Sequence[Node] = ()
    first: Sequence[Row] = ()
    last: Sequence[Row] = ()
    opened: set[str] = set()  # noqa: RUF012  # It is never changed in place.
    rows: Sequence[Row] = ()
    places: Sequence[Place] = ()

    @staticmethod
    def of(items: Sequence[Item], first: Sequence[Row], last: Sequence[Row], query: str = "") -> "Outline":
        """No filter hides a loss or a warning."""
        if (words := query.casefold().split()) and items:
            items = [item for item in items if matches("\n".join(moves.paths_of([item])), words)]
            last = [row for row in last if not isinstance(row, Skipped) or matches(row.path, words)]
            last = last if items else [notice("Nothing matches."), *last]  # No rows would read as no changes.
        inside = change_tree.tree_of([item for item in items if not is_elsewhere(item.path)])
        elsewhere = change_tree.tree_of([item for item in items if is_elsewhere(item.path)])
        outline = Outline(query, items, inside, elsewhere, first, last)
        if words:
            return outline.with_open({folder.path for folder in change_tree.folders_in(outline.nodes)})
        return outline.with_open(change_tree.opened_within(outline.nodes, OPEN_ROWS))

    @property
    def nodes(self) -> list[Node]:
        return [*self.inside, *self.elsewhere]

    def with_open(self, opened: set[str]) -> "Outline":
        placed: list[tuple[Row, Place]] = [(row, TOP) for row in self.first]
        placed += change_tree.walk(self.inside, opened)
        placed += [(ELSEWHERE_HEADING, TOP)] * bool(self.elsewhere)
        placed += change_tree.walk(self.elsewhere, opened)
        placed += [(row, TOP) for row in self.last]
        return self._replace(opened=opened, rows=[row for row, _ in placed], places=[place for _, place in placed])


class Manifest(NamedTuple):
    workspace: str = ""
    changes: Sequence[Change] = ()
    outline: Outline = Outline()
    fingerprint: str = ""  # It is the plan's. A manifest of what a turn did has none, and offers no choice.
    step_names: Mapping[str, str] = {}  # This has the number of each step in `Change.by`, as the message list shows it.
    moves: Mapping[str, Move] = {}  # Each is here under both of its paths.
    may_hide_moves: bool = False  # git has not yet been asked for the files that were both renamed and edited.

    @staticmethod
    def of(
        workspace: str,
        changes: Sequence[Change],
        remarks: Sequence[Skipped | Notice] = (),
        fingerprint: str = "",
        lost: Sequence[Lost] = (),
        git: Sequence[GitMove] = (),
        items: Sequence[Item] | None = None,
        shown: "Manifest | None" = None,
    ) -> "Manifest":
        """Without `items`, it has only the obvious moves, so that showing it need not wait for git.

        It returns `shown` itself if that holds the same, so a poll neither builds nor draws the tree again.
        """
        last: list[Row] = []
        for move in git:
            last += [move, *(CommitRow(commit) for commit in git_moves.commits(move))]
        manifest = Manifest(workspace, changes, Outline(first=lost, last=[*last, *remarks]), fingerprint)
        if shown and shown._inputs == manifest._inputs:
            return shown
        if items is not None:
            return manifest.with_items(items)
        items = moves.obvious(changes)
        return manifest.with_items(items)._replace(may_hide_moves=moves.may_hide_more(items))

    @property
    def _inputs(self) -> object:
        return self.workspace, self.fingerprint, self.changes, self.outline.first, self.outline.last

    def with_items(self, items: Sequence[Item]) -> "Manifest":
        found = {path: item for item in items if isinstance(item, Move) for path in moves.paths_of([item])}
        outline = Outline.of(items, self.outline.first, self.outline.last)
        return self._replace(outline=outline, moves=found, may_hide_moves=False)

    def filtered(self, query: str) -> Outline:
        whole = self.outline
        return Outline.of(whole.items, whole.first, whole.last, query) if query else whole
