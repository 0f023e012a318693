"""The rows that the peers run too, with their targets."""

from benchmarks.results import Race

FIRST = Race("First snapshot, through a running `record`", {"mid": 4, "large": 4})
FIRST_WITH_START = Race("First snapshot, with the recorder's start-up", {})
STORE = Race("Store size on disk after it", {"mid": 1.6, "large": 1.6}, "bytes")
SNAPSHOT = Race("Snapshot after 10 edits, through `record`", {"mid": 10, "large": 30})
UNCHANGED = Race("A step's snapshot that finds no change, through `record`", {"mid": 50})
MANIFEST = Race("Manifest in the TUI after a cursor move, 10 files", {"mid": 5, "large": 10})
RESTORE = Race("Restore of 10 files in the TUI", {"mid": 3, "large": 10})
PREVIEW_COMMAND = Race("`preview` as a whole command", {"mid": 1 / 2, "large": 1.5})
RECALL_COMMAND = Race("`recall` as a whole command", {"mid": 1 / 2, "large": 2})
UNWATCHED = Race("Snapshot after 10 edits, with no watcher", {"mid": 1 / 1.5, "large": 1 / 1.5})
BULK_SNAPSHOT = Race("Snapshot after up to 5,000 files have changed, through `record`", {})
BULK_PREVIEW = Race("`preview` of them", {"mid": 1 / 2, "large": 1 / 2})
BULK_DIFF = Race("`diff` of them", {"mid": 1.5, "large": 1.5})
BULK_RECALL = Race("`recall` of them", {"mid": 1, "large": 1})
BULK_UNDO = Race("`undo` of that", {"mid": 1, "large": 1})

ALL = (
    FIRST,
    FIRST_WITH_START,
    STORE,
    SNAPSHOT,
    UNCHANGED,
    MANIFEST,
    RESTORE,
    PREVIEW_COMMAND,
    RECALL_COMMAND,
    UNWATCHED,
    BULK_SNAPSHOT,
    BULK_PREVIEW,
    BULK_DIFF,
    BULK_RECALL,
    BULK_UNDO,
)
