"""Finds the moves among changes. They are only for reading: a plan still has a `delete` and a `restore` for each."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal, NamedTuple

from recall_tui.errors import explained
from recall_tui.recall.context import Context
from recall_tui.snapshots.model import Change, Entry
from recall_tui.snapshots.paths import ancestors, is_elsewhere

_EMPTY_BLOB = bytes.fromhex("e69de29bb2d1d6434b8b29ae775ad8c2e48c5391")
_MOST_COMPARISONS = 250_000  # git compares each file that goes with each that comes.
_LIKELY_FOLDERS = 3  # A folder's other files are looked for in this many of the places that its files went to.


class Move(NamedTuple):
    gone: Change
    new: Change

    @property
    def path(self) -> str:
        return self.new.path

    @property
    def action(self) -> Literal["move"]:
        return "move"

    @property
    def outside(self) -> bool:
        return self.gone.outside or self.new.outside

    @property
    def is_edited(self) -> bool:
        return self.gone.before != self.new.after

    @property
    def edit(self) -> Change:
        """It shows how the file differs between its two places. No plan holds this change."""
        return Change(self.path, self.gone.before, self.new.after, self.outside, self.new.by or self.gone.by)

    @property
    def folders(self) -> tuple[str, str]:
        """These are the two paths without the names that both end in."""
        old, new = self.gone.path.split("/"), self.path.split("/")
        while old and new and old[-1] == new[-1]:
            del old[-1], new[-1]
        return "/".join(old), "/".join(new)


Item = Change | Move


def change_of(item: Item) -> Change:
    return item.edit if isinstance(item, Move) else item


def paths_of(items: Iterable[Item]) -> Iterator[str]:
    for item in items:
        if isinstance(item, Move):
            yield item.gone.path
        yield item.path


def obvious(changes: Sequence[Change]) -> list[Item]:
    """Pairs files that are the same, and the rest of a folder that those left. It reads no file."""
    gone, new = _halves(changes)
    if not (gone and new):
        return list(changes)
    moves: list[Move] = []

    def pair(old: Change, other: Change) -> None:
        moves.append(Move(gone.pop(old.path), new.pop(other.path)))

    for olds, others in _same_content(gone, new):
        if len(olds) == len(others) == 1:
            pair(olds[0], others[0])
    went = defaultdict[str, Counter[str]](Counter)
    for source, destination in (move.folders for move in moves):
        went[source][destination] += 1
    likely = {source: [name for name, _ in found.most_common(_LIKELY_FOLDERS)] for source, found in went.items()}
    for old in list(gone.values()):
        if path := next((path for path in _likely_paths(old.path, likely) if path in new), ""):
            pair(old, new[path])
    for olds, others in _same_content(gone, new):
        for old, other in zip(sorted(olds, key=_by_name), sorted(others, key=_by_name), strict=False):
            pair(old, other)
    return _with_moves(changes, moves)


def may_hide_more(items: Sequence[Item]) -> bool:
    gone, new = _halves(items)
    return 0 < len(gone) * len(new) <= _MOST_COMPARISONS


def find(context: Context, workspace: str, changes: Sequence[Change]) -> list[Item]:
    """This also asks git for the files that were both renamed and edited."""
    items = obvious(changes)
    if not may_hide_more(items):
        return items
    gone, new = _halves(items)
    pairs = _similar(context, workspace, tuple(gone.values()), tuple(new.values()))
    return _with_moves(items, [Move(gone[old], new[other]) for old, other in pairs.items()])


@lru_cache(32)  # The confirmation asks again after each tick.
def _similar(context: Context, workspace: str, gone: tuple[Change, ...], new: tuple[Change, ...]) -> dict[str, str]:
    from recall_tui.snapshots.api.changes import WorkspaceChanges

    with explained():
        return WorkspaceChanges(context.queries, workspace).renames(gone, new)


def _halves(items: Sequence[Item]) -> tuple[dict[str, Change], dict[str, Change]]:
    """Guarded files and files elsewhere keep their own rows, and so does a path that a turn lists twice."""
    gone, new = dict[str, Change](), dict[str, Change]()
    changes = [item for item in items if isinstance(item, Change)]
    if all(change.before for change in changes) or all(change.after for change in changes):
        return gone, new
    listed = Counter(item.path for item in items)
    for item in changes:
        if (item.before and item.after) or listed[item.path] > 1:
            continue
        if not (item.guarded or item.is_folder or is_elsewhere(item.path)):
            (gone if item.before else new)[item.path] = item
    return gone, new


def _same_content(gone: Mapping[str, Change], new: Mapping[str, Change]) -> list[tuple[list[Change], list[Change]]]:
    """All empty files look alike, so their content says nothing."""
    found = defaultdict[tuple[str, bytes], tuple[list[Change], list[Change]]](lambda: ([], []))
    for change in (*gone.values(), *new.values()):
        entry: Entry | None = change.before or change.after
        if entry and entry.oid not in (_EMPTY_BLOB, b""):
            found[entry.kind, entry.oid][change.before is None].append(change)
    return list(found.values())


def _likely_paths(path: str, likely: Mapping[str, list[str]]) -> Iterator[str]:
    for folder in (*ancestors(path), ""):
        for destination in likely.get(folder, ()):
            yield f"{destination}/{path[len(folder) :].lstrip('/')}".lstrip("/")


def _by_name(change: Change) -> list[str]:
    return change.path.split("/")[::-1]


def _with_moves(items: Sequence[Item], moves: Sequence[Move]) -> list[Item]:
    arriving, left = {move.path: move for move in moves}, {move.gone.path for move in moves}
    return [arriving.get(item.path, item) for item in items if item.path not in left]
