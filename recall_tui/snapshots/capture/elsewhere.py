"""Reads the files and folders outside a workspace into its snapshots. `storage/roots.py` says how they are stored."""

import os
import stat
import tempfile
import time
from collections.abc import Collection, Container, Iterable, Sequence
from contextlib import closing
from functools import partial
from itertools import takewhile
from typing import NamedTuple

from recall_tui.errors import Refused
from recall_tui.locations import Home
from recall_tui.snapshots.capture import databases, file_reader, policy
from recall_tui.snapshots.capture.allowance import Allowance
from recall_tui.snapshots.capture.live import LiveTree, RefreshOptions
from recall_tui.snapshots.capture.protection import has_protected_name
from recall_tui.snapshots.capture.rules import Rules
from recall_tui.snapshots.guard_limits import MAX_FILE_BYTES
from recall_tui.snapshots.model import Entry, SkipReason
from recall_tui.snapshots.paths import ancestors, canonical, contains, is_elsewhere, overlap
from recall_tui.snapshots.stamps import MODE, Stamp, is_trusted, stamp_of
from recall_tui.snapshots.storage.annexes import Annex, attach
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.pack import PackWriter
from recall_tui.snapshots.storage.roots import folder_root, is_folder_root, write_annex, write_root
from recall_tui.snapshots.storage.space import Budget
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.storage.trees import compare
from recall_tui.snapshots.user_repo import Repository
from recall_tui.system.status import Status, lstat

MAX_FOLDERS = 8  # Each has a watcher and git processes of its own.
_REMEMBERED = 256
_RETRY_SECONDS = 600  # Finding that a folder is too large takes a whole scan, so it is not tried at every step.
_SHARED_FOLDERS = ("/tmp", "/var/tmp", "/var", "/usr", "/etc", "/opt", "/mnt", "/media", "/Volumes")
_KERNEL_FOLDERS = ("/proc/", "/sys/", "/dev/")


class View(NamedTuple):
    """This is what a snapshot is to look at outside the workspace."""

    roots: Sequence[str] = ()
    folders: Sequence[str] = ()  # A tool is about to work in these, and each needs some root to hold it.


class _RulesAround(Rules):
    """A folder may hold the workspace, whose files must not be stored under a second name."""

    def __init__(self, home: Home, store: Store, folder: str) -> None:
        super().__init__(home, store.seen_from(folder))
        if store.workspace.startswith(os.path.join(folder, "")):
            self._ours.add(os.fsencode(os.path.relpath(store.workspace, folder).replace(os.sep, "/")))
        self._is_ignored_whole = contains(store.workspace, folder)  # Only then does such a folder need a root.

    def _ignored(self, paths: Sequence[bytes], files: Container[bytes]) -> set[bytes]:
        """Where the workspace ignores a whole work tree, its owner may never have needed a rule for `.env` in it."""
        found = super()._ignored(paths, files)
        if self._is_ignored_whole:
            found.update(path for path in paths if path in files and path.rpartition(b"/")[2].startswith(b".env"))
        return found


class Elsewhere:
    """It remembers object ids, so close it whenever the workspace's own tree is in doubt."""

    def __init__(self, home: Home, store: Store, objects: Objects, watched: bool) -> None:
        self._home, self._store, self._objects, self._watched = home, store, objects, watched
        self._own: LiveTree | None = None
        self.trees: dict[str, LiveTree] = {}  # They go by root, and the least recently used comes first.
        self.repositories: dict[str, list[Repository]] = {}  # These are of the folders that `attach` last read.
        self._allowance = Allowance()
        self._too_large: dict[str, float] = {}
        self._files: dict[str, tuple[Stamp, policy.Policy, Entry]] = {}
        self._written: dict[str, tuple[Entry | None, Entry]] = {}
        self._notes: dict[tuple[bytes, frozenset[tuple[str, Entry]]], bytes] = {}

    def attach(
        self, pack: PackWriter, state: Entry, own: LiveTree | None, view: View, options: RefreshOptions
    ) -> Entry:
        """Returns `state` with what is in view, and what `options` pin outside the workspace, as it is now.

        `own` is the workspace's tree, which has just been refreshed. It is None if the workspace has been deleted.
        """
        self._own, pinned = own, [path for path in options.pinned if is_elsewhere(path)]
        folders, self.repositories = tuple(filter(is_folder_root, pinned)), {}
        wanted = [*view.roots, *folders, *(path for path in pinned if not path.startswith(folders))]
        wanted += self._roots_for(view.folders, wanted)
        return self._with_roots(pack, state, dict.fromkeys(wanted), options) if wanted else state

    def close(self) -> None:
        while self.trees:
            self.trees.popitem()[1].close()
        self._own, self._files, self._written, self._notes = None, {}, {}, {}

    def _roots_for(self, folders: Iterable[str], known: Collection[str]) -> list[str]:
        """Returns the roots that these folders need beside the `known` ones."""
        added: list[str] = []
        for wanted in sorted({folder_root(canonical(folder)) for folder in folders}):
            trees = {root: self.trees.get(root) for root in (*known, *added) if self._may_hold_folders(root)}
            trees[folder_root(self._store.workspace)] = self._own
            outer = max((root for root in trees if wanted.startswith(root)), key=len, default=None)
            root = wanted if outer is None else _ignored_work_tree(outer, trees[outer], wanted)
            if root and root not in (*known, *added) and len(trees) <= MAX_FOLDERS:
                added.append(root)
        return added

    def _with_roots(self, pack: PackWriter, state: Entry, wanted: Collection[str], options: RefreshOptions) -> Entry:
        """What has been written once is remembered, so that nothing goes into the pack while nothing changes."""
        if len(self._written) > _REMEMBERED or len(self._notes) > _REMEMBERED:
            self._files, self._written, self._notes = {}, {}, {}
        # The state's notes may be in the open pack, where git cannot read them once they have left the cache.
        own_notes = b"".join(self._objects.rows(state.notes).values()) if state.notes else b""
        for root in wanted:
            found = (self._read_folder if is_folder_root(root) else self._read_file)(pack, root, options)
            if is_folder_root(root) and not (found and found.reason):
                self.repositories[root] = self.trees[root].rules.git.repositories() if found else []
            if root not in self._written or self._written[root][0] != found:
                self._written[root] = found, write_root(pack, self._objects, root, found)
        written = {root: self._written[root][1] for root in wanted}
        if (key := (state.notes, frozenset(written.items()))) not in self._notes:
            annex = write_annex(pack, self._objects, written)
            self._objects.remember(state.notes, own_notes)
            self._notes[key] = attach(pack, self._objects, state, {Annex.ELSEWHERE: annex}).notes
        for root in [root for root in self.trees if root not in wanted][: max(0, len(self.trees) - MAX_FOLDERS)]:
            self.trees.pop(root).close()
        return state._replace(notes=self._notes[key])

    def _may_hold_folders(self, root: str) -> bool:
        return is_folder_root(root) and (root in self.trees or self._why_not_folder(root) is None)

    def _read_folder(self, pack: PackWriter, root: str, options: RefreshOptions) -> Entry | None:
        folder = os.path.normpath(root)
        if (reason := self._why_not_folder(root)) or not os.path.lexists(folder):
            if root in self.trees:
                self.trees.pop(root).close()
            return _skipped(reason) if reason else None
        stored = {path[len(root) :]: oid for path, oid in options.stored.items() if path.startswith(root)}
        earlier = stored.pop("", None)  # This is the id of the folder itself, at some earlier time.
        if root not in self.trees:
            held = compare(self._objects, None, Entry("folder", 0, earlier)) if earlier else ()
            stored = {change.path: change.after.oid for change in held if change.after} | stored
            rules = _RulesAround(self._home, self._store, folder)
            self.trees[root] = LiveTree(folder, rules, self._objects, {}, self._watched)
        tree = self.trees[root] = self.trees.pop(root)
        below = partial(_below, root)
        try:
            narrowed = RefreshOptions(below(options.pinned), below(options.reread), stored, request=options.request)
            return tree.refresh(pack, narrowed)
        except Refused:
            self.trees.pop(root).close()
            self._too_large[root] = time.monotonic() + _RETRY_SECONDS
            return _skipped(SkipReason.TOO_LARGE)

    def _why_not_folder(self, root: str) -> SkipReason | None:
        folder = os.path.normpath(root)
        if self._too_large.get(root, 0) > time.monotonic():
            return SkipReason.TOO_LARGE
        if os.path.lexists(folder) and not (os.path.isdir(folder) and canonical(folder) == folder):
            return SkipReason.SPECIAL
        if os.path.lexists(folder) and not os.access(folder, os.R_OK | os.X_OK):
            return SkipReason.UNREADABLE
        if self._is_excluded(folder, is_folder=True):
            return SkipReason.EXCLUDED
        if root in self.trees:
            return None
        try:
            policy.check_workspace(self._home, folder)
        except policy.Unsuitable:
            return SkipReason.PROTECTED
        is_shared = folder in map(canonical, (*_SHARED_FOLDERS, tempfile.gettempdir()))
        return SkipReason.PROTECTED if is_shared or self._is_off_limits(folder) else None

    def _read_file(self, pack: PackWriter, path: str, options: RefreshOptions) -> Entry | None:
        try:
            stamp = stamp_of(status := lstat(path))
        except (FileNotFoundError, NotADirectoryError):
            stamp, status = None, None
        except (OSError, ValueError):
            return _skipped(SkipReason.UNREADABLE)
        chosen = self._own.rules.policy if self._own else policy.load(self._home, self._store)
        known = None if path in options.reread else self._files.get(path)
        if stamp and known and known[:2] == (stamp, chosen) and is_trusted(stamp):
            return known[2]
        if reason := self._why_not_file(path, status, chosen):
            return _skipped(reason)
        if status is None:
            return None
        if not self._allowance.admits(options.request, path, status.st_size):
            return _skipped(SkipReason.OVER_LIMITS)
        # A restore's safety copies are always stored.
        budget, capped = Budget(self._store, chosen.max_store_bytes), path not in options.pinned
        if path not in options.reread and (reason := budget.refusal(status.st_size, capped=capped)):
            return _skipped(reason)
        stored = known[2].oid if known else options.stored.get(path, b"")
        result = file_reader.read_file(os.fsencode(path), stored, pack, even_a_database=True)
        if not isinstance(result, tuple):
            return _skipped(SkipReason(result))
        stamp, oid = result
        is_link = stat.S_ISLNK(stamp[MODE])
        entry = Entry("link", 0, oid) if is_link else Entry("file", stat.S_IMODE(stamp[MODE]), oid)
        self._files[path] = stamp, chosen, entry
        return entry

    def _why_not_file(self, path: str, status: Status | None, chosen: policy.Policy) -> SkipReason | None:
        is_reserved = any(has_protected_name(os.fsencode(name)) for name in path.split("/"))
        if is_reserved or contains(str(self._home.dsh), path) or self._is_off_limits(path):
            return SkipReason.PROTECTED
        if not chosen.guarding or self._is_excluded(path, is_folder=False):
            return SkipReason.EXCLUDED
        if status is None:
            return None
        if not (stat.S_ISREG(status.st_mode) or stat.S_ISLNK(status.st_mode)):
            return SkipReason.SPECIAL
        if any(os.path.lexists(os.fsencode(path) + suffix) for suffix in databases.SIDE_SUFFIXES):
            return SkipReason.INCOMPLETE_DATABASE
        return SkipReason.TOO_LARGE if status.st_size > min(MAX_FILE_BYTES, chosen.max_file_bytes) else None

    def _is_off_limits(self, place: str) -> bool:
        """A store inside the workspace gets nothing from outside. And a mount can show the workspace's own files under
        a second name, which a restore would then try to change twice."""
        workspace = self._store.workspace
        is_alias = overlap(place, workspace) and not (contains(place, workspace) or contains(workspace, place))
        is_the_kernels = f"{place}/".startswith(_KERNEL_FOLDERS) and not place.startswith("/dev/shm/")
        return is_alias or is_the_kernels or self._store.in_workspace

    def _is_excluded(self, place: str, *, is_folder: bool) -> bool:
        """The user's patterns apply to the part of the path that it does not share with the workspace."""
        names, own = (path.replace(os.sep, "/").split("/") for path in (place, self._store.workspace))
        shared = sum(1 for _ in takewhile(bool, map(str.__eq__, names, own)))
        path = "/".join(names[shared:])
        folders, files = [*ancestors(path), *[path] * is_folder], [path] * (not is_folder)
        if self._own is not None:
            return bool(path and self._own.rules.excluded(folders, files))
        with closing(Rules(self._home, self._store)) as rules:
            rules.update(set())
            return bool(path and rules.excluded(folders, files))


def _ignored_work_tree(outer: str, tree: LiveTree | None, wanted: str) -> str | None:
    """A folder in a captured one needs a root of its own only if it is in a work tree that git ignores there."""
    inside = wanted[len(outer) : -1]
    top = next((path for path in (inside, *ancestors(inside)) if path and os.path.lexists(f"{outer}{path}/.git")), None)
    if top is None or (tree and not tree.rules.git.ignored([os.fsencode(path) for path in (top, *ancestors(top))])):
        return None
    return f"{outer}{top}/"


def _below(root: str, paths: Iterable[str]) -> list[str]:
    return [path[len(root) :] for path in paths if path.startswith(root) and not is_folder_root(path)]


def _skipped(reason: SkipReason) -> Entry:
    return Entry("skipped", reason=reason)
