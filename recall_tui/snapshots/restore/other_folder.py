"""Plans one of the other folders that a session worked in, by the workspace's own rules but for one.

People go on working in such a folder without the session. So what only they changed is left without asking.
"""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple, TypeVar

from recall_tui.errors import Notice
from recall_tui.snapshots.model import Change, Entry, Lost, RestoreRequest, Selection, Skipped, SkipReason
from recall_tui.snapshots.paths import within
from recall_tui.snapshots.restore.databases import find_databases
from recall_tui.snapshots.restore.merge import Merger
from recall_tui.snapshots.restore.moves import find_moves
from recall_tui.snapshots.restore.planning import Planner, is_folder
from recall_tui.snapshots.restore.unsaved import Unsaved
from recall_tui.snapshots.restore.wishes import Wish
from recall_tui.snapshots.storage.trees import Tree, compare, shallow
from recall_tui.snapshots.timeline.attribution import Attribution, Edit
from recall_tui.snapshots.workspace import Workspace

Value = TypeVar("Value")
Row = TypeVar("Row", Change, Skipped, Lost)

_NOTHING = Entry("link")  # This stands for a folder that is not there, since any other kind of entry lists as empty.


class Part(NamedTuple):
    """This is one root's share of a plan. Its paths are absolute."""

    changes: Sequence[Change] = ()  # Parents come first.
    rows: Sequence[Change] = ()
    skipped: Sequence[Skipped] = ()
    lost: Sequence[Lost] = ()
    notices: Sequence[Notice] = ()


class OtherFolder:
    def __init__(
        self,
        workspace: Workspace,
        wish: Wish,
        root: str,
        now: Entry | None,
        inner: Collection[str],
        leaving: Collection[str],
    ) -> None:
        """`inner` are the roots in it, which have plans of their own. `leaving` are the repositories that go."""
        self._wish, self._root, self._name, self._now = wish, root, root[:-1], now
        self._workspace = workspace.seen_from(root)
        self._leaving = leaving
        self._inner = set(self._relative(path[:-1] for path in inner))
        self._edits = {path: edit for path, edit in self._below(wish.edits).items() if not within(path, self._inner)}

    def plan(self, request: RestoreRequest, history: Attribution, changing: Collection[str]) -> Part:
        """The paths in the request's selection, and all the others, are absolute."""
        selection, (sighted, then) = self._selection(request.selection), self._wish.roots[self._root]
        if selection is None or (then is None and not self._edits):
            return Part()
        if reason := self._why_it_stays(history):
            return Part(skipped=[Skipped(self._name, reason)] if self._edits else [])
        workspace, now, then = self._workspace, self._now or _NOTHING, then or _NOTHING
        present, saved = Tree(workspace.objects, now), Tree(workspace.objects, then)
        seen = [] if self._wish.is_undo else list(compare(workspace.objects, now, then))
        seen = [change for change in seen if not within(change.path, self._inner)]
        others = [change for change in seen if change.path not in self._edits]
        own = (Change(p, shallow(present.get(p)), e.before, guarded=e.guarded) for p, e in self._edits.items())
        differences = [*others, *(change for change in own if change.before != change.after)]

        request = request._replace(workspace=workspace.store.workspace, selection=selection)
        left_out = [item for item in workspace.left_out() if not within(item.path, self._inner)]
        planner = Planner(request, present, differences, find_databases(workspace, differences, left_out))
        if not self._wish.is_undo:
            unsaved = Unsaved(request.workspace, saved, sighted.time, seen, left_out)
            moves = find_moves(workspace, sighted._replace(root=then), now, seen, unsaved)
            planner.spare(unsaved.lost(), moves, unsaved.in_doubt())
        outside = self._below(history.outside) | {c.path: [Edit(c.after, c.before)] for c in others}
        for change in [] if selection.only else others:
            planner.leave(change.path, SkipReason.KEPT)
        unseen = set(self._relative(history.unseen))
        history = Attribution(outside, unseen, self._below(history.by), self._below(history.trails))
        planner.guard(saved, history, is_undo=self._wish.is_undo)
        planner.attribute(history, Merger(workspace))
        planner.keep_out(saved)
        planned = planner.finish(workspace, (), self._relative(changing), (), self._relative(self._leaving))
        plan, absolute = planned.plan, self._absolute
        changes = self._with_the_folder_itself(absolute(planned.changes), present)
        return Part(changes, absolute(plan.changes), absolute(plan.skipped), absolute(plan.lost), plan.notices)

    def _why_it_stays(self, history: Attribution) -> SkipReason | None:
        if self._now is None:  # If someone else has removed it, a few files in an empty folder would be of no use.
            is_own = self._name in self._wish.edits and not history.outside.get(self._name)
            return None if is_own else SkipReason.KEPT
        return self._now.reason

    def _with_the_folder_itself(self, changes: list[Change], present: Tree) -> list[Change]:
        if (edit := self._wish.edits.get(self._name)) is None or not changes:
            return changes
        if self._now is None:
            return [
                Change(self._name, None, edit.before if is_folder(edit.before) else Entry("folder", 0o700)),
                *changes,
            ]
        going = {*self._leaving, *(change.path for change in changes if change.after is None)}
        if edit.before is None and all(self._root + child in going for child in present.children("")):
            return [Change(self._name, shallow(self._now), None), *changes]
        return changes

    def _selection(self, chosen: Selection) -> Selection | None:
        """Returns None if nothing in the folder is chosen."""
        only = () if within(self._name, chosen.only) else tuple(self._relative(chosen.only))
        if within(self._name, chosen.without) or (chosen.only and not only and not within(self._name, chosen.only)):
            return None
        return chosen._replace(
            only=only, without=tuple(self._relative(chosen.without)), also=tuple(self._relative(chosen.also))
        )

    def _relative(self, paths: Iterable[str]) -> list[str]:
        return [path[len(self._root) :] for path in paths if path.startswith(self._root)]

    def _below(self, by_path: Mapping[str, Value]) -> dict[str, Value]:
        return {path: by_path[self._root + path] for path in self._relative(by_path)}

    def _absolute(self, rows: Iterable[Row]) -> list[Row]:
        return [row._replace(path=self._root + row.path) for row in rows]
