"""What a recall and an undo each want outside the workspace."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import ExitStack, closing, contextmanager
from typing import NamedTuple

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.model import OUT_OF_SEQUENCE, Change, Entry, RestoreRequest, Snapshot, Trigger
from recall_tui.snapshots.paths import contains, is_elsewhere
from recall_tui.snapshots.storage.annexes import roots_of
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.timeline.attribution import Attribution, Edit
from recall_tui.snapshots.timeline.elsewhere import Sighting, WorkElsewhere, claimed_by_others
from recall_tui.snapshots.workspace import Workspace

Present = Callable[[str], Entry | None]


class Wish(NamedTuple):
    roots: Mapping[str, Sighting]
    edits: Mapping[str, Change]  # Each path is to become as it was `before` this edit.
    history: Callable[[Present], Attribution]
    covered: Collection[str] = ()  # Nothing that the session did in these folders is out of reach.
    missed: Collection[str] = ()  # A tool wrote these files before a snapshot could save them.
    is_undo: bool = False  # Only the paths in `edits` are touched. A revert sets it too.


def of_recall(workspace: Workspace, request: RestoreRequest, target: Snapshot) -> Wish | None:
    operation = workspace.store.catalog.operation(target.operation) if target.trigger is Trigger.BEFORE else None
    if operation is not None and operation.state != "done":  # The timeline has no edits of it, but its journal does.
        return of_undo(workspace, operation.id, workspace.store.catalog.changes_of(operation.id))
    if not target.session or target.trigger in (Trigger.MANUAL, *OUT_OF_SEQUENCE):
        return None
    work = WorkElsewhere(workspace.store.catalog, workspace.objects, request, target)

    def history(present: Present) -> Attribution:
        with neighbours(workspace, work.roots) as found:
            return work.history(present, claimed_by_others(found, target.time))

    return Wish(work.roots, work.first_edits(), history, work.covered, work.missed)


@contextmanager
def neighbours(workspace: Workspace, roots: Collection[str]) -> Iterator[dict[Catalog, Objects]]:
    """Yields the timelines of the other workspaces that overlap these roots."""
    with ExitStack() as stack:
        yield {
            store.catalog: stack.enter_context(closing(Objects(store.git_dir)))
            for store in workspace.surroundings.stores()
            if store.folder != workspace.store.folder
            if any(contains(store.workspace, root) or contains(root, store.workspace) for root in roots)
        }


def of_undo(workspace: Workspace, undone: str, journal: Sequence[Change]) -> Wish | None:
    catalog = workspace.store.catalog
    made = [change for change in journal if is_elsewhere(change.path)]
    operation = catalog.operation(undone) if made else None
    if operation is None or (safety := catalog.snapshot(operation.before)) is None:
        return None
    held = roots_of(workspace.objects, safety.root)
    made = [change for change in made if held.holder(change.path)]  # The rest are folders on the way to a root.

    def history(present: Present) -> Attribution:
        since = {change.path: Edit(change.after, present(change.path)) for change in made}
        outside = {path: [edit] for path, edit in since.items() if edit.before != edit.after}
        trails = {change.path: [Edit(change.before, change.after), since[change.path]] for change in made}
        return Attribution(outside, set(), {}, trails)

    roots = {root: Sighting(safety, held.found(root)) for root in held}
    return Wish(roots, {change.path: change for change in made}, history, is_undo=True)
