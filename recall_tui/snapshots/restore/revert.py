"""Plans a revert: one turn's or step's changes go, and all other work stays."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from math import inf

from recall_tui.errors import Refused, UsageError
from recall_tui.snapshots.capture.live import RefreshOptions
from recall_tui.snapshots.model import Change, Progress, RestoreRequest, Selection, SkipReason, Snapshot, thinned
from recall_tui.snapshots.paths import ancestors, within
from recall_tui.snapshots.restore import hunks, revert_elsewhere, wishes
from recall_tui.snapshots.restore.databases import files_of, find_databases, is_essential
from recall_tui.snapshots.restore.git.goals import Files, with_git_since
from recall_tui.snapshots.restore.guard_rule import as_merged
from recall_tui.snapshots.restore.inverse import Inverse, Runs
from recall_tui.snapshots.restore.merge import Merger
from recall_tui.snapshots.restore.moves import Moves, find_moves
from recall_tui.snapshots.restore.planning import ExecutablePlan, Planner, is_folder
from recall_tui.snapshots.restore.selection import chooser
from recall_tui.snapshots.restore.unsaved import Unsaved
from recall_tui.snapshots.storage.annexes import Annex, is_annexed
from recall_tui.snapshots.storage.trees import Tree, compare, shallow
from recall_tui.snapshots.timeline.attribution import Attribution, attribute
from recall_tui.snapshots.timeline.work import Work, doubtful_paths, unsaved_paths, work_of
from recall_tui.snapshots.workspace import Workspace


def plan_revert(
    workspace: Workspace, request: RestoreRequest, start: Snapshot, progress: Progress, changing: Collection[str]
) -> ExecutablePlan:
    """`start` is the snapshot of the message, or the one just before the step."""
    revert = _Revert(workspace, request, start, progress)
    since = wishes.of_recall(workspace, request, start)

    def finish(leaving: Collection[str]) -> ExecutablePlan:
        planned = revert.plan(changing, leaving)
        planned = planned._replace(plan=planned.plan._replace(request=request))
        return revert_elsewhere.extended(workspace, planned, since, revert.work, changing, leaving)

    if steps := {edit.by for edit in revert.work.edits if edit.path.startswith(Annex.GIT.prefix)}:
        return with_git_since(
            workspace, request, start, Files(revert.now.root, revert.pinned, finish), since, (), steps
        )
    return finish(())


class _Revert:
    def __init__(self, workspace: Workspace, request: RestoreRequest, start: Snapshot, progress: Progress) -> None:
        assert start.root is not None
        self._workspace, self._request, self._start = workspace, request, start
        catalog, objects = workspace.store.catalog, workspace.objects
        self.work = work_of(catalog, objects, start, request.session)
        if self.work.thinned:
            raise thinned()
        self.pinned = sorted({change.path for change in self.work.net if not is_annexed(change.path)})
        self.now = Tree(objects, workspace.current_tree(RefreshOptions(self.pinned), progress))
        self._then, self._left_out = Tree(objects, start.root), workspace.left_out()
        self._runs = _chosen_runs(workspace, self.work, request.hunks)
        end = catalog.at(self.work.positions[1])
        self._end, self._end_time = (end and end.root) or start.root, end.time if end else inf

    def plan(self, changing: Collection[str], leaving: Collection[str]) -> ExecutablePlan:
        """`leaving` are the repositories that the same operation removes."""
        blocked: set[str] = set()
        while True:
            planned, carried = self._plan_without(blocked, changing, leaving)
            # A renamed file must not lose its new name unless it gets the old one back.
            paths = {change.path for change in planned.changes}
            if not (split := {new for new, old in carried.items() if (new in paths) != (old in paths)}):
                return planned
            blocked |= split

    def _plan_without(
        self, blocked: Collection[str], changing: Collection[str], leaving: Collection[str]
    ) -> tuple[ExecutablePlan, dict[str, str]]:
        workspace, catalog = self._workspace, self._workspace.store.catalog
        inverse = Inverse(workspace, self._runs, self._end, self.now)
        selection = _under_present_names(self._request.selection, inverse.moved)
        inverse.work_out(chooser(selection), blocked)
        unsaved = unsaved_paths(catalog, workspace.objects, self.work)
        differences = [*inverse.changes.values(), *self._missing_parents(inverse), *self._unsaved(unsaved, inverse)]
        databases = find_databases(workspace, differences, self._left_out)
        planner = Planner(self._request._replace(selection=selection), self.now, differences, databases)
        self._spare_the_unsaved(planner, unsaved)
        for path in inverse.conflicts:
            entry = self.now.get(path)
            planner.leave(path, (entry and entry.reason) or SkipReason.LATER_WORK)
        doubtful = doubtful_paths(catalog, workspace.objects, self._start, self.work)
        doubtful |= {place for path, place in inverse.moved.items() if path in doubtful}
        self._apply_the_guard_rule(planner)
        planner.attribute(Attribution({}, doubtful, {}, {}), Merger(workspace))
        self._keep_databases_of_one_moment(planner, databases)
        planner.keep_out(self._then)
        return planner.finish(workspace, self.pinned, changing, (), leaving), inverse.carried

    def _missing_parents(self, inverse: Inverse) -> Iterator[Change]:
        """A file may come back into a folder that has been removed since."""
        above = {folder for path, change in inverse.changes.items() if change.after for folder in ancestors(path)}
        for folder in above - inverse.changes.keys():
            if self.now.get(folder) is None and is_folder(entry := shallow(self._then.get(folder))):
                yield Change(folder, None, entry)

    def _unsaved(self, paths: Collection[str], inverse: Inverse) -> Iterator[Change]:
        """These changed during the work, but a snapshot left them out. The planner lists each with its reason."""
        for path in set(paths) - self._runs.keys():
            now, then = shallow(self.now.get(path)), shallow(self._then.get(path))
            if now != then and any(entry and entry.reason for entry in (now, then)):
                yield Change(path, now, then)
            elif now != then:
                inverse.conflicts.add(path)

    def _spare_the_unsaved(self, planner: Planner, paths: Collection[str]) -> None:
        """The work may have moved a file that no snapshot holds, and it would then look like a new one."""
        workspace, start = self._workspace, self._start
        differences = list(compare(workspace.objects, self.now.root, start.root))
        unsaved = Unsaved(workspace.store.workspace, self._then, start.time, differences, self._left_out)
        moves = find_moves(workspace, start, self.now.root, differences, unsaved)
        # A write to a path that stays left out is no edit on the timeline, so only its time ties it to the work.
        during = Unsaved(workspace.store.workspace, self._then, start.time, differences, self._left_out, self._end_time)
        written = [item for item in during.lost() if not item.gone and item.reason is not SkipReason.PROTECTED]
        planner.spare(
            [item for item in unsaved.lost() if item.path in paths or item in written],
            Moves(
                [path for path in moves.staying if path in planner.changes],
                {path: places for path, places in moves.found.items() if path in paths},
            ),
            during.in_doubt(),
        )

    def _apply_the_guard_rule(self, planner: Planner) -> None:
        if guarded := [change for change in planner.changes.values() if change.guarded]:
            catalog, objects = self._workspace.store.catalog, self._workspace.objects
            history = attribute(catalog, objects, self._request, self._start, self.now.root, ())
            planner.guard(self._then, as_merged(history, guarded))

    def _keep_databases_of_one_moment(self, planner: Planner, databases: Sequence[str]) -> None:
        """Later work may have changed only the log, or only the main file. Neither fits the other's earlier state."""
        for files in map(files_of, databases):
            results = {p: planner.changes[p].after if p in planner.changes else self.now.get(p) for p in files}
            if any(results[path] != self._then.get(path) for path in filter(is_essential, files)):
                for path in planner.changes.keys() & files:
                    planner.leave(path, SkipReason.LATER_WORK)
        for folder, paths in planner.data_directories().items():
            differences = compare(self._workspace.objects, self.now.get(folder), self._then.get(folder), folder)
            wanted = {change.path: change.after for change in differences if change.guarded}
            if any(path not in paths or planner.changes[path].after != entry for path, entry in wanted.items()):
                for path in paths:
                    planner.leave(path, SkipReason.INCOMPLETE_DATABASE)


def _under_present_names(selection: Selection, moved: dict[str, str]) -> Selection:
    """The user may name a file as `show` does, although it has been renamed since."""
    renamed = [place for path, place in moved.items() if within(path, selection.only)]
    return selection._replace(only=(*selection.only, *renamed))


def _chosen_runs(workspace: Workspace, work: Work, chosen: Sequence[tuple[str, int]]) -> Runs:
    runs: dict[str, list[Change]] = defaultdict(list)
    for run in work.net:
        if not is_annexed(run.path):
            runs[run.path].append(run)
    if chosen and not work.ended:
        raise Refused("It has not ended, so its hunks may yet change.", "Wait for its end, or take whole files.")
    for path in dict(chosen):
        numbers = {number for other, number in chosen if other == path}
        runs[path] = list(_only_hunks(workspace, path, runs[path], numbers))
    return dict(runs)


def _only_hunks(workspace: Workspace, path: str, runs: Sequence[Change], numbers: set[int]) -> Iterator[Change]:
    """Each run is cut down to the chosen hunks, as if the others had been there before it."""
    counted = 0
    for run in runs:
        count = 0 if run.is_folder else len(hunks.hunks_of(workspace, run))
        own = {number - counted for number in numbers if counted < number <= counted + count}
        counted += count
        if own and len(own) < count and not run.is_divisible:
            raise UsageError("{path} changed its type, so it goes back whole.", "Take the whole file.", path=path)
        if own:
            yield run._replace(before=hunks.without_hunks(workspace, run, own))
    if not counted:
        raise UsageError("It changed no lines of {path}.", "`recall-tui show` prints what it did.", path=path)
    if max(numbers) > counted:
        raise UsageError(
            "{path} has no hunk {number}: its last is {count}.",
            "`recall-tui show` prints what it did.",
            path=path,
            number=max(numbers),
            count=counted,
        )
