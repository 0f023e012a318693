"""What a recall and an undo each want the workspace to become."""

from collections.abc import Callable, Collection

from recall_tui.errors import Notice, notice
from recall_tui.snapshots import web_plugin_import
from recall_tui.snapshots.model import (
    Change,
    Entry,
    NotFound,
    RestoreRequest,
    SkipReason,
    Snapshot,
    SnapshotStatus,
    Trigger,
)
from recall_tui.snapshots.restore import attribution
from recall_tui.snapshots.restore.attribution import Attribution, Edit
from recall_tui.snapshots.restore.merge import Merger
from recall_tui.snapshots.restore.planning import Excluded, ExecutablePlan, Planner
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.trees import Tree, compare, shallow

Look = Callable[[Collection[str]], Entry]  # the workspace now, with these paths in even if git ignores them

_WITHOUT_TURNS = (Trigger.MANUAL, Trigger.BEFORE, Trigger.AFTER)


class Navigator:
    def __init__(self, store: Store, objects: Objects, excluded: Excluded) -> None:
        self._store, self._objects, self._excluded = store, objects, excluded
        self._merger = Merger(store, objects)

    def snapshot(self, name: str) -> Snapshot:
        snapshot = self._store.catalog.snapshot(name)
        if snapshot is None or snapshot.root is None:
            raise NotFound("The snapshot {name} has been deleted.", "Pick another one.", name=name)
        return snapshot

    def to_snapshot(
        self, request: RestoreRequest, current_tree: Look, head: Callable[[], str], busy: Collection[str]
    ) -> ExecutablePlan:
        target = self.snapshot(request.target)
        now = current_tree(())
        differences = list(compare(self._objects, now, target.root))
        if held := self._held_but_ignored(target, differences):
            differences = list(compare(self._objects, now := current_tree(held), target.root))
        present = Tree(self._objects, now)
        if target.trigger is Trigger.IMPORTED:
            differences = web_plugin_import.spare_uncertain(self._store, self._objects, target, present, differences)
        planner = Planner(request, present, differences)
        for path, reason in target.missed:
            planner.leave(path, reason)
        if (planner.steps or request.selection.outside == "keep") and target.trigger not in _WITHOUT_TURNS:
            stretches = attribution.stretches(self._store.catalog, request, target, now, busy)
            if len(stretches) > 1 or not all(stretch.own for stretch in stretches):
                planner.attribute(attribution.history(self._objects, stretches), self._merger)
        return planner.finish(self._excluded, _notices(target, head()))

    def back_from(self, request: RestoreRequest, current_tree: Look) -> ExecutablePlan:
        """Only the operation's own paths. What has happened to them since is outside."""
        steps = self._store.catalog.steps(request.target)
        present = Tree(self._objects, current_tree([step.path for step in steps]))
        differences, history = [], Attribution({}, set())
        for path, before, after, _ in steps:
            if (now := shallow(present.get(path))) != before:
                differences.append(Change(path, now, before))
                if now != after:
                    history.outside[path] = [Edit(after, now)]
        planner = Planner(request, present, differences)
        planner.attribute(history, self._merger)
        return planner.finish(self._excluded, ())

    def _held_but_ignored(self, target: Snapshot, differences: list[Change]) -> list[str]:
        assert target.root is not None
        tree, held = Tree(self._objects, target.root), []
        for path, now, then, _ in differences:
            if now is not None and now.reason is SkipReason.IGNORED and then is not None and then.kind != "skipped":
                below = compare(self._objects, None, tree.get(path), path)
                held += [path, *(change.path for change in below if change.after and not change.after.reason)]
        return held


def _notices(target: Snapshot, head: str) -> list[Notice]:
    notices = []
    if target.trigger is Trigger.IMPORTED:
        notices.append(notice("The web plugin took this snapshot. It may hold the agent's first edit."))
    elif target.status is SnapshotStatus.LATE:
        notices.append(notice("This snapshot is late. It may hold the agent's first edits."))
    if target.head != head and target.trigger is not Trigger.IMPORTED:
        notices.append(
            notice(
                "HEAD has moved from {then} to {now}. Only files go back; your git repository is not touched.",
                then=target.head[:8] or "-",
                now=head[:8] or "-",
            )
        )
    return notices
