"""What a scan does about guarded entries: it marks them, finds room for them, and holds back those that churn."""

import os
import stat
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping

from recall_tui.snapshots.capture.allotment import Allotment, Claim
from recall_tui.snapshots.capture.churn import Churn, Occasion
from recall_tui.snapshots.capture.databases import SHARED_MEMORY, SIDE_SUFFIXES, is_database, statuses_of
from recall_tui.snapshots.capture.file_reader import Result
from recall_tui.snapshots.capture.folders import Folder, Found
from recall_tui.snapshots.capture.rules import Rules
from recall_tui.snapshots.capture.tree import FolderTree
from recall_tui.snapshots.capture.verdicts import Included, Verdict
from recall_tui.snapshots.guard_limits import MAX_FILE_BYTES, MAX_FILES
from recall_tui.snapshots.model import OPERATION_TRIGGERS, SkipReason, SnapshotRequest, Trigger
from recall_tui.snapshots.stamps import MTIME, SIZE
from recall_tui.snapshots.storage.space import Budget

_AFTER_WORK = (Trigger.STEP_END, Trigger.WAIT_START, Trigger.TURN_END, Trigger.MANUAL, *OPERATION_TRIGGERS)

Verdicts = list[tuple[Found, Verdict]]


class Guarding:
    def __init__(self, tree: FolderTree, rules: Rules) -> None:
        self._tree, self._rules = tree, rules
        self.allotment = Allotment(tree.prefix, rules.measure, rules.touched.files.__contains__)
        self._churn = Churn()
        self._held: dict[tuple[Folder, bytes], Found] = {}  # These files wait until it is known whether they fit.
        self._arrivals = Counter[tuple[Claim, bool]]()  # This counts each claim's new files, and its new folders.

    def begin(self, request: SnapshotRequest | None, *, new_rules: bool, rescan: bool) -> list[Claim]:
        """Starts a refresh, and returns the claims to judge again."""
        is_after_work = request is not None and request.trigger in _AFTER_WORK
        self._churn.begin(Occasion.AFTER_WORK if is_after_work else Occasion.IDLE if request else Occasion.PREVIEW)
        self._arrivals.clear()
        if new_rules:
            self.allotment.clear()
        return self.allotment.outdated(all_refused=rescan)

    def review(self, verdicts: Verdicts) -> tuple[Verdicts, set[Claim]]:
        """Marks each entry's class, and refuses the claims that find no room. Also returns what to judge again."""
        claims = []
        for index, (found, verdict) in enumerate(verdicts):
            folder, name = found.folder, found.name
            if verdict is Included.GUARDED and stat.S_IFMT(found.mode) not in (
                stat.S_IFREG,
                stat.S_IFDIR,
                stat.S_IFLNK,
            ):
                verdicts[index] = found, (verdict := SkipReason.IGNORED)
            if verdict is Included.GUARDED and folder.included is not Included.GUARDED:
                claims.append(index)
            elif name in folder.guarded:
                self.allotment.withdraw((folder, name))
            guarded = verdict is Included.GUARDED or (verdict is Included.BY_NAME and self._rules.policy.guarding)
            if guarded or folder.guarded:
                self._tree.set_guarded(folder, name, guarded)
        again = self.allotment.enter(verdicts[index][0] for index in claims)
        for index in claims:
            folder, name, *_ = found = verdicts[index][0]
            again.discard((folder, name))
            if not self.allotment.admits((folder, name)):
                wanted = self._rules.by_name(folder.path + name, stat.S_ISDIR(found.mode))
                verdicts[index] = found, wanted or SkipReason.OVER_LIMITS
                again.update((folder, name + side) for side in SIDE_SUFFIXES if name + side in folder.files)
        return verdicts, again

    def overflowing(self, found: Found) -> Claim | None:
        """Counts an entry that is new to a guarded folder. Returns the claim, once it has had too many of them."""
        folder, name = found.folder, found.name
        if folder.included is not Included.GUARDED or name in folder.files or name in folder.folders:
            return None
        if claim := self.allotment.claim_over(folder, name):
            self._arrivals[key := (claim, stat.S_ISDIR(found.mode))] += 1
            if self._arrivals[key] > MAX_FILES:
                self.allotment.overflow(claim, found)
                return claim
        return None

    def hold(self, found: Found) -> bool:
        """Returns False for a file that is in without a claim, such as one that a restore has pinned."""
        if is_claimed := self.allotment.claim_over(found.folder, found.name) is not None:
            self._held[found.folder, found.name] = found
        return is_claimed

    def settle(self) -> set[Claim]:
        """Returns the claims that have gained or lost their room."""
        unread: dict[Claim, list[Found]] = defaultdict(list)
        for claim, found in self._still_held():
            unread[claim].append(found)
        return self.allotment.settle(unread)

    def release(self) -> list[Found]:
        released = [found for _, found in self._still_held() if found.size <= self._rules.policy.max_file_bytes]
        self._held.clear()
        return released

    def max_file_bytes(self, folder: Folder, name: bytes) -> int:
        most = self._rules.policy.max_file_bytes
        return min(most, MAX_FILE_BYTES) if self.allotment.claim_over(folder, name) and name in folder.guarded else most

    def database_of(self, found: Found) -> bytes | None:
        """Returns the name of the guarded database that this file is, or is a side file of."""
        folder = found.folder
        if not folder.guarded or not stat.S_ISREG(found.mode):
            return None
        name = found.name.rpartition(b"-")[0] if found.name.endswith(SIDE_SUFFIXES) else found.name
        is_claimed = name in folder.guarded and self.allotment.claim_over(folder, name)
        return name if is_claimed and is_database(self._tree.prefix + folder.path + name) else None

    def is_churning(self, found: Found) -> bool:
        return not self._allows(found.folder, found.name, {b"": (found.size, found.stamp[MTIME])})

    def held_back_database(self, folder: Folder, name: bytes, budget: Budget, *, capped: bool) -> dict[bytes, Result]:
        """Returns the reason for each of its files if it is not to be read now, and otherwise nothing."""
        statuses = statuses_of(self._tree.prefix + folder.path + name)
        versions = {suffix: (s.st_size, s.st_mtime_ns) for suffix, s in statuses.items() if suffix != SHARED_MEMORY}
        if b"" not in statuses:
            return {}
        if reason := budget.refusal(sum(size for size, _ in _changed(folder, name, versions)), capped=capped):
            return dict.fromkeys(statuses, reason)
        return {} if self._allows(folder, name, versions) else dict.fromkeys(statuses, SkipReason.CHURNING)

    def note_torn(self, folder: Folder, name: bytes) -> None:
        if claim := self.allotment.claim_over(folder, name):
            self._churn.note_torn(_path_of(claim))

    def _allows(self, folder: Folder, name: bytes, versions: Mapping[bytes, tuple[int, int]]) -> bool:
        claim, changed = self.allotment.claim_over(folder, name), _changed(folder, name, versions)
        if claim is None or not changed:
            return True
        size, written = sum(size for size, _ in changed), max(mtime for _, mtime in changed) / 1e9
        reason, _ = folder.left.get(name, (None, None))
        was_held = reason in (SkipReason.CHURNING, SkipReason.CHANGING)
        return self._churn.allows(_path_of(claim), size, written, is_held_back=was_held)

    def _still_held(self) -> Iterator[tuple[Claim, Found]]:
        for (folder, name), found in self._held.items():
            if not folder.gone and name in folder.guarded and (claim := self.allotment.claim_over(folder, name)):
                yield claim, found


def _changed(folder: Folder, name: bytes, versions: Mapping[bytes, tuple[int, int]]) -> list[tuple[int, int]]:
    """`versions` has a size and an mtime by suffix. A file that is read again only for being young has not changed."""
    stamps = {suffix: folder.files.get(name + suffix) for suffix in versions}
    return [now for suffix, now in versions.items() if not (was := stamps[suffix]) or (was[SIZE], was[MTIME]) != now]


def _path_of(claim: Claim) -> str:
    return os.fsdecode(claim[0].path + claim[1])
