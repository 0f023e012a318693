"""Which files and folders outside the workspace a snapshot looks at.

A change has an owner only if the snapshots on both sides of it looked at the path. So a root stays in view while a
step may be working on it. That is read from the catalog, since another process may take the next snapshot. Looking
costs time at every step, so the rest is let go, and `timeline/elsewhere.py` accounts for the gaps.
"""

from contextlib import suppress

from recall_tui.snapshots.catalog.catalog import Catalog
from recall_tui.snapshots.catalog.spans import OPEN, last_with_files, load_span
from recall_tui.snapshots.model import Damaged, Entry, Snapshot, SnapshotRequest, Trigger
from recall_tui.snapshots.paths import is_elsewhere
from recall_tui.snapshots.storage.annexes import roots_of
from recall_tui.snapshots.storage.objects import Objects
from recall_tui.snapshots.storage.roots import is_folder_root

_MAX_IDLE_FILES = 32  # So many stay in view after their step, since a later command may well change them again.
_LAST_SESSION = "SELECT session FROM snapshots NOT INDEXED WHERE session != '' ORDER BY position DESC LIMIT 1"
_RUNNING = f"SELECT * FROM spans INDEXED BY spans_by_stop WHERE stop = {OPEN} AND kind IN ('step', 'wait')"


def roots_in_view(catalog: Catalog, objects: Objects, request: SnapshotRequest) -> list[str]:
    """Returns the step's own file, and the roots that are carried over from the last snapshot."""
    if request.operation:  # An operation names its own, and its recovery must not record a half-restored state there.
        return []
    own = [request.step.path] if request.step and request.step.path and is_elsewhere(request.step.path) else []
    carried: list[str] = []
    if (last := last_with_files(catalog.database)) and last["notes"]:
        with suppress(Damaged):
            carried = list(roots_of(objects, Entry("folder", 0, last["tree"], last["notes"])))
    if not carried:
        return own
    running = {call.path for row in catalog.database.run(_RUNNING) if (call := load_span(row).call)}
    files = [root for root in carried if not is_folder_root(root)]
    # Another session has no business with them, and its snapshots must not go on storing what may be secrets.
    is_another = request.trigger is Trigger.TURN_START and catalog.database.value(_LAST_SESSION) != request.session
    if is_another or len(files) > _MAX_IDLE_FILES:
        files = [path for path in files if path in running]
    is_at_work = running or request.step or request.trigger is Trigger.TURN_END
    return list(dict.fromkeys([*own, *files, *(filter(is_folder_root, carried) if is_at_work else ())]))


def folders_entered(request: SnapshotRequest | Snapshot) -> tuple[str, ...]:
    """Returns the other folders in which a tool may be about to write."""
    is_about_to_write = request.step and request.step.path != "" and request.trigger is not Trigger.STEP_END
    return request.folders if is_about_to_write else ()
