"""Which other folders' repositories a plan covers, and which of the moves there are another session's."""

import os
from collections.abc import Collection, Iterable, Iterator, Mapping

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.model import RestoreRequest, Snapshot
from recall_tui.snapshots.repositories.actions import read_journal
from recall_tui.snapshots.restore import wishes
from recall_tui.snapshots.storage.annexes import Annex, roots_of
from recall_tui.snapshots.storage.roots import is_folder_root
from recall_tui.snapshots.timeline import edits
from recall_tui.snapshots.timeline.elsewhere import Sighting
from recall_tui.snapshots.timeline.lineage import Lineage
from recall_tui.snapshots.workspace import Workspace


def sighted(
    workspace: Workspace, request: RestoreRequest, target: Snapshot, roots: Mapping[str, Sighting]
) -> dict[str, Sighting]:
    """Returns the folders among the roots, and those in which the conversation's own operations have moved only git."""
    catalog, found = workspace.store.catalog, [*roots.items()]
    for operation in catalog.operations(target.time):
        if operation.state != "done" or not any(read_journal(workspace.store, operation.id)):
            continue
        if operation.session in Lineage(catalog).conversation([request.session]):
            found += held_by(workspace, catalog.snapshot(operation.before)).items()
    return folders_among(found)


def folders_among(roots: Iterable[tuple[str, Sighting]]) -> dict[str, Sighting]:
    """Returns those that were captured, each with its first sighting."""
    newest_first = sorted(roots, key=lambda item: -item[1].snapshot.position)
    return {
        root: seen for root, seen in newest_first if is_folder_root(root) and not (seen.found and seen.found.reason)
    }


def held_by(workspace: Workspace, snapshot: Snapshot | None) -> dict[str, Sighting]:
    held = roots_of(workspace.objects, snapshot and snapshot.root)
    return {root: Sighting(snapshot, held.found(root)) for root in held.folders if snapshot}


def claimed_by_others(workspace: Workspace, roots: Collection[str], target: Snapshot) -> set[int]:
    """Returns the positions of the intervals with a move that a session whose workspace is there has as its own."""
    claims: set[tuple[bytes, str]] = set()
    with wishes.neighbours(workspace, roots) as neighbours:
        for catalog, objects in neighbours.items():
            first = edits.index_from(catalog, objects, target.time)
            claims.update(written for _, written in _written(catalog, first, "kind NOT NULL"))
    own = _written(workspace.store.catalog, target.position, "kind = 'step'") if claims else ()
    return {position for position, written in own if written in claims}


def _written(catalog: Catalog, since: int, where: str) -> Iterator[tuple[int, tuple[bytes, str]]]:
    """Each timeline has its own path for a repository, so a file in it goes by its name and its content."""
    prefix = Annex.GIT.prefix.encode()
    for position, path, after in catalog.database.run(
        "SELECT position, path, after FROM edits"
        f" WHERE position > ? AND path > ? AND path < ? AND after LIKE 'file %' AND {where}",
        since,
        prefix,
        prefix + b"\xff",
    ):
        yield position, (os.path.basename(path), after)
