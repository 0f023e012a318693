"""One pass over what may have changed in the workspace. It goes level by level, so git is asked in batches."""

import os
import stat
from collections import defaultdict
from collections.abc import Iterable, Iterator

from recall_tui.errors import Refused
from recall_tui.snapshots.capture.folders import Folder, Found
from recall_tui.snapshots.capture.guarding import Guarding
from recall_tui.snapshots.capture.ignore_files import read_gitignore
from recall_tui.snapshots.capture.policy import MAX_DEPTH
from recall_tui.snapshots.capture.protection import OURS, has_protected_name, holds_repository
from recall_tui.snapshots.capture.rules import Rules
from recall_tui.snapshots.capture.tree import FolderTree
from recall_tui.snapshots.capture.verdicts import Included, Verdict
from recall_tui.snapshots.capture.watch import Watcher
from recall_tui.snapshots.git import GitError
from recall_tui.snapshots.guard_limits import MAX_FILE_BYTES
from recall_tui.snapshots.model import SkipReason
from recall_tui.snapshots.rebuildable import MARKERS
from recall_tui.snapshots.stamps import INODE, UNTRUSTED, is_trusted, stamp_of
from recall_tui.snapshots.version_control import LAYOUT_NAMES
from recall_tui.system.names import literal
from recall_tui.system.status import listdir, lstat_within
from recall_tui.system.status import stat as stat_of

_JUDGED_OUT = (SkipReason.IGNORED, SkipReason.EXCLUDED)


class _Visit:
    """What is to be looked at in one folder."""

    def __init__(self, *, whole: bool = False) -> None:
        self.names: set[bytes] = set()
        self.judge: set[bytes] = set()  # The verdicts on these names are out of date.
        self.whole = whole  # The folder and all below it are to be listed.
        self.judge_whole = False  # Every verdict in it and below it is out of date.


_WHOLE = _Visit(whole=True)


class Scan:
    """Plan visits with `names` and `whole`, then `run` it. A visit can plan more visits further down.

    Say the watcher reports `.gitignore` and `new` in the top folder. The visit finds that the rules have changed, so
    it lists the folder and has every entry judged again. Those that are still in, and `new`, get visits of their own
    on the next level. Files whose stamps are unchanged are not read.
    """

    def __init__(self, tree: FolderTree, rules: Rules, guarding: Guarding, watcher: Watcher[Folder] | None) -> None:
        self._tree, self._rules, self._guarding, self._watcher = tree, rules, guarding, watcher
        self._levels: dict[tuple[bytes, int], dict[Folder, _Visit]] = defaultdict(lambda: defaultdict(_Visit))
        self._new_folders: list[Found] = []
        self._new_files: list[Found] = []
        self._added = 0
        self._only_comparing = False  # There are no watches to renew, and no other visits planned.
        self._ignore_files_reloaded = False
        self._to_read: list[Found] = []
        self.new_links = False  # A file has gained a second name, and no event tells which is the first.

    def names(self, folder: Folder, names: Iterable[bytes], *, judge: bool = False) -> None:
        visit = self._levels[folder.scan_order][folder]
        (visit.judge if judge else visit.names).update(names)

    def whole(self, folder: Folder, *, judge: bool = False) -> None:
        visit = self._levels[folder.scan_order][folder]
        visit.whole = True
        visit.judge_whole |= judge

    def run(self) -> Iterator[Found]:
        """Yields the files and links to read. The guarded ones come last, once it is known which of them fit."""
        self._only_comparing = self._watcher is None and list(self._levels) == [self._tree.root.scan_order]
        while self._levels or self._judge_again(self._guarding.settle()):
            for folder, visit in self._levels.pop(min(self._levels)).items():
                if not folder.gone:
                    self._visit(folder, visit)
            self._judge_new()
            yield from self._to_read
            self._to_read.clear()
        yield from self._guarding.release()

    def _judge_again(self, entries: Iterable[tuple[Folder, bytes]]) -> bool:
        """Returns whether there are visits to make."""
        for folder, name in entries:
            self.names(folder, [name], judge=True)
            self._only_comparing = False
        return bool(self._levels)

    def _visit(self, folder: Folder, visit: _Visit) -> None:
        location = self._tree.prefix + folder.path
        if b"" in visit.names:  # The empty name stands for the folder itself.
            visit.whole = True
        listed = folder.listed
        is_new = listed is None
        names = self._list(folder, location) if visit.whole else visit.names | visit.judge
        if folder.gone:
            return
        if folder.parent and not LAYOUT_NAMES.isdisjoint(names) and holds_repository(location, folder.mode, 0):
            self._tree.leave_out(folder.parent, folder.name, SkipReason.PROTECTED, True)
            return
        if folder.parent and not is_new and _gains_marker(folder, names):
            if folder.included is Included.GUARDED:
                self._judge_again([(folder.parent, folder.name)])
            else:
                visit.whole = visit.judge_whole = True
        if folder.included is Included.GUARDED:  # git's rules have no more say here.
            visit.judge_whole |= is_new
        elif b".gitignore" in names or (visit.whole and (folder.ignore_rules or is_new)):
            self._check_ignore_file(folder, visit, location if b".gitignore" in names else None, is_new)
        if folder.parent is not None and (b".git" in names or self._rules.git.is_nested(folder.path)):
            self._check_repository(folder, visit, location)
        if visit.whole and isinstance(names, set):  # The checks above found that its rules have changed.
            names = self._list(folder, location)
        is_same = visit.whole and listed is not None and listed[INODE] == (folder.listed or UNTRUSTED)[INODE]
        self._compare(folder, names, visit, location, is_same)

    def _compare(self, folder: Folder, names: Iterable[bytes], visit: _Visit, location: bytes, is_same: bool) -> None:
        """A scan spends nearly all its time in this loop. `is_same` says that no other folder has taken its place."""
        # Where verdicts are out of date, nothing counts as known, so that every entry is examined.
        files, folders = ({}, {}) if visit.judge_whole or visit.judge else (folder.files, folder.folders)
        lstat = lstat_within(location, folder.files, is_same)
        for name in names:
            try:
                status = lstat(location + name)
            except (FileNotFoundError, NotADirectoryError):
                self._tree.vanished(folder, name)
                continue
            except OSError:
                self._tree.leave_out(folder, name, SkipReason.UNREADABLE, False)
                continue
            stamp = status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino, status.st_mode
            if files.get(name) == stamp and status.st_nlink == 1:
                continue
            child = folders.get(name)
            if child is not None and child.listed == stamp and child.mode == status.st_mode and self._is_plain(child):
                self._compare(child, child.names(), _WHOLE, location + name + b"/", True)
            else:
                linked = status.st_nlink > 1 and stat.S_ISREG(status.st_mode)
                self._examine(Found(folder, name, stamp, status.st_size, status.st_mode, linked), visit)

    def _is_plain(self, folder: Folder) -> bool:
        """A folder with unchanged names needs no visit of its own if nothing in it can change a verdict."""
        return self._only_comparing and b".gitignore" not in folder.files and not folder.left

    def _check_ignore_file(self, folder: Folder, visit: _Visit, location: bytes | None, is_new: bool) -> None:
        """Has the folder judged again if its `.gitignore` has changed. `location` is None if it has none."""
        rules = read_gitignore(location + b".gitignore") if location else b""
        if rules != folder.ignore_rules or is_new:
            # git may hold an older version of the file. One restart in each scan makes it read them all again.
            if (rules or folder.ignore_rules or folder.parent is None or self._rules.has_dropped_rules) and (
                not self._ignore_files_reloaded
            ):
                self._rules.reload_ignore_files()
                self._ignore_files_reloaded = True
            folder.ignore_rules = rules
            visit.whole = visit.judge_whole = True

    def _check_repository(self, folder: Folder, visit: _Visit, location: bytes) -> None:
        present = os.access(literal(location + b".git"), os.F_OK)
        if present != self._rules.git.is_nested(folder.path):
            self._rules.git.set_nested(folder.path, present)
            visit.whole = visit.judge_whole = True

    def _list(self, folder: Folder, location: bytes) -> list[bytes]:
        try:
            status = stat_of(location)
            if self._watcher is not None:
                self._watcher.add(folder, location, status.st_dev)
            stamp = stamp_of(status)
            if stamp == folder.listed and is_trusted(stamp):
                return folder.names()
            names = listdir(location)
        except OSError as error:
            if folder.parent is None:
                raise
            if isinstance(error, FileNotFoundError | NotADirectoryError):
                self._tree.vanished(folder.parent, folder.name)
            else:
                self._tree.leave_out(folder.parent, folder.name, SkipReason.UNREADABLE, True)
            return []
        folder.listed = stamp
        for name in set(folder.names()).difference(names):
            self._tree.vanished(folder, name)
        return names

    def _examine(self, found: Found, visit: _Visit) -> None:
        folder, name = found.folder, found.name
        if folder.gone:  # Its claim has just gone over the limits.
            return
        is_folder = stat.S_ISDIR(found.mode)
        if has_protected_name(name):
            # What is ours needs a note only further down, where its folder would otherwise seem empty.
            if folder.parent or not OURS.fullmatch(name):
                self._tree.leave_out(folder, name, SkipReason.PROTECTED, is_folder)
            return
        reason, was_folder = folder.left.get(name, (None, None))
        if reason is SkipReason.PROTECTED and was_folder == is_folder and self._is_still_protected(found):
            return
        if not visit.judge_whole and name not in visit.judge:
            if name in (folder.folders if is_folder else folder.files):
                self._take_in(found, look_inside=True)
                return
            if reason in _JUDGED_OUT and was_folder == is_folder:
                return
            if reason is SkipReason.OVER_LIMITS and self._guarding.allotment.is_unchanged(found):
                return
        (self._new_folders if is_folder else self._new_files).append(found)
        if is_folder and name in folder.folders and (visit.whole or name in visit.names):
            self.whole(folder.folders[name], judge=visit.judge_whole)

    def _is_still_protected(self, found: Found) -> bool:
        path = found.folder.path + found.name
        return self._rules.is_protected(path) or holds_repository(self._tree.prefix + path, found.mode, found.size)

    def _judge_new(self) -> None:
        folders, files, self._new_folders, self._new_files = self._new_folders, self._new_files, [], []
        if not folders and not files:
            return
        verdicts, again = self._guarding.review(self._verdicts(folders, files))
        self._judge_again(again)
        for found, verdict in verdicts:
            if found.folder.gone:
                continue
            if isinstance(verdict, SkipReason):
                self.new_links |= found.linked and found.name not in found.folder.left
                self._tree.leave_out(found.folder, found.name, verdict, stat.S_ISDIR(found.mode))
            else:
                self._take_in(found, look_inside=False)
                self._pass_down(found, verdict)

    def _verdicts(self, folders: list[Found], files: list[Found], retries: int = 5) -> list[tuple[Found, Verdict]]:
        try:
            asked = ({f.folder.path + f.name: f.folder.included for f in some} for some in (folders, files))
            verdicts = self._rules.judge(*asked)
        except GitError:  # A folder may just have gone or become a link, and git refuses paths below it.
            if not retries:
                raise
            return self._verdicts(self._still_there(folders), self._still_there(files), retries - 1)
        return list(zip(folders + files, verdicts, strict=True))

    def _still_there(self, found: list[Found]) -> list[Found]:
        lost = {folder for folder in {item.folder for item in found} if not _is_real(self._tree.prefix + folder.path)}
        for item in found:
            if item.folder in lost:
                self._tree.vanished(item.folder, item.name)
        return [item for item in found if item.folder not in lost]

    def _pass_down(self, found: Found, verdict: Included) -> None:
        """The verdicts in a folder start from its own, so they are out of date when that changes."""
        child = found.folder.folders.get(found.name)
        if child is not None and child.included is not verdict:
            child.included = verdict
            self.whole(child, judge=True)

    def _take_in(self, found: Found, *, look_inside: bool) -> None:
        folder, name, stamp, size, mode, linked = found
        is_unchanged = folder.files.get(name) == stamp  # `found` has the true ctime, so an untrusted stamp differs.
        if (guarded := name in folder.guarded) and (claim := self._guarding.overflowing(found)):
            self._tree.leave_out(*claim, SkipReason.OVER_LIMITS, True)
            self._judge_again([claim])
        elif stat.S_ISDIR(mode):
            if folder.depth >= MAX_DEPTH and guarded:
                self._tree.leave_out(folder, name, SkipReason.UNREADABLE, True)
                return
            if folder.depth >= MAX_DEPTH:
                raise Refused(
                    "Folders in {path} are nested more than {limit} deep.",
                    "Exclude that folder.",
                    path=os.fsdecode(folder.path.split(b"/")[0]),
                    limit=MAX_DEPTH,
                )
            is_new = name not in folder.folders
            child = self._tree.put_folder(folder, name, mode)
            if is_new or look_inside:
                self.whole(child)
        elif not (stat.S_ISREG(mode) or stat.S_ISLNK(mode)):
            self._tree.leave_out(folder, name, SkipReason.SPECIAL, False)
        elif not is_unchanged and holds_repository(self._tree.prefix + folder.path + name, mode, size):
            self._tree.leave_out(folder, name, SkipReason.PROTECTED, False)
        elif size > self._rules.policy.max_file_bytes and stat.S_ISREG(mode):
            self._tree.leave_out(folder, name, SkipReason.TOO_LARGE, False)
            if guarded and size > MAX_FILE_BYTES:  # It is never read, but takes its folder over the limits.
                self._guarding.hold(found)
        else:
            if name in folder.folders:  # It must go now, or the visits planned below it could follow a link.
                self._tree.remove(folder, name)
            if not (guarded and self._guarding.hold(found)):
                self._to_read.append(found)
            self.new_links |= linked and not self._tree.is_linked(folder, name, stamp)
            if name not in folder.files and not guarded:
                self._added += 1
                if self._added > self._rules.policy.max_files:
                    self._tree.check_limits(self._rules.policy, self._added, 0)


def _gains_marker(folder: Folder, names: Iterable[bytes]) -> bool:
    """A folder can turn out to be a venv or a cache after it was judged."""
    return any(name not in folder.files and name not in folder.left for name in MARKERS.intersection(names))


def _is_real(folder: bytes) -> bool:
    folder = literal(folder)
    return os.path.isdir(folder) and os.path.realpath(folder) == os.path.normpath(folder)
