"""Turns the paths that differ into changes that are safe to make, and into the manifest that shows them."""

import os
from collections.abc import Callable, Collection, Container, Iterable, Iterator, Sequence
from functools import cache, partial
from typing import NamedTuple, TypeGuard

from recall_tui.errors import Notice, notice
from recall_tui.snapshots.model import (
    OVERRIDABLE,
    Change,
    Entry,
    Lost,
    Plan,
    RestoreRequest,
    Selection,
    Skipped,
    SkipReason,
)
from recall_tui.snapshots.paths import ancestors, name_some, parent_of, within
from recall_tui.snapshots.repositories.actions import Actions
from recall_tui.snapshots.restore import boundaries, writers
from recall_tui.snapshots.restore.databases import by_data_directory, files_of, is_essential, owner_of
from recall_tui.snapshots.restore.fingerprint import Fingerprint
from recall_tui.snapshots.restore.guarded import GuardedFiles
from recall_tui.snapshots.restore.merge import Conflict, Merger
from recall_tui.snapshots.restore.moves import Moves
from recall_tui.snapshots.restore.selection import chooser
from recall_tui.snapshots.storage.annexes import is_annexed
from recall_tui.snapshots.storage.trees import Tree, shallow
from recall_tui.snapshots.timeline.attribution import Attribution
from recall_tui.snapshots.workspace import Workspace
from recall_tui.system.names import literal
from recall_tui.system.permissions import can_change_mode, can_link

# When one file of a database stays for one of these reasons, it is true of the others too.
_SHARED_REASONS = (SkipReason.CHANGING, SkipReason.IN_USE, SkipReason.KEPT, SkipReason.CONFLICT, *OVERRIDABLE)
_NOT_DATA = (SkipReason.IGNORED, SkipReason.SPECIAL)  # A server keeps such logs and sockets beside its data.


class ExecutablePlan(NamedTuple):
    plan: Plan
    changes: tuple[Change, ...]  # These are the manifest's rows and the folders that they imply, parents first.
    start: Entry  # This is the state of the workspace that it was planned on.
    pinned: Collection[str]  # These paths were read even if git ignores them, so the safety snapshot needs them too.
    fingerprint: Fingerprint
    git: Actions = Actions()
    git_start: Entry | None = None  # This is the state that `git` was planned on.
    git_folders: Collection[str] = ()  # It writes to the repositories of these other folders.


class Planner:
    """It starts from every chosen difference. Each rule then takes changes out, and lists the paths that it leaves."""

    def __init__(
        self, request: RestoreRequest, now: Tree, differences: Iterable[Change], databases: Sequence[str]
    ) -> None:
        self._request, self._now, self._databases = request, now, databases
        self._all = {change.path: change for change in differences}
        only, without = set(request.selection.only), set(request.selection.without)
        for files in map(files_of, databases):  # To choose one file of a database is to choose them all.
            for choice in (only, without):
                choice.update(() if choice.isdisjoint(files) else files)
        self._chosen = chooser(Selection(only=tuple(only), without=tuple(without)))
        self.changes = {path: change for path, change in self._all.items() if self._chosen(path)}
        self._skipped: dict[str, SkipReason] = {}
        self._lost: list[Lost] = []
        self._in_doubt: list[str] = []
        self._moved: dict[str, list[str]] = {}
        for change in list(self.changes.values()):
            if reason := (change.before and change.before.reason) or (change.after and change.after.reason):
                self.leave(change.path, reason)

    def leave(self, path: str, reason: SkipReason) -> None:
        self.changes.pop(path, None)
        if self._chosen(path):
            self._skipped.setdefault(path, reason)

    def spare(self, lost: Iterable[Lost], moves: Moves, in_doubt: Iterable[str]) -> None:
        """Takes in what has become of the paths that the target left out."""
        for path in moves.staying:
            self.leave(path, SkipReason.MOVED)
        self._lost = [item for item in lost if item.path not in moves.found and self._chosen(item.path)]
        self._in_doubt = sorted(set(filter(self._chosen, in_doubt)) - {item.path for item in self._lost})
        self._moved = {path: places for path, places in moves.found.items() if self._chosen(path)}

    def guard(self, then: Tree, history: Attribution | None, *, is_undo: bool = False) -> None:
        """Leaves the guarded files that are not ours to take back. Call it before `attribute`."""
        guarded = GuardedFiles(self._request.selection, self._now, then, self._databases)
        for path, reason in guarded.staying(self.changes.values(), history, is_undo=is_undo).items():
            self.leave(path, reason)

    def attribute(self, history: Attribution, merger: Merger) -> None:
        keep = self._request.selection.outside == "keep"
        # Where the session has wiped an outside change out, the path is as it was, and keeping brings that back.
        wiped = [path for path in history.outside if keep and path not in self._all and self._chosen(path)]
        wiped = [path for path in wiped if not is_annexed(path) and path not in history.trails]
        entries = {path: shallow(self._now.get(path)) for path in wiped}
        same = {path: Change(path, now, now) for path, now in entries.items() if not (now and now.reason)}
        for path, change in [*self.changes.items(), *same.items()]:
            edits = history.outside.get(path)
            unseen = history.is_unseen(path)
            if change.guarded or (not edits and not unseen):
                continue
            try:
                after = (
                    change.after if not keep else change.before if unseen else merger.replay(change.after, edits or ())
                )
            except Conflict:
                self.leave(path, SkipReason.CONFLICT)
                continue
            if after != change.before:
                self.changes[path] = change._replace(after=after, outside=True)
            elif path not in same:
                self.leave(path, SkipReason.KEPT)
        for path in history.by.keys() & self.changes.keys():
            _, before, after, outside, _, guarded = self.changes[path]
            self.changes[path] = Change(path, before, after, outside, history.by[path], guarded)

    def data_directories(self) -> dict[str, set[str]]:
        """Returns the guarded paths that are to change in each folder which is one database."""

        def is_guarded(path: str) -> bool:
            return self._now.is_guarded(path) or (path in self._all and self._all[path].guarded)

        return by_data_directory((path for path, change in self.changes.items() if change.guarded), is_guarded)

    def keep_out(self, then: Tree) -> None:
        """Leaves repositories and changed volumes whole, and lists each once. `then` is the state to go back to."""
        places = boundaries.off_limits(self._now, then, self._all | self.changes)
        for path in [*self.changes, *self._skipped] if places else []:
            if around := [place for place in (path, *ancestors(path)) if place in places]:
                self.changes.pop(path, None)
                self._skipped.pop(path, None)
                self._skipped[around[-1]] = places[around[-1]]
        volumes = {path for path, reason in places.items() if reason is SkipReason.MOUNT_POINT}
        self._lost = [item for item in self._lost if not within(item.path, volumes)]  # It is still on its volume.

    def finish(
        self,
        workspace: Workspace,
        pinned: Collection[str],
        changing: Collection[str],
        notices: Sequence[Notice],
        leaving: Collection[str],
    ) -> ExecutablePlan:
        """`leaving` are the repositories that the same operation removes."""
        self._leave_the_excluded(workspace)
        self._leave_the_impossible()
        self._make_each_change_once()
        self._leave_what_is_in_use([*changing, *writers.known_to_change(workspace.store)])
        self._keep_databases_whole()
        self._provide_parents()
        self._keep_filled_folders(leaving)
        changes = tuple(sorted(self.changes.values(), key=lambda change: change.path.replace("/", "\0")))
        filled = {parent_of(path) for path in self.changes}
        rows = tuple(c for c in changes if not (c.path in filled and c.makes_or_removes_folder))
        with_listed = {ancestor for path in self._skipped for ancestor in ancestors(path)} | filled
        skipped = [
            Skipped(path, reason)
            for path, reason in sorted(self._skipped.items())
            if not (path in with_listed and path in self._all and self._all[path].is_folder)
        ]
        fingerprint = Fingerprint.of(changes, skipped)
        not_left = {item.path for item in self._lost} | self._moved.keys()
        left = tuple(item for item in skipped if item.path not in not_left and self._is_worth_listing(item.path))
        moved = [
            notice(
                "{path} was not saved, and is no longer there. It seems to have moved to {places}, which stays.",
                path=path,
                places=name_some(places, 3),
            )
            for path, places in sorted(self._moved.items())
        ]
        plan = Plan(
            self._request, rows, left, (*moved, *self._warnings(left), *notices), fingerprint.dump(), tuple(self._lost)
        )
        return ExecutablePlan(plan, changes, self._now.root, pinned, fingerprint)

    def _warnings(self, left: Sequence[Skipped]) -> Iterator[Notice]:
        if doubted := name_some([os.path.join(self._request.workspace, path) for path in self._in_doubt]):
            yield notice(
                "These were too large to save and have changed, so files in them may be lost: {paths}", paths=doubted
            )
        # To read that a file is left is to believe that it is there.
        if gone := name_some([path for path, why in left if why in OVERRIDABLE and self._now.get(path) is None]):
            yield notice("These have been deleted, and come back only if you pick them: {paths}", paths=gone)

    def _is_worth_listing(self, path: str) -> bool:
        """A side file that was never saved and is gone, as after a checkpoint, is neither left nor lost."""
        change = self._all.get(path)
        return not (change and owner_of(path) and change.before is None and change.after and change.after.reason)

    def _leave_the_excluded(self, workspace: Workspace) -> None:
        """The scan has applied the user's exclusions to what is there now, but not to what a change would bring."""
        arriving = [
            change for change in self.changes.values() if change.after is not None and change.action != "modify"
        ]
        folders = {change.path for change in arriving if is_folder(change.after)}
        files = [change.path for change in arriving if change.path not in folders]
        above = {ancestor for change in arriving for ancestor in ancestors(change.path)}
        folders |= {folder for folder in above if not is_folder(self._now.get(folder))}
        if arriving and (out := workspace.excluded(list(folders), files)):
            dropped = {path for path in self.changes if within(path, out)}
            for path in dropped:
                if parent_of(path) in dropped:
                    del self.changes[path]
                else:
                    self.leave(path, SkipReason.EXCLUDED)

    def _leave_the_impossible(self) -> None:
        occupied = {parent_of(path) for path, change in self.changes.items() if change.before}
        writable = cache(partial(self._is_writable, occupied))
        for path, change in list(self.changes.items()):
            if change.is_folder and change.action == "modify":
                if not can_change_mode(os.path.join(self._request.workspace, path)):
                    self.leave(path, SkipReason.READ_ONLY)
            elif not writable(parent_of(path)):
                self.leave(path, SkipReason.READ_ONLY)
            elif change.after is not None and change.after.kind == "link" and not can_link():
                self.leave(path, SkipReason.NO_LINKS)

    def _leave_what_is_in_use(self, changing: Iterable[str]) -> None:
        for path in self._all.keys() & changing:
            if self._skipped.get(path) in OVERRIDABLE:  # Only for this reason may it drop out of a confirmed plan.
                del self._skipped[path]
            self.leave(path, SkipReason.CHANGING)
        databases = [path for path in self._databases if not self.changes.keys().isdisjoint(files_of(path))]
        for path, reason in writers.in_use(self._request.workspace, databases, self.changes.values()).items():
            self.leave(path, reason)

    def _keep_databases_whole(self) -> None:
        """If one file of a database stays, so do the others."""
        for files in map(files_of, self._databases):
            if reason := next(filter(None, map(self._why_it_stays, filter(is_essential, files))), None):
                for path in self.changes.keys() & files:
                    self.leave(path, reason if reason in _SHARED_REASONS else SkipReason.INCOMPLETE_DATABASE)
        for folder, paths in self.data_directories().items():
            if any(why not in _NOT_DATA and within(path, (folder,)) for path, why in self._skipped.items()):
                for path in paths:
                    self.leave(path, SkipReason.INCOMPLETE_DATABASE)

    def _why_it_stays(self, path: str) -> SkipReason | None:
        if path in self.changes:
            kept = self.changes[path].outside and self._request.selection.outside == "keep"
            return SkipReason.CONFLICT if kept else None
        entry = self._now.get(path)
        return self._skipped.get(path) or (entry.reason if entry else None)

    def _make_each_change_once(self) -> None:
        if self._now.volumes():
            for path, first in boundaries.second_names(self._request.workspace, self._now, self.changes).items():
                if first in self.changes:
                    del self.changes[path]
                else:
                    self.leave(path, SkipReason.MOUNT_POINT)

    def _is_writable(self, occupied: Container[str], folder: str) -> bool:
        """The `occupied` folders are known to be there, which spares reading their parents from the store."""
        if folder and folder not in occupied and not is_folder(self._now.get(folder)):
            return self._is_writable(occupied, parent_of(folder))
        place, change = literal(os.path.join(self._request.workspace, folder)), self.changes.get(folder)
        if change is not None and change.after is not None and change.is_folder and change.after.mode & 0o300 == 0o300:
            # The restore makes it writable first.
            return can_change_mode(place) or os.access(place, os.W_OK | os.X_OK)
        return os.access(place, os.W_OK | os.X_OK) or not os.path.exists(place)

    def _provide_parents(self) -> None:
        provide = cache(lambda folder: self._provide(folder, provide))
        for path, change in list(self.changes.items()):
            if change.after is not None and not provide(parent_of(path)):
                self.leave(path, SkipReason.BLOCKED)

    def _provide(self, folder: str, provide: Callable[[str], bool]) -> bool:
        """Tells whether the folder will be there. It calls off its deletion, or adds a change that makes it."""
        if not folder:
            return True
        change, now = self.changes.get(folder), shallow(self._now.get(folder))
        if change is not None and change.after is None and is_folder(now):
            del self.changes[folder]
            return True
        if change is not None:
            return is_folder(change.after) and provide(parent_of(folder))
        if now is not None:
            return is_folder(now)
        if folder in self._skipped or not provide(parent_of(folder)):
            return False
        wanted = self._all[folder].after if folder in self._all else None
        self.changes[folder] = Change(folder, None, wanted if is_folder(wanted) else Entry("folder", 0o700))
        return True

    def _keep_filled_folders(self, leaving: Collection[str]) -> None:
        going = [change for change in self.changes.values() if is_folder(change.before) and not is_folder(change.after)]
        for change in sorted(going, key=lambda change: -len(change.path)):
            children = (child for child in self._now.children(change.path) if child not in leaving)
            if any(child not in self.changes or self.changes[child].after for child in children):
                del self.changes[change.path]
                if change.after is not None:
                    self.leave(change.path, SkipReason.BLOCKED)


def is_folder(entry: Entry | None) -> bool:
    return entry is not None and entry.kind == "folder"


def is_content(entry: Entry | None) -> TypeGuard[Entry]:
    return entry is not None and entry.kind in ("file", "link")
