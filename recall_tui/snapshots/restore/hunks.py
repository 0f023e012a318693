"""Makes the version of a file that has only some hunks of a change.

The hunks are those of `diffs.patch`, which the user saw. Only their line numbers are read from it. The lines come from
the two stored versions, so line endings, a missing last newline and any encoding pass through untouched.
"""

import io
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import NamedTuple

from recall_tui.snapshots import diffs
from recall_tui.snapshots.model import Change, Entry, RestoreRequest, Skipped, SkipReason
from recall_tui.snapshots.restore.fingerprint import Fingerprint
from recall_tui.snapshots.restore.planning import ExecutablePlan
from recall_tui.snapshots.storage.pack import BLOB, PackWriter
from recall_tui.snapshots.workspace import Workspace

_HEADER = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)


class Hunk(NamedTuple):
    old: slice
    new: slice


def hunks_of(workspace: Workspace, change: Change) -> list[Hunk]:
    patch = diffs.patch(workspace.store, [change], binary=False)
    return [Hunk(_lines(*numbers[:2]), _lines(*numbers[2:])) for numbers in _HEADER.findall(patch)]


def without_hunks(workspace: Workspace, change: Change, left_out: Collection[int]) -> Entry | None:
    """Returns what the change leads to without these hunks, which count from 1. Its mode goes with any hunk."""
    if not left_out:
        return change.after
    if not (change.before and change.after and change.is_divisible):
        return change.before
    key = change.before.oid, change.after.oid, b"hunks", repr(sorted(left_out)).encode()
    if key not in workspace.merge_cache:
        taken = [hunk for number, hunk in enumerate(hunks_of(workspace, change), 1) if number not in left_out]
        text = _spliced(workspace.objects.read(change.before.oid), workspace.objects.read(change.after.oid), taken)
        with PackWriter(workspace.store.packs) as pack:
            oid = pack.add(BLOB, text) if taken else None
        workspace.merge_cache[key] = oid
        workspace.track_new_packs()
    oid = workspace.merge_cache[key]
    return change.after._replace(oid=oid) if oid else change.before


def narrowed(
    workspace: Workspace, request: RestoreRequest, plan_files: Callable[[RestoreRequest], ExecutablePlan]
) -> ExecutablePlan:
    """Takes the unticked hunks out of a plan. If a change is not the one that the user chose from, the file stays."""
    planned, selection = plan_files(request), request.selection
    if not selection.hunks:
        return planned
    rows = {change.path: change for change in planned.plan.changes}
    chosen = {choice.change.path: choice for choice in selection.hunks if choice.change.path in rows}
    stale = [path for path, choice in chosen.items() if not choice.is_of(rows[path])]
    results = {p: without_hunks(workspace, rows[p], choice.left_out) for p, choice in chosen.items() if p not in stale}
    if staying := [*stale, *(path for path, result in results.items() if result == rows[path].before)]:
        # A file that stays may keep its folder, so the rest is planned again.
        rest = selection._replace(
            without=(*selection.without, *staying), hunks=tuple(chosen[p] for p in chosen.keys() - staying)
        )
        planned = narrowed(workspace, request._replace(selection=rest), plan_files)
        skipped = (*planned.plan.skipped, *(Skipped(path, SkipReason.STALE_HUNKS) for path in stale))
        return planned._replace(plan=planned.plan._replace(request=request, skipped=skipped))

    def narrow(changes: Iterable[Change]) -> tuple[Change, ...]:
        return tuple(c._replace(after=results[c.path]) if c.path in results else c for c in changes)

    digests = Fingerprint.of(narrow(rows[path] for path in results), ()).changes
    fingerprint = planned.fingerprint._replace(changes=planned.fingerprint.changes | digests)
    plan = planned.plan._replace(changes=narrow(planned.plan.changes), fingerprint=fingerprint.dump())
    return planned._replace(plan=plan, changes=narrow(planned.changes), fingerprint=fingerprint)


def _lines(start: bytes, count: bytes) -> slice:
    """git leaves out a count of 1, and gives an empty range the number of the line before it."""
    length = int(count or 1)
    first = int(start) - bool(length)
    return slice(first, first + length)


def _spliced(old: bytes, new: bytes, hunks: Sequence[Hunk]) -> bytes:
    # Like git, and unlike `splitlines`, `readlines` does not end a line at a lone carriage return.
    lines, new_lines = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    for hunk in reversed(hunks):
        lines[hunk.old] = new_lines[hunk.new]
    return b"".join(lines)
