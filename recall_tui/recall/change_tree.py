"""Arranges changes as a tree of folders, in which a moved folder is one node."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from heapq import heappop, heappush
from os.path import commonprefix
from typing import NamedTuple

from recall_tui.recall.moves import Item, Move, change_of
from recall_tui.snapshots.model import Change
from recall_tui.snapshots.paths import parent_of

_DEEPEST = 12  # Below this, files are listed by their paths, since more indentation would leave no room for names.
_MOST_EDITS = 12  # A folded move shows up to this many edits.


class Folder(NamedTuple):
    """It holds two items or more. A chain of folders with nothing else in them is one node."""

    path: str
    children: tuple["Folder | Change | Move", ...]
    items: tuple[Item, ...]  # These are all that lie below it.
    totals: Counter[str]  # It counts the items by action.
    outside: int
    source: str = ""  # The folder moved here from this path.
    edits: tuple[Item, ...] = ()  # In a moved folder, these did more than move along.

    def carries(self, item: Item) -> bool:
        """Says whether the item moved as a part of this folder."""
        return isinstance(item, Move) and item.gone.path == self.source + item.path[len(self.path) :]


Node = Folder | Change | Move


class Place(NamedTuple):
    depth: int = 0
    parent: str = ""  # This is the path of the folder's row above.
    moved: Folder | None = None  # This is the nearest moved folder around.


TOP = Place()


def shared_folder(paths: Sequence[str]) -> str:
    """Returns the deepest folder that holds all of the paths."""
    return parent_of(commonprefix(paths))  # noqa: RUF071  # The cut at the last slash leaves whole names.


def tree_of(items: Sequence[Item]) -> tuple[Node, ...]:
    return _children(items, "", _moved_folders(items), 0)


def walk(nodes: Sequence[Node], opened: set[str], place: Place = TOP) -> Iterator[tuple[Node, Place]]:
    """Yields the rows that are in sight."""
    for node in nodes:
        yield node, place
        if isinstance(node, Folder):
            inside = Place(place.depth + 1, node.path, node if node.source else place.moved)
            yield from walk(node.children if node.path in opened else _peeking(node), opened, inside)


def folders_in(nodes: Sequence[Node]) -> Iterator[Folder]:
    for node in nodes:
        if isinstance(node, Folder):
            yield node
            yield from folders_in(node.children)


def edits_in(rows: Iterable[object]) -> list[Change]:
    """Returns the changes among the rows that have lines to count."""
    return [change_of(row) for row in rows if isinstance(row, Change) or (isinstance(row, Move) and row.is_edited)]


def opened_within(nodes: Sequence[Node], rows: int) -> set[str]:
    """Opens the outer and smaller folders first, while the tree stays that short. A lone folder always opens."""
    opened, waiting = set(), list[tuple[int, int, str, Folder]]()

    def offer(children: Sequence[Node], depth: int) -> int:
        folders = [child for child in children if isinstance(child, Folder)]
        for folder in folders:
            if not folder.source:
                heappush(waiting, (depth, len(folder.children), folder.path, folder))
        return len(children) + sum(len(_peeking(folder)) for folder in folders)

    shown = offer(nodes, 0)
    while waiting:
        depth, count, path, folder = heappop(waiting)
        if shown + count <= rows or shown == 1:
            opened.add(path)
            shown += offer(folder.children, depth + 1)
    return opened


def _peeking(folder: Folder) -> Sequence[Item]:
    return folder.edits if len(folder.edits) <= _MOST_EDITS else ()


def _children(items: Sequence[Item], parent: str, sources: dict[str, str], depth: int) -> tuple[Node, ...]:
    groups: dict[str | int, list[Item]] = {}
    start = len(parent) + 1 + bool(parent)  # A name has at least one character, and an absolute path starts with `/`.
    for number, item in enumerate(items):
        end = item.path.find("/", start) if depth < _DEEPEST else -1
        groups.setdefault(item.path[:end] if end > 0 else number, []).append(item)
    return tuple(
        _folder(group, str(path), sources, depth) if len(group) > 1 else group[0] for path, group in groups.items()
    )


def _folder(items: list[Item], outermost: str, sources: dict[str, str], depth: int) -> Folder:
    path = chain = shared_folder([item.path for item in items])
    while len(chain) >= len(outermost):
        path, chain = chain if chain in sources else path, parent_of(chain)
    folder = Folder(
        path,
        _children(items, path, sources, depth + 1),
        tuple(items),
        Counter(item.action for item in items),
        sum(item.outside for item in items),
    )
    moved = folder._replace(source=sources.get(path, ""))
    if not moved.source or 2 * sum(map(moved.carries, items)) <= len(items):
        return folder
    return moved._replace(
        edits=tuple(i for i in items if not (isinstance(i, Move) and moved.carries(i)) or i.is_edited)
    )


def _moved_folders(items: Sequence[Item]) -> dict[str, str]:
    """Returns the source of each folder that received several files from one place under their old names."""
    groups = defaultdict[tuple[str, str, str], list[Move]](list)
    for item in items:
        if isinstance(item, Move):
            old, new = item.folders
            # The workspace itself cannot move, so each folder in it counts separately.
            first = "" if old and new else (item.path if old else item.gone.path).partition("/")[0]
            groups[old, new, first].append(item)
    sources = {}
    for (_, new, _), moves in sorted(groups.items(), key=lambda group: len(group[1])):
        destination = shared_folder([move.path for move in moves])
        source = moves[0].gone.path.removesuffix(moves[0].path[len(destination) :])
        if len(moves) > 1 and destination and len(destination) >= len(new) and source != moves[0].gone.path:
            sources[destination] = source
    return sources
