"""Finds what became of the paths that a snapshot left out. It knows only their names, so file times tell the rest."""

import os
import stat
from collections import deque
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from itertools import islice
from math import inf

from recall_tui.snapshots.model import Change, Lost, Skipped, SkipReason
from recall_tui.snapshots.paths import ancestors, with_ancestors
from recall_tui.snapshots.rebuildable import is_rebuildable
from recall_tui.snapshots.restore.databases import owner_of
from recall_tui.snapshots.restore.file_times import CLOCK_TICK, born, is_after, is_before, modified
from recall_tui.snapshots.storage.trees import Tree
from recall_tui.system.names import literal, usual
from recall_tui.system.status import is_real_folder, lstat

_ENTRIES_FOR_LOSSES = 1_000  # Every preview looks for losses, so it looks at no more entries than this.
_ENTRIES_FOR_MOVES = 20_000


class Unsaved:
    def __init__(
        self,
        workspace: str,
        target: Tree,
        time: float,
        differences: Sequence[Change],
        left_out: Sequence[Skipped],
        until: float = inf,
    ) -> None:
        """`target` was taken at `time`, and `left_out` is what a snapshot would leave out now.

        A write after `until` does not count.
        """
        self.time, self._until = time, until
        self._workspace, self._target = workspace, target
        differing = [(change, change.after.reason) for change in differences if change.after and change.after.reason]
        self.gone = [Skipped(c.path, why) for c, why in differing if c.before is None and _is_the_users(c.path)]
        present = {change.path: why for change, why in differing if change.before} | dict(left_out)
        self._present = {path: why for path, why in present.items() if _is_the_users(path)}

    def __bool__(self) -> bool:
        """Tells whether there is anything that could have been moved to a captured name."""
        return bool(self.gone) or any(reason is not SkipReason.PROTECTED for reason in self._present.values())

    def place(self, path: str) -> str:
        return os.path.join(self._workspace, path)

    def lost(self, recovered: Collection[str] = ()) -> list[Lost]:
        """What can be rebuilt comes last, and is listed only if it is gone. A later snapshot has the `recovered`."""
        lost = {path: Lost(path, reason, True) for path, reason in self.gone if path not in recovered}
        paths = [path for path in sorted(self._present) if not (path in recovered or is_rebuildable(self.place(path)))]
        harmless = {os.path.normpath(self.place(path)) for path in with_ancestors(recovered)}
        for path in paths:
            if self._has_changed(path, _ENTRIES_FOR_LOSSES // len(paths), harmless) and (
                reason := self._reason_then(path)
            ):
                lost[path] = Lost(path, reason, False)
        outermost = (item for path, item in lost.items() if lost.keys().isdisjoint(ancestors(path)))
        return sorted(outermost, key=lambda item: (is_rebuildable(self.place(item.path)), item.path))

    def in_doubt(self) -> list[str]:
        """Returns the folders that were too large to guard and have been written to. A new file in one of them may
        have replaced an old one, or come as another went, and nothing is left to tell by."""
        paths = [path for path in sorted(self._present) if self._reason_then(path) is SkipReason.OVER_LIMITS]
        walks = {path: islice(_walk(self.place(path)), _ENTRIES_FOR_LOSSES // len(paths) + 1) for path in paths}
        return [path for path, walk in walks.items() if any(self._is_written(place) for place, _ in walk)]

    @cached_property
    def disturbed(self) -> list[str]:
        """These are still there, but something may have been moved out of them or from under their name."""
        paths = [path for path, reason in self._present.items() if reason is not SkipReason.PROTECTED]
        return [path for path in paths if self._is_disturbed(path) and self._reason_then(path)]

    def _reason_then(self, path: str) -> SkipReason | None:
        entry = self._target.get(path)
        return entry.reason if entry else None

    def _has_changed(self, path: str, limit: int, harmless: Collection[str]) -> bool:
        """Tells whether some of what it held is surely no more. A folder that has only gained files has not changed."""
        place = self.place(path)
        is_new = is_after(born(place), self.time)
        if self._present[path] is SkipReason.PROTECTED:  # A repository changes all the time, so only a new one counts.
            return is_new and is_after(modified(place), self.time)
        if not _is_folder(place):
            return self._is_written(place)
        if is_new:
            return self._is_written(place)
        for below, is_folder in islice(_walk(place), limit + 1):
            is_rewritten = self._is_written(below) and is_before(born(below), self.time)
            if (
                is_rewritten
                and os.path.normpath(below) not in harmless
                and not (is_folder and self._has_new_entry(below))
            ):
                return True
        return False

    def _is_written(self, place: str) -> bool:
        """A file can carry any mtime, as one from an archive does, so its ctime has to agree."""
        with suppress(OSError):
            status = lstat(place)
            return self.time < min(status.st_mtime_ns, status.st_ctime_ns) / 1e9 <= self._until
        return False

    def _has_new_entry(self, folder: str) -> bool:
        with suppress(OSError), os.scandir(literal(folder)) as entries:
            return any(not is_before(born(entry.path), self.time) for entry in entries)
        return True

    def _is_disturbed(self, path: str) -> bool:
        """A folder that is too large to look through counts as disturbed."""
        top, since = self.place(path), self.time - CLOCK_TICK
        for count, (place, is_folder) in enumerate(_walk(top)):
            if count > _ENTRIES_FOR_MOVES or ((is_folder or place == top) and is_after(modified(place), since)):
                return True
        return False


def _is_the_users(path: str) -> bool:
    """Our own folders and a database's side files come and go without anything being lost."""
    return not path.rpartition("/")[2].startswith(".recall-tui") and owner_of(path) is None


def _is_folder(place: str) -> bool:
    with suppress(OSError):
        return stat.S_ISDIR(lstat(place).st_mode)
    return False


def _walk(top: str) -> Iterator[tuple[str, bool]]:
    """Yields `top` and all below it, nearest first, each with whether it is a folder."""
    yield top, (is_folder := _is_folder(top))
    waiting = deque([top] if is_folder else [])
    while waiting:
        with suppress(OSError), os.scandir(literal(waiting.popleft())) as entries:
            for entry in entries:
                yield usual(entry.path), (is_folder := is_real_folder(entry))
                if is_folder:
                    waiting.append(entry.path)
