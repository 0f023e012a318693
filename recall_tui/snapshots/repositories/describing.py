"""Says what moved in the user's repositories between two states. Nothing here leads to a restore."""

from collections.abc import Callable, Collection, Sequence

from recall_tui.snapshots.catalog.spans import OPEN
from recall_tui.snapshots.model import OUT_OF_SEQUENCE, Entry, GitMove, Selection, Snapshot, Trigger
from recall_tui.snapshots.repositories import history
from recall_tui.snapshots.repositories.history import Moment
from recall_tui.snapshots.repositories.inquiry import Inquiry
from recall_tui.snapshots.repositories.planning import Beyond, GitPlanner
from recall_tui.snapshots.repositories.stored import GitState
from recall_tui.snapshots.storage.annexes import Annex
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.timeline import edits
from recall_tui.snapshots.timeline.attribution import annex_rows
from recall_tui.snapshots.timeline.work import Work


def of_work(store: Store, objects: Objects, work: Work) -> tuple[GitMove, ...]:
    steps = {edit.by for edit in work.edits if edit.path.startswith(Annex.GIT.prefix)}
    if (work.with_steps and not steps) or not (start := store.catalog.at(work.positions[0])) or not start.root:
        return ()
    edits.index(store.catalog, objects, start.position)
    rows = annex_rows(store.catalog, Annex.GIT, *work.positions)
    intervals = [(row.position, row.key in steps or not work.with_steps) for row in rows]
    moments = [Moment(start.position, GitState(objects, start.root))]
    moments += history.load(store.catalog, objects, intervals, each=True)
    return _moves(store, objects, start.root, moments, only_own=True)


def between(
    store: Store,
    objects: Objects,
    points: Sequence[Snapshot | None],
    read_now: Callable[[Collection[str]], Entry],
) -> tuple[GitMove, ...]:
    """Among the two points, None stands for now, which `read_now` reads with these other folders."""
    if any(point and point.trigger is Trigger.IMPORTED for point in points):
        return ()
    positions = [point.position if point else OPEN for point in points]
    states = [point.root if point and point.root else read_now(()) for point in points]
    ends = [Moment(position, GitState(objects, state)) for position, state in zip(positions, states, strict=True)]
    passed: list[Moment] = []
    if not any(point and point.trigger in OUT_OF_SEQUENCE for point in points):
        edits.index(store.catalog, objects, min(positions))
        rows = annex_rows(store.catalog, Annex.GIT, min(positions), max(positions))
        passed += history.load(store.catalog, objects, [(row.position, True) for row in rows], each=True)
    if OPEN in positions and (folders := history.first_sightings([*ends, *passed])):
        ends[positions.index(OPEN)] = Moment(OPEN, GitState(objects, read_now(folders)))
    ordered = [ends[0], *passed[:: 1 if positions[0] < positions[1] else -1], ends[1]]
    return _moves(store, objects, states[0], [Moment(at, m.state) for at, m in enumerate(ordered)], only_own=False)


def _moves(
    store: Store, objects: Objects, start: Entry, moments: Sequence[Moment], *, only_own: bool
) -> tuple[GitMove, ...]:
    first, later = history.with_folders(moments[0].state, moments[1:], history.first_sightings(moments))
    if not later:
        return ()
    later = later if only_own else [(later[-1][0], True)]
    with store.scratch_folder() as scratch:
        inquiry = Inquiry(store, objects, later[-1][0], scratch, is_present=False)
        planner = GitPlanner(inquiry, store.workspace, Selection(), Beyond(), restoring=False)
        planner.since_snapshot(start, first, later, only_own=only_own)
    moves = planner.finish(lambda _: True).moves
    return tuple(move._replace(fate="keep", reason=None, optional=False, must_choose=False) for move in moves)
