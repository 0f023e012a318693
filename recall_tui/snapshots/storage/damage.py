"""Finds which snapshots lack objects. The catalog keeps the answer until objects are lost or come back."""

from collections.abc import Collection, Iterable
from contextlib import closing
from typing import NamedTuple

from recall_tui.files import write_atomically
from recall_tui.snapshots.git import Git
from recall_tui.snapshots.model import Damaged, Snapshot
from recall_tui.snapshots.storage import pack_files
from recall_tui.snapshots.storage.commits import write_commit
from recall_tui.snapshots.storage.objects import Objects, id_lines
from recall_tui.snapshots.storage.pack import PackWriter
from recall_tui.snapshots.storage.store import Store

_EXPIRED = "expired versions"


class Needed(NamedTuple):
    """The objects that the snapshots refer to."""

    present: set[bytes]
    missing: set[bytes]


def needed(store: Store, more: Iterable[bytes] = (), without: Collection[str] = ()) -> Needed:
    """The trees are named beside the commits, so that a lost commit hides nothing that can still be read.

    The snapshots in `without` count as thinned.
    """
    rows = [row._replace(thinned=True) if row.id in without else row for row in store.catalog.since(0)]
    commits = (commit for name, commit in store.catalog.commits().items() if name not in without)
    return _reachable(store, {*more, *commits, *(oid for row in rows for oid in trees_of(row))})


def worth_keeping(store: Store, more: Iterable[bytes] = ()) -> set[bytes]:
    """Beside what is needed, this has all of a thinned snapshot but the versions that have expired."""
    catalog = store.catalog
    thinned = {row.root.oid for row in catalog.select("tree NOT NULL AND git_commit IS NULL") if row.root}
    expired = set(map(bytes.fromhex, catalog.meta(_EXPIRED, [])))
    # An undo merges against what its operation wrote. If no snapshot was taken after that, only the journal names it.
    concluded = {row.operation for row in catalog.select("trigger = 'after' AND tree NOT NULL")}
    cut_short = (op for op in catalog.operations() if op.state == "done" and op.id not in concluded)
    written = {c.after.oid for op in cut_short for c in catalog.changes_of(op.id) if c.after and c.after.oid}
    return needed(store, more).present | written | (_reachable(store, thinned).present - expired if thinned else set())


def expire(store: Store, oids: Collection[bytes]) -> None:
    """These versions go with the next prune, unless a snapshot that is not thinned has them."""
    earlier = set(map(bytes.fromhex, store.catalog.meta(_EXPIRED, [])))
    with closing(Objects(store.git_dir)) as objects:
        store.catalog.set_meta(_EXPIRED, [oid.hex() for oid in objects.sizes({*earlier, *oids})])


def paths_of_files(store: Store, trees: Iterable[bytes]) -> dict[bytes, bytes]:
    """Returns the path of each file below these trees, by its id. Those of the first tree come first."""
    options = ("--objects", "--filter=object:type=blob", "--filter-provided-objects", "--missing=allow-any")
    feed = id_lines(dict.fromkeys(trees))
    lines = Git(store.git_dir).run("rev-list", *options, "--ignore-missing", "--stdin", feed=feed).split(b"\n")
    return {bytes.fromhex(line[:40].decode()): line[41:] for line in lines if line}


def _reachable(store: Store, tips: set[bytes]) -> Needed:
    options = ("--objects", "--no-object-names", "--missing=print", "--ignore-missing", "--stdin")
    lines = Git(store.git_dir).run("rev-list", *options, feed=id_lines(tips)).decode().split()
    present = {bytes.fromhex(line) for line in lines if line[0] != "?"}
    return Needed(present, (tips - present) | {bytes.fromhex(line[1:]) for line in lines if line[0] == "?"})


def assess(store: Store) -> None:
    """Call it under the store's lock."""
    missing, damaged = needed(store).missing, []
    if missing:
        rows = store.catalog.since(0)
        missing -= _rewrite_commits(store, rows, missing)
        with closing(Objects(store.git_dir)) as objects:
            whole = dict.fromkeys(missing, False)
            damaged = [row.id for row in rows if not all(_is_whole(objects, oid, whole) for oid in trees_of(row))]
    if damaged:
        store.damaged.mkdir(exist_ok=True)
        write_atomically(store.missing_list, b"".join(missing))
    else:
        store.missing_list.unlink(missing_ok=True)
    if set(damaged) != store.damaged_snapshots():
        store.catalog.set_meta("damaged snapshots", damaged)
    store.unassessed.unlink(missing_ok=True)


def note_new_packs(store: Store, names: Iterable[str]) -> None:
    """A file that is stored again has its old id, which makes the earlier snapshots of it whole again."""
    missing = store.missing_objects()
    if missing and any(missing & pack_files.ids_in(store.packs / name) for name in names):
        assess(store)


def trees_of(snapshot: Snapshot) -> list[bytes]:
    """Returns those that must be whole. Of a thinned snapshot, that is only the one with the notes and annexes."""
    root = snapshot.root
    return [oid for oid in (b"" if snapshot.thinned else root.oid, root.notes) if oid] if root else []


def _rewrite_commits(store: Store, rows: list[Snapshot], missing: set[bytes]) -> set[bytes]:
    """A commit holds only what the catalog knows of its first snapshot, so writing it again gives the same id."""
    commits, written = store.catalog.commits(), set()
    with PackWriter(store.packs) as pack:
        for row in rows:
            if row.root and commits.get(row.id) in missing and commits[row.id] not in written:
                written.add(write_commit(pack, row.root, row))
    return written


def _is_whole(objects: Objects, tree: bytes, whole: dict[bytes, bool]) -> bool:
    """`whole` remembers every answer, since most trees are shared by many snapshots."""
    if tree not in whole:
        try:
            rows = objects.rows(tree).values()
        except Damaged:
            whole[tree] = False
        else:
            whole[tree] = all(
                _is_whole(objects, row[-20:], whole) if row.startswith(b"40000 ") else whole.get(row[-20:], True)
                for row in rows
            )
    return whole[tree]
