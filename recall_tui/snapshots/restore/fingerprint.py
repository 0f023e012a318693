"""A plan's fingerprint says what the user agreed to. Front ends only hand it back, so the engine keeps no plans."""

import hashlib
import json
from collections.abc import Iterable
from typing import NamedTuple

from recall_tui.snapshots.model import Change, Skipped, SkipReason
from recall_tui.snapshots.paths import ancestors


class Fingerprint(NamedTuple):
    changes: dict[str, str]  # This has a digest of each change, by path.
    changing: list[str]  # These paths are left because they keep changing.

    @staticmethod
    def of(changes: Iterable[Change], skipped: Iterable[Skipped]) -> "Fingerprint":
        digests = {change.path: _digest(change) for change in changes}
        return Fingerprint(digests, [path for path, reason in skipped if reason is SkipReason.CHANGING])

    @staticmethod
    def load(text: str) -> "Fingerprint":
        return Fingerprint(*json.loads(text))

    def dump(self) -> str:
        return json.dumps(self, separators=(",", ":"))

    def differences(self, agreed: "Fingerprint") -> list[str]:
        """A file that keeps changing may drop out of the plan unasked, and so may the folders that it keeps."""
        excused = {place for path in self.changing for place in (path, *ancestors(path))} - self.changes.keys()
        return sorted({path for path, _ in self.changes.items() ^ agreed.changes.items()} - excused)


def _digest(change: Change) -> str:
    """A slice is a plain tuple, which prints several times faster than a named one."""
    before, after = change.before, change.after
    return hashlib.blake2b(
        repr((before and before[:], after and after[:], change.outside)).encode(), digest_size=8
    ).hexdigest()
