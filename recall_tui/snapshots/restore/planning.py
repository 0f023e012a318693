"""From "these paths differ" to changes that are safe to take, and the manifest that shows them."""

import hashlib
import os
import sys
from collections.abc import Callable, Collection, Iterable, Sequence
from functools import cache
from typing import NamedTuple

from recall_tui.errors import Notice
from recall_tui.snapshots.model import Change, Entry, Plan, RestoreRequest, Skipped, SkipReason
from recall_tui.snapshots.paths import ancestors, parent_of, within
from recall_tui.snapshots.restore.attribution import Attribution
from recall_tui.snapshots.restore.merge import Conflict, Merger
from recall_tui.snapshots.storage.trees import Tree, shallow
from recall_tui.snapshots.workspace import Workspace


class ExecutablePlan(NamedTuple):
    plan: Plan
    changes: tuple[Change, ...]  # the manifest and the folders that it implies, parents first
    start: Entry  # the workspace that it was planned on
    pinned: Collection[str]  # These paths were read even if git ignores them, so the safety snapshot needs them too.


class Planner:
    """Each rule takes changes out, and lists what it leaves."""

    def __init__(self, request: RestoreRequest, now: Tree, differences: Iterable[Change]) -> None:
        self._request, self._now = request, now
        self._all = {change.path: change for change in differences}
        self._only, self._without = set(request.selection.only), set(request.selection.without)
        self.changes = {path: change for path, change in self._all.items() if self._chosen(path)}
        self._skipped: dict[str, SkipReason] = {}
        for path, before, after, _ in list(self.changes.values()):
            if reason := (before and before.reason) or (after and after.reason):
                self.leave(path, reason)

    def leave(self, path: str, reason: SkipReason) -> None:
        self.changes.pop(path, None)
        if self._chosen(path):
            self._skipped.setdefault(path, reason)

    def attribute(self, history: Attribution, merger: Merger) -> None:
        keep = self._request.selection.outside == "keep"
        # Where the session has wiped an outside change out, the path is as it was, and keeping brings that back.
        wiped = [path for path in history.outside if keep and path not in self._all and self._chosen(path)]
        entries = {path: shallow(self._now.get(path)) for path in wiped}
        same = {path: Change(path, now, now) for path, now in entries.items() if not (now and now.reason)}
        for path, change in [*self.changes.items(), *same.items()]:
            edits = history.outside.get(path)
            unseen = bool(history.unseen) and within(path, history.unseen)
            if not edits and not unseen:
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

    def finish(self, workspace: Workspace, pinned: Collection[str], notices: Sequence[Notice]) -> ExecutablePlan:
        self._leave_the_excluded(workspace)
        self._leave_the_impossible()
        self._provide_parents()
        self._keep_filled_folders()
        changes = tuple(sorted(self.changes.values(), key=lambda change: change.path.replace("/", "\0")))
        filled = {parent_of(path) for path in self.changes}
        rows = tuple(s for s in changes if not (s.path in filled and s.is_folder and s.action != "modify"))
        with_listed = {ancestor for path in self._skipped for ancestor in ancestors(path)} | filled
        skipped = tuple(
            Skipped(path, reason)
            for path, reason in sorted(self._skipped.items())
            if not (path in with_listed and path in self._all and self._all[path].is_folder)
        )
        digest = hashlib.sha1(
            repr([tuple(change) for change in changes]).encode(errors="replace"), usedforsecurity=False
        )
        return ExecutablePlan(
            Plan(self._request, rows, skipped, tuple(notices), digest.hexdigest()), changes, self._now.root, pinned
        )

    def _chosen(self, path: str) -> bool:
        return (not self._only or within(path, self._only)) and not (self._without and within(path, self._without))

    def _leave_the_excluded(self, workspace: Workspace) -> None:
        """A scan has judged what is there now, but not what a change would bring."""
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
        writable = cache(self._is_writable)
        for path, change in list(self.changes.items()):
            if change.is_folder and change.action == "modify":
                if not _is_ours(os.path.join(self._request.workspace, path)):
                    self.leave(path, SkipReason.READ_ONLY)
            elif not writable(parent_of(path)):
                self.leave(path, SkipReason.READ_ONLY)
            elif change.after is not None and change.after.kind == "link" and not _can_link():
                self.leave(path, SkipReason.NO_LINKS)

    def _is_writable(self, folder: str) -> bool:
        if folder and not is_folder(self._now.get(folder)):
            return self._is_writable(parent_of(folder))
        place, change = os.path.join(self._request.workspace, folder), self.changes.get(folder)
        if change is not None and change.after is not None and change.is_folder and change.after.mode & 0o300 == 0o300:
            return _is_ours(place) or os.access(place, os.W_OK | os.X_OK)  # the restore opens it up first
        return os.access(place, os.W_OK | os.X_OK) or not os.path.exists(place)

    def _provide_parents(self) -> None:
        provide = cache(lambda folder: self._provide(folder, provide))
        for path, change in list(self.changes.items()):
            if change.after is not None and not provide(parent_of(path)):
                self.leave(path, SkipReason.BLOCKED)

    def _provide(self, folder: str, provide: Callable[[str], bool]) -> bool:
        """Whether a folder will be there, with a change to make it if it is missing and nothing speaks against it."""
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

    def _keep_filled_folders(self) -> None:
        going = [change for change in self.changes.values() if is_folder(change.before) and not is_folder(change.after)]
        for change in sorted(going, key=lambda change: -len(change.path)):
            if any(child not in self.changes or self.changes[child].after for child in self._now.children(change.path)):
                del self.changes[change.path]
                if change.after is not None:
                    self.leave(change.path, SkipReason.BLOCKED)


def is_folder(entry: Entry | None) -> bool:
    return entry is not None and entry.kind == "folder"


def _is_ours(path: str) -> bool:
    return sys.platform == "win32" or os.geteuid() in (0, os.lstat(path).st_uid)


@cache
def _can_link() -> bool:
    """Windows lets only some users make links."""
    if sys.platform == "win32":
        import tempfile

        with tempfile.TemporaryDirectory() as folder:
            try:
                os.symlink("target", os.path.join(folder, "link"))
            except OSError:
                return False
    return True
