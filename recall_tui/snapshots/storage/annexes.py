"""What a snapshot holds beside the workspace's files.

An annex is a stored folder that hangs in the top folder's notes tree, as `NAME` with its own notes as `NAME.notes`. So
it is part of the snapshot's state and is kept alive with it, while the commit's tree stays exactly the workspace. Its
paths are attributed like any other, under a prefix that no path in a workspace can have.
"""

from collections.abc import Iterator, Mapping
from enum import Enum

from recall_tui.snapshots.model import Change, Entry
from recall_tui.snapshots.paths import is_elsewhere
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.pack import TREE, PackWriter
from recall_tui.snapshots.storage.roots import Roots
from recall_tui.snapshots.storage.trees import compare, folder_row


class Annex(Enum):
    ELSEWHERE = b"elsewhere", "/"  # Its paths are absolute, and `roots.py` has its layout.
    GIT = b"git", "//git/"  # This is the state of the user's repositories.

    def __init__(self, row_name: bytes, prefix: str) -> None:
        self.row_name, self.prefix = row_name, prefix


def is_annexed(path: str) -> bool:
    return path.startswith("/") or is_elsewhere(path)


def attach(pack: PackWriter, objects: Objects, root: Entry, annexes: Mapping[Annex, Entry]) -> Entry:
    """`root` has no annex yet."""
    if not annexes:
        return root
    rows = dict(objects.rows(root.notes)) if root.notes else {}
    for annex, folder in annexes.items():
        parts = {annex.row_name: folder.oid, annex.row_name + b".notes": folder.notes}
        rows |= {name: folder_row(name, oid) for name, oid in parts.items() if oid}
    # git sorts a folder as if its name ended in a slash.
    data = b"".join(rows[name] for name in sorted(rows, key=lambda name: name + b"/" * rows[name].startswith(b"4")))
    objects.remember(notes := pack.add(TREE, data), data)
    return root._replace(notes=notes)


def folder_of(objects: Objects, root: Entry | None, annex: Annex) -> Entry | None:
    rows = objects.rows(root.notes) if root and root.notes else {}
    if annex.row_name not in rows:
        return None
    return Entry("folder", 0o700, rows[annex.row_name][-20:], rows.get(annex.row_name + b".notes", b"")[-20:])


def roots_of(objects: Objects, state: Entry | None) -> Roots:
    return Roots(objects, folder_of(objects, state, Annex.ELSEWHERE))


def compare_annex(objects: Objects, before: Entry | None, after: Entry | None, annex: Annex) -> Iterator[Change]:
    """`before` and `after` are whole states. The paths have the annex's prefix."""
    old, new = folder_of(objects, before, annex), folder_of(objects, after, annex)
    if old != new and annex is Annex.ELSEWHERE:
        yield from Roots(objects, old).changes_to(Roots(objects, new))
    elif old != new:
        yield from (change._replace(path=annex.prefix + change.path) for change in compare(objects, old, new))
