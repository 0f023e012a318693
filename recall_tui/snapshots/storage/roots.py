"""How a snapshot holds what lies outside the workspace.

A *root* is a file or a folder that the snapshot looked at. It goes by its absolute path, and a folder's ends in a
slash. The annex has one folder for each root, named after it, whose only entry is what was found there:

    %2Fhome%2Fme%2F.bashrc/found        a file
    %2Fsrv%2Flib%2F/found/…             a folder, stored like a workspace
    %2Fhome%2Fme%2Fnew.txt/             nothing was there

A root that a snapshot lacks was not looked at. So its first appearance is no change, and nor is its disappearance.
"""

import os
from collections.abc import Iterator, Mapping
from urllib.parse import quote_from_bytes, unquote_to_bytes

from recall_tui.snapshots.model import Change, Entry
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.pack import PackWriter
from recall_tui.snapshots.storage.trees import Listing, Tree, compare, write_folder

_FOUND = "found"


def is_folder_root(root: str) -> bool:
    return root.endswith("/")


def folder_root(folder: str) -> str:
    return folder.replace(os.sep, "/").rstrip("/") + "/"


class Roots:
    """Reads the roots of one snapshot. `annex` is None if it has none."""

    def __init__(self, objects: Objects, annex: Entry | None) -> None:
        self._objects, self._listing = objects, Listing(objects, annex)
        self._names = {os.fsdecode(unquote_to_bytes(name)): name for name in self._listing.names()}
        self.folders = sorted(filter(is_folder_root, self._names))  # An outer one comes before those in it.
        self._trees: dict[str, Tree] = {}

    def __contains__(self, root: str) -> bool:
        return root in self._names

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def found(self, root: str) -> Entry | None:
        return self._tree(root).get(_FOUND)

    def holder(self, path: str) -> str | None:
        """Returns the root that knows the most about this path."""
        around = (root for root in reversed(self.folders) if f"{path}/".startswith(root))
        return path if path in self else next(around, None)

    def get(self, path: str) -> Entry | None:
        """It is None too if no root holds the path."""
        root = self.holder(path)
        return self._tree(root).get(_FOUND + path[len(root.rstrip("/")) :]) if root else None

    def changes_to(self, later: "Roots") -> list[Change]:
        """Roots can overlap. Then one that holds a path as an ordinary file outranks the others."""
        changes: dict[str, Change] = {}
        for root in sorted(self._names.keys() & later._names.keys()):
            for change in compare(self._objects, self._tree(root).root, later._tree(root).root):
                path = root.rstrip("/") + change.path.removeprefix(_FOUND)
                known = changes.get(path)
                if not known or known.guarded or any(side and side.reason for side in (known.before, known.after)):
                    changes[path] = change._replace(path=path)
        return list(changes.values())

    def _tree(self, root: str) -> Tree:
        if root not in self._trees:
            self._trees[root] = Tree(self._objects, self._listing.get(self._names[root]) or Entry("skipped"))
        return self._trees[root]


def write_root(pack: PackWriter, objects: Objects, root: str, found: Entry | None) -> Entry:
    """Returns the folder that stands for a root in the annex. A single file is guarded."""
    return write_folder(pack, objects, {_FOUND.encode(): found} if found else {}, guarded=not is_folder_root(root))


def write_annex(pack: PackWriter, objects: Objects, written: Mapping[str, Entry]) -> Entry:
    """`written` has what `write_root` returned for each root."""
    named = {quote_from_bytes(os.fsencode(root), safe="").encode(): folder for root, folder in written.items()}
    return write_folder(pack, objects, named)
