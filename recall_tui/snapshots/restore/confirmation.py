"""Holds a restore to the plan that the user confirmed."""

from collections.abc import Collection

from recall_tui.snapshots.model import KeptChanging, PlanChanged, RestoreRequest
from recall_tui.snapshots.paths import name_some
from recall_tui.snapshots.restore import goals, writers
from recall_tui.snapshots.restore.fingerprint import Fingerprint
from recall_tui.snapshots.restore.planning import ExecutablePlan
from recall_tui.snapshots.storage.store import Store
from recall_tui.snapshots.workspace import Workspace

_ROUNDS = 4  # Each round can find more files that keep changing.


def confirmed_plan(
    workspace: Workspace, request: RestoreRequest, agreed: Fingerprint, changing: Collection[str]
) -> ExecutablePlan:
    """Plans again, leaving the `changing` paths. Any other change refuses, unless that file keeps changing too."""
    left = set(changing)
    for _ in range(_ROUNDS):
        planned = goals.plan(workspace, request, changing=left)
        if not (paths := planned.fingerprint.differences(agreed)):
            return planned
        if not (more := writers.keep_changing(workspace.store, paths) - left):
            break
        left.update(more, planned.fingerprint.changing)
    writers.note_refusal(workspace.store, paths)
    raise _plan_changed(paths)


def late_refusal(store: Store, paths: Collection[str]) -> PlanChanged:
    """These paths changed during the restore itself, which is too late to take them out of its journal."""
    if changing := writers.keep_changing(store, paths):
        writers.note_refusal(store, changing, for_good=True)
        return KeptChanging(
            "These files keep changing: {paths}. Nothing was written.",
            "Try again, and they will be left as they are.",
            paths=name_some(sorted(changing)),
        )
    writers.note_refusal(store, paths)
    return _plan_changed(paths)


def _plan_changed(paths: Collection[str]) -> PlanChanged:
    return PlanChanged(
        "These files changed after the manifest was made: {paths}. Nothing was written.",
        "Check the new manifest.",
        paths=name_some(paths),
    )
