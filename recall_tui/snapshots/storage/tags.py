"""A store's tags. Each is named by a snapshot's id, so that plain git finds it, and so does a catalog that lost it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.model import Entry, Snapshot, SnapshotStatus, Trigger

_PACKED = re.compile(rb"^([0-9a-f]{40}) refs/tags/(.+)$", re.MULTILINE)
_SNAPSHOT_ID = re.compile(r"[0-9a-f]{12}")


def read(git_dir: Path) -> dict[str, bytes]:
    """Returns the commit of each tag. git itself would pass over a tag whose commit it cannot read."""
    lines = [b""]
    with suppress(FileNotFoundError):
        lines.append((git_dir / "packed-refs").read_bytes())
    for loose in filter(Path.is_file, (git_dir / "refs" / "tags").iterdir()):
        lines.append(b"%s refs/tags/%s" % (loose.read_bytes().strip(), loose.name.encode(errors="replace")))
    found = _PACKED.findall(b"\n".join(lines))
    return {name.decode(errors="replace"): bytes.fromhex(commit.decode()) for commit, name in found}


def adopt_strays(git_dir: Path, catalog: Catalog) -> dict[str, bytes]:
    """Enter the snapshots that only a tag knows of. Returns the other unknown tags that are worth keeping."""
    known = catalog.ids()
    strays = {name: commit for name, commit in read(git_dir).items() if name not in known}
    if not strays:
        return {}
    ours = {name: commit for name, commit in strays.items() if _SNAPSHOT_ID.fullmatch(name)}
    with catalog.transaction():
        for snapshot in sorted(_recover(git_dir, catalog, ours), key=lambda snapshot: snapshot.time):
            catalog.add(snapshot, strays.pop(snapshot.id))
    # A tag of the user's own goes only with the snapshot that it names. An unreadable one of ours may yet be healed.
    alive = set(catalog.commits().values())
    return {name: commit for name, commit in strays.items() if commit in alive or (alive and name in ours)}


def _recover(git_dir: Path, catalog: Catalog, tags: Mapping[str, bytes]) -> Iterator[Snapshot]:
    from recall_tui.snapshots.git import Git

    git, explained = Git(git_dir), set(catalog.commits().values())
    for name, commit in tags.items():
        code, output = git.attempt("rev-list", "--max-count=2", "--format=%T %ct %s", commit.hex())
        if code:
            continue
        # Each commit gives two lines. The second commit, if there is one, holds the notes.
        own, *parents = output.decode(errors="replace").splitlines()[1::2]
        tree, time, *subject = own.split(" ")
        notes = bytes.fromhex(parents[0][:40]) if parents and "notes: " in parents[0] else b""
        # Snapshots of the same files share a commit, whose subject describes only the first of them.
        is_message = len(subject) == 3 and subject[0] == Trigger.MESSAGE and commit not in explained
        message, session = subject[1:] if is_message else ("", "")
        explained.add(commit)
        # Whether a tool had already run by then was known only to the catalog.
        status = SnapshotStatus.LATE if message else SnapshotStatus.EXACT
        root = Entry("folder", 0o700, bytes.fromhex(tree), notes)
        yield Snapshot(name, catalog.workspace, 0, int(time), Trigger.RECOVERED, status, root, session, message)
