"""Shares out the room for guarded files: loose files first, then the smallest folders, each whole or not at all.

A claim is an ignored file or folder whose own folder is not guarded. Only admitted claims are walked and watched. A
folder that was refused is measured again when its witness has gone, and at the rescan that follows any use.
"""

import stat
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Iterable, Mapping
from functools import reduce

from recall_tui.snapshots.capture.folders import Folder, Found
from recall_tui.snapshots.capture.guardable import Measure
from recall_tui.snapshots.capture.verdicts import Included
from recall_tui.snapshots.guard_limits import MAX_FILES, Usage, of_file
from recall_tui.snapshots.stamps import SIZE

Claim = tuple[Folder, bytes]


class Allotment:
    """The methods that change it return the claims that have to be judged again."""

    def __init__(self, prefix: bytes, measure: Callable[[bytes], Measure], is_touched: Callable[[bytes], bool]) -> None:
        self._prefix, self._measure, self._is_touched = prefix, measure, is_touched
        self._files: dict[Claim, Usage] = {}
        self._folders: dict[Claim, Measure] = {}
        self._admitted: set[Claim] = set()
        self._waiting = False  # Some claim was refused only because others took the room.
        self._room_freed = False

    def admits(self, claim: Claim) -> bool:
        return claim in self._admitted

    def claim_over(self, folder: Folder, name: bytes) -> Claim | None:
        """Returns the admitted claim that this entry is, or lies in."""
        while folder.included is Included.GUARDED and folder.parent is not None:
            folder, name = folder.parent, folder.name
        return (folder, name) if (folder, name) in self._admitted else None

    def is_unchanged(self, found: Found) -> bool:
        """Tells whether a refused claim is still what it was."""
        claim = found.folder, found.name
        return claim in self._folders if stat.S_ISDIR(found.mode) else self._files.get(claim) == of_file(found.size)

    def enter(self, entries: Iterable[Found]) -> set[Claim]:
        new: set[Claim] = set()
        for found in entries:
            if not self.is_unchanged(found):
                self.withdraw(claim := (found.folder, found.name))
                new.add(claim)
                if stat.S_ISDIR(found.mode):
                    self._folders[claim] = self._measure(found.folder.path + found.name)
                else:
                    self._files[claim] = of_file(found.size)
        return self._allot(new) if new else new

    def withdraw(self, claim: Claim) -> None:
        """Call it for any guarded entry that goes, since one inside a claim frees room too."""
        self._files.pop(claim, None)
        self._folders.pop(claim, None)
        self._admitted.discard(claim)
        self._room_freed = True

    def overflow(self, claim: Claim, found: Found) -> None:
        """Refuses a folder at once, so that the scan need not walk the rest of it."""
        self._folders[claim] = Measure(Usage(MAX_FILES + 1), self._prefix + found.folder.path + found.name)
        self._admitted.discard(claim)
        self._room_freed = True

    def clear(self) -> None:
        self._files, self._folders, self._admitted, self._waiting = {}, {}, set(), False

    def outdated(self, *, all_refused: bool) -> list[Claim]:
        refused = self._folders.keys() - self._admitted
        stale = [claim for claim in refused if all_refused or not self._folders[claim].still_holds()]
        for claim in stale:
            del self._folders[claim]
        return stale

    def settle(self, unread: Mapping[Claim, Collection[Found]]) -> set[Claim]:
        """Takes in what a scan has found in admitted claims, before any of it is read."""
        if not unread and not (self._waiting and self._room_freed):
            return set()
        for claim in self._admitted if self._room_freed else self._admitted.intersection(unread):
            self._update(claim, unread.get(claim, ()))
        self._room_freed = False
        return self._allot(set())

    def _update(self, claim: Claim, unread: Collection[Found]) -> None:
        folder, name = claim
        if claim in self._files:
            for found in unread:
                self._files[claim] = of_file(found.size)
        elif name in folder.folders and folder.folders[name].listed is not None:
            self._folders[claim] = self._measure_in_memory(folder.folders[name], unread)

    def _measure_in_memory(self, top: Folder, unread: Collection[Found]) -> Measure:
        sizes: dict[Folder, dict[bytes, int]] = defaultdict(dict)
        for folder in top.walk():
            if folder.included is Included.GUARDED:
                sizes[folder] = {name: stamp[SIZE] for name, stamp in folder.files.items() if name in folder.guarded}
        for found in unread:
            sizes[found.folder][found.name] = found.size
        usage, witness = Usage(), top.path
        for folder, files in sizes.items():
            largest = max(files, key=files.__getitem__, default=None)
            if largest is not None and (files[largest] > usage.largest or not usage.files):
                witness = folder.path + largest
            usage = usage.plus(Usage(len(files), sum(files.values()), max(files.values(), default=0)))
        # If it is the number of files that matters, the newcomers are the likeliest to go again.
        newest = next(iter(unread), None)
        if newest is not None and of_file(usage.largest).fits:
            witness = newest.folder.path + newest.name
            return Measure(usage, self._prefix + witness, newest.size)
        return Measure(usage, self._prefix + witness, usage.largest)

    def _usage(self, claim: Claim) -> Usage:
        return self._files[claim] if claim in self._files else self._folders[claim].usage

    def _allot(self, new: set[Claim]) -> set[Claim]:
        wanted = self._admitted | {claim for claim in new if self._usage(claim).fits}
        if self._waiting or not reduce(Usage.plus, map(self._usage, wanted), Usage()).fits:
            wanted = self._by_rank()
        changed, self._admitted = wanted ^ self._admitted, wanted
        return changed

    def _by_rank(self) -> set[Claim]:
        crowds = Counter(folder for folder, _ in self._files)

        def file_rank(claim: Claim) -> tuple[bool, int, int, bytes]:
            """Thousands of generated files in one folder must not crowd out the few that somebody wrote."""
            path = claim[0].path + claim[1]
            is_urgent = path.rpartition(b"/")[2].startswith(b".env") or self._is_touched(path)
            return not is_urgent, crowds[claim[0]], self._files[claim].size, path

        def folder_rank(claim: Claim) -> tuple[float, bytes]:
            return self._folders[claim].usage.share, claim[0].path + claim[1]

        admitted, total, self._waiting = set(), Usage(), False
        for claim in [*sorted(self._files, key=file_rank), *sorted(self._folders, key=folder_rank)]:
            if (more := total.plus(usage := self._usage(claim))).fits:
                admitted.add(claim)
                total = more
            else:
                self._waiting |= usage.fits
        return admitted
