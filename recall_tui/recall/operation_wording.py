"""What the TUI and the page call each kind of operation."""

from typing import NamedTuple

from recall_tui.errors import Notice, notice
from recall_tui.snapshots.model import OperationKind


class OperationWording(NamedTuple):
    name: Notice
    style: str
    undo_title: Notice
    done: Notice  # Its placeholders are `files` and `key`.


OPERATIONS: dict[OperationKind, OperationWording] = {
    "recall": OperationWording(
        notice("recall"), "info", notice("Undo this recall"), notice("Recalled: {files} changed. {key} takes it back.")
    ),
    "undo": OperationWording(
        notice("undo"), "accent", notice("Take this undo back"), notice("Undone: {files} changed. {key} takes it back.")
    ),
    "revert": OperationWording(
        notice("revert"), "info", notice("Undo this revert"), notice("Reverted: {files} changed. {key} takes it back.")
    ),
    "switch": OperationWording(
        notice("switch"), "info", notice("Undo this switch"), notice("Switched: {files} changed. {key} takes it back.")
    ),
}
