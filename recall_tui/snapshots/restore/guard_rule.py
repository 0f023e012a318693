"""What a restore may do to a guarded file, in the workspace or outside it.

It takes back what the session did and nothing else. It never asks, and deletes only a file that the user picks.
"""

from collections.abc import Iterable, Sequence
from itertools import pairwise

from recall_tui.snapshots.model import Change, SkipReason
from recall_tui.snapshots.timeline.attribution import Attribution, Edit


def why_it_stays(change: Change, history: Attribution | None, *, may_delete: bool = False) -> SkipReason | None:
    """Ask only about a file that the user has not picked. `history` is None for a snapshot that was taken by hand.

    `may_delete` is for an undo, which removes what its operation brought, and for a database's side files.
    """
    if change.after is None and not may_delete:
        return SkipReason.GUARDED_NEW
    if history is None:
        return None if change.before is None else SkipReason.GUARDED_CHANGED
    if history.outside.get(change.path):
        return SkipReason.GUARDED_OUTSIDE
    if change.before is not None and not _is_explained(change, history.trails.get(change.path, ())):
        return SkipReason.GUARDED_UNSEEN if history.is_unseen(change.path) else SkipReason.GUARDED_CHANGED
    return None


def as_merged(history: Attribution, changes: Iterable[Change]) -> Attribution:
    """A revert's merge has shown that the work alone lies between each result and the present file."""
    return history._replace(trails={change.path: [Edit(change.after, change.before)] for change in changes})


def _is_explained(change: Change, trail: Sequence[Edit]) -> bool:
    """Tells whether the recorded edits lead without a gap from the state to go back to, to the present one."""
    ends = [Edit(None, change.after), *trail, Edit(change.before, None)]
    return all(earlier.after == later.before for earlier, later in pairwise(ends))
