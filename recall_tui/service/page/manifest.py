"""The manifest as the page's flat list of rows, and what ticking one does."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from recall_tui.errors import Notice
from recall_tui.recall import git_moves, units
from recall_tui.recall.flow import Offer
from recall_tui.snapshots.model import OVERRIDABLE, Change, GitMove, LineCount, Lost, Selection, Skipped
from recall_tui.snapshots.paths import ancestors, is_elsewhere, parent_of, within
from recall_tui.snapshots.reasons import ELSEWHERE_HEADING


class CommitRow(NamedTuple):
    text: str


class FolderRow(NamedTuple):
    """It heads the changes in a folder, so that they can be taken out together."""

    path: str
    files: int


Row = Lost | GitMove | CommitRow | Change | FolderRow | Skipped | Notice


class Manifest(NamedTuple):
    changes: Sequence[Change] = ()
    rows: Sequence[Row] = ()

    @classmethod
    def offered(cls, offer: Offer) -> "Manifest":
        """It includes what the user took out. A folder elsewhere has no row, since it may hold the workspace."""
        if (plan := offer.proposal.plan) is None:
            return cls()
        changes = sorted([*plan.changes, *offer.unticked], key=lambda change: (is_elsewhere(change.path), change.path))
        direct = Counter(parent_of(change.path) for change in changes if not is_elsewhere(change.path))
        held = Counter[str]()
        for parent, count in direct.items():
            held.update(dict.fromkeys([parent, *ancestors(parent)], count))
        passages = {parent_of(folder) for folder, count in held.items() if held[parent_of(folder)] == count}
        unlisted = {folder for folder, count in held.items() if count > 1} - passages - {""}
        rows: list[Row] = [*plan.lost]
        first_elsewhere = next((change for change in changes if is_elsewhere(change.path)), None)
        for change in changes:
            if change is first_elsewhere:
                rows.append(ELSEWHERE_HEADING)
            for folder in reversed([*ancestors(change.path)] if unlisted else []):
                if folder in unlisted:
                    unlisted.remove(folder)
                    rows.append(FolderRow(folder, held[folder]))
            rows.append(change)
        for move in plan.git:
            rows.append(move)
            rows += map(CommitRow, git_moves.commits(move))
        return cls(changes, [*rows, *plan.skipped])

    def toggled(self, row: Row | None, selection: Selection) -> Selection | None:
        """Returns None for a row that has no tick."""
        if not (isinstance(row, Change | FolderRow | Skipped) and has_tick(row)):
            return None
        if isinstance(row, Skipped) or row.path in selection.also:
            return selection._replace(also=tuple(sorted({*selection.also} ^ {row.path})))
        without = set(selection.without)
        if not within(row.path, without):
            without.add(row.path)
        else:
            # Putting back part of a folder leaves the rest of it out, file by file.
            covering = without & set(ancestors(row.path))
            rest = {change.path for change in self.changes if covering and within(change.path, covering)}
            without = {path for path in (without - covering) | rest if not within(path, (row.path,))}
        also = tuple(path for path in selection.also if not within(path, without))
        return selection._replace(without=tuple(sorted(without)), also=also)


def has_tick(row: Row) -> bool:
    return isinstance(row, Change | FolderRow) or (isinstance(row, Skipped) and row.reason in OVERRIDABLE)


def size_change(change: Change, count: LineCount | None) -> str:
    """Only a binary file has one."""
    sizes = zip(count.sizes, (change.before, change.after), strict=True) if count and count.sizes else ()
    return " → ".join(units.size(size) for size, entry in sizes if entry)


def mode_change(change: Change) -> str:
    before, after = change.before, change.after
    if before and after and before.kind == after.kind and before.mode != after.mode:
        return f"{before.mode:o} → {after.mode:o}"
    return ""
