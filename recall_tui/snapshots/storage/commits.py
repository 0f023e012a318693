"""Writes a snapshot as a git commit."""

from recall_tui.snapshots.model import Entry, Snapshot
from recall_tui.snapshots.storage.pack import COMMIT, PackWriter


def write_commit(pack: PackWriter, root: Entry, snapshot: Snapshot) -> bytes:
    """Its tree is exactly the workspace. The notes hang on as a parent, so that git keeps them too."""

    def commit(tree: bytes, parent: bytes, subject: str) -> bytes:
        person = f"recall-tui <> {int(snapshot.time)} +0000"
        lines = [f"tree {tree.hex()}", *([f"parent {parent.hex()}"] if parent else [])]
        lines += [f"author {person}", f"committer {person}", "", subject.replace("\0", ""), ""]
        return pack.add(COMMIT, "\n".join(lines).encode(errors="replace"))

    notes = commit(root.notes, b"", "notes: permission bits and paths left out") if root.notes else b""
    return commit(root.oid, notes, " ".join(filter(None, [snapshot.trigger, snapshot.message, snapshot.session])))
