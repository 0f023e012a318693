"""How the files have drifted from what a chat believes, and the words in which its model is told."""

import json
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from recall_tui.snapshots.model import Change, Entry
from recall_tui.unsafe_text import escaped

MOST_PATHS = 20
LONGEST_PATH = 240
# These are the versions of a path that no snapshot holds.
ABSENT, UNKNOWN, UNSAVED, OTHER = "", "unknown", "unsaved", "other"

Rows = dict[str, tuple[str, str]]  # Each path has the version that the chat believes in, and the one that is there.


class Drift(NamedTuple):
    """What one operation adds to a session's note. Its fields are stored by name."""

    operation: str
    rows: Rows
    moved: bool = False  # The operation made these changes. Otherwise it found them as the chat moved.
    replaces: Sequence[str] = ()  # The rows take in all that these earlier operations did.
    uncertain: bool = False  # The chat has moved, and there is no snapshot to compare the files with.
    open_calls: bool = False  # The chat ends in calls that have no result, and DSH says that they may have run.

    @property
    def is_empty(self) -> bool:
        return not (self.rows or self.uncertain or self.open_calls)


def rows_of(changes: Iterable[Change]) -> Rows:
    return {change.path: (_version(change.before), _version(change.after)) for change in changes}


def inverted(rows: Rows) -> Rows:
    return {path: (found, believed) for path, (believed, found) in rows.items()}


def chained(*parts: Rows) -> Rows:
    """Each path goes from its first version to its last. One that ends as it began has not drifted."""
    net: Rows = {}
    for rows in parts:
        for path, (believed, found) in rows.items():
            net[path] = (net[path][0] if path in net else believed, found)
    return {path: row for path, row in net.items() if row[0] != row[1]}


def merged(drifts: list[Drift]) -> Drift:
    current: list[Drift] = []
    for drift in drifts:
        current = [*(earlier for earlier in current if earlier.operation not in drift.replaces), drift]
    return Drift(
        "",
        chained(*(drift.rows for drift in current)),
        uncertain=any(drift.uncertain for drift in current),
        open_calls=any(drift.open_calls for drift in current),
    )


def note_text(drift: Drift) -> str:
    """It is always in English, like DSH's own notes. It names paths and never holds a file's content."""
    if drift.is_empty:
        return ""
    lines = ["[An automatic note from recall-tui. The user did not write it, and it needs no answer.]"]
    if drift.open_calls:
        lines.append("The user went back to before the tool calls above that have no result. Take them as not run.")
    if drift.uncertain:
        lines.append("The user moved this conversation, but not the files. They may hold work that it does not show.")
    if drift.rows:
        lines.append("The user took work back or brought it back, so these files differ from what you last knew:")
        # Among many paths, the ones nearest the top say most, and a large folder cannot crowd them out.
        named = sorted(drift.rows, key=lambda path: (path.count("/"), path))[:MOST_PATHS]
        lines += [f"- {_state(*drift.rows[path])}: {_quoted(path)}" for path in sorted(named)]
        if more := len(drift.rows) - len(named):
            lines.append(f"- and {more} more, {len(drift.rows)} in all")
    if drift.rows or drift.uncertain:
        lines.append("This is intended. Read a file again before you rely on it.")
    return "\n".join(lines)


def note_summary(drift: Drift) -> str:
    return f"Files that differ from the chat: {len(drift.rows)}" if drift.rows else "The chat was taken back"


def _version(entry: Entry | None) -> str:
    if entry is None:
        return ABSENT
    return "folder" if entry.kind == "folder" else f"{entry.mode:o} {entry.oid[:8].hex()}"


def _state(believed: str, found: str) -> str:
    if found == ABSENT:
        return "gone"
    return {ABSENT: "added", UNKNOWN: "added or changed"}.get(believed, "changed")


def _quoted(path: str) -> str:
    """A name can hold anything, so it must not be able to end its line or its quotes."""
    if len(path) > LONGEST_PATH:
        path = f"{path[: LONGEST_PATH // 2]}…{path[-LONGEST_PATH // 2 :]}"
    return escaped(json.dumps(path, ensure_ascii=False))
