"""What every front end says of a store that is nearly full, or whose workspace is not there."""

from recall_tui.errors import Notice, notice
from recall_tui.recall import units
from recall_tui.snapshots.api.crowding import Crowding
from recall_tui.unsafe_text import escaped

ABSENCES = {
    "deleted": notice("workspace deleted"),
    "moved": notice("workspace moved"),
    "unreachable": notice("not found, maybe unmounted"),
}
LAST_COPY = notice("These snapshots may be the last copy of those projects. This cannot be undone.")


def kept_for_undo(count: int) -> list[Notice]:
    said = notice(
        "{count:,} of this session's snapshots will stay, since undo needs them. They go with all of the workspace's.",
        count=count,
    )
    return [said] * bool(count)


def crowding_warning(found: Crowding) -> Notice:
    sizes = {"folder": found.folder, "size": units.size(found.size), "cap": units.size(found.cap)}
    if found.is_full:
        state = notice("The store of {folder} is full ({size} of {cap}), so files above 1 MiB are not saved.", **sizes)
    else:
        state = notice("The store of {folder} takes {size}. At {cap} it stops saving files above 1 MiB.", **sizes)
    return notice(
        "{state} These cost most: {files}. Exclude them and delete old snapshots, or raise `max_store_gib`.",
        state=state,
        files=", ".join(f"{escaped(path)} ({units.size(size)})" for path, size in found.costliest) or "-",
    )
